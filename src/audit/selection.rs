//! The part of the repository that a command was asked about.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;

use super::Layout;
use crate::config::Settings;
use crate::source::{self, Inventory, Patterns, Role};

/// What it leaves out is still read, as context for the rest.
#[derive(Debug, Clone)]
pub struct Selection {
    /// Relative to the root. Empty means everything.
    paths: Vec<PathBuf>,
    include: Option<Patterns>,
    exclude: Option<Patterns>,
    /// Those patterns of `include` that are about tests.
    tests: Option<Patterns>,
    /// With `--since`, the paths that differ, deleted ones included.
    pub changed: Option<BTreeSet<String>>,
    /// With `--shard`, its files.
    pub share: Option<BTreeSet<String>>,
}

impl Selection {
    pub fn new(layout: &Layout, settings: &Settings, paths: &[PathBuf]) -> anyhow::Result<Self> {
        Ok(Self {
            paths: paths.iter().map(|path| layout.relative(path)).collect::<Result<_, _>>()?,
            include: layout.patterns(&settings.include).context("--include")?,
            exclude: layout.patterns(&settings.exclude).context("--exclude")?,
            tests: layout.patterns(&Vec::from_iter(
                settings.include.iter().filter(|it| names_tests(it)).cloned(),
            ))?,
            changed: None,
            share: None,
        })
    }

    pub fn paths(&self) -> &[PathBuf] {
        &self.paths
    }

    /// Why `path` is left out, if it is. A folder's path ends in `/`.
    pub fn omits(&self, path: &str) -> Option<&'static str> {
        let lacks =
            |paths: &Option<BTreeSet<String>>| paths.as_ref().is_some_and(|it| !it.contains(path));
        self.unwanted(path)
            .or(lacks(&self.changed).then_some("unchanged since the ref given to --since"))
            .or(lacks(&self.share).then_some("not in this shard"))
    }

    /// Whether the path arguments and the patterns select `path`.
    pub fn is_asked_for(&self, path: &str) -> bool {
        self.unwanted(path).is_none()
    }

    /// Whether `--include` asks for the test at `path` in so many words.
    pub fn asks_for_test(&self, path: &str) -> bool {
        self.tests.as_ref().is_some_and(|patterns| patterns.matches(path))
    }

    /// Whether `--exclude` matches `path`, so that no part of it goes into a prompt.
    pub fn is_excluded(&self, path: &str) -> bool {
        self.exclude.as_ref().is_some_and(|patterns| patterns.matches(path))
    }

    fn unwanted(&self, path: &str) -> Option<&'static str> {
        let overlaps =
            |asked: &PathBuf| Path::new(path).starts_with(asked) || asked.starts_with(path);
        // What a folder holds may match, though its own name does not.
        let is_included = |patterns: &Patterns| path.ends_with('/') || patterns.matches(path);
        if !self.paths.is_empty() && !self.paths.iter().any(overlaps) {
            Some("outside the paths that were asked for")
        } else if self.is_excluded(path) {
            Some("matched by --exclude")
        } else if !self.include.as_ref().is_none_or(is_included) {
            Some("not matched by --include")
        } else {
            None
        }
    }
}

/// Whether whoever wrote `pattern` meant it to match tests, as with `tests/` and unlike `*.py`.
pub fn names_tests(pattern: &str) -> bool {
    let lower = pattern.to_ascii_lowercase();
    let mut words = lower.split(|it: char| !it.is_ascii_alphabetic());
    source::is_test_path(Path::new(pattern))
        || words.any(|word| ["test", "tests", "spec"].contains(&word))
}

pub fn apply_ranks(
    layout: &Layout,
    settings: &Settings,
    inventory: &mut Inventory,
) -> anyhow::Result<()> {
    for (key, patterns, role) in [
        ("rank_low", &settings.rank_low, Role::RankedLow),
        ("rank_high", &settings.rank_high, Role::RankedHigh),
    ] {
        let Some(patterns) = layout.patterns(patterns).context(key)? else { continue };
        let matching = inventory.files.iter_mut().filter(|file| patterns.matches(&file.path));
        matching.for_each(|file| Arc::make_mut(file).role = role);
    }
    Ok(())
}

/// A warning for each pattern that matches nothing: what it meant to keep back would be sent.
pub fn idle_patterns(layout: &Layout, settings: &Settings, inventory: &Inventory) -> Vec<String> {
    let is_idle = |pattern: &&String| {
        let Ok(Some(alone)) = layout.patterns(std::slice::from_ref(*pattern)) else { return false };
        let omitted = inventory.excluded.iter().chain(&inventory.unreadable).map(|it| &it.path);
        let mut paths = inventory.files.iter().map(|file| &file.path).chain(omitted);
        !pattern.starts_with('!') && !paths.any(|path| alone.matches(path))
    };
    let idle = settings.include.iter().chain(&settings.exclude).filter(is_idle);
    idle.map(|pattern| {
        format!("the pattern {pattern:?} matches no file; give one pattern to each flag")
    })
    .collect()
}

impl Layout {
    /// One that spells out the root starts there.
    fn patterns(&self, patterns: &[String]) -> anyhow::Result<Option<Patterns>> {
        let root = self.root.to_string_lossy();
        let anchored = |pattern: &String| {
            pattern
                .strip_prefix(&*root)
                .filter(|rest| rest.starts_with('/'))
                .unwrap_or(pattern)
                .to_owned()
        };
        Patterns::unless_empty(&patterns.iter().map(anchored).collect::<Vec<_>>())
    }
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
