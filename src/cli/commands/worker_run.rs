//! `worker-run`: tells a worker whether its answer is valid.

use std::path::PathBuf;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::ids;
use crate::contract::{CommandMode, WorkerStatus, WorkerTask};
use crate::host::submit::run_worker;
use crate::support::{files, text};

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
    let result = run_worker(task, layout.transpose()?.as_ref())?;
    common.emit(&result, |result| {
        let lines = std::iter::once(&result.summary).chain(&result.errors);
        text::join(lines.map(|line| text::printable(line)), "\n")
    })?;
    Ok(if result.status == WorkerStatus::Failed { Exit::Failure } else { Exit::Success })
}
