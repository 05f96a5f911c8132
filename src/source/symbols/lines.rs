//! Finds symbols line by line, without parsing, in any language.

use std::sync::LazyLock;

use regex::Regex;

use super::symbol::{MAX_NAME_CHARS, Symbol, SymbolKind, top_level_kind};
use crate::source::{Language, Route, is_comment};
use crate::support::text;

fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the pattern is valid")
}

static DECLARATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)
          ^\s* (?: [a-z]+ (?:\([a-z]+\))? \s+ ){0,4}?
          (?: class|def|defp|defmodule|enum(?:\ class)?|fn|fun|func|function|impl|interface|module
            | object|proc|protocol|struct|sub|trait|type )
          \s+ (?: \([^()]*\) \s* | <[^<>]*> \s* )? ([A-Za-z_$][\w$.]*)
          \s* (?: $ | [(<{\[:=,] | (?:do|extends|implements|for|struct|interface|where)(?-u:\b) )
        | ^export \s+ (?:const|let|var) \s+ ([\w$]+)
        | ^\s* (?i: create \s+ (?:or\s+replace\s+)? (?:table|view|function|procedure|trigger)
          \s+ (?:if\s+not\s+exists\s+)? ) ([^\s(]+)
        | ^\s* (?:public|protected|private|static) \s [^=(;]*? (\w+) \s* \(
        | ^(?: \w[\w\ *&:<>]*? [\ *&] )? ([\w:~-]+) \s? \( [^;()]* \) \s* \{",
    )
});

static IMPORT: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?x)
          ^\s* (?:import\s.*\s|\}\s*) from \s* ["']([^"']+)
        | ^\s* from \s+ ([\w.]+) \s+ import \s
        | ^\s* (?:import|use|using) \s+ (?:static\s+)? ["']? ([\w.:\\/@-]*\w)
          (?: ["';,] | [.:\\]+[*{] | \s*$ | \s+as\s )
        | ^\s* \# \s* (?:include|import) \s* [<"]([^>"]+)
        | (?:^|[\s=]) require(?:_once|_relative)? [\s(]+ ["']([^"']+)"#,
    )
});

static EXPORT_LIST: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"^(?:(export (?:type )?[{*].*)|(module\.exports|__all__) *=|pub use ([^;]+))")
});

fn code_lines<'a>(lines: &'a [&str]) -> impl Iterator<Item = (u32, &'a str)> {
    (1..=u32::MAX).zip(lines.iter().copied()).filter(|(_, line)| !is_comment(line))
}

fn first_group(pattern: &Regex, line: &str) -> Option<String> {
    let group = pattern.captures(line)?.iter().skip(1).flatten().next()?;
    Some(text::clip(group.as_str(), MAX_NAME_CHARS).into_owned())
}

/// A declaration is taken to last until the next one that is indented no further.
pub fn declarations(language: Language, lines: &[&str]) -> Vec<Symbol> {
    let end = u32::try_from(lines.len()).unwrap_or(u32::MAX);
    let mut found: Vec<Symbol> = Vec::new();
    let mut open: Vec<(usize, usize)> = Vec::new();
    for (number, line) in code_lines(lines) {
        let Some(name) = first_group(&DECLARATION, line) else { continue };
        if matches!(name.as_str(), "if" | "for" | "while" | "switch" | "catch") {
            continue;
        }
        let indent = line.len() - line.trim_start().len();
        while let Some((_, index)) = open.pop_if(|(outer, _)| *outer >= indent) {
            found[index].last_line = number - 1;
        }
        let kind = match indent {
            0 => top_level_kind(language, line, &name),
            _ => SymbolKind::Declaration,
        };
        open.push((indent, found.len()));
        found.push(Symbol { kind, name, line: number, last_line: end });
    }
    found
}

/// Finds the imports and the lists of exports.
pub fn connections(lines: &[&str]) -> Vec<Symbol> {
    let mut in_import_block = false;
    let connection = |(number, line): (u32, &str)| {
        in_import_block = line == "import (" || (in_import_block && line != ")");
        let listed = line.split('"').nth(1).filter(|_| in_import_block).map(str::to_owned);
        let (kind, name) = (listed.or_else(|| first_group(&IMPORT, line)))
            .map(|name| (SymbolKind::Import, name))
            .or_else(|| Some((SymbolKind::Export, first_group(&EXPORT_LIST, line)?)))?;
        Some(Symbol { kind, name, line: number, last_line: number })
    };
    code_lines(lines).filter_map(connection).collect()
}

pub fn routes<'a>(file: &'a str, text: &'a str) -> impl Iterator<Item = Symbol> {
    Route::by_line(file, text).map(|(line, Route { method, path })| {
        let name = format!("{} {path}", method.as_deref().unwrap_or("ANY"));
        Symbol { kind: SymbolKind::Route, name, line, last_line: line }
    })
}
