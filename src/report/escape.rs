//! Keeps text from repositories and models as text in Markdown.

use crate::support::text;

/// One line of prose. Code between backticks stays code; all other markup is disarmed.
pub fn prose(untrusted: &str) -> String {
    one_line(untrusted, true)
}

/// The text of a table's cell. Renderers disagree about `\|`, so a bar is written as an entity.
/// A code span would show the entity itself, so a cell with a bar has no code spans.
pub fn cell(untrusted: &str) -> String {
    one_line(untrusted, !untrusted.contains('|')).replace("\\|", "&#124;")
}

fn one_line(untrusted: &str, keeps_code: bool) -> String {
    let line = text::squeeze(untrusted);
    let line = text::printable(&line);
    let pieces: Vec<_> = line.split('`').collect();
    let paired = pieces.len() % 2 == 1 && !line.contains("``");
    let mut shown = String::with_capacity(line.len());
    if paired && keeps_code {
        for (index, piece) in pieces.into_iter().enumerate() {
            if index % 2 == 1 { shown.push_str(&code(piece)) } else { disarm(piece, &mut shown) }
        }
    } else {
        disarm(&line, &mut shown);
    }
    // At the start of a list item these would open a list or a rule of their own.
    let digits = shown.len() - shown.trim_start_matches(|it: char| it.is_ascii_digit()).len();
    let opens_list = if digits == 0 { &['-', '+', '='][..] } else { &['.', ')'][..] };
    if shown[digits..].starts_with(opens_list) {
        shown.insert(digits, '\\');
    }
    shown
}

fn disarm(plain: &str, shown: &mut String) {
    let mut characters = plain.chars().peekable();
    let mut previous = ' ';
    while let Some(character) = characters.next() {
        let next = characters.peek().copied().unwrap_or(' ');
        match character {
            '<' => shown.push_str("&lt;"),
            '>' => shown.push_str("&gt;"),
            '&' if next.is_alphanumeric() || next == '#' => shown.push_str("&amp;"),
            // GitHub makes a link of a bare address.
            ':' if next == '/' => shown.push_str("\\:"),
            '.' if shown.ends_with("www") => shown.push_str("\\."),
            '_' if previous.is_alphanumeric() && next.is_alphanumeric() => shown.push('_'),
            '\\' | '`' | '*' | '_' | '[' | ']' | '#' | '|' | '~' | '$' => {
                shown.extend(['\\', character])
            }
            _ => shown.push(character),
        }
        previous = character;
    }
}

/// A code span.
pub fn code(untrusted: &str) -> String {
    let line = text::printable(untrusted);
    let ticks = "`".repeat(longest_tick_run(&line) + 1);
    // A reader drops one space from each end, if both have one and there is more between them.
    let loses_spaces =
        line.starts_with(' ') && line.ends_with(' ') && line.contains(|it| it != ' ');
    let padding = if line.is_empty() || line.contains('`') || loses_spaces { " " } else { "" };
    format!("{ticks}{padding}{line}{padding}{ticks}")
}

/// A fenced block, with the indentation that its lines share removed.
pub fn code_block(untrusted: &str) -> String {
    let indent = |line: &str| line.len() - line.trim_start_matches([' ', '\t']).len();
    let shared =
        untrusted.lines().filter(|it| !it.trim().is_empty()).map(indent).min().unwrap_or(0);
    let lines = untrusted.lines().map(|line| text::printable(line.get(shared..).unwrap_or("")));
    let fence = "`".repeat(longest_tick_run(untrusted).max(2) + 1);
    format!("{fence}\n{}\n{fence}", text::join(lines, "\n"))
}

fn longest_tick_run(text: &str) -> usize {
    text.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn prose_cannot_open_markup() {
        for (untrusted, shown) in [
            ("user_id is `None` here", "user_id is `None` here"),
            ("a\n\n# Heading", "a \\# Heading"),
            ("<img src=x> ![a](b)", "&lt;img src=x&gt; !\\[a\\](b)"),
            ("odd ` tick <b>", "odd \\` tick &lt;b&gt;"),
            ("\\`<b>`", "\\\\`<b>`"),
            ("https://a.example www.a.example", "https\\://a.example www\\.a.example"),
            ("1. item", "1\\. item"),
            ("---", "\\---"),
            ("\x1b[2J", "\\\\u{1b}\\[2J"),
        ] {
            assert_eq!(prose(untrusted), shown);
        }
    }

    #[test]
    fn a_bar_neither_ends_a_cell_nor_shows_as_an_entity() {
        assert_eq!(cell("`a` or b"), "`a` or b");
        assert_eq!(cell("`a || b`"), "\\`a &#124;&#124; b\\`");
        assert_eq!(cell("a\\|b"), "a\\\\&#124;b");
    }

    #[test]
    fn code_cannot_close_its_fence() {
        assert_eq!(code("a`b\n"), "`` a`b\\n ``");
        assert_eq!(code_block("  ```\n    x"), "````\n```\n  x\n````");
    }
}
