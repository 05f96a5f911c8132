//! What a response's headers say of the limits.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use reqwest::header::HeaderMap;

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
    precise.or_else(|| span(text(headers, "retry-after")?, now))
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
            reset: field("reset").and_then(|it| span(it, now)),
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
}
