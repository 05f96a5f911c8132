//! Stores the results of a dispatch, and names everything that is wrong or missing.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::dispatch::{ActiveDispatch, DispatchState};
use super::{PendingRun, rounds};
use crate::audit::Session;
use crate::contract::{AuditTask, REVIEW_OBLIGATION, WorkerResult, WorkerStatus};
use crate::ingest::{Collected, FailedTask, Submission};
use crate::store::{AttemptDir, HostFile, ReviewRun};
use crate::support::{files, text};

pub const INGESTION_EXECUTOR: &str = "result_ingestion_executor";

/// What `merge-and-ingest` prints.
#[derive(Serialize, JsonSchema)]
pub struct Merged {
    run_id: String,
    pub status: MergeStatus,
    /// The tasks that this call took in.
    accepted_count: usize,
    /// The tasks that still have no valid answer.
    rejected_count: usize,
    spurious_file_count: usize,
    finding_count: usize,
    audit_results_path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    retry_dispatch_path: Option<PathBuf>,
    selected_executor: &'static str,
    progress_made: bool,
    pub progress_summary: String,
    next_likely_step: &'static str,
    failed_tasks: Vec<FailedTask>,
    spurious_files: Vec<SpuriousFile>,
    /// The files that changed after they were planned. Their reviews do not count.
    changed_files: BTreeSet<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum MergeStatus {
    Completed,
    Partial,
    NoProgress,
}

#[derive(Serialize, JsonSchema)]
struct SpuriousFile {
    path: PathBuf,
    reason: String,
}

/// `retry-dispatch.json`.
#[derive(Serialize, JsonSchema)]
pub struct RetryDispatch {
    run_id: String,
    retry_packet_ids: Vec<String>,
    failed_task_count: usize,
    accepted_task_count: usize,
}

impl Merged {
    /// A line for each thing that was not taken in.
    pub fn problems(&self) -> impl Iterator<Item = String> {
        let failed = self
            .failed_tasks
            .iter()
            .flat_map(|task| task.errors.iter().map(|error| format!("{}: {error}", task.task_id)));
        let spurious =
            self.spurious_files.iter().map(|it| format!("{}: {}", it.path.display(), it.reason));
        let changed =
            self.changed_files.iter().map(|it| format!("{it}: changed while under review"));
        failed.chain(spurious).chain(changed)
    }
}

pub fn merge(session: &Session, folder: &AttemptDir, run: &ReviewRun) -> anyhow::Result<Merged> {
    let Collected { accepted, mut failed } = rounds::collect(session, folder, run)?;
    let tasks = run.tasks();
    let failed_ids: HashSet<_> = failed.iter().map(|it| &it.task_id).collect();
    let open: Vec<_> = tasks.iter().filter(|it| failed_ids.contains(&it.task_id)).collect();
    let held_back = folder.read_held_back();
    failed.retain(|it| !held_back.contains(&it.task_id));
    let owed: Vec<_> = open.iter().copied().filter(|it| !held_back.contains(&it.task_id)).collect();
    let spurious_files = spurious_files(folder, run, &tasks);
    let answered = tasks.len() - open.len();
    let status = match (answered, owed.len() + spurious_files.len()) {
        (_, 0) => MergeStatus::Completed,
        (0, _) => MergeStatus::NoProgress,
        _ => MergeStatus::Partial,
    };
    if !accepted.is_empty() {
        files::write_json(&folder.audit_results(), &accepted)?;
    }
    record_open_tasks(session, folder, run, &open)?;
    record_failures(folder, run, &owed, &failed, answered)?;

    let packets = run.packets_with(accepted.iter().map(|it| &it.task_id).collect());
    let sources = packets.flat_map(|packet| &packet.files).map(|file| &file.source);
    let changed = sources.filter(|it| it.read(&session.layout.root).is_none());
    let merged = Merged {
        run_id: run.run_id.clone(),
        status,
        accepted_count: accepted.len(),
        rejected_count: failed.len(),
        spurious_file_count: spurious_files.len(),
        finding_count: accepted.iter().map(|result| result.findings.len()).sum(),
        audit_results_path: folder.audit_results(),
        retry_dispatch_path: (!failed.is_empty()).then(|| folder.retry_dispatch()),
        selected_executor: INGESTION_EXECUTOR,
        progress_made: !accepted.is_empty(),
        progress_summary: format!(
            "{answered} of {} taken in. Run next-step.",
            text::count(tasks.len(), "task")
        ),
        next_likely_step: if open.is_empty() { "synthesis_current" } else { REVIEW_OBLIGATION },
        changed_files: changed.map(|file| file.path.clone()).collect(),
        failed_tasks: failed,
        spurious_files,
    };
    if merged.progress_made || !folder.worker_result().exists() {
        files::write_json(&folder.worker_result(), &worker_result(&merged))?;
    }
    Ok(merged)
}

/// Takes in the answer that `worker-run` has found valid.
pub fn take_answer(session: &Session, folder: &AttemptDir, run: &ReviewRun) -> anyhow::Result<()> {
    rounds::collect(session, folder, run)?;
    let tasks = PendingRun::resume(session, folder.clone(), run.clone())?.tasks();
    files::remove(&folder.failed_tasks())?;
    record_open_tasks(session, folder, run, &tasks.iter().collect::<Vec<_>>())
}

fn record_open_tasks(
    session: &Session,
    folder: &AttemptDir,
    run: &ReviewRun,
    open: &[&AuditTask],
) -> anyhow::Result<()> {
    files::write_json(&folder.pending_tasks(), open)?;
    let path = session.layout.artifacts.host_file(HostFile::ActiveDispatch);
    match files::read_json::<ActiveDispatch>(&path) {
        Ok(mut active) if active.run_id == run.run_id && open.is_empty() => {
            active.status = DispatchState::Merged;
            files::write_json(&path, &active)
        }
        _ => Ok(()),
    }
}

fn record_failures(
    folder: &AttemptDir,
    run: &ReviewRun,
    owed: &[&AuditTask],
    failed: &[FailedTask],
    accepted_task_count: usize,
) -> anyhow::Result<()> {
    if failed.is_empty() {
        return [folder.failed_tasks(), folder.retry_dispatch()]
            .iter()
            .try_for_each(|it| files::remove(it));
    }
    let packets = run.packets_with(owed.iter().map(|task| &task.task_id).collect());
    let retry_packet_ids = packets.map(|packet| packet.id.clone()).collect();
    let (run_id, failed_task_count) = (run.run_id.clone(), failed.len());
    let retry = RetryDispatch { run_id, retry_packet_ids, failed_task_count, accepted_task_count };
    files::write_json(&folder.failed_tasks(), failed)?;
    files::write_json(&folder.retry_dispatch(), &retry)
}

/// The files among the results that are assigned to nothing.
fn spurious_files(folder: &AttemptDir, run: &ReviewRun, tasks: &[AuditTask]) -> Vec<SpuriousFile> {
    let ours = run
        .packets
        .iter()
        .flat_map(|it| [folder.packet_prompt(&it.id), folder.packet_anchors(&it.id)]);
    let expected: HashSet<_> =
        tasks.iter().map(|it| folder.task_result(&it.task_id)).chain(ours).collect();
    let entries = fs::read_dir(folder.task_results()).into_iter().flatten().flatten();
    // Our drafts, and what editors and file managers leave, begin with a dot.
    let visible = entries.filter(|entry| !entry.file_name().to_string_lossy().starts_with('.'));
    let paths: BTreeSet<_> =
        visible.map(|it| it.path()).filter(|it| !expected.contains(it)).collect();
    let explain = |path: PathBuf| {
        let submission = Submission::read(&path).ok();
        let id = submission.iter().flat_map(Submission::task_ids).next();
        let id = id.map(|id| text::clip(id, 200));
        let reason = match id {
            None => "an unexpected file".to_owned(),
            Some(id) if tasks.iter().all(|it| it.task_id != id) => {
                format!("a result for the unknown task {id:?}")
            }
            Some(id) if folder.task_result(&id).exists() => format!("a duplicate result for {id}"),
            Some(id) => format!("a result for {id} outside the path that is assigned to it"),
        };
        SpuriousFile { path, reason: format!("{reason}; it was not taken in, so remove it") }
    };
    paths.into_iter().map(explain).collect()
}

fn worker_result(merged: &Merged) -> WorkerResult {
    WorkerResult {
        contract_version: WorkerResult::VERSION,
        run_id: merged.run_id.clone(),
        obligation_id: Some(REVIEW_OBLIGATION.to_owned()),
        status: if merged.progress_made { WorkerStatus::Completed } else { WorkerStatus::Failed },
        progress_made: merged.progress_made,
        selected_executor: Some(INGESTION_EXECUTOR.to_owned()),
        artifacts_written: Vec::new(),
        summary: merged.progress_summary.clone(),
        next_likely_step: Some(merged.next_likely_step.to_owned()),
        errors: merged.problems().collect(),
    }
}
