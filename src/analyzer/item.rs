//! What an analyzer reported, whatever its format was.

use super::Reference;
use crate::contract::{Confidence, Finding, Lens, Location, Severity};
use crate::support::text;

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
    /// `None` if the result names no file.
    pub file: Option<Reference>,
    pub(super) rule: String,
    pub(super) message: String,
    pub(super) lens: Lens,
    pub(super) severity: Severity,
    pub(super) cwe: Vec<String>,
    pub(super) line_start: Option<u32>,
    pub(super) line_end: Option<u32>,
    pub(super) snippet: Option<String>,
}

impl Item {
    /// Converts the item to a finding in `path`, which is relative to the repository.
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
            introduced: None,
        }
    }
}

/// Makes a name short and one line long. Backticks are replaced, since they would mark quoted code.
pub fn name(given: &str, fallback: &str) -> String {
    let name = text::squeeze(&text::printable(given)).replace('`', "'");
    if name.is_empty() {
        fallback.to_owned()
    } else {
        text::clip(&name, MAX_NAME_CHARS).into_owned()
    }
}

/// The lens that a category or a tag suggests.
pub fn lens_for(words: &str) -> Option<Lens> {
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
pub fn severity_for(word: &str) -> Option<Severity> {
    match word.trim().to_lowercase().as_str() {
        "critical" | "blocker" | "fatal" => Some(Severity::Critical),
        "high" | "error" | "major" => Some(Severity::High),
        "medium" | "moderate" | "warning" | "warn" => Some(Severity::Medium),
        "low" | "minor" | "note" => Some(Severity::Low),
        "info" | "informational" | "none" | "hint" => Some(Severity::Info),
        _ => None,
    }
}
