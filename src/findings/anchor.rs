//! The code that a finding points at, in a form that can be found again after an edit.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::listing::Lines;
use super::span::{Digest, Layer, Span};
use crate::source;

/// The digests by which some lines are recognised. They are stored as one opaque string.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Anchor {
    text: Span,
    /// The same lines without comments. It equals `text` if they hold nothing but comments.
    code: Span,
}

impl Anchor {
    /// What an id is minted from: it outlasts a change in how many lines are pointed at.
    pub(super) fn seed(&self) -> String {
        format!("{:x}.{}", self.text.first_line, self.text.occurrence)
    }

    /// Whether `other` is code that has since been written above this code, or else below it.
    /// `now` is the anchor that this code has today.
    pub(super) fn has_gained(&self, now: &Self, other: &Self, is_above: bool) -> bool {
        let (then, now, other) = (self.code, now.code, other.code);
        let side = if is_above { 0..2 } else { 2..4 };
        let is_disturbed = then.context[side.clone()] != now.context[side];
        let is_new_twin = now.twins > then.twins && other.first_line == then.first_line;
        is_new_twin || (is_disturbed && !then.context.contains(&other.first_line))
    }

    /// A digest that is among the [`LineHashes::lines`] of any file that has this code.
    pub(super) fn opening(&self) -> Digest {
        self.code.first_line
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("v1")?;
        let spans = [Some(self.text), (self.code != self.text).then_some(self.code)];
        let mut numbers = spans.into_iter().flatten().flat_map(Span::to_numbers);
        numbers.try_for_each(|number| write!(out, ".{number:x}"))
    }
}

impl FromStr for Anchor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let parse = || {
            let numbers = text.strip_prefix("v1.")?.split('.');
            let numbers: Option<Vec<_>> =
                numbers.map(|it| u64::from_str_radix(it, 16).ok()).collect();
            let (text, code) = numbers.as_deref()?.split_at_checked(9)?;
            let code = if code.is_empty() { text } else { code };
            Some(Self { text: Span::from_numbers(text)?, code: Span::from_numbers(code)? })
        };
        parse().ok_or("not an anchor that this audit-code wrote; leave it as it was, or upgrade")
    }
}

impl TryFrom<String> for Anchor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Anchor> for String {
    fn from(anchor: Anchor) -> Self {
        anchor.to_string()
    }
}

/// Where anchored code is in some version of its file.
#[derive(Debug, Clone, PartialEq)]
pub enum Whereabouts {
    /// Unchanged, at these lines.
    Intact(Lines),
    /// Changed, and what surrounded it is at this line.
    Edited(u32),
    Lost,
}

/// A file as the digests of its lines, with and without comments.
pub struct LineHashes {
    text: Layer,
    code: Layer,
}

impl LineHashes {
    pub fn new(path: &str, text: &str) -> Self {
        Self { text: Layer::new(text), code: Layer::new(&source::without_comments(path, text)) }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Digest> {
        self.text.lines().chain(self.code.lines())
    }

    /// The layer without comments, then the one with them.
    pub(super) fn layers(&self) -> [&Layer; 2] {
        [&self.code, &self.text]
    }

    /// The anchor of `lines`, or of the next code if they are blank.
    pub(super) fn anchor(&self, lines: &Lines) -> Option<Anchor> {
        let text = self.text.span(lines)?;
        let code = self.code.has_code_in(lines).then(|| self.code.span(lines)).flatten();
        Some(Anchor { text, code: code.unwrap_or(text) })
    }

    pub(super) fn locate(&self, anchor: &Anchor) -> Whereabouts {
        let edited = || self.text.edited_at(&anchor.text).map(Whereabouts::Edited);
        self.intact(anchor).map(Whereabouts::Intact).or_else(edited).unwrap_or(Whereabouts::Lost)
    }

    /// The lines that have the anchored code, with nothing but comments and layout changed.
    pub fn intact(&self, anchor: &Anchor) -> Option<Lines> {
        self.text.intact_lines(&anchor.text).or_else(|| self.code.intact_lines(&anchor.code))
    }

    /// Whether the code is here among its old neighbours, as it would be in a renamed file.
    pub(super) fn holds_in_context(&self, anchor: &Anchor) -> bool {
        self.text.holds_in_context(&anchor.text) || self.code.holds_in_context(&anchor.code)
    }

    /// Whether the anchored code is all the code of this file.
    pub(super) fn is_only(&self, anchor: &Anchor) -> bool {
        self.code.span(&(1..=u32::MAX)).is_some_and(|all| all.whole == anchor.code.whole)
    }
}

#[cfg(test)]
mod tests {
    use super::Whereabouts::*;
    use super::*;

    /// Each letter is a line.
    fn hashes(letters: &str) -> LineHashes {
        LineHashes::new("a", &letters.chars().flat_map(|letter| [letter, '\n']).collect::<String>())
    }

    #[test]
    fn code_is_followed_through_edits_and_told_from_its_twins() {
        for (before, lines, after, expected) in [
            ("abXcd", 3..=3, "nn abXcd", Intact(6..=6)),
            ("abXcd", 3..=3, "cdabqX", Intact(6..=6)),
            ("abXYc", 3..=4, "abX Yc", Intact(3..=5)),
            ("abXcd", 3..=3, "nabQcd", Edited(4)),
            ("abXYc", 3..=4, "abXQc", Edited(3)),
            ("abXcd", 3..=3, "klmnop", Lost),
            ("abXcdXef", 6..=6, "XabXcdXef", Intact(7..=7)),
            ("abXcdXef", 3..=3, "abQcdXef", Edited(3)),
            ("abXcdXef", 6..=6, "abQcdXef", Intact(6..=6)),
            ("abXXcd", 3..=3, "abQXcd", Edited(3)),
            ("abXXcd", 4..=4, "abQXcd", Intact(4..=4)),
        ] {
            let anchor = hashes(before).anchor(&lines).unwrap();
            assert_eq!(anchor.to_string().parse(), Ok(anchor));
            assert_eq!(hashes(after).locate(&anchor), expected, "{before} {lines:?} {after}");
        }
    }

    #[test]
    fn an_edit_of_a_comment_leaves_the_code_intact() {
        let file = |text| LineHashes::new("a.py", text);
        for before in ["a\nx = 1\ny = 2\n", "a\nx = 1  # One.\ny = 2\n"] {
            let anchor = file(before).anchor(&(2..=3)).unwrap();
            assert_eq!(anchor.to_string().parse(), Ok(anchor));
            assert_eq!(file("a\nx = 1  # Two.\n# More.\ny = 2\n").locate(&anchor), Intact(2..=4));
            assert_eq!(file("a\nx = 1  # One.\ny = 3\n").locate(&anchor), Edited(2));
        }
        let about_a_comment = file("a\n# key: 1\nb\n").anchor(&(2..=2)).unwrap();
        assert_eq!(file("a\n# key: ?\nb\n").locate(&about_a_comment), Edited(2));
    }
}
