//! What a file's content puts out of scope.

use std::sync::LazyLock;

use regex::Regex;

use super::path::{Parts, Words, words};
use super::{Language, Reason, installed};

/// The header is this long so that a licence may precede a generator's notice.
const HEADER_LINES: usize = 40;
const HEADER_BYTES: usize = 4096;
const LONG_LINE_BYTES: usize = 500;
/// Nobody keeps settings this large by hand.
const MAX_SETTINGS_BYTES: usize = 128 << 10;
const TEST_DATA_ENDINGS: Words = words!("testdata test-data test_data");
const DATA_FOLDERS: Words = words!(
    "fixtures __fixtures__ testdata test_data test-data snapshots cassettes locale locales i18n
     translations",
);

/// A notice must be about this very file, so it opens a sentence. Scaffolding also says "generated
/// by", and is then edited, so a notice must also forbid edits or say that the file is automatic.
static GENERATOR_NOTICE: LazyLock<Regex> = LazyLock::new(|| {
    let start = r"(?:^[[:punct:]\ \t]*|[.!:]\ +|\ -[-*]*\ )";
    let is = r"(?:is\ |are\ |was\ |were\ |has\ been\ )?";
    let this_file =
        format!(r"(?:(?:the\ contents\ of\ )?this\ (?:\w+\ )?(?:file|module|class|source)\ {is})");
    let this =
        format!(r"(?:{this_file}|(?:this\ (?:\w+\ )?code|code|file)\ {is}|this\ is\ )?(?:an?\ )?");
    let automatic = r"(?:(?:auto|machine|automatically)[-\ ]?generated|generated\ automatically)";
    let generated = format!(r"(?:{automatic}|generated)");
    // Anything else that follows, as in "generated per login", is about some value.
    let origin = r"(?:\ (?:by|from|with|using|via|file|code|source)\b|\ *[[:punct:]]|\ *$)";
    let forbids = r"(?:do\ not|don't|never|should\ not\ be)\ (?:manually\ |hand[-\ ])?(?:edit(?:ed)?|modify|modified)";
    let object = r"(?:\ (?:this|the\ (?:file|class|code)|by\ hand|manually|directly|unless)\b|\ *[[:punct:]]|\ *$)";
    let near = "[[:ascii:]]{0,200}";
    let pattern = format!(
        r"(?xim-u)
          {start} {this} @generated\b | <auto-?generated
        | {start} {this_file} (?:an?\ )? {generated}\b {near} \b{forbids}
        | {start} {this} {generated} {origin} {near} \b{forbids} {object}
        | {start} (?:please\ )? {forbids} (?:\ this\ file|\ by\ hand|\ manually|\ directly)* [[:punct:]\s]+
          (?:it\ {is}|{this}) {generated} {origin}
        | ^[[:punct:]\ ]* do\ not\ edit [[:punct:]\ ]*$ {near} ^[[:punct:]\ ]* generated\ by\b
        | {start} {this} {automatic} (?:\ (?:by|from|with|using|via|file)\b|[[:punct:]\ ]*$|\.)
        | {start} this\ is\ a\ generated\ file\b
        | \b(?:changes|modifications)\ (?:made\ )?(?:to|in)\ this\ file\ will\ be\ lost
        | \bgenerated\ by\ (?:gnu\ autoconf|cython|the\ protocol\ buffer\ compiler)"
    );
    Regex::new(&pattern).expect("the pattern is valid")
});

/// A stray control character, even a NUL, does not make source code binary.
pub fn is_binary(bytes: &[u8], text: &str, language: Language) -> bool {
    // A sum of bytes over short runs is one that the compiler vectorises.
    let is_control =
        |byte: &u8| u8::from((*byte <= 6) | (14..=26).contains(byte) | (28..=31).contains(byte));
    let in_run = |run: &[u8]| usize::from(run.iter().map(is_control).sum::<u8>());
    let controls: usize = text.as_bytes().chunks(128).map(in_run).sum();
    let has_utf16_mark = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    (controls > 1 && controls > text.len() / 50)
        || (controls > 0 && language == Language::Other && text.contains('\0'))
        || (has_utf16_mark && text.matches('\u{fffd}').count() > bytes.len() / 200)
}

/// Why a text file is not worth a review.
pub fn reason(path: &str, text: &str, language: Language) -> Option<Reason> {
    let path = path.to_ascii_lowercase();
    let file = Parts::of(&path);
    let is_web_asset = language == Language::JavaScript;
    let header = opening_comments(text);
    if text.starts_with("version https://git-lfs.github.com/spec/") && text.len() < 1024 {
        return Some(Reason::LfsPointer);
    }
    // "BEGIN GENERATED" opens a section, and what follows it may be written by hand.
    if (!header.is_empty()
        && GENERATOR_NOTICE.is_match(&unwrapped(header))
        && !header.contains("BEGIN GENERATED"))
        || (file.name == "parser.c" && header.contains("tree_sitter/parser.h"))
        || installed::is_untouched(&path, text)
        || (is_web_asset && (is_minified(text) || ends_in_source_map(text)))
    {
        Some(Reason::Generated)
    } else if file.extension == "map" && text.starts_with(['{', ')']) {
        // A source map is JSON, perhaps behind `)]}'`. Web servers keep their settings in `.map` files too.
        Some(Reason::Asset)
    } else if is_manual(file, text) {
        Some(Reason::Documentation)
    } else {
        is_data(file, text, language).then_some(Reason::Data)
    }
}

/// Joins each wrapped sentence, so that the start of a line is not taken for the start of one.
fn unwrapped(header: &str) -> String {
    let is_mark = |it: char| it.is_whitespace() || "/*#;%-".contains(it);
    let (mut joined, mut previous) = (String::new(), "");
    for line in header.lines() {
        let prose = line.trim_start_matches(is_mark).trim_end();
        let is_open = previous.contains(' ')
            && previous.ends_with(|it: char| it.is_alphabetic() || it == ',');
        let needs_more =
            words!("is are was were be been").has(previous.rsplit(' ').next().unwrap_or_default());
        let goes_on = is_open && (needs_more || prose.starts_with(char::is_lowercase));
        joined.extend(if goes_on { [" ", prose] } else { ["\n", line] });
        previous = prose;
    }
    joined
}

/// The comments before the first line of code. A generator has its notice further down, in a string.
pub(super) fn opening_comments(text: &str) -> &str {
    const BLOCKS: [(&str, &str); 5] =
        [("/*", "*/"), ("<!--", "-->"), ("\"\"\"", "\"\"\""), ("'''", "'''"), ("(*", "*)")];
    let text = &text[..text.floor_char_boundary(HEADER_BYTES)];
    let mut open_block = None;
    let mut length = 0;
    for line in text.split_inclusive('\n').take(HEADER_LINES) {
        let start = line.trim();
        let opened =
            || BLOCKS.iter().find_map(|&(open, end)| Some((start.strip_prefix(open)?, end)));
        if let Some((rest, end)) = open_block.map(|end| (start, end)).or_else(opened) {
            open_block = (!rest.contains(end)).then_some(end);
        } else if !start.is_empty()
            && !words!("// # -- ; % <?").iter().any(|mark| start.starts_with(mark))
        {
            break;
        }
        length += line.len();
    }
    &text[..length]
}

/// A file is minified if nearly all of it is long lines of code. An embedded image is not code.
fn is_minified(text: &str) -> bool {
    let long_lines = || text.lines().filter(|line| line.len() > LONG_LINE_BYTES);
    let long_bytes: usize = long_lines().map(str::len).sum();
    let syntax =
        || long_lines().flat_map(str::bytes).filter(|byte| b";{}()".contains(byte)).count();
    long_bytes > text.len() / 5 * 4 && syntax() > long_bytes / 50
}

fn ends_in_source_map(text: &str) -> bool {
    let last = text.trim_end().lines().next_back().unwrap_or_default();
    last.starts_with("//# sourceMappingURL=") || last.starts_with("/*# sourceMappingURL=")
}

/// A man page, or a page of documentation with nothing in it that runs.
fn is_manual(file: Parts, text: &str) -> bool {
    match file.extension.as_bytes() {
        [b'1'..=b'9'] => text.starts_with(['.', '\'']),
        b"html" | b"htm" => {
            file.is_under(words!("doc docs"))
                && !words!("<script {{ {% <% <?php").iter().any(|code| text.contains(code))
        }
        _ => false,
    }
}

fn is_data(file: Parts, text: &str, language: Language) -> bool {
    let is_tree = language == Language::Json || words!("xml xsd rnc wsdl").has(file.extension);
    let is_test_input = file.folders().any(|folder| TEST_DATA_ENDINGS.ends(folder))
        || (file.is_under(words!("test tests fuzz")) && file.is_under(words!("data corpus")));
    let may_be_code = language != Language::Other || text.starts_with("#!");
    (is_tree && text.len() > MAX_SETTINGS_BYTES)
        || (is_test_input && (is_tree || !may_be_code))
        || ((is_tree || language == Language::Yaml) && file.is_under(DATA_FOLDERS))
        || (words!("dat data out").has(file.extension) && !may_be_code)
}
