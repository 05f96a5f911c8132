//! Every path below the root: a file to review, or an omission with its reason.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::sync::Arc;

use anyhow::Context;
use rayon::iter::Either;
use rayon::prelude::*;

use super::decoding::source_text;
use super::graph::{FileId, Graph, Scan, scan_file};
use super::path::shown;
use super::reader::OpenFolder;
use super::roles::{self, Sketch};
use super::third_party::{self, Signs};
use super::walk::{self, Batch, Candidate, ChangeRules, ScanOptions};
use super::{
    ContentHash, FileKind, Language, OldVersion, Omission, Reason, Signals, SourceFile, content,
    names,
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
    scan_change(root, options, &ChangeRules::default())
}

/// Whether only what is written in the file keeps it out of the audit.
pub fn is_excused_by_content(omission: &Omission) -> bool {
    matches!(
        omission.reason,
        Reason::Generated | Reason::ThirdParty | Reason::Documentation | Reason::Data
    ) && names::file_reason(&omission.path).is_none()
}

/// As [`scan`], for the audit of a change.
pub fn scan_change(
    root: &Path,
    options: &ScanOptions,
    change: &ChangeRules,
) -> anyhow::Result<Inventory> {
    let wanted = &change.wanted;
    let root = root.canonicalize().with_context(|| format!("cannot open {}", root.display()))?;
    let walk::Found { mut batches, mut omissions, mut warnings } =
        walk::walk(&root, options, change)?;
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
    files.extend(change.deleted.iter().filter_map(examine_deleted));
    omissions.retain(|it| {
        it.reason != Reason::Empty || change.deleted.iter().all(|old| old.path != it.path)
    });

    files.par_sort_by(|a, b| a.file.path.cmp(&b.file.path));
    omissions.extend(take_third_party(&root, &mut files, &omissions));
    let garbled: Vec<_> =
        files.iter().filter(|it| it.is_garbled).map(|it| it.file.path.as_str()).collect();
    warnings.extend((!garbled.is_empty()).then(|| {
        let paths = text::printable(&garbled.join(", ")).into_owned();
        format!("bytes that are not UTF-8 were replaced in {paths}; save them as UTF-8")
    }));
    let (mut files, (scans, sketches)): (Vec<_>, (Vec<_>, Vec<_>)) =
        files.into_iter().map(|it| (it.file, (it.scan, it.sketch))).unzip();
    let graph = Graph::build(&root, &files, scans);
    roles::assign(&root, &mut files, &graph, &sketches);
    omissions.sort_unstable_by(|a, b| (&a.path, a.reason).cmp(&(&b.path, b.reason)));
    warnings.sort_unstable();
    let (unreadable, excluded) =
        omissions.into_iter().partition(|omission| omission.reason.leaves_a_gap());
    Ok(Inventory { files, graph, excluded, unreadable, warnings })
}

struct Examined {
    file: Arc<SourceFile>,
    scan: Option<Scan>,
    sketch: Option<Sketch>,
    third_party_signs: Option<Box<Signs>>,
    is_garbled: bool,
}

/// A deleted file stays in the graph, so that what still imports it is found.
fn examine_deleted(old: &OldVersion) -> Option<Examined> {
    let plain = Candidate { name: old.path.clone().into(), wanted: false, hand_written: false };
    let examined = examine(&old.path, &plain, || Ok(old.text.clone().into_bytes())).ok()?;
    let hash = ContentHash::of(format!("deleted\0{}\0{}", old.path, old.hashes[0]).as_bytes());
    let file = SourceFile { hash, lines: 0, bytes: 0, ..Arc::unwrap_or_clone(examined.file) };
    Some(Examined {
        file: Arc::new(file),
        sketch: None,
        third_party_signs: None,
        is_garbled: false,
        ..examined
    })
}

fn take_third_party(
    root: &Path,
    files: &mut Vec<Examined>,
    omissions: &[Omission],
) -> Vec<Omission> {
    let minified: HashSet<_> =
        omissions.iter().map(|it| it.path.as_str()).filter(|it| it.ends_with(".min.js")).collect();
    let signed: Vec<_> = files
        .iter()
        .filter_map(|it| Some((it.file.path.as_str(), &**it.third_party_signs.as_ref()?)))
        .collect();
    let copies = third_party::copies(root, &signed, |path| minified.contains(path));
    let copies: HashSet<_> = copies.into_iter().map(str::to_owned).collect();
    files.retain(|it| !copies.contains(&it.file.path));
    copies.into_iter().map(|path| Omission { path, reason: Reason::ThirdParty }).collect()
}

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
fn examine(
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
    let text = source_text(path, &bytes);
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
        bytes: text.len() as u64,
        signals: Signals::scan(language, &text),
        role: Default::default(),
    };
    let is_own = candidate.wanted || candidate.hand_written;
    Ok(Examined {
        file: Arc::new(file),
        scan: scan_file(path, language, &text),
        sketch: Sketch::of(&text),
        third_party_signs: Signs::of(path, &text, language).filter(|_| !is_own).map(Box::new),
        is_garbled: matches!(text, std::borrow::Cow::Owned(_)) && text.contains('\u{fffd}'),
    })
}
