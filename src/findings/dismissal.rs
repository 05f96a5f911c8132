//! What a team says about a finding.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Anchor, Defect};
use crate::contract::{Lens, Severity};

/// A team's decision that a finding does not count. Only `id` and `reason` are required; the rest
/// recognises the finding under another id.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Dismissal {
    pub id: String,
    pub reason: String,
    #[serde(default)]
    pub path: String,
    #[serde(default)]
    pub title: String,
    #[serde(default)]
    pub category: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lens: Option<Lens>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cwe: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub anchor: Option<Anchor>,
}

impl Dismissal {
    /// Whether it still excuses its `defect`. A team judged the code as it was, so a dismissal lapses
    /// when that code is rewritten and reported again.
    pub fn covers(&self, defect: &Defect, is_intact: impl FnOnce(&Anchor) -> bool) -> bool {
        self.anchor == defect.anchor || self.anchor.as_ref().is_none_or(is_intact)
    }
}
