//! What a reviewer answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AuditTask, Lens, Ruling};

/// The answer to one task. Any other field is accepted and ignored.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditResult {
    pub task_id: String,
    pub unit_id: String,
    pub pass_id: String,
    pub lens: Lens,
    /// Every file of the task, once.
    #[schemars(length(min = 1))]
    pub file_coverage: Vec<FileCoverage>,
    pub findings: Vec<Finding>,
    /// Of the earlier findings that the prompt lists, the ids of those that have been fixed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub resolved_findings: Vec<String>,
    /// On the task's claims, at most one each.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub verdicts: Vec<Ruling>,
    /// Remarks for whoever reads the answer file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl AuditResult {
    /// A result that covers every file of `task`.
    pub fn covering(task: &AuditTask, findings: Vec<Finding>) -> Self {
        let coverage = |path: &String| FileCoverage {
            path: path.clone(),
            total_lines: task.file_line_counts.get(path).copied().unwrap_or(0),
        };
        Self {
            task_id: task.task_id.clone(),
            unit_id: task.unit_id.clone(),
            pass_id: task.pass_id.clone(),
            lens: task.lens.clone(),
            file_coverage: task.file_paths.iter().map(coverage).collect(),
            findings,
            resolved_findings: Vec::new(),
            verdicts: Vec::new(),
            notes: Vec::new(),
        }
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FileCoverage {
    pub path: String,
    pub total_lines: u32,
}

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
