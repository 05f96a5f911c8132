//! One defect, as a reviewer reports it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Lens;

/// One defect.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Finding {
    pub id: String,
    pub title: String,
    pub category: String,
    pub severity: Severity,
    pub confidence: Confidence,
    pub lens: Lens,
    pub summary: String,
    /// The first one is where the defect is.
    #[schemars(length(min = 1))]
    pub affected_files: Vec<Location>,
    #[schemars(length(min = 1))]
    pub evidence: Vec<String>,
    /// Weaknesses, each written as `CWE-89`.
    #[serde(default)]
    pub cwe: Vec<String>,
    /// How to fix it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub remediation: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub impact: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub likelihood: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reproduction: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub systemic: Option<bool>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related_findings: Vec<String>,
    /// Whether the change under review causes it. A report has it only with `--since`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub introduced: Option<bool>,
}

impl Finding {
    /// The category of the rules' findings about modules that import each other.
    pub const IMPORT_CYCLE: &str = "import-cycle";
}

/// A place in the source. Lines count from 1, and the range includes both ends.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Location {
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u32", range(min = 1))]
    pub line_start: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u32")]
    pub line_end: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub symbol: Option<String>,
    /// The code at those lines, verbatim.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quote: Option<String>,
}

impl Location {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.path == other.path
            && self
                .lines()
                .zip(other.lines())
                .is_some_and(|(a, b)| a.start() <= b.end() && b.start() <= a.end())
    }

    pub fn lines(&self) -> Option<std::ops::RangeInclusive<u32>> {
        self.line_start.map(|start| start..=self.line_end.unwrap_or(start).max(start))
    }
}

/// How much harm a defect can do.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema
)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Severity {
    Info,
    Low,
    Medium,
    High,
    Critical,
}

/// How sure the reviewer is.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Confidence {
    Low,
    Medium,
    High,
}
