//! The hidden command that the `builtin` provider launches.

use std::path::PathBuf;

use super::Exit;
use super::common::Common;
use crate::provider::builtin;
use crate::rules::Book;
use crate::store::RunFolder;

#[derive(clap::Args)]
pub struct Args {
    run_folder: PathBuf,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let book = Book::open(&common.rules)?;
    builtin::review(&book, &common.root, &RunFolder::at(args.run_folder.clone()))?;
    Ok(Exit::Success)
}
