//! Which files use which.

use std::path::Path;
use std::sync::Arc;

use super::{Language, SourceFile};

/// An index into [`super::Inventory::files`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum EdgeKind {
    /// An import, include or module declaration.
    Import,
    /// A use of something that needs no import, such as a class of the same package.
    Reference,
    /// From a test to the code that it is named after.
    Test,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    /// The file at the other end.
    pub other: FileId,
    pub kind: EdgeKind,
}

/// What one file's text says about other files, not yet resolved.
#[derive(Debug, Default)]
pub(super) struct Mentions {}

impl Mentions {
    pub fn scan(_path: &str, _language: Language, _text: &str) -> Self {
        Self {}
    }
}

/// Two files have at most one edge in each direction, and no file has one to itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Graph {}

impl Graph {
    /// `mentions` is in the order of `files`, which are sorted by path.
    pub(super) fn build(
        _root: &Path,
        _files: &[Arc<SourceFile>],
        _mentions: Vec<Mentions>,
    ) -> Self {
        Self {}
    }

    /// To the files that `file` uses, by id.
    pub fn outgoing(&self, _file: FileId) -> &[Edge] {
        &[]
    }

    /// From the files that use `file`, by id.
    pub fn incoming(&self, _file: FileId) -> &[Edge] {
        &[]
    }
}
