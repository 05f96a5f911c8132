//! Where an audit reads and writes.

use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use crate::source;
use crate::store::Artifacts;

const REPORT_NAME: &str = "audit-report.md";

/// All paths are absolute, with the symlinks in their folders resolved.
#[derive(Debug, Clone)]
pub struct Site {
    pub root: PathBuf,
    pub artifacts: Artifacts,
    pub report: PathBuf,
    /// Before its symlinks were resolved.
    artifacts_as_named: PathBuf,
}

impl Site {
    pub fn resolve(root: &Path, artifacts: Option<&Path>) -> anyhow::Result<Self> {
        let mend = "give --root the folder of a repository";
        let root = match root.canonicalize() {
            Ok(found) if found.is_dir() => found,
            Ok(_) => bail!("{} is not a folder; {mend}", root.display()),
            Err(error) => bail!("cannot open {}: {error}; {mend}", root.display()),
        };
        let default = root.join(Artifacts::DEFAULT_NAME);
        let artifacts_as_named = std::path::absolute(artifacts.unwrap_or(&default))?;
        let artifacts = resolve_existing_part(&artifacts_as_named)?;
        ensure!(
            artifacts != root,
            "--artifacts-dir is the repository itself; give it a folder of its own"
        );
        for path in [&root, &artifacts] {
            let shown = path.display();
            ensure!(
                path.to_str().is_some(),
                "{shown} is not UTF-8, so JSON cannot name it; rename it"
            );
        }
        Ok(Self {
            report: root.join(REPORT_NAME),
            artifacts: Artifacts::at(artifacts),
            root,
            artifacts_as_named,
        })
    }

    /// Fails if the repository itself supplies the artifacts directory. Its config could then run
    /// any command, and its store could claim that everything has been reviewed.
    pub fn check_trust(&self) -> anyhow::Result<()> {
        let mend = "use --artifacts-dir with a folder outside the repository, or pass --trust-repo \
                    if you trust everyone who can commit to it";
        for link in self.artifacts_as_named.ancestors().filter(|path| path.is_symlink()) {
            let folder = link.parent().and_then(|folder| folder.canonicalize().ok());
            ensure!(
                !folder.is_some_and(|folder| folder.starts_with(&self.root)),
                "{} is a symlink in the audited repository, which would choose the config and the \
                 store; {mend}",
                link.display()
            );
        }
        let folder = self.artifacts.folder();
        if !folder.starts_with(&self.root) || !folder.exists() {
            return Ok(());
        }
        let shown = folder.display();
        match source::tracked_by_git(&self.root, folder) {
            Ok(false) => Ok(()),
            Ok(true) => bail!(
                "the audited repository tracks files in {shown}, so a commit could choose the \
                 commands that run and what counts as reviewed; untrack them, {mend}"
            ),
            Err(_) if self.artifacts.was_made_here() => Ok(()),
            Err(error) => {
                bail!("cannot tell whether git tracks {shown} ({error:#}); mend git, {mend}")
            }
        }
    }

    pub fn report_to(&mut self, path: &Path) -> anyhow::Result<()> {
        let name = path.file_name().filter(|_| !path.is_dir());
        let name =
            name.with_context(|| format!("--report {} is a folder; name a file", path.display()))?;
        self.report = resolve_existing_part(&path.with_file_name("."))?.join(name);
        Ok(())
    }

    /// What we write, and so must not audit.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        let defaults = [Artifacts::DEFAULT_NAME, REPORT_NAME].map(|name| self.root.join(name));
        [self.artifacts.folder().to_owned(), self.report.clone()]
            .into_iter()
            .chain(defaults)
            .collect()
    }

    /// Makes sure, before anything is spent, that the results can be written.
    pub fn prepare(&self) -> anyhow::Result<()> {
        self.artifacts.create()?;
        let folder = self.report.parent().unwrap_or(&self.root);
        let failed =
            || format!("cannot write {}; --report puts it elsewhere", self.report.display());
        ensure!(!self.report.symlink_metadata().is_ok_and(|it| it.is_dir()), failed());
        std::fs::create_dir_all(folder)
            .and_then(|()| tempfile::tempfile_in(folder).map(drop))
            .with_context(failed)
    }
}

fn resolve_existing_part(path: &Path) -> anyhow::Result<PathBuf> {
    let path = std::path::absolute(path).with_context(|| format!("cannot resolve {path:?}"))?;
    let resolved = path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    Ok(resolved.unwrap_or(path))
}
