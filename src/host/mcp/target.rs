//! Which audit a call is about.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use serde::Deserialize;

use crate::audit::Layout;
use crate::support::files;

/// Far above any prompt or report; the bound is for what may have replaced one.
const MAX_TEXT_BYTES: u64 = 64 << 20;

/// The flags of every command. Paths stay as they were named, since trust turns on their links.
#[derive(Debug, Clone)]
pub struct Target {
    pub root: PathBuf,
    pub artifacts_dir: Option<PathBuf>,
    pub config: Option<PathBuf>,
    pub rules: Vec<PathBuf>,
    pub trust_repo: bool,
    pub wait_for_lock: Option<Duration>,
}

/// The arguments of every tool.
#[derive(Deserialize, JsonSchema)]
pub(super) struct TargetArgs {
    /// The repository, if not the server's own.
    root: Option<PathBuf>,
    /// Where the audit is stored, if not in the usual place.
    artifacts_dir: Option<PathBuf>,
}

impl Target {
    /// A client cannot know the server's working folder, so its paths start from the root.
    pub(super) fn moved_to(&self, target_args: TargetArgs) -> Self {
        let root = target_args.root.map_or_else(|| self.root.clone(), |root| self.root.join(root));
        // Another repository's reviews do not belong in this one's store.
        let is_same = root.canonicalize().ok() == self.root.canonicalize().ok();
        let inherited = self.artifacts_dir.clone().filter(|_| is_same);
        let artifacts_dir = target_args.artifacts_dir.map(|folder| root.join(folder)).or(inherited);
        Self { root, artifacts_dir, ..self.clone() }
    }

    pub(super) fn layout(&self) -> anyhow::Result<Layout> {
        let layout = Layout::resolve(&self.root, self.artifacts_dir.as_deref())?;
        if !self.trust_repo {
            layout.check_trust()?;
        }
        Ok(layout)
    }
}

/// The text of a file under a [`Layout`], if it is there. A link could hand a client any file of the
/// user's, so none is followed.
pub(super) fn read_unlinked(path: &Path) -> anyhow::Result<Option<String>> {
    let failed = || format!("cannot read {}", path.display());
    let real = match path.canonicalize() {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        real => real.with_context(failed)?,
    };
    ensure!(real == path, "{} leads elsewhere, and links are never followed", path.display());
    files::read_text(path, MAX_TEXT_BYTES).map(Some).with_context(failed)
}
