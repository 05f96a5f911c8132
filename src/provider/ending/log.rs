//! Finds a provider's error in the free-form logs of a worker, apart from the code, paths and
//! figures that only look like one. The classifier then tells its kind.

use std::ops::Range;
use std::sync::LazyLock;

use jiff::ZonedDateTime;
use regex::Regex;

use super::classify::{STATUS, kind, named_limit, stated_wait};
use super::retry_after::pattern;
use crate::contract::Ending;
use crate::provider::answer;
use crate::support::text::{clip, printable, strip_ansi};

pub(super) const DETAIL_LIMIT: usize = 240;
/// Longer text on stdout is a model's prose, which may speak of any error.
const LONGEST_MESSAGE: usize = 1000;

/// A field of a JSON error. Inside a JSON string the quotes are escaped, and so do not match.
static ERROR_FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?i-u)"(?:\w*status(?:_?code)?|\w*type|code|\w*error|message|limit_source|retry[-_]?after\w*)"\s*:"#,
    )
});
/// What may follow a telling word, as in `RateLimitExceededError`.
static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?i-u)^(?:ed|ing|s)?(?<class>[-_]?(?:exceeded|reached)(?:[-_]?(?:error|exception))?|[-_]?(?:error|exception))?",
    )
});
static BARE_429: LazyLock<Regex> = LazyLock::new(|| pattern("429"));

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

/// How many bytes on either side of a word decide its sense.
const CONTEXT: usize = 32;

/// The provider's error that a failed worker reports, if any.
///
/// Findings speak of rate limits too, so nothing inside an answer counts, and where stdout holds a
/// model's words only a JSON error there does.
pub fn fault_in_logs(
    stdout: &str,
    stderr: &str,
    stdout_is_prose: bool,
    now: &ZonedDateTime,
) -> Option<Ending> {
    let [stdout, stderr] = [stdout, stderr].map(|log| strip_ansi(&answer::remainder(log)));
    let is_message = !stdout_is_prose && stdout.trim().len() <= LONGEST_MESSAGE;
    let printed = prose(&stdout).filter(|line| is_message || ERROR_FIELD.is_match(line));
    let text = printed.chain(prose(&stderr)).collect::<Vec<_>>().join("\n");

    let stated = STATUS.captures_iter(&text).filter_map(|found| found.get(1));
    let stated = stated.filter(|found| !FIGURE_AFTER.is_match(around(&text, found.range()).1));
    let bare = BARE_429.find_iter(&text).filter(|found| !is_figure(&text, found.range()));
    let status = stated.chain(bare).max_by_key(regex::Match::start);
    let status = status.and_then(|found| Some((found.as_str().parse().ok()?, found.start())));
    let (outcome, at) = kind(&text, status, |words| is_meant(&text, words))?;
    let retry_after = stated_wait(outcome, &text, now);
    Some(Ending {
        retry_after,
        limit: named_limit(outcome, &text),
        ..Ending::new(outcome, telling_line(&text, at))
    })
}

pub fn opens_as_error(message: &str) -> bool {
    static OPENING: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?i)^\W*(?:(?:[\w.]+ ){0,2}[\w.]*(?:error|exception|limit)|curl:|http|[45]\d\d |too many|you(?:'ve| have) (?:hit|reached|exceeded))",
        )
    });
    OPENING.is_match(message)
}

/// The lines that are not source code or the frames of a stack trace.
fn prose(log: &str) -> impl Iterator<Item = &str> {
    let mut under_frame = false;
    log.lines().filter(move |line| {
        // Python shows the source of each frame under it.
        let is_source = under_frame && line.starts_with("    ");
        under_frame = is_source || line.trim_start().starts_with("File \"");
        !is_source && !CODE_LINE.is_match(line)
    })
}

fn around(text: &str, Range { start, end }: Range<usize>) -> (&str, &str) {
    let before = &text[text.floor_char_boundary(start.saturating_sub(CONTEXT))..start];
    (before, &text[end..text.floor_char_boundary(end + CONTEXT)])
}

fn is_joined(before: &str) -> bool {
    before.ends_with(|last: char| last.is_alphanumeric() || matches!(last, '_' | '.'))
}

/// Whether the `words` speak of an error, and are no part of a path or a name.
fn is_meant(text: &str, words: Range<usize>) -> bool {
    let names_class = text[words.clone()].ends_with("Error");
    let (before, after) = around(text, words);
    let Some(suffix) = SUFFIX.captures(after) else { return false };
    let after = &after[suffix.get_match().end()..];
    // The name of an error may carry its package or its maker: `openai.RateLimitError`.
    let is_class = (names_class || suffix.name("class").is_some()) && !before.ends_with('/');
    let stands_alone =
        !OTHER_SENSE_BEFORE.is_match(before) && (after.starts_with(": ") || !is_joined(before));
    !OTHER_SENSE_AFTER.is_match(after) && (is_class || stands_alone)
}

fn is_figure(text: &str, number: Range<usize>) -> bool {
    let (before, after) = around(text, number);
    is_joined(before)
        || [&OTHER_SENSE_AFTER, &FIGURE_AFTER].iter().any(|it| it.is_match(after))
        || [&OTHER_SENSE_BEFORE, &FIGURE_BEFORE].iter().any(|it| it.is_match(before))
}

/// The line around `at`. A long one loses its start rather than the telling words.
fn telling_line(text: &str, at: usize) -> String {
    let line_start = text[..at].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let start = line_start.max(text.floor_char_boundary(at.saturating_sub(DETAIL_LIMIT / 2)));
    let line = text[start..].split(['\n', '\r']).next().unwrap_or_default().trim();
    let lead = if start > line_start { "…" } else { "" };
    let shown = format!("{lead}{}", printable(&clip(line, DETAIL_LIMIT)));
    clip(&shown, DETAIL_LIMIT).into_owned()
}
