//! `worker-run`: tells a worker whether its answer holds. It stores that of a host's worker; a
//! headless run takes in those of its own.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::ids;
use crate::contract::{
    AuditTask, CommandMode, Completeness, Strictness, WorkerResult, WorkerStatus, WorkerTask,
    validate,
};
use crate::host::Desk;
use crate::store::RunLock;
use crate::support::{files, text};
use crate::{ingest, provider};

#[derive(clap::Args)]
pub struct Args {
    /// The task.json that the worker was given
    #[arg(long, value_name = "FILE")]
    task: PathBuf,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let task: WorkerTask = files::read_json(&args.task)?;
    let is_hosted = task.worker_command_mode == CommandMode::Run;
    let layout =
        is_hosted.then(|| ids::layout_of_run(common, Some(&task.artifacts_dir), &task.run_id));
    let layout = layout.transpose()?;
    let hosted =
        layout.as_ref().map(|layout| layout.artifacts.review_run(&task.run_id)).transpose()?;
    let pending: Vec<AuditTask> = files::read_json(&task.pending_audit_tasks_path)?;
    // An answer that was taken in before is still a valid one.
    let tasks = hosted.as_ref().map_or_else(|| pending.clone(), |(_, run)| run.tasks());
    let completeness = if is_hosted { Completeness::Distinct } else { Completeness::Subset };
    let (valid, errors, rejected): (_, Vec<String>, _) =
        match provider::read_results_file(&task.audit_results_path).into_answer() {
            Ok(answer) => {
                let checked = validate(&answer, &tasks, Strictness::Strict, completeness);
                let errors = checked.issues.iter().filter(|issue| issue.is_error());
                let rejected = checked.has_errors() || checked.results.is_empty();
                (checked.results, errors.map(ToString::to_string).collect(), rejected)
            }
            Err(problem) => (
                Vec::new(),
                vec![format!("{}: {problem}", task.audit_results_path.display())],
                true,
            ),
        };
    if let Some((layout, (folder, run))) = layout.zip(hosted) {
        if rejected {
            if let Some(first) = pending.first() {
                ingest::record_rejection(&folder, &first.task_id, errors.clone())?;
            }
        } else if RunLock::holder(&layout.artifacts).is_none() {
            Desk::open(&layout, Timestamp::now())?.take_answer(&folder, &run)?;
        }
    }
    let status = if rejected { WorkerStatus::Failed } else { WorkerStatus::Completed };
    let result = WorkerResult {
        contract_version: WorkerResult::VERSION,
        run_id: task.run_id,
        obligation_id: Some(task.obligation_id),
        status,
        progress_made: !valid.is_empty(),
        selected_executor: Some(task.preferred_executor),
        artifacts_written: Vec::new(),
        summary: format!(
            "{} of {} answered validly.",
            valid.len(),
            text::count(pending.len().max(valid.len()), "task")
        ),
        next_likely_step: None,
        errors,
    };
    files::write_json(&task.result_path, &result)?;
    common.emit(&result, |result| {
        let lines = std::iter::once(&result.summary).chain(&result.errors);
        text::join(lines.map(|line| text::printable(line)), "\n")
    })?;
    Ok(if status == WorkerStatus::Failed { Exit::Failure } else { Exit::Success })
}
