//! `prompt-path`: prints where the loop prompt is, as a bare path for `$(…)`.

use crate::cli::exit::Exit;
use crate::cli::output::terminal;
use crate::host::install;

pub fn execute() -> anyhow::Result<Exit> {
    terminal::print(&install::prompt_path()?.to_string_lossy())?;
    Ok(Exit::Success)
}
