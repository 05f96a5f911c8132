//! `mcp`: serves the audit to an agent host.

use std::io::IsTerminal;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::output::terminal;
use crate::host::mcp::{self, Target};

pub fn execute(common: Common) -> anyhow::Result<Exit> {
    if std::io::stdin().is_terminal() {
        terminal::note("Waiting for an MCP client on stdin. `audit-code install` sets one up.");
    }
    let wait_for_lock = common.lock_wait().map(|wait| wait.limit);
    let Common { root, artifacts_dir, config, rules, trust_repo, .. } = common;
    mcp::serve(Target { root, artifacts_dir, config, rules, trust_repo, wait_for_lock })?;
    Ok(Exit::Success)
}
