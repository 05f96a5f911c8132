//! `merge-and-ingest`: stores the results that were submitted to a run.

use jiff::Timestamp;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::ids::RunIdFlags;
use crate::cli::output::terminal;
use crate::host::Desk;
use crate::host::merge::MergeStatus;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunIdFlags,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let (layout, folder, run) = args.run.open(common)?;
    let merged = Desk::open(&layout, Timestamp::now())?.merge(&folder, &run)?;
    merged.problems().for_each(|problem| terminal::problem(&problem));
    common.emit(&merged, |merged| merged.progress_summary.clone())?;
    Ok(if merged.status == MergeStatus::Completed { Exit::Success } else { Exit::Failure })
}
