//! What a response's headers say of the limits.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;

use crate::provider::ending::retry_after::LONGEST;
use crate::quota::{Reading, Readings};
use crate::support::time::between;

fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

/// A number of seconds, a span such as `6m0s`, or a time.
fn span(text: &str, now: Timestamp) -> Option<Duration> {
    let seconds = text.parse().ok().and_then(|it| Duration::try_from_secs_f64(it).ok());
    let written = || text.parse::<SignedDuration>().ok().map(SignedDuration::unsigned_abs);
    let time = || {
        text.parse()
            .or_else(|_| jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text))
            .ok()
    };
    seconds.or_else(written).or_else(|| Some(between(now, time()?)))
}

pub fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let precise = text(headers, "retry-after-ms").and_then(|it| span(it, now)).map(|it| it / 1000);
    precise.filter(is_plausible).or_else(|| wait(text(headers, "retry-after")?, now))
}

fn wait(text: &str, now: Timestamp) -> Option<Duration> {
    span(text, now).filter(is_plausible)
}

/// Some gateways send a Unix time, which would read as a wait of decades.
fn is_plausible(wait: &Duration) -> bool {
    *wait <= LONGEST
}

pub fn readings(headers: &HeaderMap, now: Timestamp) -> Readings {
    let reading = |resource: &str| {
        let field = |name: &str| {
            let anthropic = text(headers, &format!("anthropic-ratelimit-{resource}-{name}"));
            anthropic.or_else(|| text(headers, &format!("x-ratelimit-{name}-{resource}")))
        };
        let number = |name| field(name)?.parse::<u64>().ok().map(|it| it as f64);
        let limit = number("limit").filter(|&it| it > 0.0)?;
        Some(Reading {
            limit,
            remaining: number("remaining")?,
            reset: field("reset").and_then(|it| wait(it, now)),
        })
    };
    [
        reading("requests"),
        reading("input-tokens").or_else(|| reading("tokens")),
        reading("output-tokens"),
    ]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_span_is_read_in_every_form_that_servers_use() {
        let now = "2026-01-01T00:00:00Z".parse().unwrap();
        for text in
            ["90", "1m30s", "90000ms", "2026-01-01T00:01:30Z", "Thu, 01 Jan 2026 00:01:30 GMT"]
        {
            assert_eq!(span(text, now), Some(Duration::from_secs(90)), "{text}");
        }
        assert_eq!([span("soon", now), span("NaN", now), span("1e400", now)], [None; 3]);
    }

    #[test]
    fn a_wait_longer_than_any_limit_counts_as_unstated() {
        for (name, value, seconds) in [
            ("retry-after", "1792567740", None),
            ("retry-after-ms", "1792567740000", None),
            ("retry-after-ms", "3600000", Some(3600)),
        ] {
            let headers = HeaderMap::from_iter([(name.parse().unwrap(), value.parse().unwrap())]);
            let wait = retry_after(&headers, Timestamp::UNIX_EPOCH);
            assert_eq!(wait, seconds.map(Duration::from_secs), "{name}: {value}");
        }
    }
}
