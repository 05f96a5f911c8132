//! What a reviewer answers.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{AuditTask, Finding, Lens, Ruling};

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
    /// The verdicts on the task's claims, at most one for each.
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
