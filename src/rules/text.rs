//! Rules that match plain text, for files that have no grammar here.

use std::ops::Range;

use serde::Deserialize;

use super::lazy_regex::LazyRegex;

/// How far `unless` looks along a very long line, on each side of a match.
const LINE_REACH: usize = 500;

/// The `text` form of a rule's `match`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// Its group `at`, if it has one, is the place that is reported.
    regex: LazyRegex,
    /// A match is dropped if its lines also match this expression.
    unless: Option<LazyRegex>,
    if_file: Option<LazyRegex>,
    unless_file: Option<LazyRegex>,
}

impl Pattern {
    pub fn validate(&self) -> Result<(), regex::Error> {
        let optional = [&self.unless, &self.if_file, &self.unless_file];
        LazyRegex::validate(optional.into_iter().flatten().chain([&self.regex]))
    }

    pub fn find(&self, text: &str) -> Result<Vec<Range<usize>>, regex::Error> {
        if self.if_file.as_ref().is_some_and(|it| !it.is_match(text))
            || self.unless_file.as_ref().is_some_and(|it| it.is_match(text))
        {
            return Ok(Vec::new());
        }
        let matches = self.regex.get()?.captures_iter(text.as_bytes());
        let spans = matches.map(|it| it.name("at").unwrap_or_else(|| it.get_match()).range());
        let excused =
            |span: &_| self.unless.as_ref().is_some_and(|it| it.is_match(lines(text, span)));
        Ok(spans.filter(|span| !excused(span)).collect())
    }
}

fn lines<'a>(text: &'a str, span: &Range<usize>) -> &'a str {
    let (start, end) = (text.floor_char_boundary(span.start), text.ceil_char_boundary(span.end));
    let from = text.floor_char_boundary(start.saturating_sub(LINE_REACH));
    let to = text.ceil_char_boundary(end + LINE_REACH);
    let from = text[from..start].rfind('\n').map_or(from, |at| from + at + 1);
    &text[from..text[end..to].find('\n').map_or(to, |at| end + at)]
}
