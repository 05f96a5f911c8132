//! What is known of one file in scope.

use serde::{Deserialize, Serialize};

use super::{ContentHash, FileKind, Language, Signals};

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
}
