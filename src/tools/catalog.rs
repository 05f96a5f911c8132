//! The files that the tools may serve. A run lists them once, and each of its workers reads the list.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::rules::Overlay;
use crate::source::{self, Inventory, ScanOptions};

#[derive(Debug, Serialize, Deserialize)]
pub struct Catalog {
    /// Sorted, and relative to the root.
    pub(super) paths: Vec<String>,
    /// The folders of the user's rules, whose credentials are masked too.
    pub(super) rules: Vec<PathBuf>,
    /// Under `--since`, those of the rules that the change touches, as the ref has them.
    pub(super) overlay: Overlay,
    /// The files whose credentials are masked in every file.
    pub(super) with_secrets: Vec<String>,
}

impl Catalog {
    pub fn of(
        inventory: &Inventory,
        (rules, overlay): (&[PathBuf], Overlay),
        with_secrets: &[String],
    ) -> Self {
        let mut paths: Vec<_> = inventory.readable().map(str::to_owned).collect();
        paths.sort_unstable();
        Self { paths, rules: rules.to_vec(), overlay, with_secrets: with_secrets.to_vec() }
    }

    /// For a machine that shares the repository, but not the artifacts directory.
    pub(super) fn scan(root: &Path) -> anyhow::Result<Self> {
        let options =
            ScanOptions { own_paths: Vec::new(), max_file_bytes: 1, max_files: usize::MAX };
        let mut catalog = Self::of(&source::scan(root, &options)?, (&[], Overlay::new()), &[]);
        catalog.paths.retain(|path| path != "audit-report.md");
        // Any of the files may hold one.
        catalog.with_secrets.clone_from(&catalog.paths);
        Ok(catalog)
    }

    /// The file at `path`, or else the files in that folder.
    pub(super) fn under(&self, path: &str) -> &[String] {
        if let Ok(index) = self.paths.binary_search_by(|it| it.as_str().cmp(path)) {
            return &self.paths[index..=index];
        }
        let folder = if path.is_empty() { String::new() } else { format!("{path}/") };
        let rest = &self.paths[self.paths.partition_point(|it| *it < folder)..];
        &rest[..rest.partition_point(|it| it.starts_with(&folder))]
    }
}
