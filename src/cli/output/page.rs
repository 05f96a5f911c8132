//! Text for a terminal of 80 columns, which nothing in it can steer.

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
        let margin = label.chars().count();
        let (mut line, mut is_begun) = (label.to_owned(), false);
        for word in prose.split_whitespace().map(text::printable) {
            if is_begun && line.chars().count() + 1 + word.chars().count() > WIDTH {
                self.line(&line);
                line = " ".repeat(margin);
            } else if is_begun {
                line.push(' ');
            }
            line += &word;
            is_begun = true;
        }
        self.line(&line);
    }

    pub fn finish(self) -> String {
        self.0.join("\n")
    }
}

/// Breaks a line between words, keeping its indent. A command in backticks stays whole.
pub fn wrap(line: &str, width: usize) -> Vec<String> {
    let words = line.trim_start_matches(' ');
    let indent = &line[..line.len() - words.len()];
    let mut is_quoted = false;
    let pieces = words.split_inclusive(|character| {
        is_quoted ^= character == '`';
        character == ' ' && !is_quoted
    });
    let (mut lines, mut current) = (Vec::new(), indent.to_owned());
    for piece in pieces {
        if current != indent && current.chars().count() + piece.trim_end().chars().count() > width {
            lines.push(current.trim_end().to_owned());
            indent.clone_into(&mut current);
        }
        current += piece;
    }
    lines.push(current);
    lines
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
