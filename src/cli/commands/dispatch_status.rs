//! `dispatch-status`: which packets of the latest dispatch have their answers.

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::host::DispatchStatus;

pub fn execute(common: &Common) -> anyhow::Result<Exit> {
    common.emit(&DispatchStatus::read(&common.layout()?.artifacts)?, DispatchStatus::describe)?;
    Ok(Exit::Success)
}
