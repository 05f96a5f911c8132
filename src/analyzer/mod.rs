//! Reads what other analyzers have found: SARIF 2.1.0, or a plain list.

mod locate;
mod plain;
mod sarif;

use std::path::Path;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

pub use locate::Reference;

use crate::contract::{Confidence, Finding, Lens, Location, Severity};
use crate::support::{files, text};

const MAX_BYTES: u64 = 512 << 20;
const MAX_TITLE_CHARS: usize = 120;
const MAX_NAME_CHARS: usize = 60;

/// What one tool reported. With no items, it found nothing.
#[derive(Debug)]
pub struct Analysis {
    pub tool: String,
    pub items: Vec<Item>,
}

#[derive(Debug)]
pub struct Item {
    /// Absent if it names no file.
    pub file: Option<Reference>,
    rule: String,
    message: String,
    lens: Lens,
    severity: Severity,
    cwe: Vec<String>,
    line_start: Option<u32>,
    line_end: Option<u32>,
    snippet: Option<String>,
}

impl Item {
    /// `path` is its file within the repository.
    pub fn finding(&self, tool: &str, path: &str) -> Finding {
        let rule = name(&self.rule, "unnamed");
        let headline = self.message.lines().find(|line| !line.trim().is_empty()).unwrap_or(&rule);
        let line_start = self.line_start.filter(|&line| line > 0);
        Finding {
            id: rule.clone(),
            title: text::clip(headline.trim(), MAX_TITLE_CHARS).into_owned(),
            category: rule.clone(),
            severity: self.severity,
            confidence: Confidence::Medium,
            lens: self.lens.clone(),
            summary: if self.message.trim().is_empty() {
                rule.clone()
            } else {
                self.message.clone()
            },
            affected_files: vec![Location {
                path: path.to_owned(),
                line_start,
                line_end: self.line_end.filter(|&end| line_start.is_some_and(|start| end >= start)),
                symbol: None,
                quote: self.snippet.clone(),
            }],
            evidence: vec![format!("{tool} reports {rule} here.")],
            cwe: self.cwe.clone(),
            remediation: None,
            impact: None,
            likelihood: None,
            reproduction: Vec::new(),
            systemic: None,
            related_findings: Vec::new(),
        }
    }
}

pub fn read(path: &Path) -> anyhow::Result<Vec<Analysis>> {
    let read = || parse(&files::read_text(path, MAX_BYTES)?);
    read().with_context(|| format!("cannot import {}, so nothing was changed", path.display()))
}

pub fn parse(text: &str) -> anyhow::Result<Vec<Analysis>> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object: a SARIF log, or one with `tool` and `results`")]
    struct Shape {
        runs: Option<IgnoredAny>,
        tool: Option<IgnoredAny>,
    }
    let analyses = match serde_json::from_str(text)? {
        Shape { runs: Some(_), .. } => sarif::analyses(typed(text)?)?,
        Shape { tool: Some(_), .. } => vec![plain::analysis(typed(text)?)],
        _ => bail!("it has neither `runs` nor `tool`; have the analyzer write SARIF 2.1.0"),
    };
    let named = |it: Analysis| Analysis { tool: name(&it.tool, "analyzer").to_lowercase(), ..it };
    Ok(analyses.into_iter().map(named).collect())
}

fn typed<T: DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    Ok(serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))?)
}

/// Short, on one line, and with no backtick, which would pass for a quotation of code.
fn name(given: &str, fallback: &str) -> String {
    let name = text::squeeze(&text::printable(given)).replace('`', "'");
    if name.is_empty() {
        fallback.to_owned()
    } else {
        text::clip(&name, MAX_NAME_CHARS).into_owned()
    }
}

/// The lens that a category or a tag suggests.
fn lens_for(words: &str) -> Option<Lens> {
    const HINTS: [(&[&str], Lens); 6] = [
        (&["security", "secret", "vuln", "dependenc", "bandit"], Lens::Security),
        (&["tests", "coverage"], Lens::Tests),
        (&["data"], Lens::DataIntegrity),
        (&["reliability", "concurren"], Lens::Reliability),
        (&["perf"], Lens::Performance),
        (&["maintainab", "lint", "style"], Lens::Maintainability),
    ];
    let words = words.to_lowercase();
    HINTS.into_iter().find(|(hints, _)| hints.iter().any(|it| words.contains(it))).map(|it| it.1)
}

/// A severity in any of the words that tools use for one.
fn severity_for(word: &str) -> Option<Severity> {
    match word.trim().to_lowercase().as_str() {
        "critical" | "blocker" | "fatal" => Some(Severity::Critical),
        "high" | "error" | "major" => Some(Severity::High),
        "medium" | "moderate" | "warning" | "warn" => Some(Severity::Medium),
        "low" | "minor" | "note" => Some(Severity::Low),
        "info" | "informational" | "none" | "hint" => Some(Severity::Info),
        _ => None,
    }
}
