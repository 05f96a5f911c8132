//! What is a throttle, and what only looks like one.

use std::time::Duration;

use serde_json::json;

use super::log::{DETAIL_LIMIT, fault_in_logs};
use crate::contract::Outcome::{Overloaded, RateLimited, UsageCap};
use crate::contract::{Ending, Outcome};
use crate::support::text::printable;

const REFUSAL: &str = r#"{"type": "error", "status": 429, "headers": {"retry-after": "0.250"}}"#;

fn detect(stdout: &str, stderr: &str, attempts_answer: bool) -> Option<Ending> {
    let now = jiff::Timestamp::UNIX_EPOCH.to_zoned_datetime(jiff::tz::TimeZone::UTC);
    fault_in_logs(stdout, stderr, attempts_answer, &now)
}

fn outcome(stdout: &str, stderr: &str, attempts_answer: bool) -> Option<Outcome> {
    detect(stdout, stderr, attempts_answer).map(|ending| ending.outcome)
}

#[test]
fn a_json_error_counts_anywhere() {
    for (text, expected) in [
        (REFUSAL, RateLimited),
        ("log {x\nfailed: {\n \"error\": {\n  \"type\": \"rate_limit_error\"}}", RateLimited),
        (r#"{"task_id": "a", "statusCode": "429"}"#, RateLimited),
        (r#"{"status": 529}"#, Overloaded),
        (r#"{"error": {"code": 503}}"#, Overloaded),
        (r#"{"type": "overloaded_error"}"#, Overloaded),
        (r#"{"error": {"type": "usage_limit_reached"}, "status": 429}"#, UsageCap),
    ] {
        assert_eq!(outcome(text, "", true), Some(expected), "{text}");
        assert_eq!(outcome("", text, true), Some(expected), "{text}");
    }
}

#[test]
fn words_count_except_beside_an_answer() {
    for (text, expected) in [
        ("Error: 429 Too Many Requests", RateLimited),
        ("429", RateLimited),
        ("request failed (429).", RateLimited),
        ("HTTP/1.1 429", RateLimited),
        ("status_code=429", RateLimited),
        ("{'status': 429}", RateLimited),
        ("\x1b[31m429\x1b[0m", RateLimited),
        ("You are being rate-limited.", RateLimited),
        ("RATE_LIMIT_EXCEEDED", RateLimited),
        ("  File \"x.py\", line 3\n    go()\nopenai.RateLimitError: slow down", RateLimited),
        ("google.api_core.exceptions.ResourceExhausted: no", RateLimited),
        ("Quota exceeded for this model", RateLimited),
        ("You have hit your rate limit", RateLimited),
        ("Rate limit (not your usage limit)", RateLimited),
        ("The model is overloaded.", Overloaded),
        ("API Error: 529", Overloaded),
        ("503 Service Unavailable", Overloaded),
        ("The usage limit has been reached\nstatus 429", UsageCap),
        ("You've hit your weekly limit · resets Jul 31", UsageCap),
        ("5-hour limit reached", UsageCap),
        ("You have exhausted your daily quota on this model", UsageCap),
        ("Selected model is at capacity.", Overloaded),
    ] {
        assert_eq!(outcome("", text, true), Some(expected), "{text}");
        assert_eq!(outcome(text, "", false), Some(expected), "{text}");
        assert_eq!(outcome(text, "", true), None, "{text}");
    }
}

#[test]
fn code_paths_and_figures_are_no_throttle() {
    for text in [
        "  File \"x.py\", line 429, in rate_limit\n    if status == 429 or overloaded:\nKeyError",
        "  File \"/app/rate_limiter.py\", line 3",
        "    at rateLimit (/app/x.js:429:3)",
        "/app/x.js:429",
        "x.sh: line 429: oops",
        "429 |     let overloaded = 1;",
        "x.c(429): error",
        "cannot open /tmp/429/x, run-429, 429.log, a429b or rate_limit.py",
        "cannot open src/rate-limit or C:\\runs\\429",
        "14290 1.429 4,429 429,000 10:00:00.429 #429 pid 429",
        "read 429 bytes in 429 ms",
        r#"{"input_tokens": 429, "status": 4290, "type": "rate_limit_event"}"#,
        "x-ratelimit-remaining: 50",
        "write failed: Disk quota exceeded",
        "no overloaded function matches",
        "503 files, 529 tests",
        "note: workspace telemetry is disabled",
        "TypeError: model output field 'items' not found",
        "Error: 403 lines could not be parsed",
        "KeyError: 'context_length'",
        "ValueError: invalid value for socket",
        "cannot read src/context_length.py",
    ] {
        assert_eq!(outcome(text, text, false), None, "{text}");
    }
}

#[test]
fn nothing_inside_an_answer_counts() {
    let finding =
        json!({"title": "429 rate limit", "evidence": [REFUSAL], "seen": {"status": 429}});
    let answer = json!([{"task_id": "a", "findings": [finding]}]);
    for whole in [format!("{answer}"), format!("{answer:#}")] {
        for cut in 0..=whole.len() {
            assert_eq!(outcome(&whole[..cut], &whole[..cut], true), None, "{cut}");
        }
        let malformed = whole.replace("\"a\"", "a");
        assert_eq!(outcome(&malformed, &malformed, true), None);
        assert_eq!(outcome(&format!("{whole}\n{REFUSAL}"), "", true), Some(RateLimited));
    }
    let interrupted = format!("[{{\"task_id\": \"a\", \"find\n{REFUSAL}");
    assert_eq!(outcome(&interrupted, "", true), Some(RateLimited));
}

#[test]
fn the_ending_has_the_telling_line_and_the_wait() {
    let ending = detect("", &format!("start\n{REFUSAL}\nbye"), false).unwrap();
    assert_eq!(ending.detail, REFUSAL);
    assert_eq!(ending.retry_after, Some(Duration::from_millis(250)));

    let long = format!("{0} rate limit {0}", "é".repeat(500));
    let ending = detect("", &long, false).unwrap();
    assert!(ending.detail.contains("rate limit"), "{}", ending.detail);
}

#[test]
fn a_reset_time_is_a_wait_only_at_the_cap() {
    for (error, wait) in [("Too many requests", None), ("Usage limit reached", Some(9000))] {
        let stderr = format!("{{\"resetsAt\": 9000}}\n{error}");
        let ending = detect("", &stderr, false).unwrap();
        assert_eq!(ending.retry_after, wait.map(Duration::from_secs));
    }
}

#[test]
fn any_output_gives_a_short_printable_detail() {
    let parts =
        ["429", " ", "é", "\n", "\x1b[", "m", "rate limit", "\"", "[{", "\u{202e}", REFUSAL];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..1000 {
        let text: String = (0..random.u8(..40)).map(|_| random.choice(parts).unwrap()).collect();
        if let Some(Ending { detail, .. }) = detect(&text, &text, random.bool()) {
            assert!((1..=DETAIL_LIMIT).contains(&detail.chars().count()), "{text}");
            assert_eq!(printable(&detail), detail);
        }
    }
}
