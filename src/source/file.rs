//! What is known of one file in scope.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{ContentHash, FileKind, Language, Signals, SourceText};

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
    #[serde(default)]
    pub role: Role,
}

impl SourceFile {
    /// Whether the change under audit deletes it. No other file in scope is empty.
    pub fn is_deleted(&self) -> bool {
        self.bytes == 0
    }

    /// Its text, unless it has changed or gone since the scan.
    pub fn read(&self, root: &Path) -> Option<SourceText> {
        let now = super::read(root, &self.path).ok();
        match self.is_deleted() {
            true => now
                .is_none_or(|it| it.text.trim().is_empty())
                .then(|| SourceText { text: String::new(), hash: self.hash }),
            false => now.filter(|it| it.hash == self.hash),
        }
    }
}

/// What the other files show about a file.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    #[default]
    Plain,
    /// An entry point uses it, directly or through one other file.
    Reached,
    /// It is nearly the same as a file that ranks in its place.
    NearCopy,
    /// The settings ask for it to be reviewed first, or last.
    RankedHigh,
    RankedLow,
}
