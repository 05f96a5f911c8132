//! JavaScript and TypeScript: the specifiers that a file imports. `node` resolves them.

use memchr::memmem;

use super::lexer::Lexer;
use super::scans::Imports;
use crate::source::Language;

pub fn is_component(path: &str) -> bool {
    path.ends_with(".vue") || path.ends_with(".svelte")
}

pub fn scan(text: &str) -> Imports {
    let mut specifiers = Imports::default();
    gather(text, 0, &mut specifiers);
    specifiers
}

/// Reads the `<script>` blocks of a Vue or Svelte file.
pub fn scan_component(text: &str) -> Imports {
    let mut specifiers = Imports::default();
    let starts = text.match_indices("<script").map(|(at, tag)| at + tag.len());
    for (start, block) in starts.zip(text.split("<script").skip(1)) {
        let element = block.split("</script").next().unwrap_or_default();
        let (attributes, script) = element.split_once('>').unwrap_or_default();
        gather(script, start + attributes.len() + 1, &mut specifiers);
    }
    specifiers
}

/// `text` begins at `start` in its file.
fn gather(text: &str, start: usize, specifiers: &mut Imports) {
    let bytes = text.as_bytes();
    let mut places = Vec::new();
    for keyword in ["from", "import", "require"] {
        // A keyword that no string follows is dropped before the lexer has to reach it.
        let leads_to_string = |&offset: &usize| {
            let after = bytes.get(offset + keyword.len()..).unwrap_or_default();
            match after.trim_ascii_start().first() {
                Some(b'"' | b'\'') => true,
                Some(b'(') => keyword != "from",
                _ => false,
            }
        };
        places.extend(
            memmem::find_iter(bytes, keyword).filter(leads_to_string).map(|at| (at, keyword)),
        );
    }
    places.sort_unstable();

    let mut lexer = Lexer::new(text, Language::JavaScript);
    for (offset, keyword) in places {
        if lexer.seek_word(offset, keyword.len()) {
            let is_call = lexer.eat(b'(');
            if let Some(specifier) = lexer.string()
                && (!is_call || lexer.eat(b')') || lexer.eat(b','))
            {
                specifiers.push(start + offset, &[specifier.split('?').next().unwrap_or_default()]);
            }
        }
    }
}
