//! The JavaScript inside a page or a template.

use std::sync::LazyLock;

use regex::bytes::Regex;

use super::Subject;

const PAGES: [&str; 10] =
    [".html", ".htm", ".jinja", ".jinja2", ".j2", ".ejs", ".hbs", ".handlebars", ".vue", ".svelte"];

static SCRIPT: LazyLock<Regex> = LazyLock::new(|| {
    // The first branch passes over what only looks like a comment, in an attribute.
    let skipped = r#"="[^"<\n]*<!--|<!--.*?(?:-->|\z)"#;
    Regex::new(&format!(r"(?is-u){skipped}|<script(?<attributes>\s[^>]*)?>(?<code>.*?)</script"))
        .expect("it is valid")
});
static TYPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?i-u)\stype\s*=\s*["']?(?<script>module|\w+/javascript)?"#).expect("it is valid")
});
static TAG: LazyLock<Regex> = LazyLock::new(|| {
    // An unclosed tag takes the rest of its line, or a line of them would be read once for each.
    Regex::new(
        r"(?-u)(?<value>\{\{[^{}\n]*\}\}|<%[=-].*?%>)|\{%.*?%\}|<%.*?%>|(?<unclosed>[{<]%.*)",
    )
    .expect("it is valid")
});

/// The page with all but its scripts blanked, so that every offset holds. None if it has no script.
pub fn of(subject: &Subject) -> Option<String> {
    if !PAGES.iter().any(|suffix| subject.path.ends_with(suffix)) {
        return None;
    }
    let page = subject.text.as_bytes();
    let mut kept = None;
    for script in SCRIPT.captures_iter(page) {
        let declared = script.name("attributes").and_then(|it| TYPE.captures(it.as_bytes()));
        let Some(code) = script.name("code") else { continue };
        if code.is_empty() || declared.is_some_and(|it| it.name("script").is_none()) {
            continue;
        }
        let kept = kept.get_or_insert_with(|| vec![b' '; page.len()]);
        kept[code.end()..][..2].copy_from_slice(b"\n;");
        let copy = &mut kept[code.range()];
        copy.copy_from_slice(code.as_bytes());
        // What the server fills in stands as a number, which is valid both in and out of a string.
        for tag in TAG.captures_iter(code.as_bytes()).filter(|it| it.name("unclosed").is_none()) {
            copy[tag.get_match().range()].fill(b' ');
            if let Some(value) = tag.name("value") {
                copy[value.start()] = b'0';
            }
        }
    }
    String::from_utf8(kept?).ok()
}
