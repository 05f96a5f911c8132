//! Joins and completes results before they are validated.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use crate::contract::{AuditResult, AuditTask};

/// The results of several answers, oldest first. A later result for a task replaces the earlier
/// one and takes over its findings, so that none is lost to a placeholder or a blank form.
pub fn joined(answers: impl IntoIterator<Item = Vec<Value>>) -> Vec<Value> {
    let (mut all, mut places) = (Vec::<Vec<Value>>::new(), HashMap::new());
    for answer in answers {
        // Two results for one task in the same array are the validator's to judge.
        let first_of_answer = all.len();
        for result in answer {
            let place = *places.entry(result["task_id"].to_string()).or_insert(all.len());
            match all.get_mut(place).filter(|_| place < first_of_answer) {
                None => all.push(vec![result]),
                Some(_) if is_blank(&result) => {}
                Some(versions) => versions.push(result),
            }
        }
    }
    all.into_iter().filter_map(merge_versions).collect()
}

/// The last of a task's results, with the findings and verdicts that only earlier ones have.
fn merge_versions(mut versions: Vec<Value>) -> Option<Value> {
    // A revised finding keeps its title and its place.
    let identity = |it: &Value| {
        let claim = it.get("verdict").map(|_| it["id"].to_string());
        (it["title"].to_string(), it["affected_files"][0].to_string(), claim)
    };
    let mut last = versions.pop()?;
    for key in ["findings", "verdicts"] {
        let mut lists =
            versions.iter_mut().rev().filter_map(|it| it.get_mut(key)?.as_array_mut()).peekable();
        let (Some(_), Some(fields)) = (lists.peek(), last.as_object_mut()) else { continue };
        let list = fields.entry(key).or_insert(Value::Null);
        if list.is_null() {
            *list = Value::Array(Vec::new());
        }
        let Value::Array(items) = list else { continue };
        let mut known: HashSet<_> = items.iter().map(identity).collect();
        for earlier in lists {
            earlier.retain(|item| !known.contains(&identity(item)));
            known.extend(earlier.iter().map(identity));
            items.append(earlier);
        }
    }
    Some(last)
}

/// Whether `result` is the form from the prompt, not filled in.
fn is_blank(result: &Value) -> bool {
    result["findings"].is_string() || result["verdicts"].is_string()
}

pub(super) fn has_findings(result: &Value) -> bool {
    result["findings"].as_array().is_some_and(|findings| !findings.is_empty())
}

/// Output tokens cost the most, so a reviewer need not repeat what its task id already says.
pub fn restore_task_fields(result: &mut Value, tasks: &[AuditTask]) {
    let Some(task) = tasks.iter().find(|task| result["task_id"] == task.task_id) else { return };
    let known = serde_json::to_value(AuditResult::covering(task, Vec::new()));
    let (Value::Object(fields), Ok(Value::Object(known))) = (result, known) else { return };
    for (name, value) in known.into_iter().filter(|(name, _)| name != "findings") {
        fields.entry(name).or_insert(value);
    }
    if fields.get("verdicts").is_some_and(Value::is_array) && task.is_verification() {
        fields.insert("findings".to_owned(), Value::Array(Vec::new()));
    }
    let findings = fields.get_mut("findings").and_then(Value::as_array_mut);
    for (finding, number) in
        findings.into_iter().flatten().filter_map(Value::as_object_mut).zip(1..)
    {
        finding.entry("id").or_insert(format!("finding-{number}").into());
        finding.entry("lens").or_insert(task.lens.to_string().into());
    }
}
