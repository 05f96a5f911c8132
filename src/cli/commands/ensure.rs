//! `ensure`: installs again only if something is missing or out of date.

use std::path::Path;

use serde::Serialize;

use crate::cli::commands::install::{HostFlag, set_up, warn};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::host::install;
use crate::support::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    hosts: HostFlag,
    /// Report an install even if everything is current; the files are always compared in full
    #[arg(long)]
    force: bool,
    /// Print nothing but errors
    #[arg(short, long)]
    quiet: bool,
}

#[derive(Serialize)]
struct Ensured<'a> {
    status: &'static str,
    reason: Option<String>,
    host: String,
    repo_root: &'a Path,
    install_manifest_path: &'a Path,
    #[serde(flatten)]
    action: Action<'a>,
}

#[derive(Serialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action<'a> {
    Skipped,
    Installed { mcp_server_launcher_path: &'a Path, host_count: usize, file_count: usize },
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let setup = set_up(common, args.hosts.chosen())?;
    let changes = setup.plan.changes()?;
    install::apply(&changes)?;
    if args.quiet {
        return Ok(Exit::Success);
    }
    warn(&setup.plan);
    let paths = &setup.manifest.paths;
    let reason = if args.force { Some("forced".to_owned()) } else { setup.staleness() };
    let action = match reason {
        None => Action::Skipped,
        Some(_) => Action::Installed {
            mcp_server_launcher_path: &paths.mcp_server_launcher_path,
            host_count: setup.hosts.len(),
            file_count: changes.len(),
        },
    };
    let ensured = Ensured {
        status: "ok",
        reason,
        host: args.hosts.shown(&setup.hosts),
        repo_root: &paths.repo_root,
        install_manifest_path: &paths.install_manifest_path,
        action,
    };
    common.emit(&ensured, |ensured| match &ensured.reason {
        None => "Everything is up to date.".to_owned(),
        Some(reason) => format!("Changed {} ({reason})", text::count(changes.len(), "file")),
    })?;
    Ok(Exit::Success)
}
