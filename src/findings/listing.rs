//! A file prepared for finding quoted code in it, whatever the whitespace.

use std::ops::RangeInclusive;

/// Line numbers, counted from 1.
pub type Lines = RangeInclusive<u32>;

/// A quote that skips code with an ellipsis may span this many lines.
const MAX_GAP_LINES: u32 = 200;

pub struct Listing<'a> {
    lines: Vec<&'a str>,
    /// The text without whitespace.
    dense: String,
    /// Where each line ends in `dense`.
    line_ends: Vec<usize>,
}

impl<'a> Listing<'a> {
    pub fn new(text: &'a str) -> Self {
        let lines: Vec<_> = text.lines().collect();
        let mut dense = String::with_capacity(text.len());
        let mut line_ends = Vec::with_capacity(lines.len());
        for line in &lines {
            dense.extend(line.split_whitespace());
            line_ends.push(dense.len());
        }
        Self { lines, dense, line_ends }
    }

    pub fn line_count(&self) -> u32 {
        u32::try_from(self.lines.len()).unwrap_or(u32::MAX)
    }

    pub fn line(&self, number: u32) -> Option<&'a str> {
        self.lines.get(number.checked_sub(1)? as usize).copied()
    }

    /// The occurrence of `quote` that is nearest to the `claimed` lines.
    pub fn find(&self, quote: &str, claimed: Option<&Lines>) -> Option<Lines> {
        let verbatim: String = quote.split_whitespace().collect();
        self.nearest(&[verbatim], claimed).or_else(|| self.nearest(&fragments(quote), claimed))
    }

    fn nearest(&self, fragments: &[String], claimed: Option<&Lines>) -> Option<Lines> {
        let (first, rest) = fragments.split_first().filter(|(first, _)| !first.is_empty())?;
        let mut starts: Vec<_> = self.dense.match_indices(first.as_str()).map(|it| it.0).collect();
        let span = |start: usize, end: usize| self.line_at(start)..=self.line_at(end - 1);
        starts.sort_by_cached_key(|&start| {
            claimed.map_or(0, |claimed| distance(&span(start, start + first.len()), claimed))
        });
        starts.into_iter().take(50).find_map(|start| {
            let end = rest.iter().try_fold(start + first.len(), |end, fragment| {
                Some(end + self.dense.get(end..)?.find(fragment.as_str())? + fragment.len())
            })?;
            let found = span(start, end);
            (rest.is_empty() || found.end() - found.start() <= MAX_GAP_LINES).then_some(found)
        })
    }

    fn line_at(&self, offset: usize) -> u32 {
        u32::try_from(self.line_ends.partition_point(|&end| end <= offset) + 1).unwrap_or(u32::MAX)
    }
}

/// How many lines lie between two ranges; 0 if they overlap.
pub fn distance(a: &Lines, b: &Lines) -> u32 {
    a.start().saturating_sub(*b.end()).max(b.start().saturating_sub(*a.end()))
}

/// The code in a quote that carries line numbers, fences, ellipses or masked secrets.
fn fragments(quote: &str) -> Vec<String> {
    let code = quote.lines().filter(|line| !line.trim_start().starts_with("```"));
    let dense: String = code.map(without_number).flat_map(str::split_whitespace).collect();
    let marked = dense.replace("...", "…").replace("***", "…");
    let pieces = marked.split('…').map(|piece| piece.trim_matches(['*', '`']));
    let pieces: Vec<_> = pieces.filter(|piece| !piece.is_empty()).map(str::to_owned).collect();
    // A few stray characters are in every file, and prove nothing.
    if pieces.iter().map(String::len).sum::<usize>() < 4 { Vec::new() } else { pieces }
}

fn without_number(line: &str) -> &str {
    let line = line.trim_start();
    let after_digits = line.trim_start_matches(|it: char| it.is_ascii_digit());
    let code = after_digits.trim_start_matches([' ', '+']).strip_prefix(['|', ':', '\t', '→']);
    code.filter(|_| after_digits.len() < line.len()).unwrap_or(line)
}
