//! Reads how long a provider asks to be left alone.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use jiff::fmt::rfc2822::DateTimeParser;
use regex::{Captures, Regex};

use crate::support::time::between;

/// No limit lasts longer than a month; a longer wait is a figure in some other unit.
pub const LONGEST: Duration = Duration::from_secs(32 * 86_400);

const NUMBER: &str = r"\d+(?:\.\d+)?(?:e[+-]?\d+)?";
const UNIT: &str =
    r"milliseconds?|msecs?|ms|seconds?|secs?|s|minutes?|mins?|m|hours?|hrs?|h|days?|d";

/// A header, or a field of JSON that may itself be quoted or printed by another language.
static FIELD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r#"(?xi-u)
        (?: (?: retry[-_]?(?:after|delay) | (?<reset> resets?[-_]?in ) )
            [-_]? (?: (?<ms> ms | millis(?:econds)? ) | s | secs? | seconds )?
          | (?<epoch> resets?[-_]?at ) )
        [\\"']* [\ \t]* [:=] \s* \[? \s* [\\"']*
        (?: (?<http> [a-z]{{3}},\ \d\d?\ [a-z]{{3}}\ \d{{4}}\ [\d:]{{8}}\ (?:GMT|[+-]\d{{4}}) )
          | (?<iso> \d{{4}}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d) )
          | (?<span> (?: {NUMBER}\ ?(?:{UNIT}) )+ ) \b
          | (?<number> {NUMBER} ) (?<junk> [-\w:] )? )"#
    ))
});

static WORDING: LazyLock<Regex> = LazyLock::new(|| {
    pattern(&format!(
        r"(?xi-u)
        \b (?: (?: try\ again | retry(?:ing)? | resets? ) \ (?: in | after ) | please\ wait (?:\ for)? )
        \ (?: about\  | ~ )?
        (?<span> (?: (?: ,?\ (?:and\ )? )? {NUMBER}\ ?(?:{UNIT}) )+ ) \b
        | limit\ reached\| (?<epoch> (?<number> \d+ ) )"
    ))
});

static AMOUNT: LazyLock<Regex> = LazyLock::new(|| pattern(&format!("(?i-u)({NUMBER}) ?({UNIT})")));

pub(in crate::provider) fn pattern(source: &str) -> Regex {
    Regex::new(source).expect("the patterns are fixed, and tested")
}

/// The last usable wait that `text` states. A field is trusted over a sentence.
pub fn find(text: &str, now: Timestamp) -> Option<Duration> {
    last_wait(text, now, |found| found.name("reset").is_none() && found.name("epoch").is_none())
}

/// As [`find`], but also reads when a usage limit resets. Tools print that time even while the
/// limit is far off, so it is a wait only once the limit is known to be reached.
pub fn find_reset(text: &str, now: Timestamp) -> Option<Duration> {
    last_wait(text, now, |_| true)
}

fn last_wait(text: &str, now: Timestamp, counts: fn(&Captures) -> bool) -> Option<Duration> {
    [&FIELD, &WORDING].into_iter().find_map(|form| {
        let waits = form.captures_iter(text).filter(counts).filter_map(|found| read(&found, now));
        waits.filter(|wait| *wait <= LONGEST).last()
    })
}

fn read(found: &Captures, now: Timestamp) -> Option<Duration> {
    let part = |name| found.name(name).map(|part| part.as_str());
    if let Some(date) = part("http") {
        let parser = DateTimeParser::new().relaxed_weekday(true);
        return Some(between(now, parser.parse_timestamp(date).ok()?));
    }
    if let Some(time) = part("iso") {
        return Some(between(now, time.parse().ok()?));
    }
    if let Some(span) = part("span") {
        return Duration::try_from_secs_f64(seconds_in(span)?).ok();
    }
    let number: f64 = part("number").filter(|_| part("junk").is_none())?.parse().ok()?;
    let seconds = if part("epoch").is_some() {
        number - now.as_duration().as_secs_f64()
    } else if part("ms").is_some() {
        number / 1000.0
    } else {
        number
    };
    Duration::try_from_secs_f64(seconds).ok()
}

/// Adds up "1m30s" or "2 hours and 5 minutes".
fn seconds_in(span: &str) -> Option<f64> {
    let seconds = |amount: Captures| {
        let (_, [number, unit]) = amount.extract();
        let unit = match unit.to_ascii_lowercase().as_bytes() {
            [b'm', b's', ..] | [b'm', b'i', b'l', ..] => 0.001,
            [b'm', ..] => 60.0,
            [b'h', ..] => 3600.0,
            [b'd', ..] => 86_400.0,
            _ => 1.0,
        };
        Some(number.parse::<f64>().ok()? * unit)
    };
    AMOUNT.captures_iter(span).map(seconds).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn seconds(text: &str) -> Option<f64> {
        let now = "2026-10-21T07:28:00Z".parse().unwrap();
        find_reset(text, now).map(|wait| wait.as_secs_f64())
    }

    #[test]
    fn reads_every_form() {
        for (text, expected) in [
            ("Retry-After: 30\r\n", 30.0),
            ("retry-after: 0", 0.0),
            (r#"{"headers": {"retry-after": "0.250"}}"#, 0.25),
            (r#"{"retry_after":900}"#, 900.0),
            (r#"{"retryAfter": 1.5e1}"#, 15.0),
            (r#"{"retry_after_ms": 250}"#, 0.25),
            (r#"{"body":"{\"retry-after-ms\":\"1500\"}"}"#, 1.5),
            ("{'Retry-After': ['7']}", 7.0),
            ("retryAfterSeconds=12 model=m", 12.0),
            (r#""retryDelay": "7200s""#, 7200.0),
            ("Retry-After: Wed, 21 Oct 2026 07:30:00 GMT", 120.0),
            ("Retry-After: Wed, 21 Oct 2015 07:30:00 GMT", 0.0),
            (r#""retry_after": "2026-10-21T08:28:00Z""#, 3600.0),
            (r#""resets_at": 1792567740"#, 60.0),
            (r#""resets_in_seconds": 45"#, 45.0),
            ("usage limit reached|1792571280", 3600.0),
            ("Please try again in 2s.", 2.0),
            ("Please try again in 500ms.", 0.5),
            ("try again in 6m30s", 390.0),
            ("[retrying in 73801s - attempt #1]", 73801.0),
            ("Retry after 1.5 seconds", 1.5),
            ("resets in 2 hours and 5 minutes", 7500.0),
            ("retry-after: 5\nretry-after: 9\ntry again in 1s", 9.0),
            ("retry-after: -1, so try again in 3s", 3.0),
        ] {
            assert_eq!(seconds(text), Some(expected), "{text}");
        }
    }

    #[test]
    fn ignores_what_is_no_usable_wait() {
        for value in ["-5", "NaN", "inf", "1e400", "1792567740", "null", "\"\"", "12abc", "10:30"] {
            assert_eq!(seconds(&format!("\"retry_after\": {value}")), None, "{value}");
        }
        for text in [
            "retry after 3 attempts",
            "try again in 2 months",
            "try again in -2s",
            "try again in 99999 days",
            "Retry-After: Wed, 41 Oct 2026 07:30:00 GMT",
            r#""resets_at": 60"#,
        ] {
            assert_eq!(seconds(text), None, "{text}");
        }
    }

    #[test]
    fn any_number_gives_a_bounded_wait_or_none() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let number = f64::from_bits(random.u64(..));
            let usable = (number >= 0.0 && number <= LONGEST.as_secs_f64()).then_some(number);
            let expected = usable.map(|number| Duration::from_secs_f64(number).as_secs_f64());
            assert_eq!(seconds(&format!("retry-after: {number:e}")), expected, "{number:e}");
        }
    }
}
