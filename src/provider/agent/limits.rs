//! Reads a provider's rate limits from its response headers.

use std::sync::LazyLock;

use regex::Regex;

use crate::provider::ending::retry_after::pattern;
use crate::quota::RateLimits;

static HEADER: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r#"(?xi-u)
        (?: x-ratelimit-limit-(requests|tokens)
          | anthropic-ratelimit-(requests|(?:input-|output-)?tokens)-limit )
        [\\"']* [\ \t]* [:=] [\ \t]* \[? [\\"']* (\d+) \b"#,
    )
});

/// The limits in any headers that `text` shows, plain or as JSON. The last of each counts.
pub fn limits_in(text: &str) -> Option<RateLimits> {
    let mut limits = RateLimits::default();
    let mut all_tokens = None;
    for found in HEADER.captures_iter(text) {
        let (_, [name, value]) = found.extract();
        let limit = match name.to_ascii_lowercase().as_str() {
            "requests" => &mut limits.requests_per_minute,
            "input-tokens" => &mut limits.input_tokens_per_minute,
            "output-tokens" => &mut limits.output_tokens_per_minute,
            _ => &mut all_tokens,
        };
        *limit = value.parse().ok().filter(|value| *value > 0).or(*limit);
    }
    limits.input_tokens_per_minute = limits.input_tokens_per_minute.or(all_tokens);
    (limits != RateLimits::default()).then_some(limits)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Option<[Option<u64>; 3]> {
        limits_in(text).map(|it| {
            [it.requests_per_minute, it.input_tokens_per_minute, it.output_tokens_per_minute]
        })
    }

    #[test]
    fn reads_both_makers_headers() {
        let openai = "X-RateLimit-Limit-Requests: 500\r\nx-ratelimit-limit-tokens: 30000";
        assert_eq!(read(openai), Some([Some(500), Some(30_000), None]));
        let anthropic = r#"{"anthropic-ratelimit-input-tokens-limit":"40000",
            "anthropic-ratelimit-output-tokens-limit":8000,"anthropic-ratelimit-tokens-limit":"48000"}"#;
        assert_eq!(read(anthropic), Some([None, Some(40_000), Some(8000)]));
    }

    #[test]
    fn ignores_what_is_no_limit() {
        for value in ["0", "-1", "many", "12k", "99999999999999999999999"] {
            assert_eq!(read(&format!("x-ratelimit-limit-requests: {value}")), None, "{value}");
        }
        assert_eq!(read("x-ratelimit-remaining-requests: 5"), None);
    }
}
