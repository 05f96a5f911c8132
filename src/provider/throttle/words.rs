//! Throttles told in words, apart from the code, paths and figures that only look like one.

use std::sync::LazyLock;

use regex::Regex;

use super::sign::Sign;
use crate::provider::retry_after::pattern;
use crate::support::text::strip_ansi;

static WORDS: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?xi-u)
        (?: (?<cap>
              (?: usage | \d{1,3}-hour | daily | weekly | monthly | session ) [-_\ ]? limit
                [-_\ ]? (?: (?: has\ been | was | is ) \  )? (?: reached | exceeded )
            | (?: hit | reached | exceeded ) \ your\ (?: (?: \d-hour | daily | weekly | monthly ) \  )?
                (?: (?: usage | session | spend ) \  )? limit
            | exhausted\ your\ daily\ quota )
          | (?<rate>
              (?<number> 429 ) | too [-_.\ ]? many [-_.\ ]? requests
            | rate [-_.\ ]? limit (?: ed | ing | s )?
            | resource (?: [-_.\ ] | \ has\ been\  )? exhausted | quota [-_.\ ]? exceeded )
          | overloaded | model\ is\ at\ capacity | service [-_\ ]? unavailable
          | (?: http (?: /[\d.]{1,3} )? | status (?: [-_\ ]? code )? | error (?: \ code )? )
              [\\\x22']{0,2} [:=\ ]{1,2} (?: 503 | 529 ) )
        (?<class> [-_]? (?: exceeded | reached )? [-_]? (?: error | exception )
          | [-_]? (?: exceeded | reached ) )?",
    )
});

/// A frame of a stack trace, or a line of source that a compiler or a runtime shows.
static CODE_LINE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?-u)^(?:\s+at |\s*File "|[\s>]*\d+ +\||\s+(?:throw|raise) )"#));

/// The rest of a name, a path or a number; a call; another sense of the word.
static OTHER_SENSE_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)^(?:[\w/(%]|[-.]\w|::| ?=| (?:function|method|operator)s?\b)")
});
static OTHER_SENSE_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"(?i-u)(?:/|\w-|::|\bdisk )$"));

/// A number that counts or places something.
static FIGURE_AFTER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r"(?i-u)^(?:[:,]\d| (?:[kmg]i?b|ms|(?:byte|line|token|file|test|second|item)s?)\b)")
});
static FIGURE_BEFORE: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xi-u)
        (?: [.\#$\\] | \d, | \w[(\[:] | = \ ? | (?: _\w+ | ["'] ) :\ ? ["']?
          | \b (?: lines? | ln | col(?:umn)? | char | row | position | offset | pid | process
                 | port | id | tokens | length | of ) :?\  ) $"#,
    )
});
static STATUS_BEFORE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"(?i-u)(?:status|code|error|http)[\\"':=(\[ ]{1,6}$"#));

/// How many bytes on either side of a word decide its sense.
const CONTEXT: usize = 32;

pub fn signs(text: &str) -> impl Iterator<Item = Sign> {
    let mut next_line = 0;
    let mut under_frame = false;
    let prose = text.split_inclusive('\n').filter_map(move |line| {
        let offset = next_line;
        next_line += line.len();
        // Python shows the source of each frame under it.
        let is_source = under_frame && line.starts_with("    ");
        under_frame = is_source || line.trim_start().starts_with("File \"");
        (!is_source && WORDS.is_match(line) && !CODE_LINE.is_match(line)).then_some((offset, line))
    });
    prose.flat_map(|(offset, line)| {
        let found = WORDS.captures_iter(line).filter(|found| means_throttle(line, found));
        found.map(move |found| Sign::of(&found, offset))
    })
}

fn means_throttle(line: &str, found: &regex::Captures) -> bool {
    let word = found.get_match();
    let before =
        &line[line.floor_char_boundary(word.start().saturating_sub(CONTEXT))..word.start()];
    let after = &line[word.end()..line.floor_char_boundary(word.end() + CONTEXT)];
    if OTHER_SENSE_AFTER.is_match(after) {
        return false;
    }
    // The name of an error may carry its package or its maker: `openai.RateLimitError`.
    let names_error = found.name("class").is_some() || after.starts_with(": ");
    // A colour code ends in a letter, which is no part of the word after it.
    let before = &strip_ansi(before);
    let joined = before.ends_with(|last: char| last.is_alphanumeric() || matches!(last, '_' | '.'));
    if found.name("number").is_none() {
        let qualified = found.name("class").is_some() && !before.ends_with('/');
        return qualified || (!OTHER_SENSE_BEFORE.is_match(before) && (names_error || !joined));
    }
    let is_figure = joined
        || FIGURE_AFTER.is_match(after)
        || OTHER_SENSE_BEFORE.is_match(before)
        || FIGURE_BEFORE.is_match(before);
    !is_figure || STATUS_BEFORE.is_match(before)
}
