//! The inventory as resolvers see it. Nothing resolves to a file that is not in it.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::edge::FileId;
use super::names::Map;
use super::scans::Scan;
use crate::source::{self, FileKind, SourceFile};

pub struct Files<'a> {
    pub root: &'a Path,
    pub files: &'a [Arc<SourceFile>],
    pub scans: &'a [Option<Scan>],
    pub ids: &'a Map<String, FileId>,
}

impl<'a> Files<'a> {
    pub fn root_name(&self) -> Option<&'a str> {
        self.root.file_name()?.to_str()
    }

    pub fn id(&self, path: &str) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    /// The file that `relative` leads to from `folder`.
    pub fn at(&self, folder: &str, relative: &str) -> Option<FileId> {
        self.id(&join(folder, relative)?)
    }

    pub fn path(&self, id: FileId) -> &'a str {
        self.files.get(id.0 as usize).map_or("", |file| &file.path)
    }

    pub fn folder(&self, id: FileId) -> &'a str {
        parent(self.path(id))
    }

    pub fn is_test(&self, id: FileId) -> bool {
        self.files.get(id.0 as usize).is_some_and(|file| file.kind == FileKind::Test)
    }

    pub fn scan(&self, id: FileId) -> Option<&'a Scan> {
        self.scans.get(id.0 as usize)?.as_ref()
    }

    pub fn par_iter(&self) -> impl IndexedParallelIterator<Item = (FileId, &'a str)> {
        let numbered = (0..u32::MAX).into_par_iter().zip(self.files);
        numbered.map(|(id, file)| (FileId(id), file.path.as_str()))
    }

    pub fn scans(&self) -> impl ParallelIterator<Item = (FileId, &'a Scan)> {
        let numbered = (0..u32::MAX).into_par_iter().zip(self.scans);
        numbered.filter_map(|(id, scan)| Some((FileId(id), scan.as_ref()?)))
    }

    /// The text of each readable file called `name`.
    pub fn manifests(&self, name: &str) -> impl ParallelIterator<Item = (FileId, String)> {
        let named = move |path: &str| {
            path.strip_suffix(name).is_some_and(|rest| rest.is_empty() || rest.ends_with('/'))
        };
        let found = self.par_iter().filter(move |(_, path)| named(path));
        found.filter_map(|(id, _)| Some((id, self.text(id)?)))
    }

    pub fn text(&self, id: FileId) -> Option<String> {
        source::read(self.root, self.path(id)).ok().map(|source| source.text)
    }

    /// The one of the sorted `candidates` that shares the most folders with `from`; none on a tie.
    pub fn nearest(&self, from: FileId, candidates: &[FileId]) -> Option<FileId> {
        if let [] | [_] = candidates {
            return candidates.first().copied();
        }
        // In path order, the longest common prefix is with a neighbour.
        let place = candidates.partition_point(|&id| id < from);
        let neighbours = candidates.iter().skip(place.saturating_sub(2)).take(4);
        let shared = |id: FileId| {
            let (ours, theirs) = (self.folder(from), self.folder(id));
            let parts = ours.split('/').zip(theirs.split('/'));
            (parts.take_while(|(a, b)| a == b).count(), ours == theirs)
        };
        let best = neighbours.clone().map(|&id| shared(id)).max()?;
        let mut winners = neighbours.copied().filter(|&id| shared(id) == best);
        winners.next().filter(|_| winners.next().is_none())
    }
}

/// Returns the folder of `path`. The root is the empty path.
pub fn parent(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// `folder` and each one above it, ending with the root.
pub fn ancestors(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |folder| (!folder.is_empty()).then(|| parent(folder)))
}

/// Joins two paths. The result is `None` if `relative` is absolute or leaves the root.
pub fn join(folder: &str, relative: &str) -> Option<String> {
    if relative.starts_with('/') {
        return None;
    }
    let mut path = String::with_capacity(folder.len() + relative.len() + 1);
    path.push_str(folder);
    for part in relative.split('/') {
        match part {
            "" | "." => {}
            ".." if path.is_empty() => return None,
            ".." => path.truncate(parent(&path).len()),
            _ if path.is_empty() => path.push_str(part),
            _ => path.extend(["/", part]),
        }
    }
    Some(path)
}
