//! Keeps text from repositories and models as text in SARIF's messages.

use super::wire::Message;
use crate::report::escape;
use crate::support::text;

/// GitHub's limit on a rule's descriptions, which suits every message.
const MAX_CHARACTERS: usize = 1024;
const MAX_PARAGRAPHS: usize = 8;

/// One line, with no link and no placeholder.
pub fn plain(untrusted: &str) -> Message {
    let line = text::printable(&text::squeeze(untrusted)).replace("](", "] (");
    // GitHub rejects an empty message.
    let line = if line.is_empty() { "No description." } else { &line };
    let mut room = MAX_CHARACTERS - 1;
    let fits = |character: &char| {
        let width = if matches!(character, '{' | '}') { 2 } else { character.len_utf16() };
        room.checked_sub(width).map(|left| room = left).is_some()
    };
    let kept: String = line.chars().take_while(fits).collect();
    let ellipsis = if kept.len() < line.len() { "…" } else { "" };
    Message { text: without_placeholders(&kept) + ellipsis, markdown: None }
}

/// Labelled paragraphs, both as plain text and as Markdown.
pub fn paragraphs<'a>(parts: impl Iterator<Item = (&'static str, &'a String)>) -> Message {
    let both = |(label, untrusted): (_, &String)| {
        let prose = escape::prose(&text::clip(untrusted, MAX_CHARACTERS));
        (format!("{label}: {}", plain(untrusted).text), format!("**{label}:** {prose}"))
    };
    let (plain, marked): (Vec<_>, Vec<_>) = parts.take(MAX_PARAGRAPHS).map(both).unzip();
    Message { text: plain.join("\n\n"), markdown: Some(without_placeholders(&marked.join("\n\n"))) }
}

/// SARIF reads `{0}` as an argument, and a doubled brace as a brace.
fn without_placeholders(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_holds_no_link_and_no_placeholder() {
        assert_eq!(plain("a[0]\n[b](1) {0}\x07").text, "a[0] [b] (1) {{0}}\\u{{7}}");
        assert_eq!(plain(" ").text, "No description.");
    }

    #[test]
    fn a_long_message_is_cut_between_pairs_of_braces() {
        assert_eq!(plain(&"{".repeat(2000)).text, "{{".repeat(511) + "…");
    }
}
