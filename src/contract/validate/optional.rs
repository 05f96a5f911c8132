//! Fields that never reject a result: what is plain is read, and the rest is dropped.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::checker::Field;

/// A list of strings is read as the lines of one.
pub fn text(field: &Field) -> Option<String> {
    let lines: Vec<String> = field.items().filter_map(|item| scalar(&item)).collect();
    Some(lines.join("\n")).filter(|text| !text.trim().is_empty())
}

pub fn texts(field: &Field) -> Vec<String> {
    field.items().filter_map(|item| scalar(&item)).filter(|text| !text.trim().is_empty()).collect()
}

fn scalar(field: &Field) -> Option<String> {
    match field.value? {
        Value::String(text) => Some(text.clone()),
        Value::Number(number) => Some(number.to_string()),
        _ => None,
    }
}

pub fn flag(field: &Field) -> Option<bool> {
    field.value?.as_bool().or_else(|| field.text()?.trim().to_ascii_lowercase().parse().ok())
}

/// `89`, `"89"` and `"CWE-89: SQL injection"` all give `CWE-89`, once.
pub fn weaknesses(field: &Field) -> Vec<String> {
    weaknesses_in(&texts(field))
}

pub fn weaknesses_in<'a, T: AsRef<str> + 'a>(
    texts: impl IntoIterator<Item = &'a T>,
) -> Vec<String> {
    static ID: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\bcwe[-_: ]{0,2}(\d+)\b|^\s*(\d+)\s*(?:$|:)").expect("a valid pattern")
    });
    let mut seen = HashSet::new();
    texts
        .into_iter()
        .flat_map(|text| ID.captures_iter(text.as_ref()))
        .filter_map(|found| found.get(1).or(found.get(2))?.as_str().parse::<u16>().ok())
        .filter(|number| *number > 0 && seen.insert(*number))
        .map(|number| format!("CWE-{number}"))
        .collect()
}
