//! Fallback values for a malformed finding. A severe one must not pass for a minor one.

use serde_json::Value;

use super::checker::Field;
use super::coverage::Files;
use super::optional;
use crate::contract::{Location, Severity};

/// The path of a finding that names none. No file has it, so only quoted evidence can ground the
/// finding.
const NO_PLACE: &str = "(no file named)";

/// Keys that only sort a finding, and do not describe it.
const LABELS: [&str; 5] = ["id", "category", "severity", "confidence", "lens"];

pub fn has_content(finding: &Field) -> bool {
    finding.value.is_some_and(has_text)
}

fn has_text(value: &Value) -> bool {
    match value {
        Value::String(text) => !text.trim().is_empty(),
        Value::Array(items) => items.iter().any(has_text),
        Value::Object(fields) => {
            fields.iter().any(|(key, value)| !LABELS.contains(&key.as_str()) && has_text(value))
        }
        _ => false,
    }
}

/// The highest severity that the text names. If it names none the finding is high, and a verifier
/// may lower it.
pub fn severity(finding: &Field) -> Severity {
    if ["severity", "title", "summary"].into_iter().all(|key| finding.key(key).is_absent()) {
        return Severity::Info;
    }
    let text = finding.key("severity").text().unwrap_or_default().to_ascii_lowercase();
    let words = || text.split(|it: char| !it.is_alphabetic()).filter(|word| !word.is_empty());
    let named = [""].into_iter().chain(words()).zip(words()).filter_map(|pair| match pair {
        ("not" | "non", _) | (_, "low" | "minor" | "trivial" | "negligible") => Some(Severity::Low),
        (_, "critical" | "blocker") => Some(Severity::Critical),
        (_, "high" | "major" | "severe") => Some(Severity::High),
        (_, "medium" | "moderate" | "warning") => Some(Severity::Medium),
        (_, "info" | "informational" | "note" | "nit" | "none") => Some(Severity::Info),
        _ => None,
    });
    named.max().unwrap_or(Severity::High)
}

/// The first place that `finding` names under other keys than the contract's.
pub fn place(finding: &Field, files: &Files) -> Location {
    let lists = ["affected_files", "locations", "location", "files"].map(|key| finding.key(key));
    // A finding that is a bare string is prose, not a path.
    let itself = finding.is(Value::is_object).then_some(*finding);
    let mut holders = lists.iter().flat_map(Field::items).chain(itself);
    holders.find_map(|holder| place_in(&holder, files)).unwrap_or_else(|| Location {
        path: NO_PLACE.to_owned(),
        line_start: None,
        line_end: None,
        symbol: None,
        quote: None,
    })
}

fn place_in(holder: &Field, files: &Files) -> Option<Location> {
    let named = ["path", "file", "file_path", "filename"].map(|key| holder.key(key));
    let given = holder.text().or_else(|| named.iter().find_map(Field::text))?;
    // As in `a.py:2`, `a.py:2-3` and `a.py:2:5`.
    let with_line = given
        .split_once(':')
        .filter(|_| !files.contains(given))
        .and_then(|(path, rest)| Some((path, rest.split([':', '-']).next()?.trim().parse().ok()?)));
    let line = |key| u32::try_from(holder.key(key).integer()?).ok();
    Some(Location {
        path: files.normalise(with_line.map_or(given, |(path, _)| path)),
        line_start: line("line_start").or(line("line")).or(with_line.map(|(_, line)| line)),
        line_end: line("line_end"),
        symbol: None,
        quote: optional::text(&holder.key("quote")),
    })
}
