//! Lays out text for a terminal of 80 columns, with control characters spelled out.

use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::support::text;

const WIDTH: usize = 80;

#[derive(Default)]
pub struct Page(Vec<String>);

impl Page {
    pub fn line(&mut self, line: &str) {
        self.0.push(text::printable(line.trim_end()).into_owned());
    }

    pub fn gap(&mut self) {
        self.line("");
    }

    /// Wraps `prose` beside `label`. A word is never broken, so that a path can be copied.
    pub fn paragraph(&mut self, label: &str, prose: &str) {
        let prose = text::printable(&text::squeeze(prose)).into_owned();
        if prose.is_empty() {
            return self.line(label);
        }
        let margin = " ".repeat(label.chars().count());
        let options = whole_words(WIDTH).initial_indent(label).subsequent_indent(&margin);
        textwrap::wrap(&prose, options).iter().for_each(|line| self.line(line));
    }

    pub fn finish(self) -> String {
        self.0.join("\n")
    }
}

/// Breaks a line between words, keeping its indent. A command in backticks stays whole.
pub fn wrap(line: &str, width: usize) -> Vec<String> {
    let words = line.trim_start_matches(' ');
    let indent = &line[..line.len() - words.len()];
    let options = whole_words(width).initial_indent(indent).subsequent_indent(indent);
    let options = options.word_separator(WordSeparator::Custom(words_and_commands));
    textwrap::wrap(words, options).into_iter().map(String::from).collect()
}

fn whole_words<'a>(width: usize) -> Options<'a> {
    Options::new(width).break_words(false).word_splitter(WordSplitter::NoHyphenation)
}

fn words_and_commands(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let mut is_quoted = false;
    let pieces = line.split_inclusive(move |character| {
        is_quoted ^= character == '`';
        character == ' ' && !is_quoted
    });
    Box::new(pieces.map(Word::from))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wraps_between_words_but_not_within_a_command() {
        assert_eq!(
            wrap("  a  b then `run it now` é", 11),
            ["  a  b then", "  `run it now`", "  é"]
        );
        assert_eq!(wrap("", 0), [""]);
    }
}
