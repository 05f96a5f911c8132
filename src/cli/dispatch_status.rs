//! `dispatch-status`: which packets of the latest dispatch have their answers.

use super::Exit;
use super::common::Common;
use crate::host::DispatchStatus;

pub fn execute(common: &Common) -> anyhow::Result<Exit> {
    common.emit(&DispatchStatus::read(&common.site()?.artifacts)?, DispatchStatus::describe)?;
    Ok(Exit::Success)
}
