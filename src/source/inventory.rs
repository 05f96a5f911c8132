//! Every path below the root: a file to review, or an omission with its reason.

use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use rayon::iter::Either;
use rayon::prelude::*;

use super::graph::{FileId, Graph, Scan, scan_file};
use super::path::shown;
use super::reader::OpenFolder;
use super::walk::{self, Batch, Candidate, ScanOptions};
use super::{
    ContentHash, FileKind, Language, Omission, Reason, Signals, SourceFile, content, names,
};
use crate::support::text;

/// Each list is sorted by the bytes of its paths.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Inventory {
    /// The files in scope, which are shared with the packets that hold them.
    pub files: Vec<Arc<SourceFile>>,
    /// These paths are out of scope, and an audit is complete without them.
    pub excluded: Vec<Omission>,
    /// These paths may be in scope, so an audit is incomplete without them.
    pub unreadable: Vec<Omission>,
    pub warnings: Vec<String>,
    pub graph: Graph,
}

impl Inventory {
    pub fn id_of(&self, path: &str) -> Option<FileId> {
        self.graph.id_of(path)
    }

    /// The text files that a reviewer may read, whether or not they are reviewed.
    pub fn readable(&self) -> impl Iterator<Item = &str> {
        let others =
            self.excluded.iter().filter(|it| it.reason.is_readable() && !it.path.ends_with('/'));
        self.files.iter().map(|file| file.path.as_str()).chain(others.map(|it| it.path.as_str()))
    }

    pub fn get(&self, FileId(index): FileId) -> Option<&SourceFile> {
        self.files.get(index as usize).map(Arc::as_ref)
    }

    pub fn shared(&self, path: &str) -> Option<&Arc<SourceFile>> {
        self.files.get(self.id_of(path)?.0 as usize)
    }

    pub fn file(&self, path: &str) -> Option<&SourceFile> {
        self.get(self.id_of(path)?)
    }
}

/// Lists and reads the files below `root`.
/// Only a root that cannot be read, or that holds too many files, is an error.
pub fn scan(root: &Path, options: &ScanOptions) -> anyhow::Result<Inventory> {
    scan_wanting(root, options, &[])
}

/// The files at the sorted paths `wanted` are taken as if `.auditorignore` asked for them.
pub fn scan_wanting(
    root: &Path,
    options: &ScanOptions,
    wanted: &[String],
) -> anyhow::Result<Inventory> {
    let root = root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
    let walk::Found { mut batches, mut omissions, mut warnings } = walk::walk(&root, options)?;
    for Batch { folder, files } in batches.iter_mut().filter(|_| !wanted.is_empty()) {
        for file in files {
            file.wanted |= wanted.binary_search(&shown(&folder.join(&file.name))).is_ok();
        }
    }
    let (mut files, passed_over): (Vec<_>, Vec<_>) = batches
        .into_par_iter()
        .flat_map_iter(|batch| examine_batch(&root, &batch, options.max_file_bytes))
        .partition_map(|examined| examined.map_or_else(Either::Right, Either::Left));
    omissions.extend(passed_over);

    files.par_sort_by(|(a, _), (b, _)| a.path.cmp(&b.path));
    let (files, scans): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    let graph = Graph::build(&root, &files, scans);
    omissions.sort_unstable_by(|a, b| (&a.path, a.reason).cmp(&(&b.path, b.reason)));
    warnings.sort_unstable();
    let (unreadable, excluded) =
        omissions.into_iter().partition(|omission| omission.reason.leaves_a_gap());
    Ok(Inventory { files, graph, excluded, unreadable, warnings })
}

type Examined = (Arc<SourceFile>, Option<Scan>);

fn examine_batch(root: &Path, batch: &Batch, limit: u64) -> Vec<Result<Examined, Omission>> {
    let folder = OpenFolder::below(root, &batch.folder).map_err(|error| error.kind());
    let examine_one = |candidate: &Candidate| {
        let relative = batch.folder.join(&candidate.name);
        let path = shown(&relative);
        let read = || folder.as_ref().map_err(|&kind| kind)?.read(&candidate.name, limit);
        examine(&path, candidate, read)
            .and_then(|file| relative.to_str().map(|_| file).ok_or(Reason::NonUtf8Name))
            .map_err(|reason| Omission { path, reason })
    };
    batch.files.par_iter().map(examine_one).collect()
}

/// Reads a file once, and derives from its text all that planning needs.
pub(super) fn examine(
    path: &str,
    candidate: &Candidate,
    read: impl FnOnce() -> io::Result<Vec<u8>>,
) -> Result<Examined, Reason> {
    let holds = |reason: &Reason| {
        !(candidate.wanted || (candidate.hand_written && *reason == Reason::Generated))
    };
    if let Some(reason) = names::file_reason(path).filter(holds) {
        return Err(reason);
    }
    let bytes = read()?;
    let text = text::decode(&bytes);
    let language = Language::of(path, &text);
    if text.trim_start().is_empty() {
        return Err(Reason::Empty);
    }
    if content::is_binary(&bytes, &text, language) {
        return Err(Reason::Binary);
    }
    if let Some(reason) = content::reason(path, &text, language).filter(holds) {
        return Err(reason);
    }
    let file = SourceFile {
        path: path.to_owned(),
        language,
        kind: FileKind::of(path, &text, language),
        hash: ContentHash::of(&bytes),
        lines: text::line_count(&text),
        bytes: bytes.len() as u64,
        signals: Signals::scan(language, &text),
    };
    Ok((Arc::new(file), scan_file(path, language, &text)))
}
