//! What running the project's tests showed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Priority;

/// `runtime_validation_tasks.json`.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RuntimeTasks {
    pub tasks: Vec<RuntimeTask>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct RuntimeTask {
    pub id: &'static str,
    pub kind: &'static str,
    /// The file from which the command was inferred, if it was.
    pub target_paths: Vec<String>,
    pub reason: &'static str,
    pub priority: Priority,
    /// Absent if no test command is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<Vec<String>>,
}

impl RuntimeTask {
    /// The only task: the suite runs once, for the whole repository.
    pub const SUITE: &str = "runtime:suite";
}

/// `runtime_validation_report.json`, and the file given to `--updates`.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct RuntimeReport {
    pub results: Vec<RuntimeResult>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct RuntimeResult {
    pub task_id: String,
    pub status: RuntimeStatus,
    pub summary: String,
    #[serde(default)]
    pub evidence: Vec<String>,
    #[serde(default)]
    pub notes: Vec<String>,
    /// Whether the result came from `--updates`. An update may leave this out.
    #[serde(default)]
    pub imported: bool,
    /// An opaque id of the code that was tested. An update without one is about the current code.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_state: Option<String>,
}

/// The status of the test suite. It says nothing about any finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RuntimeStatus {
    Pending,
    /// The suite passed.
    Confirmed,
    /// The suite failed.
    NotConfirmed,
    /// The suite did not run to its end.
    Inconclusive,
    NotRequired,
}
