//! Sets agent hosts up to drive an audit: their commands, instructions and MCP entries.

mod assets;
mod block;
mod bundle;
mod change;
mod handshake;
mod hosts;
mod manifest;
mod names;
mod plan;
mod settings;
mod verify;

use std::path::PathBuf;

use anyhow::Context;

pub use assets::GUIDE;
pub use change::{Change, apply};
pub use hosts::{Host, Hosts};
#[cfg(test)]
pub use manifest::Manifest;
pub use manifest::{HostEntry, Paths};
pub use names::{PROGRAM, path_warning};
pub use plan::{Plan, Setup};
pub use verify::{Check, InstallChecks};

use crate::quota;
use crate::support::files;

/// The loop prompt is built in, so a file with it is kept in the user's own folder.
pub fn prompt_path() -> anyhow::Result<PathBuf> {
    let fix = "set AUDIT_CODE_HOME to a writable folder";
    let folder = std::path::absolute(quota::home_folder().context(fix)?)?;
    let path = folder.join("audit-code.prompt.md");
    if !files::read_text(&path, 1 << 20).is_ok_and(|text| text == assets::LOOP_PROMPT) {
        std::fs::create_dir_all(&folder)
            .with_context(|| format!("cannot create {}; {fix}", folder.display()))?;
        files::write_atomic(&path, assets::LOOP_PROMPT.as_bytes())?;
    }
    Ok(path)
}
