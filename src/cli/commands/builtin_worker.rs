//! The hidden command that the `builtin` provider launches.

use std::path::PathBuf;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::provider::builtin;
use crate::rules::RuleSet;
use crate::store::AttemptDir;

#[derive(clap::Args)]
pub struct Args {
    attempt_dir: PathBuf,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let rule_set = RuleSet::open(&common.rules)?;
    builtin::review(&rule_set, &common.root, &AttemptDir::at(args.attempt_dir.clone()))?;
    Ok(Exit::Success)
}
