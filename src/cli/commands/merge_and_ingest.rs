//! `merge-and-ingest`: stores the results that were submitted to a run.

use jiff::Timestamp;

use crate::audit::Session;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::ids::RunIdFlags;
use crate::cli::output::terminal;
use crate::host::merge::{MergeStatus, merge};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunIdFlags,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let (layout, folder, run) = args.run.open(common)?;
    let merged = merge(&Session::open_for_host(&layout, Timestamp::now())?, &folder, &run)?;
    merged.problems().for_each(|problem| terminal::problem(&problem));
    common.emit(&merged, |merged| merged.progress_summary.clone())?;
    Ok(if merged.status == MergeStatus::Completed { Exit::Success } else { Exit::Failure })
}
