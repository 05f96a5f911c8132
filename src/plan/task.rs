//! The kinds of work that a reviewer can be given.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contract::AuditTask;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Task {
    /// Reviews whole files through their lenses, and rules on the leads of tools.
    #[default]
    Review,
    /// Reviews what has changed in its files, and what that does to the code which uses them.
    Change,
    /// Looks along the paths from entry points to sensitive calls that no one packet shows.
    Flows,
    /// Asks whether known findings still stand, after code that they depend on has changed.
    Recheck,
    /// Tries to refute the new findings of the named reviewer.
    #[serde(untagged)]
    Verify(String),
}

impl Task {
    /// The template in `config/prompts/` that holds the instructions.
    pub fn instructions(&self) -> &'static str {
        match self {
            Self::Review => "rules.md",
            Self::Change => "change.md",
            Self::Flows => "flows.md",
            Self::Verify(_) => "verifier.md",
            Self::Recheck => "recheck.md",
        }
    }

    /// The tags by which a template worker or a host tells the kinds apart.
    pub fn tags(&self) -> &'static [&'static str] {
        match self {
            Self::Review => &[],
            Self::Flows => &["flows"],
            Self::Change => &[AuditTask::CHANGE_TAG],
            Self::Verify(_) => &[AuditTask::VERIFICATION_TAG],
            Self::Recheck => &[AuditTask::VERIFICATION_TAG, "recheck"],
        }
    }

    /// The reviewer that should leave this task to another.
    pub fn claimant(&self) -> Option<&str> {
        match self {
            Self::Verify(claimant) => Some(claimant),
            Self::Review | Self::Change | Self::Flows | Self::Recheck => None,
        }
    }
}
