//! A change to one file, and how much of the file a reviewer needs in order to judge it.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ranges::{self, Lines};
use crate::source::{self, ContentHash, Hunk, OldVersion, SourceFile, Symbol, SymbolKind};

/// A file of at most this many lines is shown whole.
pub(super) const SMALL_FILE: u32 = 100;
/// Of a longer declaration than this, only the first line and the surroundings of a hunk are shown.
const LONG_DECLARATION: u32 = 80;
const WIDE_MARGIN: u32 = 15;
const MARGIN: u32 = 3;
const MAX_IMPORT_LINES: usize = 30;
const MAX_OUTLINE: usize = 24;
const MAX_NAMES: usize = 32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Edit {
    pub extent: EditExtent,
    pub renamed_from: Option<String>,
    /// The removed lines have their credentials masked.
    pub hunks: Vec<Hunk>,
    /// The lines of the new version that are shown, in order.
    pub shown: Vec<Lines>,
    /// The nearest declarations that are not shown, each after its line number.
    pub outline: Vec<String>,
    /// What other code may know the changed parts by.
    pub names: BTreeSet<String>,
    pub tokens: u64,
    #[serde(skip)]
    symbols: SymbolCache,
}

/// The symbols of the new version, which is parsed when they are first needed.
#[derive(Debug, Clone, Default)]
struct SymbolCache(OnceLock<Vec<Symbol>>);

impl PartialEq for SymbolCache {
    /// An edit is the same whether or not its cache is filled.
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What the review of an edit covers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct EditExtent {
    /// The old version, which a new file does not have.
    #[schemars(with = "Option<String>")]
    pub base: Option<ContentHash>,
    /// The hunks under review, of `all_hunks`.
    pub hunks: std::ops::Range<usize>,
    pub all_hunks: usize,
    /// The lines changed since the last whole review. With none, the review covers only the change.
    pub drift: Option<u32>,
}

impl Edit {
    /// `drift` is that of the old version's review, if it has one.
    pub fn new(
        (file, text): (&SourceFile, &str),
        old: Option<&OldVersion>,
        hunks: Vec<Hunk>,
        drift: Option<u32>,
        is_shown_whole: bool,
    ) -> Self {
        let changed: u32 = hunks.iter().map(Hunk::size).sum();
        let symbols = source::symbols(&file.path, file.language, text);
        let mut shown = surroundings(&hunks, &symbols, file.lines);
        let is_whole = is_shown_whole
            || (file.lines <= SMALL_FILE && !hunks.is_empty())
            || 2 * changed >= file.lines
            || 10 * ranges::line_count(&shown) >= 7 * file.lines;
        if is_whole {
            shown = ranges::joined(vec![1..=file.lines], file.lines);
        }
        let drift = drift.map(|earlier| earlier + changed).filter(|drift| 3 * drift <= file.lines);
        let renamed_from = old.map(|old| old.path.clone()).filter(|path| *path != file.path);
        let mut names = changed_names(&hunks, &symbols, old, file);
        let gone = renamed_from.as_deref().or(file.is_deleted().then_some(&file.path));
        names.extend(gone.map(|path| source::module_name(path).to_owned()));
        Self {
            extent: EditExtent {
                base: old.map(|old| old.hashes[0]),
                hunks: 0..hunks.len(),
                all_hunks: hunks.len(),
                drift: if is_whole { Some(0) } else { drift },
            },
            renamed_from,
            outline: outline(&symbols, &shown, &hunks),
            tokens: tokens(&text.lines().collect::<Vec<_>>(), &shown, &hunks),
            hunks,
            shown,
            names,
            symbols: SymbolCache::default(),
        }
    }

    pub fn is_cosmetic(&self) -> bool {
        self.renamed_from.is_none() && self.hunks.iter().all(|hunk| hunk.is_cosmetic)
    }

    /// Whether it changes the declaration that holds `line`, or its decorators. `text` is the new version.
    pub fn alters_function_at(&self, file: &SourceFile, text: &str, line: u32) -> bool {
        let symbols =
            self.symbols.0.get_or_init(|| source::symbols(&file.path, file.language, text));
        let Some(function) = enclosing(symbols, line) else { return false };
        let first = Symbol::first_decorator(&text.lines().collect::<Vec<_>>(), function.line);
        let mut edits = self.hunks.iter().filter(|hunk| !hunk.is_cosmetic);
        edits.any(|hunk| (first..=function.last_line).contains(&hunk.line) || hunk.adds(first))
    }

    /// The same change as several of about `limit` tokens, each with little more than its hunks.
    pub fn divided(&self, file: &SourceFile, text: &str, limit: u64) -> Vec<Self> {
        let lines: Vec<_> = text.lines().collect();
        let around = |hunks: &[Hunk]| surroundings(hunks, &[], file.lines);
        let mut starts = vec![0];
        let mut size = 0;
        for (index, hunk) in self.hunks.chunks(1).enumerate() {
            let cost = tokens(&lines, &around(hunk), hunk);
            if size > 0 && size + cost > limit {
                starts.push(index);
                size = 0;
            }
            size += cost;
        }
        // The parts leave out unchanged lines, so they stand for a whole review only of a new file.
        let was_whole = self.extent.drift == Some(0) && self.extent.base.is_some();
        let drift = self.extent.drift.filter(|_| !was_whole);
        let part = |(&start, &end): (&usize, &usize)| {
            let (hunks, first) = (self.hunks[start..end].to_vec(), self.extent.hunks.start);
            let shown = around(&hunks);
            Self {
                extent: EditExtent { hunks: first + start..first + end, drift, ..self.extent },
                renamed_from: self.renamed_from.clone(),
                outline: self.outline.clone(),
                names: self.names.clone(),
                tokens: tokens(&lines, &shown, &hunks),
                hunks,
                shown,
                symbols: SymbolCache::default(),
            }
        };
        starts.iter().zip(starts.iter().skip(1).chain([&self.hunks.len()])).map(part).collect()
    }
}

fn declarations(symbols: &[Symbol]) -> impl Iterator<Item = &Symbol> {
    symbols.iter().filter(|it| it.is_declaration())
}

/// The innermost declaration of several lines that holds `line`.
pub(super) fn enclosing(symbols: &[Symbol], line: u32) -> Option<&Symbol> {
    let holding = declarations(symbols).filter(|it| (it.line..=it.last_line).contains(&line));
    holding.filter(|it| it.line < it.last_line).min_by_key(|it| it.last_line - it.line)
}

/// The lines that make `line` understood.
pub(super) fn context_of(symbols: &[Symbol], line: u32) -> Vec<Lines> {
    let margin = |size: u32| line.saturating_sub(size)..=line.saturating_add(size);
    match enclosing(symbols, line) {
        // Guards are often decorators, which stand above the declaration.
        Some(it) if it.last_line - it.line < LONG_DECLARATION => {
            vec![it.line.saturating_sub(MARGIN)..=it.last_line]
        }
        Some(it) => vec![it.line..=it.line, margin(WIDE_MARGIN)],
        None => vec![margin(if symbols.is_empty() { MARGIN } else { 2 * MARGIN })],
    }
}

fn surroundings(hunks: &[Hunk], symbols: &[Symbol], length: u32) -> Vec<Lines> {
    let mut shown = Vec::new();
    for hunk in hunks {
        let (first, last) = hunk.span().into_inner();
        shown.push(first.saturating_sub(MARGIN)..=last + MARGIN);
        if !hunk.is_cosmetic {
            shown.extend([first, last].into_iter().flat_map(|line| context_of(symbols, line)));
        }
    }
    if hunks.iter().any(|hunk| !hunk.is_cosmetic) {
        let imports = symbols.iter().filter(|it| it.kind == SymbolKind::Import);
        shown.extend(
            imports.flat_map(|it| it.line..=it.last_line).take(MAX_IMPORT_LINES).map(|it| it..=it),
        );
    }
    ranges::joined(shown, length)
}

fn outline(symbols: &[Symbol], shown: &[Lines], hunks: &[Hunk]) -> Vec<String> {
    let distance = |line: u32| {
        hunks.iter().filter(|it| !it.is_cosmetic).map(|it| it.line.abs_diff(line)).min()
    };
    let hidden =
        declarations(symbols).filter(|it| !shown.iter().any(|lines| lines.contains(&it.line)));
    let mut hidden: Vec<_> = hidden.filter_map(|it| Some((distance(it.line)?, it))).collect();
    hidden.sort_by_key(|(distance, _)| *distance);
    hidden.truncate(MAX_OUTLINE);
    hidden.sort_by_key(|(_, it)| it.line);
    hidden.iter().map(|(_, it)| format!("{} {}", it.line, it.name)).collect()
}

/// The declarations of the old version that the change touches. Nothing can rely on a new one yet.
fn changed_names(
    hunks: &[Hunk],
    symbols: &[Symbol],
    old: Option<&OldVersion>,
    file: &SourceFile,
) -> BTreeSet<String> {
    let Some(old) = old else { return BTreeSet::new() };
    let old_symbols = source::symbols(&old.path, file.language, &old.text);
    let touched = hunks.iter().filter(|hunk| !hunk.is_cosmetic).flat_map(|hunk| {
        let removed = hunk.old_line..hunk.old_line + hunk.removed.len() as u32;
        let rewritten = declarations(&old_symbols).filter(move |it| removed.contains(&it.line));
        rewritten.chain(enclosing(&old_symbols, hunk.old_line).filter(|it| {
            it.line < hunk.old_line
                || enclosing(symbols, hunk.line).is_some_and(|now| now.name == it.name)
        }))
    });
    let mut names = BTreeSet::new();
    for name in touched.map(Symbol::short_name) {
        if names.len() < MAX_NAMES {
            names.insert(name.to_owned());
        }
    }
    names
}

fn tokens(lines: &[&str], shown: &[Lines], hunks: &[Hunk]) -> u64 {
    let shown =
        shown.iter().cloned().flatten().filter_map(|line| lines.get(line as usize - 1).copied());
    let all = shown.chain(hunks.iter().flat_map(|hunk| &hunk.removed).map(String::as_str));
    let (bytes, count) =
        all.fold((0, 0), |(bytes, count), line| (bytes + line.len() as u64, count + 1));
    ranges::estimate_tokens(bytes, count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::fixtures::packet_file;

    #[test]
    fn a_function_is_altered_by_its_decorators_and_by_a_hunk_that_begins_above_it() {
        let old = "x = 1\n@admin\ndef f(a):\n    run(a)\n";
        for (new, is_altered) in [
            ("x = 2\n@admin\ndef f(a):\n    run(a)\n", false),
            ("x = 1\n@public\ndef f(a):\n    run(a)\n", true),
            ("x = 2\ny = 3\ndef f(a, b):\n    run(a)\n", true),
            ("x = 1\n@admin\ndef f(a):\n    run(a)\nx = 2\n", false),
        ] {
            let file = packet_file("a.py", new).source;
            let edit = Edit::new((&file, new), None, source::hunks("a.py", old, new), None, false);
            let unused = edit.clone();
            assert_eq!(edit.alters_function_at(&file, new, 4), is_altered, "{new}");
            assert_eq!(edit, unused);
        }
    }
}
