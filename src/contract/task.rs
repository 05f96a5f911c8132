//! What a reviewer is asked to do.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Claim, Lens};

/// One lens applied to some files.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct AuditTask {
    pub task_id: String,
    pub unit_id: String,
    pub pass_id: String,
    pub lens: Lens,
    /// Relative to the repository root, with `/` between the parts.
    #[schemars(length(min = 1))]
    pub file_paths: Vec<String>,
    /// The packet's other files. They need no review under this lens, but a finding may lie in them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub other_paths: Vec<String>,
    pub rationale: String,
    #[serde(default)]
    pub file_line_counts: BTreeMap<String, u32>,
    /// The only lines under review, for the files that are not reviewed whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub line_ranges: Vec<LineRange>,
    #[serde(default)]
    pub priority: Priority,
    #[serde(default)]
    pub tags: Vec<String>,
    /// The claims on which the result should give `verdicts`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub claims: Vec<Claim>,
    /// The findings that were open in earlier versions of the files. `resolved_findings` names
    /// those that are fixed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub open_findings: Vec<Claim>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LineRange {
    pub path: String,
    pub start: u32,
    pub end: u32,
}

impl AuditTask {
    /// The tag of a task that checks other reviews, and looks for nothing new.
    pub const VERIFICATION_TAG: &str = "lens_verification";

    /// The tag of a task that reviews a change. Its findings may lie in any file.
    pub const CHANGE_TAG: &str = "change";

    pub fn is_change(&self) -> bool {
        self.tags.iter().any(|tag| tag == Self::CHANGE_TAG)
    }

    pub fn is_verification(&self) -> bool {
        self.tags.iter().any(|tag| tag == Self::VERIFICATION_TAG)
    }
}

/// How soon work should be done.
#[derive(
    Debug,
    Clone,
    Copy,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    JsonSchema
)]
#[derive(strum::Display, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Priority {
    #[default]
    Low,
    Medium,
    High,
}

/// How strong a model a packet deserves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Tier {
    Small,
    Standard,
    Deep,
}
