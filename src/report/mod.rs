//! One model of an audit's results, and its views.

pub mod escape;
mod markdown;

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use markdown::{MARKDOWN_MARKER, markdown};

use crate::contract::Spending;
use crate::contract::{Lens, Severity};
use crate::findings::{Defect, WorkBlock};
use crate::plan::ReviewerKind;
use crate::support::text;

/// `audit-findings.json`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub contract_version: String,
    pub status: Status,
    pub review: Basis,
    /// The gravest first.
    pub findings: Vec<Defect>,
    pub work_blocks: Vec<WorkBlock>,
    pub coverage: CoverageLists,
    /// What went wrong as the files were listed, and may have changed the scope.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// What the latest run launched and spent.
    pub usage: Spending,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Status {
    Complete,
    /// Some file in scope was not reviewed.
    Incomplete,
}

/// What "reviewed" means in this report.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Basis {
    pub kind: ReviewerKind,
    /// What a reader must know about the reviewer, such as that it is no model.
    pub notice: Option<String>,
    /// The lenses that this kind of reviewer cannot apply.
    pub unjudged_lenses: Vec<Lens>,
}

/// Every file of the repository is in exactly one of these lists.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct CoverageLists {
    pub reviewed: Vec<Reviewed>,
    pub not_reviewed: Vec<Skipped>,
    /// Out of scope, which does not make an audit incomplete.
    pub excluded: Vec<Skipped>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reviewed {
    pub path: String,
    pub lenses: Vec<Lens>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    /// Ends in `/` for a whole folder.
    pub path: String,
    pub reason: String,
}

impl Report {
    pub const VERSION: &str = "audit-code-findings/v1";

    /// The findings that count.
    pub fn standing(&self) -> impl Iterator<Item = &Defect> + Clone {
        self.findings.iter().filter(|defect| defect.stands())
    }

    pub fn severity_counts(&self) -> BTreeMap<Severity, usize> {
        let mut counts = BTreeMap::new();
        for defect in self.standing() {
            *counts.entry(defect.finding.severity).or_default() += 1;
        }
        counts
    }

    /// "high: 2, low: 1", or "none".
    pub fn severity_breakdown(&self) -> String {
        let counts = self.severity_counts();
        let parts = counts.iter().rev().map(|(severity, count)| format!("{severity}: {count}"));
        if counts.is_empty() { "none".to_owned() } else { text::join(parts, ", ") }
    }

    /// The result in one sentence.
    pub fn headline(&self) -> String {
        let reviewed = self.coverage.reviewed.len();
        let in_scope = text::count(reviewed + self.coverage.not_reviewed.len(), "file");
        let findings = match self.standing().count() {
            0 => "no findings".to_owned(),
            count => format!("{} ({})", text::count(count, "finding"), self.severity_breakdown()),
        };
        format!("Audit {}: {reviewed} of {in_scope} reviewed, {findings}.", self.status)
    }
}

/// The paths under each reason, the commonest reason first.
pub fn by_reason(skipped: &[Skipped]) -> Vec<(&str, Vec<&str>)> {
    let mut groups: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for Skipped { path, reason } in skipped {
        groups.entry(reason).or_default().push(path);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, paths)| std::cmp::Reverse(paths.len()));
    groups
}
