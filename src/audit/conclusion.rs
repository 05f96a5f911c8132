//! Turns the store into a report, and writes it.

use std::collections::{HashMap, HashSet};
use std::io::{ErrorKind, Write};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;

use super::history::{Listed, Record};
use super::{RUNS_BEFORE_GIVING_UP, Scope, lens_versions};
use crate::findings::{self, Defect};
use crate::plan::{LensVersions, ReviewerKind};
use crate::provider::builtin;
use crate::report::{self, Basis, Comparison, CoverageLists, Report, Reviewed, Skipped, Status};
use crate::rules;
use crate::source::{self, SourceFile};
use crate::store::{Coverage, Failures, RunNumber, Store};
use crate::support::{files, memory, text};

/// How a run ended.
pub struct Closing {
    pub run: RunNumber,
    /// Why it stopped with work left.
    pub stopped_by: Option<String>,
}

/// What happened to a file after it was surveyed.
#[derive(Clone, Copy)]
enum Drift {
    Changed,
    Deleted,
}

impl Scope {
    pub fn conclude(&self, store: &mut Store, closing: &Closing) -> anyhow::Result<Report> {
        let usage = store.spending(closing.run)?;
        // A run with nothing to do is over too soon to be worth reading everything twice.
        let is_brief = usage.launches == 0 && self.surveyed_at.elapsed() < Duration::from_secs(1);
        let drift = if is_brief { HashMap::new() } else { self.drift() };
        let read_store = || anyhow::Ok((self.records(store)?, self.reviewed(store, None)?));
        let (stored, cycles) = rayon::join(read_store, || self.find_import_cycles());
        let (records, reviewed) = stored?;
        let wants_model = self.lanes.lacks_agent || self.lens_versions.kind == ReviewerKind::Model;
        let asked_for = &records[usize::from(!wants_model)];
        let failures = store.failures(asked_for.lens_versions.kind)?;
        let has_drifted = |path: &str| drift.contains_key(path);
        let Listed { findings, resolved } =
            self.track(store, closing.run, &records, reviewed, cycles, has_drifted)?;
        memory::give_back();
        let (coverage, work_blocks) = rayon::join(
            || {
                self.coverage_lists(
                    &asked_for.lens_versions,
                    &asked_for.coverage,
                    &failures,
                    &drift,
                    closing,
                )
            },
            || findings::work_blocks(&findings, |path| self.imports_of(path)),
        );
        let mut warnings = self.warnings();
        warnings.extend(self.lapsed_dismissals(&findings));
        if closing.stopped_by.is_some() {
            let left = self.verifications(store, &records[0].coverage)?;
            let claims: usize = left.iter().map(|packet| packet.claims.len()).sum();
            warnings.extend((claims > 0).then(|| {
                let findings = text::count(claims, "finding");
                format!("the run stopped with {findings} still to verify; run again to go on")
            }));
        }
        let tests = self.test_evidence(!drift.is_empty()).unwrap_or_else(|error| {
            warnings.push(format!("{error:#}"));
            None
        });

        Ok(Report {
            contract_version: Report::VERSION.to_owned(),
            status: if coverage.not_reviewed.is_empty() {
                Status::Complete
            } else {
                Status::Incomplete
            },
            review: self.basis(&findings),
            work_blocks,
            compared_with: match self.references.baseline {
                Some(_) => Comparison::Baseline,
                None => Comparison::AcceptedState,
            },
            since: self.since.clone(),
            is_first_audit: self.references.baseline.is_none()
                && !store.has_accepted_state(closing.run)?,
            findings,
            resolved,
            coverage,
            tests,
            warnings,
            usage,
        })
    }

    /// What models have covered, and what the rules have. The store can change threads only as `mut`.
    fn records(&self, store: &mut Store) -> anyhow::Result<[Record; 2]> {
        let record = |kind| {
            let lens_versions = lens_versions(&self.lenses, &self.rule_set, kind);
            store.coverage(&lens_versions).map(|coverage| Record { lens_versions, coverage })
        };
        Ok([record(ReviewerKind::Model)?, record(ReviewerKind::Rules)?])
    }

    pub fn publish(&self, report: &Report) -> anyhow::Result<()> {
        let layout = &self.layout;
        let write_data = || {
            files::write_json(&layout.artifacts.findings(), report)?;
            let folder = self.root_in_checkout();
            files::replace(&layout.artifacts.sarif(), |out| report::sarif(report, folder, out))
        };
        let write_page = || report::html::publish(report, &layout.root, &layout.artifacts);
        let (data, page) = rayon::join(write_data, write_page);
        data.and(page)?;
        files::replace(&layout.report, |out| write!(out, "{}", report::markdown(report)))
    }

    /// The files that the file at `path` uses.
    fn imports_of(&self, path: &str) -> Vec<&str> {
        let inventory = &self.inventory;
        let edges = inventory.id_of(path).into_iter().flat_map(|id| inventory.graph.outgoing(id));
        edges.filter_map(|edge| Some(inventory.get(edge.other)?.path.as_str())).collect()
    }

    /// The way from the top of the git checkout to the root. Empty if there is no checkout.
    fn root_in_checkout(&self) -> &Path {
        let root = &self.layout.root;
        let top = root.ancestors().find(|folder| folder.join(".git").exists());
        top.and_then(|top| root.strip_prefix(top).ok()).unwrap_or(Path::new(""))
    }

    fn warnings(&self) -> Vec<String> {
        let in_parts = self.read_in_parts().into_iter().map(|path| {
            let path = text::printable(path);
            format!(
                "{path} is too large for the model's context, so a review reads only parts of it"
            )
        });
        self.inventory.warnings.iter().cloned().chain(in_parts).collect()
    }

    /// A warning for each finding that counts although the dismissals name it.
    fn lapsed_dismissals(&self, findings: &[Defect]) -> Vec<String> {
        let dismissed: HashSet<_> = self.references.dismissals.iter().map(|it| &it.id).collect();
        let standing = findings.iter().filter(|it| it.stands()).map(|it| &it.finding.id);
        let warning = |id: &String| {
            let id = text::printable(id);
            format!(
                "the code of {id} has changed since it was dismissed; fix it, or dismiss it again"
            )
        };
        standing.filter(|id| dismissed.contains(id)).map(warning).collect()
    }

    fn basis(&self, findings: &[Defect]) -> Basis {
        let kind = self.lens_versions.kind;
        if kind == ReviewerKind::Model {
            return Basis { kind, notice: None, unjudged_lenses: Vec::new() };
        }
        let mut notice = builtin::notice();
        let unparsed =
            self.files().filter(|file| !rules::has_structural_rules(file.language)).count();
        if unparsed > 0 {
            let files = text::count(unparsed, "file");
            notice += &format!(" In {files} of other languages they looked for secrets only.");
        }
        if findings.iter().any(Defect::is_import_cycle) {
            notice.push_str(" Of architecture, they see only import cycles.");
        }
        if findings.iter().any(|defect| !defect.is_from_tool()) {
            notice.push_str(" Findings from earlier reviews by a model are still listed.");
        }
        Basis { kind, notice: Some(notice), unjudged_lenses: builtin::unjudged_lenses() }
    }

    fn drift(&self) -> HashMap<&str, Drift> {
        let drift_of = |file: &SourceFile| match source::read(&self.layout.root, &file.path) {
            Ok(now) if now.hash == file.hash => None,
            Err(error) if error.kind() == ErrorKind::NotFound => Some(Drift::Deleted),
            _ => Some(Drift::Changed),
        };
        self.par_files().filter_map(|file| Some((file.path.as_str(), drift_of(file)?))).collect()
    }

    fn coverage_lists(
        &self,
        lens_versions: &LensVersions,
        coverage: &Coverage,
        failures: &Failures,
        drift: &HashMap<&str, Drift>,
        closing: &Closing,
    ) -> CoverageLists {
        let (excluded, not_reviewed) = self.omissions();
        let reviewed = Vec::with_capacity(self.files().count());
        let mut lists = CoverageLists { reviewed, not_reviewed, excluded };
        // Of all the files, only a few differ in their lenses.
        let mut lens_lists = HashMap::new();
        for file in self.files() {
            let path = file.path.clone();
            let lenses = self.lenses_under(lens_versions, file);
            let unaccounted = self.unaccounted.as_ref().filter(|it| it.paths.contains(&path));
            let reason = match drift.get(file.path.as_str()) {
                _ if let Some(unaccounted) = unaccounted => unaccounted.reason.clone(),
                Some(Drift::Changed) => "changed during the run; run again to review it, or list it in .gitignore if the tests write it".to_owned(),
                Some(Drift::Deleted) => "deleted during the run".to_owned(),
                None if coverage.missing(file, &lenses).is_empty() => {
                    let shared = lens_lists.entry(lenses).or_insert_with_key(|it| it[..].into());
                    lists.reviewed.push(Reviewed { path, lenses: Arc::clone(shared) });
                    continue;
                }
                None => self.why_unreviewed(file, failures, closing),
            };
            lists.not_reviewed.push(Skipped { path, reason });
        }
        lists.not_reviewed.sort_by(|a, b| a.path.cmp(&b.path));
        lists
    }

    fn why_unreviewed(&self, file: &SourceFile, failures: &Failures, closing: &Closing) -> String {
        match (failures.of(file), &closing.stopped_by) {
            _ if self.lanes.lacks_agent => {
                "no agent was found, so no model reviewed it; install claude, opencode or codex"
                    .to_owned()
            }
            (Some(failure), _) if self.gives_up_on(failure) => format!(
                "set aside in {RUNS_BEFORE_GIVING_UP} or more runs, and not tried again without \
                 --retry-failed: {}",
                failure.reason
            ),
            (Some(failure), _) if failure.last_run == closing.run => {
                format!("set aside: {}", failure.reason)
            }
            (_, Some(stop)) => format!("the run stopped: {stop}"),
            (_, None) => "no answer for it was taken in; run again to review it".to_owned(),
        }
    }
}
