//! Every path below the root: a file to review, or an omission with its reason.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Context;
use rayon::iter::Either;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::graph::{FileId, Graph, Mentions};
use super::path::shown;
use super::reader::OpenFolder;
use super::walk::{self, Batch, Candidate};
use super::{ContentHash, FileKind, Language, Omission, Reason, Signals, content, names};
use crate::support::text;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct SourceFile {
    /// Relative to the root, with `/` between its parts.
    pub path: String,
    pub language: Language,
    pub kind: FileKind,
    #[schemars(with = "String")]
    pub hash: ContentHash,
    pub lines: u32,
    pub bytes: u64,
    #[serde(default)]
    pub signals: Signals,
}

/// Each list is sorted by the bytes of its paths.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Inventory {
    /// Shared with the packets that hold them.
    pub files: Vec<Arc<SourceFile>>,
    /// Out of scope: an audit is complete without them.
    pub excluded: Vec<Omission>,
    /// In scope as far as can be told: an audit is incomplete without them.
    pub unreadable: Vec<Omission>,
    pub warnings: Vec<String>,
    pub graph: Graph,
}

impl Inventory {
    pub fn id_of(&self, path: &str) -> Option<FileId> {
        self.graph.id_of(path)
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

#[derive(Debug, Clone)]
pub struct ScanOptions {
    /// The absolute paths of our own output, which is left out.
    pub own_paths: Vec<PathBuf>,
    pub max_file_bytes: u64,
    pub max_files: usize,
}

/// Takes stock of `root`. Only a root that cannot be read, or that holds too many files, is an error.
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
    // The files then come nearly in order, and lie in memory as they are later gone through.
    batches.par_sort_unstable_by(|a, b| a.folder.as_os_str().cmp(b.folder.as_os_str()));
    let (mut files, passed_over): (Vec<_>, Vec<_>) = batches
        .into_par_iter()
        .with_max_len(FOLDERS_A_JOB)
        .flat_map_iter(|batch| examine_batch(&root, &batch, options.max_file_bytes))
        .partition_map(|examined| examined.map_or_else(Either::Right, Either::Left));
    omissions.extend(passed_over);

    files.par_sort_by(|(a, _), (b, _)| a.path.cmp(&b.path));
    let (files, mentions): (Vec<_>, Vec<_>) = files.into_iter().unzip();
    let graph = Graph::build(&root, &files, mentions);
    omissions.sort_unstable_by(|a, b| (&a.path, a.reason).cmp(&(&b.path, b.reason)));
    warnings.sort_unstable();
    let (unreadable, excluded) =
        omissions.into_iter().partition(|omission| omission.reason.leaves_a_gap());
    Ok(Inventory { files, graph, excluded, unreadable, warnings })
}

/// Sharing out fewer would cost more than it evens the load.
const FILES_A_JOB: usize = 8;
/// Left to itself, rayon makes jobs so long that one core idles while the other ends its last.
const FOLDERS_A_JOB: usize = 32;

type Examined = (Arc<SourceFile>, Mentions);

fn examine_batch(root: &Path, batch: &Batch, limit: u64) -> Vec<Result<Examined, Omission>> {
    let folder = OpenFolder::below(root, &batch.folder).map_err(|error| error.kind());
    let shown_folder = shown(&batch.folder.join(""));
    let is_utf8 = batch.folder.to_str().is_some();
    let examine_one = |candidate: &Candidate| {
        let name = candidate.name.to_str();
        let path = match name {
            Some(name) => [&shown_folder, name].concat(),
            None => shown(&batch.folder.join(&candidate.name)),
        };
        let read = || folder.as_ref().map_err(|&kind| kind)?.read(&candidate.name, limit);
        examine(&path, candidate, read)
            .and_then(|file| (is_utf8 && name.is_some()).then_some(file).ok_or(Reason::NonUtf8Name))
            .map_err(|reason| Omission { path, reason })
    };
    batch.files.par_iter().with_min_len(FILES_A_JOB).map(examine_one).collect()
}

/// The one place where a file's text passes by.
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
    Ok((Arc::new(file), Mentions::scan(path, language, &text)))
}
