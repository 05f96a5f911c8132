//! One thing that is wrong with an answer.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::text::printable;

/// One thing that is wrong with an answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Issue {
    /// The place of the result in the answer, or -1 for the answer as a whole.
    pub result_index: i64,
    /// `result[i]` for a result that names no task.
    pub task_id: String,
    /// Such as `findings[0].affected_files[1].path`.
    pub field: String,
    /// The same as `field`.
    pub path: String,
    pub message: String,
    pub severity: IssueSeverity,
}

/// An error rejects its result; a warning does not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum IssueSeverity {
    Error,
    Warning,
}

impl Issue {
    pub fn is_error(&self) -> bool {
        self.severity == IssueSeverity::Error
    }

    pub fn of_payload(task_id: &str, message: impl Into<String>) -> Self {
        Self {
            result_index: -1,
            task_id: task_id.to_owned(),
            field: "results".to_owned(),
            path: "results".to_owned(),
            message: message.into(),
            severity: IssueSeverity::Error,
        }
    }
}

impl fmt::Display for Issue {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { severity, task_id, field, message, .. } = self;
        write!(formatter, "[{severity}] {} / {field}: {}", printable(task_id), printable(message))
    }
}
