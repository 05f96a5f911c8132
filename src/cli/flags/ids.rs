//! The flags that name a review run. Each has a twin in base64url, which no shell can garble.

use std::path::{Path, PathBuf};

use anyhow::Context;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

use crate::audit::Layout;
use crate::cli::flags::common::Common;
use crate::contract::WorkerTask;
use crate::store::{Artifacts, AttemptDir, ReviewRun};
use crate::support::files;

#[derive(clap::Args)]
pub struct RunIdFlags {
    /// The run_id that next-step gave
    #[arg(long, value_name = "ID", required_unless_present = "run_id_b64")]
    run_id: Option<String>,
    /// The same in base64url
    #[arg(long, value_name = "B64", value_parser = decode, allow_hyphen_values = true)]
    run_id_b64: Option<String>,
    /// --artifacts-dir in base64url
    #[arg(long, value_name = "B64", value_parser = decode, allow_hyphen_values = true)]
    artifacts_dir_b64: Option<String>,
}

impl RunIdFlags {
    pub fn id(&self) -> &str {
        self.run_id.as_ref().or(self.run_id_b64.as_ref()).map_or("", String::as_str)
    }

    /// The layout of the run, whatever the working folder is.
    pub fn layout(&self, common: &Common) -> anyhow::Result<Layout> {
        let artifacts = self.artifacts_dir_b64.as_ref().map(PathBuf::from);
        layout_of_run(common, artifacts.as_deref(), self.id())
    }

    pub fn open(&self, common: &Common) -> anyhow::Result<(Layout, AttemptDir, ReviewRun)> {
        let layout = self.layout(common)?;
        let (folder, run) = layout.artifacts.review_run(self.id())?;
        Ok((layout, folder, run))
    }
}

/// A run remembers its repository, for commands that are given only the artifacts directory.
pub fn layout_of_run(
    common: &Common,
    artifacts: Option<&Path>,
    run_id: &str,
) -> anyhow::Result<Layout> {
    let layout = common.layout_at(&common.root, artifacts)?;
    let folder = layout.artifacts.folder();
    if common.root != Path::new(".") || folder == layout.root.join(Artifacts::DEFAULT_NAME) {
        return Ok(layout);
    }
    let run = layout.artifacts.review_run(run_id).ok();
    let run = run.or_else(|| layout.artifacts.current_review_run());
    // The task is written anew with each step, so it knows where things were last.
    let task =
        run.and_then(|(attempt_dir, _)| files::read_json::<WorkerTask>(&attempt_dir.task()).ok());
    let root = task.map(|task| root_now(&task.repo_root, &task.artifacts_dir, folder));
    match root.filter(|root| root.is_dir()) {
        Some(root) => common.layout_at(&root, Some(folder)),
        None => Ok(layout),
    }
}

/// A repository that held its artifacts directory has moved with it.
fn root_now(root: &Path, artifacts_then: &Path, artifacts_now: &Path) -> PathBuf {
    let inner = artifacts_then.strip_prefix(root).ok().filter(|it| artifacts_now.ends_with(it));
    let moved = inner.and_then(|it| artifacts_now.ancestors().nth(it.components().count()));
    moved.unwrap_or(root).to_owned()
}

pub fn decode(encoded: &str) -> anyhow::Result<String> {
    let normal = encoded.trim().trim_end_matches('=').replace('+', "-").replace('/', "_");
    let bytes = URL_SAFE_NO_PAD.decode(normal).ok();
    bytes
        .and_then(|bytes| String::from_utf8(bytes).ok())
        .context("expected UTF-8 text in base64url")
}
