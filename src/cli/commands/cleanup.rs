//! `cleanup`: removes the stored audit. It never removes the config, or anything of the user's.

use std::fs;
use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::contract::{AuditState, AuditStatus};
use crate::store::{Artifacts, RunLock};
use crate::support::{files, text};

#[derive(clap::Args)]
pub struct Args {
    /// Only list what would be removed
    #[arg(long)]
    dry_run: bool,
    /// Remove an audit that is not complete, too
    #[arg(long)]
    force: bool,
}

#[derive(Serialize)]
struct Cleanup {
    artifacts_dir: PathBuf,
    action: Action,
    dry_run: bool,
    status: Option<AuditStatus>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    /// What was removed, or would be.
    paths: Vec<PathBuf>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Action {
    Deleted,
    DryRun,
    Skipped,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let artifacts = common.layout()?.artifacts;
    // The state of a model's audit outranks that of a later run of the rules, as it was paid for.
    let paid = Some(artifacts.model_state()).filter(|path| path.exists());
    let state = files::read_json::<AuditState>(&paid.unwrap_or_else(|| artifacts.state()));
    let status = state.ok().map(|state| state.status);
    let reason = reason_to_keep(&artifacts, status, args.force);
    let (action, paths) = match reason {
        Some(_) => (Action::Skipped, Vec::new()),
        None if args.dry_run => (Action::DryRun, removable(&artifacts)?),
        None => (Action::Deleted, remove(&artifacts)?),
    };
    let artifacts_dir = artifacts.folder().to_owned();
    common.emit(
        &Cleanup { artifacts_dir, action, dry_run: args.dry_run, status, reason, paths },
        describe,
    )?;
    Ok(if action == Action::Skipped { Exit::Failure } else { Exit::Success })
}

fn reason_to_keep(
    artifacts: &Artifacts,
    status: Option<AuditStatus>,
    force: bool,
) -> Option<String> {
    match (RunLock::holder(artifacts), status) {
        (Some(holder), _) => {
            Some(format!("the audit is being run by {holder}; wait for it to end"))
        }
        _ if force => None,
        (None, Some(AuditStatus::Complete)) => None,
        (None, Some(_)) => Some(
            "the audit is not complete, and can be resumed; --force removes it anyway".to_owned(),
        ),
        (None, None) => Some("no finished audit is here; --force removes what there is".to_owned()),
    }
}

fn removable(artifacts: &Artifacts) -> anyhow::Result<Vec<PathBuf>> {
    if artifacts.has_been_used() { artifacts.removable() } else { Ok(Vec::new()) }
}

fn remove(artifacts: &Artifacts) -> anyhow::Result<Vec<PathBuf>> {
    let lock = || RunLock::acquire(artifacts, Timestamp::now());
    let _lock = artifacts.has_been_used().then(lock).transpose()?;
    let paths = removable(artifacts)?;
    for path in &paths {
        let is_folder = path.symlink_metadata().is_ok_and(|it| it.is_dir());
        let removed = if is_folder { fs::remove_dir_all(path) } else { fs::remove_file(path) };
        removed.with_context(|| format!("cannot remove {}", path.display()))?;
        // Succeeds only for a folder that this has emptied.
        let _ = path.parent().filter(|parent| *parent != artifacts.folder()).map(fs::remove_dir);
    }
    Ok(paths)
}

fn describe(cleanup: &Cleanup) -> String {
    let (items, folder) =
        (text::count(cleanup.paths.len(), "item"), cleanup.artifacts_dir.display());
    let mut lines = vec![match (&cleanup.reason, cleanup.action) {
        (Some(reason), _) => format!("Nothing was removed from {folder}: {reason}"),
        (None, Action::DryRun) => format!("Would remove {items}:"),
        (None, _) => format!("Removed {items} from {folder}"),
    }];
    lines.extend(
        cleanup.paths.iter().filter(|_| cleanup.dry_run).map(|it| format!("  {}", it.display())),
    );
    text::join(lines.iter().map(|line| text::printable(line)), "\n")
}
