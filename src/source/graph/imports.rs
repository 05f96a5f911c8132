//! Imports with their place in the text, for the languages in which their order matters.

use super::FileId;
use super::names::Lines;

/// One import of one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Import {
    /// For Go, some file of the package.
    pub target: FileId,
    /// In the decoded text: of the keyword before what is imported, or for Go the end of the path.
    pub offset: u32,
}

/// What a file imports, not yet resolved.
#[derive(Debug, Default)]
pub struct Imports {
    names: Lines,
    offsets: Vec<u32>,
}

impl Imports {
    pub fn push(&mut self, offset: usize, parts: &[&str]) {
        if let Ok(offset) = u32::try_from(offset)
            && self.names.try_push(parts)
        {
            self.offsets.push(offset);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, &str)> {
        self.offsets.iter().copied().zip(self.names.iter())
    }
}
