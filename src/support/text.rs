//! Decoding text, and showing text that cannot be trusted.

use std::borrow::Cow;
use std::fmt::Display;

/// Decodes by the byte-order mark, or else as UTF-8. A byte that is neither becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    encoding_rs::UTF_8.decode(bytes).0
}

/// The number of lines, counting a last one that has no line break.
pub fn line_count(text: &str) -> u32 {
    let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).count();
    let unfinished = usize::from(!text.is_empty() && !text.ends_with('\n'));
    u32::try_from(breaks + unfinished).unwrap_or(u32::MAX)
}

/// Removes colours and other terminal escape sequences. An unfinished one ends with its line.
pub fn strip_ansi(text: &str) -> String {
    text.split_inclusive('\n').flat_map(anstream::adapter::strip_str).collect()
}

/// Spells out control and direction characters, so that the result is one line that cannot
/// control a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(steers_display) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if steers_display(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

/// The same JSON, with `\u` escapes for the characters that could steer a terminal or a CI runner.
pub fn printable_json(json: &str) -> String {
    let mut shown = String::with_capacity(json.len());
    for character in json.chars() {
        // Within a string a line break is already escaped.
        if steers_display(character) && character != '\n' {
            shown += &format!("\\u{:04x}", u32::from(character));
        } else {
            shown.push(character);
        }
    }
    // A `#` can only be within a string.
    shown.replace("##[", "##\\u005b").replace("##vso[", "##vso\\u005b")
}

/// Escapes what a CI runner would take for a command. GitHub's obeys `::` at the start of a line
/// and `##[` anywhere, and Azure's obeys `##vso[`.
pub fn inert(line: &str) -> String {
    let (indent, rest) = line.split_at(line.len() - line.trim_start().len());
    let guard = if rest.starts_with("::") { "\\" } else { "" };
    format!("{indent}{guard}{rest}").replace("##[", "##\\[").replace("##vso[", "##vso\\[")
}

fn steers_display(character: char) -> bool {
    let reorders = matches!(character, '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && character != '\t')
}

/// At most `limit` characters, ending in an ellipsis when some were cut.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    if text.chars().nth(limit).is_none() {
        return Cow::Borrowed(text);
    }
    let kept: String = text.chars().take(limit.saturating_sub(1)).collect();
    Cow::Owned(kept + "…")
}

/// The words of `text`, with one space between them.
pub fn squeeze(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// "1 file", "2 files".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// "950", "12.3k", "1.2M".
pub fn magnitude(number: u64) -> String {
    match number {
        0..1_000 => number.to_string(),
        1_000..999_950 => format!("{:.1}k", number as f64 / 1e3),
        _ => format!("{:.1}M", number as f64 / 1e6),
    }
}

/// Formats US dollars with enough digits that a small amount does not read as zero.
pub fn dollars(amount: f64) -> String {
    if amount > 0.0 && amount < 0.095 { format!("${amount:.4}") } else { format!("${amount:.2}") }
}

pub fn join(items: impl IntoIterator<Item = impl Display>, separator: &str) -> String {
    items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decodes_the_encodings_that_people_save() {
        assert_eq!(decode("é\n".as_bytes()), "é\n");
        assert_eq!(decode(b"\xef\xbb\xbfa"), "a");
        assert_eq!(decode(b"\xff\xfe\xe9\0\n\0"), "é\n");
        assert_eq!(decode(b"\xfe\xff\0\xe9\0\n"), "é\n");
        assert_eq!(decode(b"caf\xe9"), "caf\u{fffd}");
    }

    #[test]
    fn counts_a_last_line_with_no_break() {
        assert_eq!(["", "a", "a\n", "a\r\nb", "\n\n"].map(line_count), [0, 1, 1, 2, 2]);
    }

    #[test]
    fn spells_out_what_would_steer_a_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é\t"), "a\\u{1b}[2J\\n\\u{202e}é\t");
    }

    #[test]
    fn disarms_what_would_steer_a_runner() {
        assert_eq!(inert(" ::error::a::b ###[group]"), " \\::error::a::b ###\\[group]");
        assert_eq!(printable_json(r###"["##[a]"]"###), r###"["##\u005ba]"]"###);
    }

    #[test]
    fn strips_colours_and_keeps_the_lines_after_an_unfinished_sequence() {
        assert_eq!(strip_ansi("\x1b[1;31mé\x1b[0m\t\x1b[?25lb\n\x1b]0;title\nc"), "é\tb\nc");
    }

    #[test]
    fn clips_by_characters() {
        assert_eq!([clip("ééé", 3), clip("éééé", 3)], ["ééé", "éé…"]);
    }
}
