//! Parts of other files that a reviewer is shown beside a packet, within a budget.

use std::collections::BTreeMap;

use super::ranges::{self, Lines};

pub struct Excerpt {
    pub text: String,
    pub lines: Vec<Lines>,
}

/// What is offered first is kept first.
#[derive(Default)]
pub struct Excerpts {
    pub by_path: BTreeMap<String, Excerpt>,
    /// How many places did not fit.
    pub left_out: usize,
    tokens_left: u64,
}

impl Excerpts {
    pub fn within(tokens: u64) -> Self {
        Self { tokens_left: tokens, ..Self::default() }
    }

    /// Adds `lines` of the file at `path`, if they fit.
    pub fn offer(&mut self, path: &str, text: &str, lines: Vec<Lines>) {
        let mut all = self.by_path.get(path).map(|it| it.lines.clone()).unwrap_or_default();
        let cost = |lines: &[Lines]| ranges::tokens_in(text, lines);
        let before = cost(&all);
        all.extend(lines);
        let lines = ranges::joined(all, crate::support::text::line_count(text));
        match self.tokens_left.checked_sub(cost(&lines) - before) {
            Some(left) if !lines.is_empty() => {
                self.tokens_left = left;
                self.by_path.insert(path.to_owned(), Excerpt { text: text.to_owned(), lines });
            }
            _ => self.left_out += 1,
        }
    }
}
