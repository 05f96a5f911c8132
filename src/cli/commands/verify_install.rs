//! `verify-install`: checks the installed files, and that the MCP server answers.

use crate::cli::commands::install::{HostFlag, set_up};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::host::install::{Check, InstallChecks};
use crate::support::text;

pub fn execute(common: &Common, hosts: &HostFlag) -> anyhow::Result<Exit> {
    let setup = set_up(common, hosts.chosen())?;
    let checks = setup.verify(hosts.shown(&setup.hosts));
    common.emit(&checks, describe)?;
    Ok(if checks.issue_count == 0 { Exit::Success } else { Exit::Failure })
}

fn describe(checks: &InstallChecks) -> String {
    let line = |check: &Check| format!("  {:7}  {}", check.status, text::printable(&check.summary));
    let mut lines = vec!["every host".to_owned()];
    lines.extend(checks.checks.iter().map(line));
    for host in &checks.hosts {
        lines.push(host.host.to_string());
        lines.extend(host.checks.iter().map(line));
    }
    lines.push(text::count(checks.issue_count, "issue"));
    lines.join("\n")
}
