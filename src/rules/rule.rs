//! The format of a rule, and what every kind of rule shares.

use std::ops::Range;

use serde::Deserialize;

use super::{secrets, structural};
use crate::contract::{Confidence, Finding, Lens, Location, Severity};

/// One entry of a file in `config/rules/`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub title: String,
    pub lens: Lens,
    pub category: String,
    pub severity: Severity,
    pub confidence: Confidence,
    pub cwe: Vec<u32>,
    pub summary: String,
    pub fix: String,
    /// Whether a match in test code is a finding.
    #[serde(default)]
    pub in_tests: bool,
    /// The rule runs on a text that holds every word of one of these, in any case.
    pub keywords: Vec<String>,
    #[serde(rename = "match")]
    pub detector: Detector,
    #[cfg(test)]
    pub examples: super::tests::Examples,
    #[cfg(not(test))]
    #[serde(rename = "examples")]
    _examples: serde::de::IgnoredAny,
}

/// How a rule finds its matches.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Detector {
    Syntax(Box<structural::Pattern>),
    Secret(secrets::Pattern),
}

/// A fault in the rule data.
#[derive(Debug, Clone, thiserror::Error)]
#[error("the rule data is invalid at {place}: {cause}")]
pub struct InvalidRule {
    place: String,
    cause: String,
}

impl InvalidRule {
    pub fn new(place: &str, cause: impl Into<anyhow::Error>) -> Self {
        Self { place: place.to_owned(), cause: format!("{:#}", cause.into()) }
    }
}

/// Where a rule matched, in bytes.
#[derive(Clone)]
pub struct Hit {
    pub rule: &'static Rule,
    pub span: Range<usize>,
}

/// A text, ready to be asked for keywords.
pub struct Haystack<'a> {
    pub text: &'a str,
    lowercase: String,
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, lowercase: text.to_ascii_lowercase() }
    }

    /// Whether `rule` could match. This spares most texts the rule's compilation, and the parse.
    pub fn may_match(&self, rule: &Rule) -> bool {
        let has_all = |words: &String| words.split(' ').all(|word| self.lowercase.contains(word));
        rule.keywords.iter().any(has_all)
    }
}

impl Rule {
    /// Only the location's quote holds text of the file, so no other field can leak a secret.
    pub fn finding(&self, location: Location) -> Finding {
        let line = location.line_start.unwrap_or(1);
        Finding {
            id: self.id.clone(),
            title: self.title.clone(),
            category: self.category.clone(),
            severity: self.severity,
            confidence: self.confidence,
            lens: self.lens.clone(),
            summary: self.summary.clone(),
            evidence: vec![format!("Rule {} matched at {}:{line}.", self.id, location.path)],
            affected_files: vec![location],
            cwe: self.cwe.iter().map(|number| format!("CWE-{number}")).collect(),
            remediation: Some(self.fix.clone()),
            impact: None,
            likelihood: None,
            reproduction: Vec::new(),
            systemic: None,
            related_findings: Vec::new(),
        }
    }
}
