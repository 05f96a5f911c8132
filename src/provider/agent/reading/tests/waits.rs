//! When a running agent is left alone, and when it is ended.

use serde_json::{Value, json};

use super::*;

const ANSWER: &str = r#"[{"task_id":"t","findings":[]}]"#;

fn start(agent: Agent) -> Live {
    Live::new(agent, &"2026-07-04T12:00[UTC]".parse().unwrap())
}

impl Live {
    fn emit(&mut self, event: Value) -> Vec<Signal> {
        self.print(Stream::Stdout, &event.to_string())
    }

    fn claude_retries(&mut self, status: u16, seconds: u64) -> Vec<Signal> {
        self.emit(json!({"type": "system", "subtype": "api_retry", "attempt": 1,
            "retry_delay_ms": seconds * 1000, "error_status": status}))
    }

    fn claude_says(&mut self, id: u32, text: &str) {
        let content = json!([{"type": "text", "text": text}]);
        self.emit(
            json!({"type": "assistant", "message": {"id": id.to_string(), "content": content}}),
        );
    }

    fn opencode_logs(&mut self, error: &str) {
        let line =
            format!(r#"timestamp={} message="stream error" error.error="{error}""#, self.now);
        self.print(Stream::Stderr, &line);
    }

    fn opencode_steps(&mut self) {
        self.emit(json!({"type": "step_start", "timestamp": self.now.as_millisecond()}));
    }
}

#[test]
fn a_short_wait_is_ridden_out_and_the_model_may_then_think() {
    let mut live = start(Agent::ClaudeCode);
    let signals = live.claude_retries(429, 20);
    let wait = Some(Duration::from_secs(20));
    assert!(matches!(&signals[..], [Signal::Throttled(it)] if it.retry_after == wait));
    live.sleep(610);
    assert_eq!(live.stop_cause(), None);
    live.claude_says(1, "Reply.");
    assert_eq!(live.hang().ending.outcome, Outcome::Timeout);
    assert_eq!(live.seconds(), 1210);
}

#[test]
fn waits_that_are_long_add_up_or_keep_coming_end_it() {
    for (seconds, expected_retries) in [(31, 1), (25, 3), (1, 9)] {
        let mut live = start(Agent::ClaudeCode);
        for _ in 1..expected_retries {
            live.claude_retries(529, seconds);
            live.sleep(seconds);
            assert_eq!(live.stop_cause(), None);
        }
        live.claude_retries(529, seconds);
        assert_eq!(live.stop_cause().map(|it| it.outcome), Some(Outcome::Overloaded));
    }
}

#[test]
fn a_sleep_longer_than_any_limit_counts_as_unstated() {
    let mut live = start(Agent::ClaudeCode);
    let signals = live.claude_retries(429, 1_000_000_000_000);
    assert!(matches!(&signals[..], [Signal::Throttled(it)] if it.retry_after.is_none()));
    let ending = live.hang().ending;
    assert_eq!((ending.outcome, ending.retry_after), (Outcome::RateLimited, None));
    assert_eq!(live.seconds(), 40);
}

#[test]
fn waits_with_progress_between_them_do_not_add_up() {
    let mut live = start(Agent::ClaudeCode);
    for step in 0..15 {
        live.claude_retries(429, 25);
        live.sleep(25);
        assert_eq!(live.stop_cause(), None);
        live.claude_says(step, "Reply.");
    }
}

#[test]
fn a_bad_key_ends_it_on_the_second_retry() {
    let mut live = start(Agent::ClaudeCode);
    assert_eq!(live.claude_retries(401, 1), []);
    assert_eq!(live.stop_cause(), None);
    live.claude_retries(401, 1);
    assert_eq!(live.stop_cause().map(|it| it.outcome), Some(Outcome::Auth));
}

#[test]
fn a_limit_that_extra_usage_covers_ends_nothing() {
    let mut live = start(Agent::ClaudeCode);
    let info = json!({"status": "rejected", "resetsAt": 1783188000, "isUsingOverage": true});
    assert_eq!(live.emit(json!({"type": "rate_limit_event", "rate_limit_info": info})), []);
    assert_eq!(live.hang().ending.outcome, Outcome::Timeout);
}

#[test]
fn a_cap_is_left_to_back_off_until_it_shows_its_reset_time() {
    let mut live = start(Agent::Opencode);
    for seconds in [3, 5, 10, 20, 36] {
        live.opencode_logs("The usage limit has been reached");
        live.sleep(seconds);
        assert_eq!(live.stop_cause(), None);
    }
}

#[test]
fn a_logged_retry_counts_only_if_no_step_followed() {
    let mut live = start(Agent::Opencode);
    live.opencode_logs("Overloaded");
    live.sleep(2);
    live.opencode_steps();
    assert_eq!(live.exit(Status::Signalled(9)).ending.outcome, Outcome::Killed);
    live.sleep(2);
    live.opencode_logs("Overloaded");
    assert_eq!(live.exit(Status::Signalled(9)).ending.outcome, Outcome::Overloaded);
}

#[test]
fn steps_are_counted_by_request_and_capped() {
    let mut live = start(Agent::ClaudeCode);
    for block in 0..2 * LIMITS.max_steps {
        live.claude_says(block / 2, "More.");
    }
    assert_eq!(live.stop_cause(), None);
    live.claude_says(99, "More.");
    assert_eq!(live.stop_cause().map(|it| it.outcome), Some(Outcome::RunCap));
}

#[test]
fn an_answer_is_kept_however_the_process_ends() {
    let answer = serde_json::from_str(ANSWER).ok();
    let mut live = start(Agent::Codex);
    let item = json!({"type": "agent_message", "text": format!("Done:\n```json\n{ANSWER}\n```")});
    live.emit(json!({"type": "item.completed", "item": item}));
    let crashed = live.exit(Status::Signalled(11));
    assert_eq!((crashed.ending.outcome, &crashed.answer), (Outcome::Crash, &answer));
    live.emit(json!({"type": "turn.completed"}));
    let lingered = live.hang();
    assert_eq!((lingered.ending.outcome, lingered.answer), (Outcome::Success, answer));
    assert_eq!(live.seconds(), 5);
}

#[test]
fn an_answer_after_an_overflow_is_no_success() {
    let mut live = start(Agent::ClaudeCode);
    live.emit(json!({"type": "system", "subtype": "compact_boundary", "uuid": "u"}));
    live.claude_says(1, ANSWER);
    live.emit(json!({"type": "result", "subtype": "success", "result": ANSWER}));
    let reading = live.exit(Status::Exited(0));
    assert_eq!(reading.ending.outcome, Outcome::ContextTooLong);
}

#[test]
fn the_words_of_the_model_and_its_tools_are_no_errors() {
    let words = "Error: 429 You've hit your usage limit. Invalid API key";
    let mut live = start(Agent::ClaudeCode);
    live.claude_says(1, words);
    live.emit(json!({"type": "user", "message": {"content": words}}));
    live.print(Stream::Stderr, words);
    assert_eq!(live.hang().ending.outcome, Outcome::Timeout);
    assert_eq!(live.exit(Status::Exited(1)).ending.outcome, Outcome::Crash);
    live.emit(json!({"type": "result", "is_error": false, "result": words}));
    assert_eq!(live.exit(Status::Exited(0)).ending.outcome, Outcome::BadOutput);
}

#[test]
fn a_retry_outranks_the_error_before_it() {
    let mut live = start(Agent::ClaudeCode);
    live.emit(json!({"type": "assistant", "message": {}, "error": "max_output_tokens"}));
    live.claude_retries(429, 50);
    assert_eq!(live.stop_cause().map(|it| it.outcome), Some(Outcome::RateLimited));
}

#[test]
fn an_error_during_a_slow_start_is_forgotten_once_work_begins() {
    let mut live = start(Agent::Opencode);
    live.sleep(30);
    live.print(Stream::Stderr, "Error: fetch failed");
    live.sleep(20);
    assert_eq!(live.stop_cause(), None);
    live.opencode_steps();
    assert_eq!(live.hang().ending.outcome, Outcome::Timeout);
}

#[test]
fn an_agent_that_got_past_an_error_may_think_in_silence() {
    let mut refreshed = start(Agent::ClaudeCode);
    refreshed.claude_retries(401, 1);
    let mut served = start(Agent::Codex);
    served.emit(json!({"type": "error", "message": "Reconnecting... 1/5 (unexpected status 500)"}));
    for mut live in [refreshed, served] {
        live.sleep(300);
        assert_eq!(live.stop_cause(), None);
    }
}

#[test]
fn a_message_with_no_final_event_is_waited_on_and_is_no_success() {
    let mut live = Live::new(Agent::Codex, &"2026-07-04T12:00[UTC]".parse().unwrap());
    let item = serde_json::json!({"type": "agent_message", "text": ANSWER});
    live.print(
        Stream::Stdout,
        &serde_json::json!({"type": "item.completed", "item": item}).to_string(),
    );
    assert_eq!((live.hang().ending.outcome, live.seconds()), (Outcome::Timeout, 600));
    assert_eq!(live.exit(Status::Exited(0)).ending.outcome, Outcome::Crash);
}
