//! One entry in the outline of a file.

use crate::source::Language;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum SymbolKind {
    Import,
    /// A declaration at the top level that other files may use, or a list of such.
    Export,
    Declaration,
    Route,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Symbol {
    pub kind: SymbolKind,
    /// `Owner.member` for a member, `METHOD /path` for a route.
    pub name: String,
    /// Lines are counted from 1.
    pub line: u32,
    pub last_line: u32,
}

impl Symbol {
    /// Whether it declares something, exported or not.
    pub fn is_declaration(&self) -> bool {
        matches!(self.kind, SymbolKind::Declaration | SymbolKind::Export)
    }
}

/// No name is longer, however long the expression that stands for it.
pub const MAX_NAME_CHARS: usize = 120;

/// The kind of a declaration at the top level, whose name is on `line`.
pub fn top_level_kind(language: Language, line: &str, name: &str) -> SymbolKind {
    let is_public = match language {
        Language::Go => name.starts_with(char::is_uppercase),
        _ => ["export ", "pub ", "public "].iter().any(|word| line.trim_start().starts_with(word)),
    };
    if is_public { SymbolKind::Export } else { SymbolKind::Declaration }
}
