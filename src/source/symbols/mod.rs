//! What a file declares, imports and serves, and on which lines.

mod lines;
mod symbol;
mod syntax;
#[cfg(test)]
mod tests;

use super::Language;
pub use symbol::{Symbol, SymbolKind};
pub use syntax::{MAX_PARSED_BYTES, overflows_scanner};

/// Lists the symbols in file order. Declarations come from the syntax tree if the file parses.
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
