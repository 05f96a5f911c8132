//! The code that a finding or a verdict rests on, and whether it has changed.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::Lines;
use super::place::path_of;
use super::{Anchor, Files, LineHashes};
use crate::contract::{Claim, Finding, Location, Ruling, Verdict};
use crate::source::{self, ContentHash, Language, Symbol};

/// Code outside any declaration is cited with this many lines on each side.
const MARGIN_LINES: u32 = 2;
const MAX_CITATIONS: usize = 32;

/// A part of one version of a file.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Citation {
    pub path: String,
    /// Null if what counts is that there was no such file.
    #[schemars(with = "Option<String>")]
    hash: Option<ContentHash>,
    /// Opaque. It finds the code again after an edit.
    #[schemars(with = "Option<String>")]
    anchor: Option<Anchor>,
    whole_file: bool,
}

impl Citation {
    /// Cites the declaration around the location, since a guard is written near the cited line and
    /// not on it. A location with no lines cites the whole file.
    pub fn of(location: &Location, files: &dyn Files) -> Self {
        let (path, text) = (&location.path, files.text(&location.path).unwrap_or_default());
        let lines = location.lines().map(|lines| enclosing(path, &text, lines));
        Self {
            path: path.clone(),
            hash: files.hash(path),
            whole_file: lines.is_none(),
            anchor: LineHashes::new(path, &text).anchor(&lines.unwrap_or(1..=u32::MAX)),
        }
    }

    /// Whether the cited code is unchanged, apart from comments, layout and the name of its file.
    pub fn holds(&self, files: &dyn Files) -> bool {
        let path = self.present_path(files);
        files.hash(path) == self.hash || self.intact_lines(path, files).is_some()
    }

    /// Where the code is now. Changed code is given as its whole file.
    pub fn location(&self, files: &dyn Files) -> Location {
        let path = self.present_path(files);
        let lines = self.intact_lines(path, files).filter(|_| !self.whole_file);
        location(path, lines)
    }

    fn present_path<'a>(&'a self, files: &'a dyn Files) -> &'a str {
        let renamed = self.hash.filter(|_| files.hash(&self.path).is_none());
        renamed.and_then(|hash| files.with_hash(hash).first().copied()).unwrap_or(&self.path)
    }

    fn intact_lines(&self, path: &str, files: &dyn Files) -> Option<Lines> {
        let (anchor, text) = (self.anchor?, files.text(path)?);
        let hashes = LineHashes::new(path, &text);
        let lines = hashes.intact(&anchor)?;
        let is_same = match self.whole_file {
            true => hashes.is_only(&anchor),
            // A decorator that was added above the code may be a guard.
            false => {
                let start = *lines.start();
                Symbol::first_decorator(&text.lines().collect::<Vec<_>>(), start) == start
            }
        };
        is_same.then_some(lines)
    }
}

/// What a finding cites in other files than its own, as locations or in its evidence.
pub fn cite_finding(finding: &Finding, files: &dyn Files) -> Vec<Citation> {
    let prose = finding.evidence.iter().chain([&finding.summary]);
    let mut places = finding.affected_files.clone();
    add_mentions(&mut places, prose, files);
    places.retain(|it| it.path != path_of(finding) && files.hash(&it.path).is_some());
    cite_all(places, files)
}

/// What a verdict rests on: all that the claim did, and all that the ruling names.
pub fn cite_verdict(claim: &Claim, ruling: &Ruling, files: &dyn Files) -> Vec<Citation> {
    static LINE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i)\blines? (?<start>\d+)(?: ?(?:-|to) ?(?<end>\d+))?").ok()
    });
    let own = &claim.location.path;
    let mut places = ruling.cites.clone();
    places.retain(|it| files.hash(&it.path).is_some());
    add_mentions(&mut places, [&ruling.reason], files);
    let lines = LINE.iter().flat_map(|it| it.captures_iter(&ruling.reason));
    places.extend(lines.map(|found| location(own, lines_in(&found))));
    let excuses = ruling.verdict == Verdict::Refuted
        || ruling.severity.is_some_and(|severity| severity < claim.severity);
    let own_place = if !excuses {
        // When its own file changes, that file's reviewer is asked about the finding.
        places.retain(|it| it.path != *own);
        None
    } else if places.is_empty() {
        // A verdict that names no guard may rest on one anywhere nearby.
        places.extend(files.neighbours(own).into_iter().map(|it| location(it, None)));
        Some(location(own, None))
    } else {
        Some(claim.location.clone())
    };
    let mut places = [claim.further_locations.clone(), places].concat();
    // The finding's own code is always cited, or no edit of it could undo a refutation.
    places.truncate(MAX_CITATIONS - usize::from(own_place.is_some()));
    places.extend(own_place);
    cite_all(places, files)
}

/// What a reviewer has read with its tools. A file that is not audited has no versions to compare.
pub fn cite_reads<'a>(
    reads: impl Iterator<Item = (&'a str, Option<Lines>)>,
    files: &dyn Files,
) -> Vec<Citation> {
    let known = reads.filter(|(path, _)| files.hash(path).is_some());
    cite_all(known.map(|(path, lines)| location(path, lines)).collect(), files)
}

fn cite_all(places: Vec<Location>, files: &dyn Files) -> Vec<Citation> {
    let mut citations = Vec::new();
    for citation in places.iter().take(MAX_CITATIONS).map(|it| Citation::of(it, files)) {
        if !citations.contains(&citation) {
            citations.push(citation);
        }
    }
    citations
}

/// Adds each `path` and `path:line` in `prose`. A bare path adds nothing to a file that is cited.
fn add_mentions<'a>(
    places: &mut Vec<Location>,
    prose: impl IntoIterator<Item = &'a String>,
    files: &dyn Files,
) {
    static PATH: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?<path>[\w@./-]+\.\w+)(?::(?<start>\d+)(?:-(?<end>\d+))?)?").ok()
    });
    for found in
        prose.into_iter().flat_map(|text| PATH.iter().flat_map(|it| it.captures_iter(text)))
    {
        let Some(path) = resolve(&found["path"], files) else { continue };
        let lines = lines_in(&found);
        if lines.is_some() || places.iter().all(|it| it.path != path) {
            places.push(location(path, lines));
        }
    }
}

/// The one file whose path is `name`, or ends with it.
fn resolve<'a>(name: &'a str, files: &'a dyn Files) -> Option<&'a str> {
    let name = name.trim_start_matches("./");
    if files.hash(name).is_some() {
        return Some(name);
    }
    let ending = (Language::of(name, "") != Language::Other).then(|| format!("/{name}"))?;
    let mut paths = files.all().map(|(path, _)| path).filter(|path| path.ends_with(&ending));
    paths.next().filter(|_| paths.next().is_none())
}

fn lines_in(found: &Captures) -> Option<Lines> {
    let number = |name| found.name(name)?.as_str().parse().ok();
    number("start").map(|start| start..=number("end").unwrap_or(start))
}

fn location(path: &str, lines: Option<Lines>) -> Location {
    let (line_start, line_end) = lines.map(Lines::into_inner).unzip();
    Location { path: path.to_owned(), line_start, line_end, symbol: None, quote: None }
}

fn enclosing(path: &str, text: &str, lines: Lines) -> Lines {
    let (start, end) = lines.into_inner();
    let code: Vec<_> = text.lines().collect();
    let symbols = source::symbols(path, Language::of(path, text), text);
    let around = symbols.iter().filter(|it| {
        it.is_declaration()
            && it.line < it.last_line
            && Symbol::first_decorator(&code, it.line) <= start
            && end <= it.last_line
    });
    let (start, end) = match around.min_by_key(|it| it.last_line - it.line) {
        Some(symbol) => (symbol.line, symbol.last_line),
        None => (start.saturating_sub(MARGIN_LINES).max(1), end.saturating_add(MARGIN_LINES)),
    };
    Symbol::first_decorator(&code, start)..=end
}
