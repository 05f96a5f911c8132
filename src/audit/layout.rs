//! Where an audit reads and writes.

use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use super::Dismissals;
use crate::report::MARKDOWN_MARKER;
use crate::source;
use crate::store::Artifacts;
use crate::support::text;

const REPORT_NAME: &str = "audit-report.md";

/// All paths are absolute, with the symlinks in their folders resolved.
#[derive(Debug, Clone)]
pub struct Layout {
    pub root: PathBuf,
    pub artifacts: Artifacts,
    pub report: PathBuf,
    /// The file that `--config` names, as it was given.
    pub config: Option<PathBuf>,
    /// Further paths that this run writes, which may lie within the repository.
    pub also_own: Vec<PathBuf>,
    /// The artifacts directory before its symlinks were resolved.
    artifacts_as_named: PathBuf,
}

impl Layout {
    /// Where `install` keeps its own files, below the root.
    pub const INSTALL_FOLDER: &str = ".audit-code/install";

    pub fn resolve(root: &Path, artifacts: Option<&Path>) -> anyhow::Result<Self> {
        let fix = "give --root the folder of a repository";
        let root = match root.canonicalize() {
            Ok(found) if found.is_dir() => found,
            Ok(_) => bail!("{} is not a folder; {fix}", root.display()),
            Err(error) => bail!("cannot open {}: {error}; {fix}", root.display()),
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
        let artifacts = Artifacts::at(artifacts);
        ensure!(
            !(artifacts.folder().starts_with(&root) && artifacts.belongs_to_user()),
            "{} holds files of the repository, which would go unaudited; give --artifacts-dir a \
             folder of its own",
            artifacts.folder().display()
        );
        Ok(Self {
            report: root.join(REPORT_NAME),
            artifacts,
            root,
            also_own: Vec::new(),
            config: None,
            artifacts_as_named,
        })
    }

    /// Fails unless something shows that the artifacts directory did not come with the source. Its
    /// config could otherwise run any command, and its store could claim that all was reviewed.
    pub fn check_trust(&self) -> anyhow::Result<()> {
        let fix = "use --artifacts-dir with a folder outside the repository, or pass --trust-repo \
                    if you trust everyone who can commit to it";
        if let Some(link) = self.supplied_link(&self.artifacts_as_named) {
            bail!(
                "{} is a symlink in the audited repository, which would choose the config and the \
                 store; {fix}",
                link.display()
            );
        }
        let folder = self.artifacts.folder();
        if !folder.exists() {
            return Ok(());
        }
        let shown = folder.display();
        let doubt = match source::tracked_by_git(&self.root, folder) {
            Ok(true) => bail!(
                "the audited repository tracks files in {shown}, so a commit could choose the \
                 commands that run and what counts as reviewed; untrack them, {fix}"
            ),
            _ if self.artifacts.was_made_here() => return Ok(()),
            Ok(false) if !folder.starts_with(&self.root) => return Ok(()),
            // Git's answer counts only if git supplied the source. An archive may have been
            // unpacked inside an unrelated checkout.
            Ok(false) => match source::tracked_by_git(&self.root, &self.root) {
                Ok(true) => return Ok(()),
                Ok(false) => "git does not track the source".to_owned(),
                Err(error) => format!("{error:#}"),
            },
            Err(error) => format!("{error:#}"),
        };
        bail!(
            "cannot tell whether {shown} came with the source ({doubt}), whose author could then \
             choose the commands that run and what counts as reviewed; remove it, {fix}"
        )
    }

    /// A link on the way to `path` that is below the root, or that the checkout tracks elsewhere.
    fn supplied_link(&self, path: &Path) -> Option<PathBuf> {
        // A final slash would hide a link.
        let path: PathBuf = path.components().collect();
        let links = path.ancestors().filter(|path| path.is_symlink());
        links.filter_map(|link| source::locations(link).next()).find(|link| {
            link.starts_with(&self.root)
                || source::tracked_by_git(&self.root, link).unwrap_or(false)
        })
    }

    /// Where the file that `flag` names really is, if it may be written there.
    pub fn place_output(&self, flag: &str, path: &Path) -> anyhow::Result<PathBuf> {
        let shown = path.display();
        let name = path.file_name().filter(|_| !path.is_dir());
        let name = name.with_context(|| format!("{flag} {shown} is a folder; name a file"))?;
        let folder = std::path::absolute(path.with_file_name("."))?;
        if let Some(link) = self.supplied_link(&folder) {
            bail!(
                "{} is a symlink in the audited repository, and is never written through; give \
                 {flag} a real folder",
                link.display()
            );
        }
        let output = resolve_existing_part(&folder)?.join(name);
        ensure!(
            !self.artifacts.reserves(&output),
            "{flag} {shown} is a path that the stored audit needs; name another file"
        );
        Ok(output)
    }

    pub fn report_to(&mut self, path: &Path) -> anyhow::Result<()> {
        let (report, shown) = (self.place_output("--report", path)?, path.display());
        ensure!(
            report == self.root.join(REPORT_NAME) || is_replaceable(&report),
            "--report {shown} exists and is not a report of audit-code's; remove it, or name \
             another file"
        );
        self.report = report;
        Ok(())
    }

    pub fn dismissals(&self) -> PathBuf {
        self.root.join(Dismissals::NAME)
    }

    /// Returns the paths that audit-code writes, which are left out of the audit.
    pub fn own_paths(&self) -> Vec<PathBuf> {
        let defaults = [
            Artifacts::DEFAULT_NAME,
            REPORT_NAME,
            Dismissals::NAME,
            crate::config::POLICY_NAME,
            Self::INSTALL_FOLDER,
        ]
        .map(|name| self.root.join(name));
        [self.artifacts.folder().to_owned(), self.report.clone()]
            .into_iter()
            .chain(defaults)
            .chain(self.also_own.iter().cloned())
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

/// Whether nothing of the user's is lost: `path` is free, a link, empty, or an earlier report.
fn is_replaceable(path: &Path) -> bool {
    let Ok(found) = path.symlink_metadata() else { return true };
    let mut start = Vec::new();
    found.is_symlink()
        || (found.is_file()
            && File::open(path).and_then(|file| file.take(256).read_to_end(&mut start)).is_ok()
            && (start.is_empty() || text::decode(&start).starts_with(MARKDOWN_MARKER)))
}

fn resolve_existing_part(path: &Path) -> anyhow::Result<PathBuf> {
    let path = std::path::absolute(path).with_context(|| format!("cannot resolve {path:?}"))?;
    let resolved = path.ancestors().find_map(|existing| {
        let rest = path.strip_prefix(existing).ok()?;
        Some(existing.canonicalize().ok()?.components().chain(rest.components()).collect())
    });
    Ok(resolved.unwrap_or(path))
}
