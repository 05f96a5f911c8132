//! The part of the repository that a command was asked about.

use std::path::{Path, PathBuf};

use anyhow::Context;

use super::Site;
use crate::config::Settings;
use crate::source::{self, Patterns};

/// What it leaves out is still read, as context for the rest.
#[derive(Debug, Clone)]
pub struct Selection {
    /// Relative to the root. Empty means everything.
    paths: Vec<PathBuf>,
    include: Option<Patterns>,
    exclude: Option<Patterns>,
}

impl Selection {
    pub fn new(site: &Site, settings: &Settings, paths: &[PathBuf]) -> anyhow::Result<Self> {
        Ok(Self {
            paths: paths.iter().map(|path| site.relative(path)).collect::<Result<_, _>>()?,
            include: Patterns::unless_empty(&settings.include).context("--include")?,
            exclude: Patterns::unless_empty(&settings.exclude).context("--exclude")?,
        })
    }

    /// Why `path` is left out, if it is. A folder's path ends in `/`.
    pub fn omits(&self, path: &str) -> Option<&'static str> {
        let overlaps =
            |asked: &PathBuf| Path::new(path).starts_with(asked) || asked.starts_with(path);
        // What a folder holds may match, though its own name does not.
        let is_included = |patterns: &Patterns| path.ends_with('/') || patterns.matches(path);
        if !self.paths.is_empty() && !self.paths.iter().any(overlaps) {
            Some("outside the paths that were asked for")
        } else if self.exclude.as_ref().is_some_and(|patterns| patterns.matches(path)) {
            Some("matched by --exclude")
        } else if !self.include.as_ref().is_none_or(is_included) {
            Some("not matched by --include")
        } else {
            None
        }
    }
}

impl Site {
    /// A path that the user gave, from the working folder or else from the root, as one below the root.
    pub fn relative(&self, path: &Path) -> anyhow::Result<PathBuf> {
        let readings = std::path::absolute(path).into_iter().chain([self.root.join(path)]);
        let existing = readings.filter(|reading| reading.symlink_metadata().is_ok());
        let mut places =
            existing.flat_map(|reading| source::locations(&reading).collect::<Vec<_>>());
        let below = places.find_map(|place| Some(place.strip_prefix(&self.root).ok()?.to_owned()));
        below.with_context(|| {
            let (path, root) = (path.display(), self.root.display());
            format!(
                "there is no {path} in {root}; check the path, or name its repository with --root"
            )
        })
    }
}
