//! The brief: what a project's own documents say about its purpose and its trust, and where its guards are.

use std::cmp::Reverse;
use std::sync::LazyLock;

use regex::Regex;

use crate::source::{FileKind, Inventory, Signal};
use crate::support::text;

/// With the list of guards, this makes about 1,000 tokens.
const DOCUMENT_BYTES: usize = 3200;
const PARAGRAPH_CHARS: usize = 600;
const OPENING_PARAGRAPHS: usize = 3;
const GUARD_FILES: usize = 8;

/// The start of the names of the files that a brief is made from, in lower case.
const BRIEF_SOURCES: [&str; 5] =
    ["readme", "security.", "threat", ".github/security.", "docs/security."];

static ON_TRUST: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let words = r"trust|authenticat|authoriz|authoris|permission|privileg|admin|public|internal|intranet|localhost|proxy|tenant|multi-user|single[- ]user|sandbox|threat|attack|deliberate|intentional|by design|on purpose|not a vulnerab|out of scope|validat|sanitiz|in production";
    Regex::new(&format!("(?i-u){words}")).ok()
});
static DECORATION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    // No form reads past its own opener, or text with many unclosed ones would take quadratic time.
    Regex::new(r"(?s:```.*?```)|!\[[^\[\]]*\]\([^)\]]*\)|\]\([^)\]]*\)|<[^<>]*>|https?://\S+|\[")
        .ok()
});

/// Whether the brief is made from the file at `path`.
pub fn is_brief_source(path: &str) -> bool {
    let path = path.to_lowercase();
    let is_prose = std::path::Path::new(&path)
        .extension()
        .is_none_or(|it| ["md", "rst", "txt", "rdoc", "adoc"].iter().any(|kind| it == *kind));
    is_prose
        && BRIEF_SOURCES
            .iter()
            .any(|start| path.strip_prefix(start).is_some_and(|rest| !rest.contains('/')))
}

/// `documents` are paths with their text. Only files that `may_name` are listed.
pub fn brief(
    documents: &[(String, String)],
    inventory: &Inventory,
    may_name: impl Fn(&str) -> bool,
) -> String {
    let mut paragraphs = Vec::new();
    for (index, (path, document)) in documents.iter().enumerate() {
        let plain = DECORATION
            .iter()
            .fold(document.replace('\r', ""), |text, it| it.replace_all(&text, "").into_owned());
        let prose = plain.split("\n\n").map(|it| text::join(it.split_whitespace(), " "));
        for (nth, paragraph) in prose.filter(|it| it.split(' ').count() >= 5).enumerate() {
            let paragraph = text::clip(&paragraph, PARAGRAPH_CHARS).into_owned();
            let is_opening = index == 0 && nth < OPENING_PARAGRAPHS;
            let weight = if is_opening {
                usize::MAX
            } else {
                ON_TRUST.iter().flat_map(|it| it.find_iter(&paragraph)).count()
            };
            paragraphs.push((
                Reverse(weight),
                index,
                nth,
                format!("{}: {paragraph}", text::printable(path)),
            ));
        }
    }
    paragraphs.sort();
    let mut room = DOCUMENT_BYTES;
    paragraphs.retain(|(weight, .., line)| {
        let left = room.checked_sub(line.len()).filter(|_| weight.0 > 0);
        left.inspect(|&left| room = left).is_some()
    });
    paragraphs.sort_by_key(|&(_, index, nth, _)| (index, nth));

    let files =
        inventory.files.iter().filter(|it| it.kind == FileKind::Source && may_name(&it.path));
    let mut guards: Vec<_> = files
        .filter(|it| {
            it.signals.has(Signal::Auth)
                || super::code_index::is_guard(crate::source::module_name(&it.path))
        })
        .collect();
    guards.sort_by_key(|it| {
        Reverse(inventory.id_of(&it.path).map_or(0, |id| inventory.graph.incoming(id).len()))
    });
    let guards = text::join(
        guards
            .iter()
            .take(GUARD_FILES)
            .map(|it| text::clip(&text::printable(&it.path), 80).into_owned()),
        ", ",
    );
    let guards = (!guards.is_empty()).then(|| {
        format!("The most used files that deal with authentication or validation: {guards}")
    });
    text::join(paragraphs.into_iter().map(|it| it.3).chain(guards), "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_opening_and_what_is_said_of_trust_are_kept_within_the_limit() {
        let filler = "Run the installer and wait for it.\n\n".repeat(500);
        let readme = format!(
            "![badge](http://x)\n\nA [wiki](http://y) for one small team.\n\n{filler}Every editor is trusted with raw HTML.\n"
        );
        let brief = brief(&[("README.md".into(), readme)], &Inventory::default(), |_| true);
        assert!(brief.starts_with("README.md: A wiki for one small team.\n"), "{brief}");
        assert!(brief.ends_with("trusted with raw HTML.") && brief.lines().count() == 4, "{brief}");
    }

    #[test]
    fn an_unclosed_bracket_hides_no_text() {
        let unclosed = "<[![](".repeat(50_000);
        let readme = format!(
            "It needs a version < 3.\n\nEvery editor is <b>trusted</b> here.\n\n{unclosed}"
        );
        assert_eq!(
            brief(&[("README".into(), readme)], &Inventory::default(), |_| true),
            "README: It needs a version < 3.\nREADME: Every editor is trusted here."
        );
    }
}
