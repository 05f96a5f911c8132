//! A reply that did not end well is no review, even if it holds a valid answer.

use serde_json::json;

use super::mock::Act;
use super::{Api, on_both_providers};
use crate::harness::source;

#[track_caller]
fn assert_no_review(api: &Api, act: Act, outcome: &str) {
    api.script([act]);
    assert_eq!(api.run(&["--max-runs", "1"]).exits(3).outcomes(), [outcome]);
    assert!(api.reviewed().is_empty());
}

#[test]
fn an_error_inside_a_stream_is_classified() {
    on_both_providers(|api| {
        let error = json!({"type": "overloaded_error", "message": "Busy"});
        assert_no_review(&api, Act::FailInStream(error), "overloaded");
    });
}

#[test]
fn a_stream_with_no_end_event_is_a_failure() {
    on_both_providers(|api| assert_no_review(&api, Act::BreakOff, "network"));
}

#[test]
fn an_answer_that_met_the_output_limit_is_no_review() {
    on_both_providers(|api| {
        let reason = if api.is_anthropic { "max_tokens" } else { "length" };
        assert_no_review(&api, Act::StopFor(reason), "bad_output");
    });
}

#[test]
fn a_refusal_is_no_review() {
    on_both_providers(|api| {
        let reason = if api.is_anthropic { "refusal" } else { "content_filter" };
        assert_no_review(&api, Act::StopFor(reason), "refused");
    });
}

#[test]
fn an_empty_array_is_no_review() {
    on_both_providers(|api| assert_no_review(&api, Act::Say("[]".into()), "bad_output"));
}

#[test]
fn a_context_overflow_is_no_review() {
    on_both_providers(|api| {
        let message = "This model's maximum context length is 4096 tokens";
        assert_no_review(&api, Act::Reject(400, message.into()), "context_too_long");
    });
    on_both_providers(|api| {
        if api.is_anthropic {
            assert_no_review(
                &api,
                Act::StopFor("model_context_window_exceeded"),
                "context_too_long",
            );
        }
    });
}

#[test]
fn an_answer_to_a_prompt_that_the_server_cut_is_no_review() {
    on_both_providers(|api| {
        api.sandbox.write(&source(0), "total = first + second\n".repeat(900));
        assert_no_review(&api, Act::ReadOnly(2048), "context_too_long");
    });
}
