//! Leaves an audit so that any reader can tell where it stands.

use std::io::Write;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::Serialize;

use super::Scope;
use crate::config::ProviderName;
use crate::contract::{AuditState, AuditStatus, REVIEW_EXECUTOR, REVIEW_OBLIGATION, WorkerStatus};
use crate::report::{self, Report, Status};
use crate::source;
use crate::store::{Artifacts, AttemptSummary, HostFile, Store};
use crate::support::time::IsoTime;
use crate::support::{files, text};

const SHOWN_REASONS: usize = 10;
const SHOWN_PATHS: usize = 3;
const LEDGER_ENTRIES: u32 = 1000;

/// `run-ledger.json`: the latest attempts, oldest first.
#[derive(Serialize, JsonSchema)]
pub struct RunLedger {
    runs: Vec<LedgerEntry>,
}

#[derive(Serialize, JsonSchema)]
struct LedgerEntry {
    run_id: String,
    provider: String,
    obligation_id: &'static str,
    selected_executor: &'static str,
    status: WorkerStatus,
    packet_id: String,
    started_at: IsoTime,
    ended_at: IsoTime,
    /// The answer. It is gone once its folder has been pruned.
    result_path: PathBuf,
}

/// Writes the reports, the list of attempts and the state.
pub(super) fn publish(scope: &Scope, store: &Store, report: &Report) -> anyhow::Result<AuditState> {
    let artifacts = &scope.layout.artifacts;
    write_reports(scope, report)?;
    export_run_ledger(artifacts, store)?;
    let status = match report.status {
        Status::Complete => AuditStatus::Complete,
        Status::Incomplete => AuditStatus::Blocked,
    };
    let state = AuditState::new(status, blockers(report));
    artifacts.save_state(&state, scope.kind)?;
    Ok(state)
}

fn write_reports(scope: &Scope, report: &Report) -> anyhow::Result<()> {
    let layout = &scope.layout;
    let write_data = || {
        files::write_json(&layout.artifacts.findings(), report)?;
        let folder = root_in_checkout(&layout.root);
        let code_quality = layout.artifacts.code_quality();
        files::replace(&code_quality, |out| report::code_quality(report, folder, out))?;
        files::replace(&layout.artifacts.sarif(), |out| report::sarif(report, folder, out))
    };
    let write_page = || report::html::publish(report, &layout.root, &layout.artifacts);
    let (data, page) = rayon::join(write_data, write_page);
    data.and(page)?;
    files::replace(&layout.report, |out| write!(out, "{}", report::markdown(report)))
}

/// The way from the top of the git checkout to the root. Empty if there is no checkout.
pub fn root_in_checkout(root: &Path) -> &Path {
    source::top_of(root).and_then(|top| root.strip_prefix(top).ok()).unwrap_or(Path::new(""))
}

/// Why files were not reviewed: a line for each reason.
pub fn blockers(report: &Report) -> Vec<String> {
    let reasons = report::by_reason(&report.coverage.not_reviewed);
    let lines = reasons.iter().take(SHOWN_REASONS).map(|(reason, paths)| {
        let files = match paths.len() {
            ..=SHOWN_PATHS => paths.join(", "),
            many => text::count(many, "file"),
        };
        format!("{files} not reviewed: {reason}")
    });
    let more = (reasons.len() > SHOWN_REASONS).then(|| "the report lists more".to_owned());
    lines.chain(more).collect()
}

pub fn export_run_ledger(artifacts: &Artifacts, store: &Store) -> anyhow::Result<()> {
    let entry = |attempt: AttemptSummary| {
        let folder = artifacts.attempt_dir(&attempt.run_id);
        let (provider, result_path) = match &attempt.task_id {
            Some(task) => (ProviderName::LocalSubprocess.to_string(), folder.task_result(task)),
            None => {
                let provider = attempt.lane.split('/').next().unwrap_or_default().to_owned();
                let answers = [folder.worker_result(), folder.audit_results()];
                (provider, answers.into_iter().find(|it| it.exists()).unwrap_or(folder.stdout()))
            }
        };
        LedgerEntry {
            status: attempt.status(),
            run_id: attempt.run_id,
            provider,
            obligation_id: REVIEW_OBLIGATION,
            selected_executor: REVIEW_EXECUTOR,
            packet_id: attempt.packet_id,
            started_at: attempt.started_at,
            ended_at: attempt.ended_at,
            result_path,
        }
    };
    let runs = store.recent_attempts(LEDGER_ENTRIES)?.into_iter().rev().map(entry).collect();
    files::write_json(&artifacts.host_file(HostFile::RunLedger), &RunLedger { runs })
}
