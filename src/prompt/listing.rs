//! Source as a prompt shows it: numbered, with gaps and changes marked.

use std::fmt::Write;

use crate::plan::Lines;
use crate::source::Hunk;

/// The `shown` lines of `source`. An added line has `+` after its number, and a removed one `-` for it.
pub fn listing(source: &str, shown: &[Lines], hunks: &[Hunk]) -> String {
    let (mut listing, mut shown, mut hunks) =
        (String::new(), shown.iter().peekable(), hunks.iter().peekable());
    let (mut added_until, mut previous) = (0, None);
    let remove = |listing: &mut String, hunk: &Hunk| {
        hunk.removed.iter().for_each(|line| listing.extend(["-|", line, "\n"]));
        hunk.line + hunk.added
    };
    for (line, number) in source.lines().zip(1..) {
        shown.next_if(|lines| *lines.end() < number);
        if !shown.peek().is_some_and(|lines| lines.contains(&number)) {
            continue;
        }
        if previous.replace(number).is_some_and(|previous| previous + 1 < number) {
            listing.push_str("...\n");
        }
        while let Some(hunk) = hunks.next_if(|hunk| hunk.line <= number) {
            added_until = remove(&mut listing, hunk);
        }
        let _ = writeln!(listing, "{number}{}|{line}", if number < added_until { "+" } else { "" });
    }
    for hunk in hunks {
        remove(&mut listing, hunk);
    }
    listing
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn changes_are_numbered_as_in_the_new_file() {
        let (old, new) = ("a\nb\nc\nd\ne\nf\n", "a\nB\nc\nd\ne\n");
        let hunks = crate::source::hunks("a.txt", old, new);
        assert_eq!(listing(new, &[1..=2, 5..=5], &hunks), "1|a\n-|b\n2+|B\n...\n5|e\n-|f\n");
    }
}
