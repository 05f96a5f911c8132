//! What a file declares, imports and serves, and on which lines.

mod lines;
mod syntax;
#[cfg(test)]
mod tests;

use super::Language;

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
    /// Counted from 1.
    pub line: u32,
    pub last_line: u32,
}

/// No name is longer, however long the expression that stands for it.
const MAX_NAME_CHARS: usize = 120;

/// In the order of the file. Declarations come from the syntax tree if there is a sound one.
pub fn symbols(path: &str, language: Language, text: &str) -> Vec<Symbol> {
    let lines: Vec<_> = text.lines().collect();
    let mut symbols = syntax::declarations(language, text, &lines)
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| lines::declarations(language, &lines));
    symbols.extend(lines::connections(&lines));
    symbols.extend(lines::routes(path, text));
    symbols.sort_by_key(|symbol| (symbol.line, symbol.kind));
    symbols
}

/// The kind of a declaration at the top level, whose name is on `line`.
fn top_level_kind(language: Language, line: &str, name: &str) -> SymbolKind {
    let is_public = match language {
        Language::Go => name.starts_with(char::is_uppercase),
        _ => ["export ", "pub ", "public "].iter().any(|word| line.trim_start().starts_with(word)),
    };
    if is_public { SymbolKind::Export } else { SymbolKind::Declaration }
}
