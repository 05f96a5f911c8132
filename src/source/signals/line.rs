//! Reads the line around a match.

/// How far a line is read on each side of an indicator, so that a huge line costs no more than others.
pub const REACH: usize = 240;

/// The line that holds the byte `at`, and where it ends.
pub fn line_around(text: &str, at: usize) -> (&str, usize) {
    let first = text.floor_char_boundary(at.saturating_sub(REACH));
    let last = text.floor_char_boundary(at + REACH);
    let start = text[first..at].rfind('\n').map_or(first, |offset| first + offset + 1);
    let end = text[at..last].find('\n').map_or(last, |offset| at + offset);
    (&text[start..end], end)
}

pub fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    ["//", "/*", "* ", "# ", "## ", "-- ", "<!--", "\"\"\"", ">>> "]
        .iter()
        .any(|mark| line.starts_with(mark))
}
