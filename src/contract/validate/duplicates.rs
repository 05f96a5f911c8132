//! Joins the results that an answer gives for the same task, as some models give one a finding.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::checker::Field;

const LISTS: [&str; 5] = ["file_coverage", "findings", "verdicts", "resolved_findings", "notes"];

/// Each result with its index in `elements`. The first result for a task absorbs the lists of the
/// later ones.
pub fn joined(elements: &[Value]) -> Vec<(usize, Cow<'_, Value>)> {
    let mut by_task: HashMap<&str, Vec<&Value>> = HashMap::new();
    for element in elements {
        if let Some(id) = element["task_id"].as_str() {
            by_task.entry(id).or_default().push(element);
        }
    }
    let results = elements.iter().enumerate().filter_map(|(index, element)| {
        let Some(id) = element["task_id"].as_str() else {
            return Some((index, Cow::Borrowed(element)));
        };
        Some(match &by_task.remove(id)?[..] {
            [_] => (index, Cow::Borrowed(element)),
            parts => (index, Cow::Owned(join(element.clone(), parts))),
        })
    });
    results.collect()
}

fn join(mut whole: Value, parts: &[&Value]) -> Value {
    for key in LISTS {
        let lists: Vec<_> = parts.iter().map(|part| Field::root(&part[key])).collect();
        if lists.iter().any(|list| !list.is_absent()) {
            let mut seen = HashSet::new();
            let items = lists.iter().flat_map(Field::items).filter_map(|item| item.value);
            whole[key] = items.filter(|item| seen.insert(*item)).cloned().collect();
        }
    }
    whole
}
