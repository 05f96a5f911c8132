//! `worker-run`: tells a template worker whether its answer holds. The run itself takes it in.

use std::path::PathBuf;

use super::Exit;
use super::common::Common;
use crate::contract::{
    AuditTask, Completeness, Strictness, WorkerResult, WorkerStatus, WorkerTask, validate,
};
use crate::provider;
use crate::support::{files, text};

#[derive(clap::Args)]
pub struct Args {
    /// The task.json that the worker was given
    #[arg(long, value_name = "FILE")]
    task: PathBuf,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let task: WorkerTask = files::read_json(&args.task)?;
    let tasks: Vec<AuditTask> = files::read_json(&task.pending_audit_tasks_path)?;
    let (valid, errors, rejected) = match provider::read_results_file(&task.audit_results_path)
        .into_answer()
    {
        Ok(answer) => {
            let checked = validate(&answer, &tasks, Strictness::Strict, Completeness::Subset);
            let errors = checked.issues.iter().filter(|issue| issue.is_error());
            let rejected = checked.has_errors() || checked.results.is_empty();
            (checked.results, errors.map(ToString::to_string).collect(), rejected)
        }
        Err(problem) => {
            (Vec::new(), vec![format!("{}: {problem}", task.audit_results_path.display())], true)
        }
    };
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
            text::count(tasks.len(), "task")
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
