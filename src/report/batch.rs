//! The index of a batch: a line for each repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use schemars::JsonSchema;
use serde::Serialize;

use super::escape::prose;
use super::{Gate, Report, Status};
use crate::contract::{Severity, Spending};
use crate::support::text;

const IN_A_LINK: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// `index.json`.
#[derive(Serialize, JsonSchema)]
pub struct BatchIndex {
    contract_version: &'static str,
    /// Complete only if every repository's audit is.
    pub status: Status,
    pub index_path: PathBuf,
    /// In the order of the list.
    pub repositories: Vec<BatchEntry>,
    usage: Spending,
    #[serde(skip)]
    gate: Gate,
}

#[derive(Serialize, JsonSchema)]
pub struct BatchEntry {
    pub name: String,
    root: PathBuf,
    status: Status,
    /// Why the repository could not be audited at all.
    pub error: Option<String>,
    pub(super) summary: String,
    /// Why files were not reviewed: a line for each reason.
    blockers: Vec<String>,
    /// What a reader must know about the reviewer, such as that it is no model.
    notice: Option<String>,
    report_path: Option<PathBuf>,
    findings_by_severity: BTreeMap<Severity, usize>,
    /// The findings that meet `--fail-on`.
    pub failing: usize,
    usage: Spending,
}

impl BatchEntry {
    pub fn failed(name: &str, root: &Path, error: String) -> Self {
        Self {
            name: name.to_owned(),
            root: root.to_owned(),
            status: Status::Incomplete,
            summary: format!("Not audited: {error}"),
            error: Some(error),
            blockers: Vec::new(),
            notice: None,
            report_path: None,
            findings_by_severity: BTreeMap::new(),
            failing: 0,
            usage: Spending::default(),
        }
    }

    pub fn audited(name: &str, root: &Path, path: &Path, report: &Report, gate: Gate) -> Self {
        Self {
            name: name.to_owned(),
            root: root.to_owned(),
            status: report.status,
            error: None,
            summary: report.scoped_headline(gate),
            blockers: Vec::new(),
            notice: report.review.notice.clone(),
            report_path: Some(path.to_owned()),
            findings_by_severity: report.severity_counts(gate),
            failing: gate.failing(report),
            usage: report.usage,
        }
    }

    pub fn blocked_by(self, blockers: Vec<String>) -> Self {
        Self { blockers, ..self }
    }
}

impl BatchIndex {
    pub fn new(repositories: Vec<BatchEntry>, index_path: PathBuf, gate: Gate) -> Self {
        let mut usage = Spending::default();
        for entry in &repositories {
            usage.launches += entry.usage.launches;
            usage.launches_without_cost += entry.usage.launches_without_cost;
            usage.usage += entry.usage.usage;
        }
        let is_complete = repositories.iter().all(|entry| entry.status == Status::Complete);
        let status = if is_complete { Status::Complete } else { Status::Incomplete };
        Self {
            contract_version: "audit-code-batch/v1",
            status,
            index_path,
            repositories,
            usage,
            gate,
        }
    }

    pub fn headline(&self) -> String {
        let complete = self.repositories.iter().filter(|it| it.status == Status::Complete).count();
        let findings =
            self.repositories.iter().flat_map(|it| it.findings_by_severity.values()).sum();
        let (all, findings) = (
            text::count(self.repositories.len(), "checkout"),
            text::count(findings, self.gate.noun()),
        );
        format!("Batch {}: {complete} of {all} fully reviewed, {findings}.", self.status)
    }

    pub(super) fn notice(&self) -> Option<&String> {
        self.repositories.iter().find_map(|entry| entry.notice.as_ref())
    }

    pub fn text(&self) -> String {
        let entries = self.repositories.iter().flat_map(|it| {
            let blockers = it.blockers.iter().map(|line| format!("    {line}"));
            [format!("  {}: {}", it.name, it.summary)].into_iter().chain(blockers)
        });
        let index = format!("Index: {}", self.index_path.display());
        let lines = [self.headline()]
            .into_iter()
            .chain(entries)
            .chain(self.notice().cloned())
            .chain([index]);
        text::join(lines.map(|line| text::printable(&line).into_owned()), "\n")
    }

    pub fn markdown(&self) -> String {
        let folder = self.index_path.parent().unwrap_or(Path::new("/"));
        let line = |entry: &BatchEntry| {
            let (name, summary) = (prose(&entry.name), prose(&entry.summary));
            let Some(path) = &entry.report_path else { return format!("- {name}: {summary}\n") };
            let link = path.strip_prefix(folder).unwrap_or(path).to_string_lossy();
            let link = utf8_percent_encode(&link, IN_A_LINK);
            let blockers = entry.blockers.iter().map(|line| format!("  - {}\n", prose(line)));
            format!("- [{name}]({link}): {summary}\n{}", text::join(blockers, ""))
        };
        let notice = self.notice().map(|it| format!("{}\n\n", prose(it))).unwrap_or_default();
        let lines: String = self.repositories.iter().map(line).collect();
        format!("# Audit Index\n\n{}\n\n{notice}{lines}", self.headline())
    }
}
