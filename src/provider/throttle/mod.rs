//! Tells from a failed worker's own output whether its provider turned it away.

mod sign;
#[cfg(test)]
mod tests;
mod words;

use std::sync::LazyLock;

use jiff::Timestamp;
use regex::Regex;

use self::sign::Sign;
use super::answer;
use super::retry_after::{self, pattern};
use crate::contract::{Ending, Outcome};
use crate::support::text::{clip, printable};

const DETAIL_LIMIT: usize = 240;

/// A field of a JSON error. Inside a JSON string the quotes are escaped, and so do not match.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xi-u)
        "(?: \w*status (?:_?code)? | \w*type | code | \w*error )" \s*:\s* "?
        (?: (?<rate> 429 | rate_limit_(?:error|exceeded) | resource_exhausted )
          | (?<cap> usage_limit_reached )
          | 529 | 503 | overloaded_error ) \b"#,
    )
});

/// The throttle that a failed worker reports, if any.
///
/// Findings speak of rate limits too, so nothing inside an answer counts, and beside an attempt at
/// one on stdout only a JSON error does.
pub fn detect(
    stdout: &str,
    stderr: &str,
    stdout_attempts_answer: bool,
    now: Timestamp,
) -> Option<Ending> {
    let (stdout, stderr) = (answer::remainder(stdout), answer::remainder(stderr));
    let prose = if stdout_attempts_answer { "" } else { stdout.as_str() };
    let in_words = [prose, &stderr].map(|text| (text, weightiest(words::signs(text))));
    let in_fields = [stdout.as_str(), &stderr].map(|text| (text, weightiest(field_signs(text))));
    // Among equals the last wins: fields over words, and stderr over stdout.
    let (text, sign) = (in_words.into_iter().chain(in_fields))
        .filter_map(|(text, sign)| Some((text, sign?)))
        .max_by_key(|(_, sign)| sign.outcome == Outcome::UsageCap)?;

    let mut ending = Ending::new(sign.outcome, telling_line(text, sign.at));
    let is_cap = sign.outcome == Outcome::UsageCap;
    let wait = if is_cap { retry_after::find_reset } else { retry_after::find };
    ending.retry_after = [text, &stderr, prose].into_iter().find_map(|text| wait(text, now));
    Some(ending)
}

/// A usage cap also comes with status 429, so it outweighs the rest. Otherwise the latest counts.
fn weightiest(signs: impl Iterator<Item = Sign>) -> Option<Sign> {
    signs.max_by_key(|sign| sign.outcome == Outcome::UsageCap)
}

fn field_signs(text: &str) -> impl Iterator<Item = Sign> {
    FIELD.captures_iter(text).map(|found| Sign::of(&found, 0))
}

/// The line around `at`. A long one loses its start rather than the sign.
fn telling_line(text: &str, at: usize) -> String {
    let line_start = text[..at].rfind(['\n', '\r']).map_or(0, |at| at + 1);
    let start = line_start.max(text.floor_char_boundary(at.saturating_sub(DETAIL_LIMIT / 2)));
    let line = text[start..].split(['\n', '\r']).next().unwrap_or_default().trim();
    let lead = if start > line_start { "…" } else { "" };
    let shown = format!("{lead}{}", printable(&clip(line, DETAIL_LIMIT)));
    clip(&shown, DETAIL_LIMIT).into_owned()
}
