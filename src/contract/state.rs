//! Where an audit stands, as scripts see it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The obligation that reviewers meet.
pub const REVIEW_OBLIGATION: &str = "audit_tasks_completed";
/// The executor of [`REVIEW_OBLIGATION`].
pub const REVIEW_EXECUTOR: &str = "agent";

/// `audit_state.json`.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditState {
    pub status: AuditStatus,
    pub last_executor: String,
    pub last_obligation: String,
    /// Why the audit is not complete.
    pub blockers: Vec<String>,
    pub obligations: Vec<Obligation>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AuditStatus {
    Active,
    Blocked,
    Complete,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Obligation {
    pub id: String,
    pub state: ObligationState,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ObligationState {
    Missing,
    Blocked,
    Satisfied,
}

impl AuditState {
    /// The state of a planned audit.
    pub fn new(status: AuditStatus, blockers: Vec<String>) -> Self {
        use ObligationState::{Blocked, Missing, Satisfied};
        let (review, synthesis) = match status {
            AuditStatus::Active => (Missing, Missing),
            AuditStatus::Blocked => (Blocked, Missing),
            AuditStatus::Complete => (Satisfied, Satisfied),
        };
        let (last_obligation, last_executor) = match status {
            AuditStatus::Complete => ("synthesis_current", "synthesis_executor"),
            _ => (REVIEW_OBLIGATION, REVIEW_EXECUTOR),
        };
        let obligations = [
            ("repo_manifest", Satisfied),
            ("file_disposition", Satisfied),
            ("planning_artifacts", Satisfied),
            (REVIEW_OBLIGATION, review),
            ("audit_results_ingested", review),
            ("synthesis_current", synthesis),
        ];
        Self {
            status,
            last_executor: last_executor.to_owned(),
            last_obligation: last_obligation.to_owned(),
            blockers,
            obligations: obligations.map(|(id, state)| Obligation { id: id.into(), state }).into(),
        }
    }

    pub fn pending_obligations(&self) -> Vec<String> {
        let pending = self.obligations.iter().filter(|it| it.state != ObligationState::Satisfied);
        pending.map(|obligation| obligation.id.clone()).collect()
    }
}
