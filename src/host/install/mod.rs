//! Sets agent hosts up to drive an audit: their commands, instructions and MCP entries.

mod assets;
mod block;
mod bundle;
mod change;
mod handshake;
mod hosts;
mod manifest;
mod plan;
mod settings;
mod verify;

use std::path::PathBuf;

use anyhow::Context;

pub use change::{Change, apply};
pub use hosts::{Host, Hosts};
#[cfg(test)]
pub use manifest::Manifest;
pub use manifest::{HostEntry, Paths};
pub use plan::{Plan, Setup};
pub use verify::{Check, Verification};

use crate::quota;
use crate::support::files;

/// Files that may be committed name the program so, and never by a path of one machine.
const PROGRAM: &str = "audit-code";
/// What hosts call the MCP server and the agent.
const SERVER: &str = "auditor";

pub fn path_warning() -> Option<String> {
    which::which(PROGRAM).is_err().then(|| {
        format!("{PROGRAM} is not on the PATH, where hosts look for it; add its folder to PATH")
    })
}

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
