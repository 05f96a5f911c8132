//! The results of an audit, from which every view is rendered.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TestEvidence;
use crate::contract::{Lens, Severity, Spending};
use crate::findings::{Change, Defect, WorkBlock};
use crate::plan::ReviewerKind;
use crate::support::text;

/// `audit-findings.json`.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Report {
    pub contract_version: String,
    pub status: Status,
    /// The commit that was checked out. Uncommitted edits were audited too. Null outside a git checkout.
    #[serde(default)]
    pub commit: Option<String>,
    /// The day in UTC on which the run began.
    #[serde(default)]
    pub date: String,
    /// Each way in which paths, patterns or lenses narrowed the audit, in words.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub narrowed_to: Vec<String>,
    /// The ids of the new and regressed findings that an earlier run had reported already.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub still_unaccepted: BTreeSet<String>,
    pub review: Basis,
    /// The state that each finding's `change` is relative to.
    pub compared_with: Comparison,
    /// Present if only the files changed since a ref were in scope.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Since>,
    /// There is no accepted state and no baseline to compare with, so every finding is new.
    #[serde(skip)]
    pub is_first_audit: bool,
    /// The findings, most severe first. Those that are ungrounded, refuted or dismissed do not
    /// count.
    pub findings: Vec<Defect>,
    /// The findings that are no longer open, as they were last seen.
    pub resolved: Vec<Defect>,
    pub work_blocks: Vec<WorkBlock>,
    pub coverage: CoverageLists,
    /// Present once the tests have been run, or their result imported.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tests: Option<TestEvidence>,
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

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Comparison {
    /// The last accepted state of each file.
    AcceptedState,
    Baseline,
}

/// What `--since` compared the files with.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Since {
    /// The ref, as it was given.
    pub reference: String,
    /// The last commit that HEAD shares with the ref.
    pub merge_base: String,
    /// The changed files that are excluded, so that nobody has reviewed their change.
    #[serde(default)]
    pub not_reviewed: Vec<Skipped>,
}

impl Since {
    pub fn notice(&self) -> String {
        let scope = format!("Only the files changed since {} were in scope.", self.reference);
        text::join([scope].into_iter().chain(self.gap()), " ")
    }

    /// Names the changed files that were not reviewed, if there are any.
    pub fn gap(&self) -> Option<String> {
        const NAMED: usize = 20;
        let named =
            self.not_reviewed.iter().take(NAMED).map(|it| format!("{} ({})", it.path, it.reason));
        let more =
            self.not_reviewed.len().checked_sub(NAMED + 1).map(|it| format!("and {} more", it + 1));
        let list = text::join(named.chain(more), ", ");
        (!list.is_empty()).then(|| format!("Changed, but not reviewed: {list}."))
    }
}

/// Which findings a summary counts, and which of those fail a build.
#[derive(Debug, Clone, Copy, Default)]
pub struct Gate {
    pub fail_on: Option<Severity>,
    pub only_new: bool,
}

impl Gate {
    pub fn counted(self, report: &Report) -> impl Iterator<Item = &Defect> + Clone {
        report.active_findings().filter(move |defect| !self.only_new || defect.is_new())
    }

    /// The words for one counted finding.
    pub(super) fn noun(self) -> &'static str {
        if self.only_new { "new or regressed finding" } else { "finding" }
    }

    pub fn failing(self, report: &Report) -> usize {
        let is_severe =
            |defect: &&Defect| self.fail_on.is_some_and(|it| defect.finding.severity >= it);
        self.counted(report).filter(is_severe).count()
    }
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
    /// The files that are out of scope. They do not make an audit incomplete.
    pub excluded: Vec<Skipped>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Reviewed {
    pub path: String,
    pub lenses: Arc<[Lens]>,
}

#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct Skipped {
    /// Ends in `/` for a whole folder.
    pub path: String,
    pub reason: String,
}

impl Report {
    pub const VERSION: &str = "audit-code-findings/v1";

    /// The findings that count, but that the change under audit did not introduce.
    pub fn older_findings(&self) -> impl Iterator<Item = &Defect> + Clone {
        self.active_findings().filter(|defect| defect.finding.introduced == Some(false))
    }

    /// The findings that count.
    pub fn active_findings(&self) -> impl Iterator<Item = &Defect> + Clone {
        self.findings.iter().filter(|defect| defect.stands())
    }

    pub fn severity_counts(&self, gate: Gate) -> BTreeMap<Severity, usize> {
        let mut counts = BTreeMap::new();
        for defect in gate.counted(self) {
            *counts.entry(defect.finding.severity).or_default() += 1;
        }
        counts
    }

    /// "high: 2, low: 1", or "none".
    pub fn severity_breakdown(&self, gate: Gate) -> String {
        let counts = self.severity_counts(gate);
        let parts = counts.iter().rev().map(|(severity, count)| format!("{severity}: {count}"));
        if counts.is_empty() { "none".to_owned() } else { text::join(parts, ", ") }
    }

    /// How many of the findings that count have this `change`.
    pub fn count_of(&self, change: Change) -> usize {
        self.active_findings().filter(|defect| defect.change == change).count()
    }

    /// The findings with this `change` that the previous run did not have.
    pub fn arrivals(&self, change: Change) -> impl Iterator<Item = &Defect> {
        self.active_findings().filter(move |it| {
            it.change == change && !self.still_unaccepted.contains(&it.finding.id)
        })
    }

    pub fn dismissed_count(&self) -> usize {
        self.findings.iter().filter(|defect| defect.dismissed.is_some()).count()
    }

    /// "2 new, 1 resolved, 14 persisting"; empty if there is nothing to tell.
    pub fn changes(&self) -> String {
        let older = self.older_findings().count();
        let counts = if self.since.is_some() {
            vec![
                (self.active_findings().count() - older, "introduced"),
                (self.resolved.len(), "resolved"),
                (older, "older"),
                (self.dismissed_count(), "dismissed"),
            ]
        } else {
            vec![
                (self.arrivals(Change::New).count(), "new"),
                (self.arrivals(Change::Regressed).count(), "regressed"),
                (self.still_unaccepted.len(), "still unaccepted"),
                (self.resolved.len(), "resolved"),
                (self.count_of(Change::Persisting), "persisting"),
                (self.dismissed_count(), "dismissed"),
            ]
        };
        text::join(
            counts
                .iter()
                .filter(|(count, _)| *count > 0)
                .map(|(count, word)| format!("{count} {word}")),
            ", ",
        )
    }

    /// The result in one sentence.
    pub fn headline(&self, gate: Gate) -> String {
        let reviewed = self.coverage.reviewed.len();
        let in_scope = text::count(reviewed + self.coverage.not_reviewed.len(), "file");
        let noun = gate.noun();
        let findings = match gate.counted(self).count() {
            0 => format!("no {noun}s"),
            count => format!("{} ({})", text::count(count, noun), self.severity_breakdown(gate)),
        };
        let narrowing = (!self.narrowed_to.is_empty())
            .then(|| format!(" Narrowed: {}.", self.narrowed_to.join("; ")));
        format!(
            "Audit {}: {reviewed} of {in_scope} reviewed, {findings}.{}",
            self.status,
            narrowing.unwrap_or_default()
        )
    }

    /// The headline, followed by a notice if `--since` limited the scope.
    pub fn scoped_headline(&self, gate: Gate) -> String {
        let scope = self.since.as_ref().map(Since::notice);
        text::join([self.headline(gate)].into_iter().chain(scope), " ")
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

#[cfg(test)]
pub mod fixtures {
    use super::*;

    pub fn report(findings: Vec<Defect>) -> Report {
        let report = serde_json::json!({
            "contract_version": Report::VERSION, "status": "complete",
            "review": {"kind": "model", "unjudged_lenses": []},
            "compared_with": "accepted_state", "findings": [], "resolved": [], "work_blocks": [],
            "coverage": CoverageLists::default(), "usage": Spending::default(),
        });
        Report { findings, ..serde_json::from_value(report).unwrap() }
    }
}
