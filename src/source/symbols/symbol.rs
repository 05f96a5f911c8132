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

    /// The name without its owner or namespace.
    pub fn short_name(&self) -> &str {
        self.name.rsplit(['.', ':']).next().unwrap_or_default()
    }

    /// Whether a line of code is a decorator, an annotation or an attribute.
    pub fn is_decorator(code: &str) -> bool {
        ["@", "#[", "["].iter().any(|it| code.trim_start().starts_with(it))
    }

    /// The first of the decorators right above `line`, or `line`. Guards are often written as those.
    pub fn first_decorator(lines: &[&str], line: u32) -> u32 {
        let above = lines.get(..line.saturating_sub(1) as usize).unwrap_or(lines);
        above.iter().rposition(|code| !Self::is_decorator(code)).map_or(1, |index| index as u32 + 2)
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
