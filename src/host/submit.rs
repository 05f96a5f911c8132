//! `submit-packet` and `worker-run`, through which a reviewer hands in its answer.

use anyhow::{anyhow, bail};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use super::merge;
use crate::audit::{Layout, Session};
use crate::contract::{AuditTask, Completeness, WorkerResult, WorkerStatus, WorkerTask};
use crate::ingest::{self, Submission};
use crate::plan::Packet;
use crate::store::{AttemptDir, ReviewRun, RunLock};
use crate::support::{files, text};

const IDS_IN_AN_ERROR: usize = 50;

/// What `submit-packet` prints.
#[derive(Serialize, JsonSchema)]
pub struct Submitted {
    run_id: String,
    pub packet_id: String,
    pub accepted_count: usize,
    pub finding_count: usize,
}

/// Checks the whole answer, and only then writes each result to the path of its task.
/// It needs no lock, as no two packets share a file. A task id stands for a packet of that task.
pub fn submit(
    folder: &AttemptDir,
    run: &ReviewRun,
    packet_id: &str,
    answer: &str,
) -> anyhow::Result<Submitted> {
    let (packet_id, tasks) = find(run, packet_id)?;
    let checked = Submission::parse(answer).and_then(|submission| {
        let tasks = required_tasks(folder, tasks, &submission);
        submission.check(&tasks, Completeness::Exact).all_or_nothing()
    });
    let results = checked.map_err(|errors| {
        anyhow!(
            "{packet_id} was rejected, and nothing was written. Fix {} and submit the whole \
             array again:\n{}",
            text::count(errors.len(), "error"),
            errors.join("\n")
        )
    })?;
    ingest::file_results(folder, &results)?;
    Ok(Submitted {
        run_id: run.run_id.clone(),
        packet_id,
        accepted_count: results.len(),
        finding_count: results.iter().map(|result| result.findings.len()).sum(),
    })
}

/// A submission may leave out a task that was held back or is already answered, unless that is
/// true of all the packet's tasks.
fn required_tasks(
    folder: &AttemptDir,
    mut tasks: Vec<AuditTask>,
    submission: &Submission,
) -> Vec<AuditTask> {
    let held_back = folder.read_held_back();
    let is_offered = |task: &AuditTask| !held_back.contains(&task.task_id);
    let is_owed = |task: &AuditTask| is_offered(task) && ingest::result_of(folder, task).is_err();
    for is_required in [&is_offered as &dyn Fn(&AuditTask) -> bool, &is_owed] {
        if tasks.iter().any(is_required) {
            tasks.retain(|it| is_required(it) || submission.task_ids().any(|id| id == it.task_id));
        }
    }
    tasks
}

/// Checks the results file of `task`, and writes the outcome beside it. `hosted` is given for the
/// worker of a host, whose answer is then stored. A headless run stores those of its own workers.
pub fn run_worker(task: WorkerTask, hosted: Option<&Layout>) -> anyhow::Result<WorkerResult> {
    let review = hosted.map(|layout| layout.artifacts.review_run(&task.run_id)).transpose()?;
    let open: Vec<AuditTask> = files::read_json(&task.pending_audit_tasks_path)?;
    let (tasks, completeness) = match &review {
        // An answer that was stored before is still valid.
        Some((_, run)) => (run.tasks(), Completeness::Distinct),
        None => (open.clone(), Completeness::Subset),
    };
    let (valid, errors) = match Submission::read(&task.audit_results_path) {
        Ok(submission) => {
            let checked = submission.check(&tasks, completeness);
            (checked.results.len(), checked.errors())
        }
        Err(errors) => (0, errors),
    };
    let is_accepted = valid > 0 && errors.is_empty();
    if let Some((layout, (folder, run))) = hosted.zip(review) {
        if is_accepted && RunLock::holder(&layout.artifacts).is_none() {
            merge::take_answer(&Session::open_for_host(layout, Timestamp::now())?, &folder, &run)?;
        } else if !is_accepted && let Some(first) = open.first() {
            ingest::record_rejection(&folder, &first.task_id, errors.clone())?;
        }
    }
    let total = text::count(open.len().max(valid), "task");
    let result = WorkerResult {
        contract_version: WorkerResult::VERSION,
        run_id: task.run_id,
        obligation_id: Some(task.obligation_id),
        status: if is_accepted { WorkerStatus::Completed } else { WorkerStatus::Failed },
        progress_made: valid > 0,
        selected_executor: Some(task.preferred_executor),
        artifacts_written: Vec::new(),
        summary: format!("{valid} of {total} answered validly."),
        next_likely_step: None,
        errors,
    };
    files::write_json(&task.result_path, &result)?;
    Ok(result)
}

fn find(run: &ReviewRun, id: &str) -> anyhow::Result<(String, Vec<AuditTask>)> {
    let exact = run.packets.iter().find(|packet| packet.id == id);
    let close = || run.packets.iter().find(|it| it.id.eq_ignore_ascii_case(id.trim()));
    if let Some(packet) = exact.or_else(close) {
        return Ok((packet.id.clone(), packet.tasks()));
    }
    if let Some(task) = run.packets.iter().flat_map(Packet::tasks).find(|it| it.task_id == id) {
        return Ok((task.task_id.clone(), vec![task]));
    }
    let ids = text::join(run.packets.iter().take(IDS_IN_AN_ERROR).map(|it| &it.id), ", ");
    let more =
        if run.packets.len() > IDS_IN_AN_ERROR { ", and more in dispatch-plan.json" } else { "" };
    bail!("run {} has no packet {:?}; its packets are {ids}{more}", run.run_id, text::clip(id, 200))
}
