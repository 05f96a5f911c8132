//! What is remembered of a finding from one run to the next, and what a team says about one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Anchor, Change, Defect, path_of};
use crate::contract::{Lens, Severity};
use crate::source::ContentHash;

/// How a finding stood in an accepted run, or in a baseline.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Standing {
    /// With how severe it was, and the code that it pointed at.
    Open {
        severity: Severity,
        anchor: Option<Anchor>,
    },
    /// Ungrounded or refuted. If it comes to count, it is new.
    Discounted,
    /// Open, but excused. If it comes to count, it is new.
    Dismissed,
    Resolved,
}

impl Standing {
    pub fn of_listed(defect: &Defect) -> Self {
        match defect.dismissed {
            _ if !defect.is_credible() => Self::Discounted,
            Some(_) => Self::Dismissed,
            None => Self::open(defect),
        }
    }

    pub fn open(defect: &Defect) -> Self {
        Self::Open { severity: defect.finding.severity, anchor: defect.anchor }
    }

    /// How `defect` has changed since it stood as `earlier`.
    pub(super) fn change(
        earlier: Option<Self>,
        defect: &Defect,
        is_intact: impl FnOnce(&Anchor) -> bool,
    ) -> Change {
        match earlier {
            Some(Self::Resolved) => Change::Regressed,
            // Models rate the same code differently from night to night, so the code must differ too.
            Some(Self::Open { severity, anchor: Some(anchor) })
                if defect.finding.severity > severity && !is_intact(&anchor) =>
            {
                Change::Regressed
            }
            Some(Self::Open { .. }) => Change::Persisting,
            Some(Self::Discounted) if !defect.is_credible() => Change::Persisting,
            Some(Self::Dismissed) if !defect.stands() => Change::Persisting,
            Some(Self::Discounted | Self::Dismissed) | None => Change::New,
        }
    }
}

/// One finding in the ledger.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The file that it lives and dies with, even if it names one that does not exist.
    pub path: String,
    pub defect: Defect,
    /// The version of that file in which it was last reported.
    pub sighted_in: Option<ContentHash>,
    /// False once it is resolved. It is then kept to recognise its return.
    pub is_open: bool,
    /// Only audits of a branch have found it open, so it may not be in the main line at all.
    pub is_provisional: bool,
    pub accepted: Option<Standing>,
    /// What `accepted` becomes if the run that wrote this is accepted.
    pub staged: Option<Standing>,
}

impl Entry {
    /// A finding of a baseline.
    pub fn listed(defect: Defect, standing: Standing) -> Self {
        Self {
            path: path_of(&defect.finding).to_owned(),
            sighted_in: defect.file_hash,
            is_open: standing != Standing::Resolved,
            is_provisional: false,
            accepted: Some(standing),
            staged: None,
            defect,
        }
    }

    /// Applies, or else forgets, what was staged.
    pub fn settle(&mut self, run_was_accepted: bool) {
        if let Some(standing) = self.staged.take().filter(|_| run_was_accepted) {
            self.accepted = Some(standing);
            self.is_open = standing != Standing::Resolved;
        }
    }

    pub fn move_to(&mut self, path: &str) {
        super::rename_in(&mut self.defect.finding, &self.path, path);
        path.clone_into(&mut self.path);
    }
}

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
