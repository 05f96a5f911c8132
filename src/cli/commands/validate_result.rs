//! `validate-result`: checks the file at the path that is assigned to one task.

use anyhow::Context;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::ids::{RunIdFlags, decode};
use crate::cli::output::terminal;
use crate::ingest;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunIdFlags,
    /// A task_id of the run
    #[arg(long, value_name = "ID", required_unless_present = "task_id_b64")]
    task_id: Option<String>,
    /// The same in base64url
    #[arg(long, value_name = "B64", value_parser = decode, allow_hyphen_values = true)]
    task_id_b64: Option<String>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let (_, folder, run) = args.run.open(common)?;
    let id = args.task_id.as_ref().or(args.task_id_b64.as_ref()).map_or("", String::as_str);
    let task = run.tasks().into_iter().find(|task| task.task_id == id).with_context(|| {
        format!("the run has no task {id:?}; its tasks are in {}", folder.pending_tasks().display())
    })?;
    match ingest::result_of(&folder, &task) {
        Ok(_) => {
            terminal::print(&format!("✓ valid: {id}"))?;
            Ok(Exit::Success)
        }
        Err(errors) => {
            terminal::problem(&format!("✗ invalid: {id}"));
            errors.iter().for_each(|error| terminal::problem(error));
            Ok(Exit::Failure)
        }
    }
}
