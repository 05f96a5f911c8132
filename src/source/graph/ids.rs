//! The id of each file, by its path.

use std::borrow::Borrow;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

use super::FileId;
use super::names::Map;
use crate::source::SourceFile;

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Ids(Map<PathOf, FileId>);

impl Ids {
    pub fn new(files: &[Arc<SourceFile>]) -> Self {
        Self(files.iter().cloned().map(PathOf).zip((0..u32::MAX).map(FileId)).collect())
    }

    pub fn get(&self, path: &str) -> Option<FileId> {
        self.0.get(path).copied()
    }
}

/// Stands for the file's path, without a copy of it.
#[derive(Debug, Clone, Eq)]
struct PathOf(Arc<SourceFile>);

impl Borrow<str> for PathOf {
    fn borrow(&self) -> &str {
        &self.0.path
    }
}

impl Hash for PathOf {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.path.hash(state);
    }
}

impl PartialEq for PathOf {
    fn eq(&self, other: &Self) -> bool {
        self.0.path == other.0.path
    }
}
