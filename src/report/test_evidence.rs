//! What a report says of the project's tests.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contract::{RuntimeResult, RuntimeStatus};

/// The latest test result. It affects no finding, and not the exit code.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct TestEvidence {
    pub outcome: TestOutcome,
    pub summary: String,
    /// Whether the result came from `--updates`, and not from tests that audit-code ran.
    pub imported: bool,
    /// The last lines of the output, and what updates added.
    pub evidence: Vec<String>,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum TestOutcome {
    Passed,
    Failed,
    Inconclusive,
    #[strum(to_string = "not run")]
    NotRun,
    /// The last result is about another state of the code.
    Outdated,
}

impl TestEvidence {
    pub fn new(result: RuntimeResult, is_current: bool) -> Self {
        let RuntimeResult { status, summary, evidence, notes, imported, .. } = result;
        let outcome = match status {
            RuntimeStatus::Confirmed => TestOutcome::Passed,
            RuntimeStatus::NotConfirmed => TestOutcome::Failed,
            RuntimeStatus::Inconclusive => TestOutcome::Inconclusive,
            RuntimeStatus::Pending | RuntimeStatus::NotRequired => TestOutcome::NotRun,
        };
        if is_current {
            return Self { outcome, summary, imported, evidence, notes };
        }
        Self {
            outcome: TestOutcome::Outdated,
            summary: format!(
                "The code has changed since the last result ({outcome}); --run-tests renews it."
            ),
            imported,
            evidence: Vec::new(),
            notes: Vec::new(),
        }
    }

    pub fn headline(&self) -> String {
        let origin = if self.imported { " (imported)" } else { "" };
        format!("Tests: {}{origin}. {}", self.outcome, self.summary)
    }
}
