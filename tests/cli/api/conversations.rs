//! The loop of requests and tool calls, and what interrupts it.

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use super::mock::{Act, INPUT, KEY, OUTPUT};
use super::{NOTE, on_both_providers, read_note};
use crate::harness::{assert_contains, column, source};

#[test]
fn an_audit_with_a_tool_call_reports_the_bug_and_the_exact_usage() {
    on_both_providers(|api| {
        api.script([read_note()]);
        assert_eq!(api.run(&[]).exits(0).outcomes(), ["success"]);
        let (bodies, findings) = (api.bodies(), api.sandbox.findings());
        assert_eq!(bodies.len(), 2);
        assert!(!bodies[0].to_string().contains(NOTE));
        let result = bodies[1]["messages"].as_array().unwrap().last().unwrap();
        assert_contains(&result.to_string(), &[NOTE, "\"c1\""]);
        assert_eq!(column(&findings["findings"], "/title"), ["Off by one"]);
        let usage = &findings["usage"];
        assert_eq!([&usage["input_tokens"], &usage["output_tokens"]], [2 * INPUT, 2 * OUTPUT]);
        // Each request costs $0.05 of plain input, $0.015 of cached input and $0.01 of output.
        assert!((usage["cost_usd"].as_f64().unwrap() - 0.15).abs() < 1e-9, "{usage}");
        api.run(&[]).exits(0);
        assert_eq!(api.bodies().len(), 2);
    });
}

#[test]
fn the_schema_for_the_messages_api_has_closed_objects_and_no_bounds() {
    fn check(schema: &Value) {
        assert!(schema["type"] != "object" || schema["additionalProperties"] == false, "{schema}");
        for bound in ["minimum", "maximum", "minLength", "maxLength", "maxItems"] {
            assert!(schema[bound].is_null(), "{schema}");
        }
        schema.as_object().into_iter().flat_map(|it| it.values()).for_each(check);
        schema.as_array().into_iter().flatten().for_each(check);
    }
    on_both_providers(|api| {
        if api.is_anthropic {
            api.run(&[]).exits(0);
            let schema = &api.bodies()[0]["output_config"]["format"]["schema"];
            assert_eq!(schema["type"], "object");
            check(schema);
        }
    });
}

#[test]
fn a_killed_run_goes_on_from_its_last_finished_turn() {
    on_both_providers(|api| {
        api.script([read_note(), Act::Hang]);
        let mut running = api.sandbox.spawn_with(&[(api.key_variable(), KEY)], &[]);
        running.wait_for(|_| api.bodies().len() == 2);
        running.signal(Signal::SIGKILL);
        running.finish();
        api.run(&[]).exits(0);
        let bodies = api.bodies();
        assert_eq!(bodies[2..], bodies[1..2]);
        assert_eq!(api.reviewed(), [source(0)]);
    });
}

#[test]
fn an_account_that_runs_dry_keeps_the_turns_that_it_paid_for() {
    on_both_providers(|api| {
        api.script([read_note(), Act::Reject(402, "Payment required".into())]);
        assert_eq!(api.run(&[]).outcomes(), ["billing"]);
        api.run(&[]).exits(0);
        let bodies = api.bodies();
        assert_eq!(bodies[2..], bodies[1..2]);
    });
}

#[test]
fn a_passing_failure_in_mid_conversation_repeats_that_request_only() {
    let overloaded = json!({"type": "overloaded_error", "message": "Try again in 10ms"});
    for failure in [
        Act::Reject(429, "Too many requests".into()),
        Act::Reject(500, "Something broke".into()),
        Act::FailInStream(overloaded),
    ] {
        on_both_providers(|api| {
            api.script([read_note(), failure.clone()]);
            assert_eq!(api.run(&[]).exits(0).outcomes(), ["success"]);
            let bodies = api.bodies();
            assert_eq!(bodies[2..], bodies[1..2]);
        });
    }
}

#[test]
fn the_last_step_must_answer_and_no_request_follows_it() {
    on_both_providers(|mut api| {
        api.sandbox.configure(json!({"max_steps": 3}));
        api.script(vec![read_note(); 9]);
        assert_eq!(api.run(&["--max-runs", "1"]).exits(3).outcomes(), ["run_cap"]);
        let forbids_tools = |body: &Value| body["tool_choice"].to_string().contains("none");
        assert_eq!(Vec::from_iter(api.bodies().iter().map(forbids_tools)), [false, false, true]);
        assert!(api.reviewed().is_empty());
    });
}

#[test]
fn a_budget_stops_a_conversation_and_the_next_run_goes_on_with_it() {
    // Each covers three requests and not four.
    for budget in [["--max-tokens", "70k"], ["--max-cost", "0.26"]] {
        on_both_providers(|api| {
            api.script(vec![read_note(); 9]);
            api.run(&budget).exits(3);
            assert_eq!(api.bodies().len(), 3, "{budget:?}");
            assert_eq!(api.sandbox.findings()["usage"]["input_tokens"], 3 * INPUT);
            assert_contains(&api.sandbox.report(), &[budget[0]]);
            api.script([]);
            api.run(&[]).exits(0);
            assert_eq!(api.bodies()[3].to_string().matches(NOTE).count(), 3);
        });
    }
}
