//! Errors in the words that users have reported, inside each agent's own events.

use serde_json::json;

use super::*;

const NOW: &str = "2026-07-04T12:00[America/New_York]";

fn failure(agent: Agent, words: &str) -> String {
    let event = match agent {
        Agent::ClaudeCode => json!({"type": "result", "is_error": true, "result": words}),
        Agent::Codex => json!({"type": "turn.failed", "error": {"message": words}}),
        Agent::Opencode => {
            json!({"type": "error", "error": {"name": "APIError", "data": {"message": words}}})
        }
    };
    event.to_string()
}

/// The class, and the time to try again, which every agent must agree on.
fn judge(words: &str, now: &str) -> (Outcome, Option<String>) {
    let now: ZonedDateTime = now.parse().unwrap();
    let log = format!(r#"timestamp=x message="stream error" error.error={}"#, json!(words));
    let lines = [Agent::ClaudeCode, Agent::Codex, Agent::Opencode]
        .map(|agent| (agent, Stream::Stdout, failure(agent, words)));
    let mut judged = lines.into_iter().chain([(Agent::Opencode, Stream::Stderr, log)]).map(
        |(agent, stream, line)| {
            let mut live = Live::new(agent, &now);
            live.print(stream, &line);
            let ending = live.exit(Status::Exited(1)).ending;
            assert_eq!(live.hang().ending.outcome, ending.outcome, "{line}");
            let retry_at = ending.retry_after.map(|wait| after(now.timestamp(), wait));
            (ending.outcome, retry_at.map(|at| at.strftime("%m-%d %H:%M").to_string()))
        },
    );
    let first = judged.next().unwrap();
    judged.for_each(|other| assert_eq!(other, first, "{words}"));
    first
}

#[test]
fn a_usage_cap_gives_its_reset_time_in_utc() {
    for (words, expected) in [
        ("You've hit your session limit · resets 2:30pm (Pacific/Auckland)", "07-05 02:31"),
        ("You've hit your weekly limit · resets Jul 31, 2am (UTC)", "07-31 02:01"),
        ("You've hit your weekly limit · resets Jul 27 at 4:30am (Asia/Calcutta)", "07-26 23:01"),
        ("You've hit your limit · resets 11pm (America/Anchorage)", "07-05 07:01"),
        ("Weekly limit reached · resets 10am (Asia/Seoul) · /upgrade to Max", "07-05 01:01"),
        ("Limit reached · resets 5pm (Etc/Unknown)", "07-04 21:01"),
        ("5-hour limit reached ∙ resets 12pm", "07-04 16:01"),
        ("Claude AI usage limit reached|1783188000", "07-04 18:00"),
        ("Claude usage limit reached. Your limit will reset at 1pm (Etc/GMT+5)", "07-04 18:01"),
        (
            "You've hit your usage limit. Upgrade to Plus to continue using Codex \
             (https://chatgpt.com/explore/plus), or try again at Jul 5th, 2026 8:19 PM.",
            "07-06 00:20",
        ),
        ("You've hit your usage limit. Try again in 4 days 20 hours 9 minutes.", "07-09 12:09"),
        ("weekly usage limit reached. It will reset in 5 days 10 hours.", "07-10 02:00"),
        ("Free usage exceeded, subscribe to Go [retrying in 73801s - attempt #1]", "07-05 12:30"),
    ] {
        assert_eq!(judge(words, NOW), (Outcome::UsageCap, Some(expected.into())), "{words}");
    }
    let words = "You're out of extra usage · resets May 2, 2pm (Asia/Jerusalem)";
    let judged = judge(words, "2026-04-28T12:00[UTC]");
    assert_eq!(judged, (Outcome::UsageCap, Some("05-02 11:01".into())));
}

#[test]
fn other_wordings_give_their_kind() {
    use Outcome::*;
    for (words, expected) in [
        ("You've hit your monthly spend limit · raise it at claude.ai/settings/usage", UsageCap),
        ("Your workspace is out of credits. Ask your workspace owner to refill.", UsageCap),
        ("Monthly usage limit reached", UsageCap),
        ("The usage limit has been reached", UsageCap),
        (
            "Your access token could not be refreshed because your refresh token was already used.",
            Auth,
        ),
        ("OAuth token has expired. Please obtain a new token.", Auth),
        ("API Error: Server is temporarily limiting requests (not your usage limit)", RateLimited),
        ("Rate limit reached. Add a payment method at https://example.com/billing", RateLimited),
        ("You have exceeded your rate limit", RateLimited),
        ("Too many tokens, please wait before trying again.", RateLimited),
        ("You exceeded your current quota, please check your plan and billing details.", Billing),
        ("unexpected status 402 Payment Required", Billing),
        ("unexpected status 502 Bad Gateway: unauthorized upstream", Overloaded),
        (r#"{"type":"overloaded_error","message":"Overloaded"}"#, Overloaded),
        ("This model's maximum context length is 128000 tokens", ContextTooLong),
        ("The 'x' model is not supported when using Codex with a ChatGPT account.", ConfigError),
        ("getaddrinfo ENOTFOUND api.example.com", Network),
        ("something broke in request req_429 at line 503", Crash),
    ] {
        assert_eq!(judge(words, NOW), (expected, None), "{words}");
    }
}

#[test]
fn a_response_gives_its_reset_time_and_its_limits() {
    let now: ZonedDateTime = NOW.parse().unwrap();
    let reset = now.timestamp().as_second() + 7200;
    let body = json!({"error": {"type": "usage_limit_reached", "resets_at": reset}}).to_string();
    for (mut headers, body) in [
        (json!({"x-codex-secondary-reset-at": (reset + 9999).to_string()}), body.as_str()),
        (
            json!({"anthropic-ratelimit-unified-status": "rejected",
                "anthropic-ratelimit-unified-reset": reset.to_string()}),
            "",
        ),
    ] {
        headers["x-ratelimit-limit-requests"] = json!("50");
        let data = json!({"statusCode": 429, "responseHeaders": headers, "responseBody": body});
        let mut live = Live::new(Agent::Opencode, &now);
        let event = json!({"type": "error", "error": {"name": "APIError", "data": data}});
        let signals = live.print(Stream::Stdout, &event.to_string());
        assert!(matches!(signals[..], [Signal::Limits(it)] if it.requests_per_minute == Some(50)));
        let ending = live.exit(Status::Exited(1)).ending;
        assert_eq!(ending.outcome, Outcome::UsageCap);
        assert_eq!(ending.retry_after, Some(Duration::from_secs(7200)));
    }
}

#[test]
fn every_backend_gives_an_error_the_same_kind() {
    use Outcome::*;
    let body = |status: u16, error: serde_json::Value| {
        format!("status {status}: {}", json!({"error": error}))
    };
    let now: ZonedDateTime = NOW.parse().unwrap();
    for (words, expected) in [
        (body(500, json!({"message": "oops"})), Overloaded),
        ("curl: (22) The requested URL returned error: 502".into(), Overloaded),
        ("curl: (7) Failed to connect to 127.0.0.1 port 80: Connection refused".into(), Network),
        (body(429, json!({"type": "rate_limit_error"})), RateLimited),
        (body(400, json!({"code": "context_length_exceeded"})), ContextTooLong),
        (body(413, json!({"message": "no"})), ContextTooLong),
        (
            body(429, json!({"code": "rate_limit_exceeded", "message": "Request too large for m"})),
            ContextTooLong,
        ),
        (body(500, json!({"type": "exceed_context_size_error"})), ContextTooLong),
        (body(403, json!({"message": "Usage limit reached, resets 3pm (UTC)"})), UsageCap),
        (body(429, json!({"details": {"error_code": "enforced_spend_limit_reached"}})), UsageCap),
        (body(429, json!({"type": "insufficient_quota"})), Billing),
        (body(422, json!({"type": "budget_exceeded"})), Billing),
        (body(429, json!({"message": "This seat has been disabled by an admin"})), Billing),
        (body(403, json!({"message": "Your plan does not include this model"})), Billing),
        (
            body(
                402,
                json!({"message": "requires more credits", "metadata": {"limit_source": "openrouter_in_flight_budget"}}),
            ),
            RateLimited,
        ),
        (
            body(
                403,
                json!({"message": "m requires moderation. Your input was flagged for violence"}),
            ),
            Refused,
        ),
        (body(401, json!({"message": "who?"})), Auth),
        (body(404, json!({"code": "model_not_found"})), ConfigError),
    ] {
        let (outcome, retry_at) = judge(&words, NOW);
        assert_eq!(outcome, expected, "{words}");
        for (stdout, stderr) in [(words.as_str(), ""), ("", words.as_str())] {
            let logged =
                crate::provider::ending::fault_in_logs(stdout, stderr, false, &now).expect(&words);
            assert_eq!(
                (logged.outcome, logged.retry_after.is_some()),
                (expected, retry_at.is_some()),
                "{words}"
            );
        }
    }
}
