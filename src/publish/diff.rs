//! The lines of a pull request that can take a comment.

use std::collections::{BTreeMap, HashMap};

use crate::contract::Location;

#[derive(Default)]
pub struct Diff {
    files: HashMap<String, FileDiff>,
}

struct FileDiff {
    old_path: String,
    /// The key is the line's number in the new file.
    lines: BTreeMap<u32, Line>,
}

struct Line {
    /// An added line has no old number.
    old: Option<u32>,
    text: String,
}

pub struct Position {
    pub path: String,
    pub old_path: String,
    pub line: u32,
    pub old_line: Option<u32>,
}

impl Diff {
    /// `patch` holds the hunks of a unified diff. It is empty for a binary or very large file.
    pub fn add(&mut self, path: String, old_path: String, patch: &str) {
        let (mut lines, mut next) = (BTreeMap::new(), None);
        for line in patch.lines() {
            if line.starts_with("@@") {
                next = hunk_start(line);
            } else if let Some((old, new)) = &mut next {
                let (is_old, is_new) = match line.bytes().next() {
                    Some(b'+') => (false, true),
                    Some(b'-') => (true, false),
                    Some(b' ') | None => (true, true),
                    Some(_) => continue,
                };
                if is_new {
                    let text = line.get(1..).unwrap_or_default().to_owned();
                    lines.insert(*new, Line { old: is_old.then_some(*old), text });
                }
                (*old, *new) =
                    (old.saturating_add(is_old.into()), new.saturating_add(is_new.into()));
            }
        }
        self.files.insert(path, FileDiff { old_path, lines });
    }

    /// The first added line of `place`, or else its first line that the diff shows.
    pub fn position(&self, path: &str, place: &Location) -> Option<Position> {
        let (file, stated) = (self.files.get(path)?, place.line_start?);
        let start = file.moved_start(stated, place.quote.as_deref()).unwrap_or(stated);
        let end = start.saturating_add(place.line_end.unwrap_or(0).saturating_sub(stated));
        let mut shown = file.lines.range(start..=end);
        let (&line, found) = shown.clone().find(|(_, it)| it.old.is_none()).or(shown.next())?;
        let (path, old_path) = (path.to_owned(), file.old_path.clone());
        Some(Position { path, old_path, line, old_line: found.old })
    }
}

impl FileDiff {
    /// CI often audits a merge with the target, whose lines are numbered unlike the head's. The
    /// quote corrects that, if the stated line is not the quoted one and just one added line is.
    fn moved_start(&self, stated: u32, quote: Option<&str>) -> Option<u32> {
        let quoted = quote?.lines().next().map(str::trim).filter(|it| !it.is_empty())?;
        if self.lines.get(&stated).is_some_and(|it| it.text.contains(quoted)) {
            return None;
        }
        let mut same =
            self.lines.iter().filter(|(_, it)| it.old.is_none() && it.text.trim() == quoted);
        same.next().filter(|_| same.next().is_none()).map(|(&number, _)| number)
    }
}

/// The first old and new line of `@@ -3,4 +5,6 @@`.
fn hunk_start(header: &str) -> Option<(u32, u32)> {
    let mut ranges = header.split(' ').skip(1);
    let mut start = |sign| ranges.next()?.strip_prefix(sign)?.split(',').next()?.parse().ok();
    Some((start('-')?, start('+')?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_place_gets_a_line_that_the_diff_shows() {
        let mut diff = Diff::default();
        let patch = "@@ -3,3 +5,3 @@ f\n a\n-b\n+c\n d\n\\ No newline\n@@ broken\n+x\n\
                     @@ -1 +4294967295 @@\n+y\n+z";
        diff.add("new".into(), "old".into(), patch);
        for (start, end, quote, expected) in [
            (5, 7, None, Some((6, None))),
            (7, 2, None, Some((7, Some(5)))),
            (8, 9, None, None),
            (40, 40, Some("  c"), Some((6, None))),
            (40, 40, Some("a"), None),
            (u32::MAX, u32::MAX, None, Some((u32::MAX, None))),
        ] {
            let (line_start, line_end, quote) = (Some(start), Some(end), quote.map(str::to_owned));
            let place = Location { path: String::new(), line_start, line_end, symbol: None, quote };
            assert_eq!(diff.position("new", &place).map(|it| (it.line, it.old_line)), expected);
        }
    }
}
