//! The plain format: a tool's name, and a list of results.

use serde::Deserialize;

use super::Reference;
use super::item::{Analysis, Item, lens_for, severity_for};
use crate::contract::{Lens, Severity, weaknesses_in};

#[derive(Deserialize)]
pub struct List {
    tool: String,
    results: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    id: Option<String>,
    rule: Option<String>,
    #[serde(default)]
    category: String,
    #[serde(default)]
    severity: String,
    path: String,
    summary: String,
    line_start: Option<u32>,
    line_end: Option<u32>,
}

pub fn analysis(List { tool, results }: List) -> Analysis {
    let item = |entry: Entry| Item {
        file: Some(Reference::path(entry.path)),
        lens: lens_for(&entry.category).unwrap_or(Lens::Correctness),
        severity: severity_for(&entry.severity).unwrap_or(Severity::Medium),
        cwe: weaknesses_in([&entry.category, &entry.summary].into_iter().chain(&entry.rule)),
        rule: entry.rule.or(entry.id).unwrap_or(entry.category),
        message: entry.summary,
        line_start: entry.line_start,
        line_end: entry.line_end,
        snippet: None,
    };
    Analysis { tool, items: results.into_iter().map(item).collect() }
}
