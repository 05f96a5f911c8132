//! A finding that is put to a reviewer, and what the reviewer makes of it.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Finding, Lens, Location, Severity};

/// A defect that another reviewer or a tool has reported.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Claim {
    pub id: String,
    pub lens: Lens,
    pub severity: Severity,
    pub title: String,
    pub summary: String,
    pub location: Location,
    /// The other code that it rests on.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub further_locations: Vec<Location>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub evidence: Vec<String>,
}

impl Claim {
    /// `None` if the finding names no place.
    pub fn of(finding: &Finding, id: String) -> Option<Self> {
        Some(Self {
            id,
            lens: finding.lens.clone(),
            severity: finding.severity,
            title: finding.title.clone(),
            summary: finding.summary.clone(),
            location: finding.affected_files.first()?.clone(),
            further_locations: Vec::new(),
            evidence: finding.evidence.clone(),
        })
    }
}

/// A reviewer's answer to one claim.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Ruling {
    /// The id of the claim.
    pub id: String,
    pub verdict: Verdict,
    pub reason: String,
    /// The places that decide it. The claim is rechecked when one of them changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cites: Vec<Location>,
    /// The severity that the claim deserves. A higher one counts only with a confirmation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub severity: Option<Severity>,
    /// A better title for a lead.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
    /// The id of a confirmed lead in the same file that is the same defect.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub same_as: Option<String>,
}

/// What a second reviewer made of a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    Unverified,
    Confirmed,
    Refuted,
    Uncertain,
}
