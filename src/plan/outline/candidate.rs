//! A place that the outline may list.

use super::keywords::Mention;
use crate::contract::{OutlineEntry, OutlineKind};
use crate::rules::KnownSecrets;
use crate::source::{self, Symbol, SymbolKind};
use crate::support::text;

/// A possible entry. Its text is not yet clipped or masked.
pub struct Candidate<'a> {
    pub kind: OutlineKind,
    pub name: String,
    pub line: Option<u32>,
    pub last_line: Option<u32>,
    pub detail: &'a str,
    /// How useful the place is to a reviewer. A long function weighs about 10.
    pub weight: f64,
}

impl<'a> Candidate<'a> {
    pub fn new(
        kind: OutlineKind,
        name: &str,
        line: Option<u32>,
        detail: &'a str,
        weight: f64,
    ) -> Self {
        Self { kind, name: name.to_owned(), line, last_line: None, detail, weight }
    }

    /// A declaration weighs more if it holds more code, or riskier words.
    pub fn symbol(symbol: &Symbol, lines: &[&'a str], mentions: &[Mention]) -> Self {
        let &Symbol { line, last_line, .. } = symbol;
        let onward = &mentions[mentions.partition_point(|it| it.line < line)..];
        let within = onward.iter().take_while(|it| it.line <= last_line).take(50);
        let risk = within.map(|it| it.weight).fold(0.0, f64::max);
        let body =
            lines.get((line as usize).saturating_sub(1)..last_line as usize).unwrap_or_default();
        let is_code = |it: &&&str| it.trim().len() > 1 && !source::is_comment(it);
        let code = body.iter().take(1000).filter(is_code).take(225);
        let size = (code.count() as f64).sqrt();
        let (kind, weight) = match symbol.kind {
            SymbolKind::Import => (OutlineKind::Import, 2.0),
            SymbolKind::Export => (OutlineKind::Export, 2.0 + size + risk / 3.0),
            SymbolKind::Declaration => (OutlineKind::Symbol, 1.0 + size + risk / 3.0),
            SymbolKind::Route => (OutlineKind::Route, 20.0),
        };
        let written = body.first().copied().unwrap_or_default();
        Self {
            last_line: Some(last_line).filter(|_| last_line > line),
            ..Self::new(kind, &symbol.name, Some(line), written, weight)
        }
    }

    pub fn entry(&self, rank: usize, secrets: &KnownSecrets) -> OutlineEntry {
        let shown = |raw: &str, limit: usize| {
            let masked = secrets.mask(&text::clip(raw.trim(), 10 * limit));
            text::clip(&text::printable(&text::squeeze(&masked)), limit).into_owned()
        };
        let detail = match self.last_line {
            Some(last_line) => format!("to line {last_line}: {}", self.detail),
            None => self.detail.to_owned(),
        };
        OutlineEntry {
            kind: self.kind,
            name: shown(&self.name, OutlineEntry::MAX_NAME_CHARS),
            line: self.line,
            detail: Some(shown(&detail, OutlineEntry::MAX_DETAIL_CHARS))
                .filter(|it| !it.is_empty()),
            rank,
        }
    }
}
