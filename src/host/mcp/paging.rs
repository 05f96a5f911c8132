//! Long texts go to a client a page at a time.

use std::num::NonZeroUsize;

use anyhow::Context;

use crate::support::text;

pub struct Page<'a> {
    pub text: &'a str,
    /// Counted from 1.
    pub number: usize,
    pub next: Option<usize>,
}

impl<'a> Page<'a> {
    /// Gives page `number`, or else the first. A page has at most `size` bytes.
    pub fn of(whole: &'a str, size: usize, number: Option<NonZeroUsize>) -> anyhow::Result<Self> {
        let (pages, number) = (pages(whole, size), number.map_or(1, NonZeroUsize::get));
        let text = pages.get(number - 1).with_context(|| {
            format!("there is no page {number}; it has {}", text::count(pages.len(), "page"))
        })?;
        Ok(Self { text, number, next: (number < pages.len()).then_some(number + 1) })
    }
}

/// Cuts `text` after whole lines, unless one line is longer than a page.
fn pages(mut text: &str, size: usize) -> Vec<&str> {
    let mut pages = Vec::new();
    while text.len() > size {
        let most = text.floor_char_boundary(size);
        let (page, rest) = text.split_at(text[..most].rfind('\n').map_or(most, |end| end + 1));
        pages.push(page);
        text = rest;
    }
    pages.push(text);
    pages
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_end_with_a_line_where_they_can_and_never_within_a_character() {
        assert_eq!(pages("", 5), [""]);
        assert_eq!(pages("a\nb\ncd\n", 5), ["a\nb\n", "cd\n"]);
        assert_eq!(pages("ééé\nx", 5), ["éé", "é\nx"]);
    }
}
