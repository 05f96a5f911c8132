//! A finding as a review reported it, and as reports list it.

use std::cmp::Reverse;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::Lines;
use super::place::{line_of, path_of};
use super::{Anchor, Citation};
use crate::config::ProviderName;
use crate::contract::{Finding, Severity, Verdict};
use crate::source::ContentHash;

/// Whether the code that a finding quotes is in the file.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Grounding {
    /// It is at the lines given.
    Grounded,
    /// It is elsewhere, and the location has been corrected.
    Relocated,
    /// The finding quotes nothing.
    Unquoted,
    /// It is absent, or the file or the lines do not exist.
    Ungrounded,
}

/// A finding as one review reported it, checked against the file that was reviewed.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Sighting {
    pub finding: Finding,
    pub grounding: Grounding,
    /// Absent if it points at no lines of the file.
    pub anchor: Option<Anchor>,
    pub reviewer: String,
    /// The code in other files that it cites.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Citation>,
    /// Digests of the changed lines that its reviewer blames for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cause: Vec<u32>,
    /// The number of the stored review that holds it.
    #[serde(skip)]
    pub review: i64,
}

/// A defect as reports list it: its sightings merged, under an id of our own.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Defect {
    #[serde(flatten)]
    pub finding: Finding,
    /// The provider, and the model if one was named.
    pub reviewer: String,
    pub grounding: Grounding,
    pub verdict: Verdict,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verdict_reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub verified_by: Option<String>,
    /// The severity that was reported, if a verdict has changed it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub claimed_severity: Option<Severity>,
    /// The code that it and its verdict rest on. It is rechecked when that code changes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub depends_on: Vec<Citation>,
    /// Opaque. It recognises the change that a reviewer blamed for it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cause: Vec<u32>,
    pub change: Change,
    /// Absent if an earlier release found it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub first_seen: Option<FirstSeen>,
    /// The owners of its file, from CODEOWNERS.
    #[serde(default)]
    pub owners: Vec<String>,
    /// Why the team dismissed it, if they did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dismissed: Option<String>,
    /// Opaque. It finds the code again after an edit.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<String>")]
    pub anchor: Option<Anchor>,
    /// The version of the file for which the lines hold.
    #[serde(default)]
    #[schemars(with = "Option<String>")]
    pub file_hash: Option<ContentHash>,
}

/// The audit that first reported a finding.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FirstSeen {
    /// Null outside a git checkout.
    pub commit: Option<String>,
    /// The day in UTC, such as 2026-01-31.
    pub date: String,
}

impl std::fmt::Display for FirstSeen {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(&self.date)?;
        self.commit.iter().try_for_each(|commit| write!(out, " at {commit:.12}"))
    }
}

/// How a finding stands against the accepted state of its file, or against a baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Change {
    New,
    /// It had been resolved and is back, or an edit of its code has made it more severe.
    Regressed,
    Persisting,
}

const ANALYZER_PREFIX: &str = "analyzer/";

/// The `reviewer` of what another analyzer found.
pub fn analyzer_name(tool: &str) -> String {
    format!("{ANALYZER_PREFIX}{tool}")
}

/// Whether `reviewer` is the rules or another analyzer, and so no model.
pub fn is_tool(reviewer: &str) -> bool {
    reviewer.parse() == Ok(ProviderName::Builtin) || reviewer.starts_with(ANALYZER_PREFIX)
}

impl Defect {
    pub fn is_from_tool(&self) -> bool {
        is_tool(&self.reviewer)
    }

    /// Whether it counts. The others are kept in an appendix.
    pub fn stands(&self) -> bool {
        self.is_credible() && self.dismissed.is_none()
    }

    /// Whether `--only-new` counts it.
    pub fn is_new(&self) -> bool {
        self.finding.introduced.unwrap_or(self.change != Change::Persisting)
    }

    pub fn is_credible(&self) -> bool {
        self.is_grounded() && self.verdict != Verdict::Refuted
    }

    pub fn is_grounded(&self) -> bool {
        self.grounding != Grounding::Ungrounded
    }

    pub fn is_from_rules(&self) -> bool {
        self.reviewer.parse() == Ok(ProviderName::Builtin)
    }

    pub fn is_import_cycle(&self) -> bool {
        self.is_from_rules() && self.finding.category == Finding::IMPORT_CYCLE
    }

    pub(super) fn lines(&self) -> Option<Lines> {
        self.finding.affected_files.first().filter(|_| self.anchor.is_some())?.lines()
    }

    /// Sorts the most severe first, and otherwise always alike.
    pub fn rank(&self) -> impl Ord {
        let Finding { severity, confidence, lens, title, summary, id, .. } = &self.finding;
        let place = (path_of(&self.finding), line_of(&self.finding));
        (Reverse((severity, confidence)), place, lens, title, summary, id)
    }
}
