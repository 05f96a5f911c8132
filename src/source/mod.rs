//! The repository as read: inventory, decoding and languages.

mod attributes;
mod changes;
mod comments;
mod content;
mod decoding;
mod file;
mod git;
mod graph;
mod hash;
mod ignores;
mod installed;
mod inventory;
mod kind;
mod language;
mod names;
mod omission;
mod path;
mod patterns;
mod reader;
mod roles;
mod signals;
mod symbols;
#[cfg(test)]
mod tests;
mod third_party;
mod walk;

pub use changes::{BaseRef, RULE_FILES};
pub use comments::without_comments;
pub use decoding::source_text;
pub use file::{Role, SourceFile};
pub use git::{top_of, tracked_by_git};
pub use graph::{Edge, EdgeKind, FileId};
pub use hash::ContentHash;
pub use inventory::{Inventory, scan, scan_wanting};
pub use kind::{FileKind, is_test_path};
pub use language::Language;
pub use omission::{Omission, Reason};
pub use path::locations;
pub use patterns::Patterns;
pub use reader::{MAX_BYTES, SourceText, read};
pub use signals::{Route, Signal, Signals, is_comment};
pub use symbols::{Symbol, SymbolKind, symbols};
pub use walk::ScanOptions;
