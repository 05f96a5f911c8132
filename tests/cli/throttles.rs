//! Throttles: what starts a cooldown, how long a run waits, and what it learns.

use jiff::{SignedDuration, Timestamp};
use serde_json::{Value, json};

use crate::harness::{Act, Run, Sandbox, Script, assert_contains, column, source};

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap().parse().unwrap()
}

pub fn opening_window(run: &Run) -> Value {
    run.events_of("lane_changed")[0]["window"].clone()
}

#[test]
fn a_finding_or_a_log_that_quotes_429_starts_no_cooldown() {
    let sandbox = Sandbox::with_packets(3);
    let quoted = "429 Too Many Requests: rate limit exceeded, retry-after: 3600";
    for index in 0..3 {
        sandbox.write(&source(index), format!("x = {index}\ny = x  # BUG(security): {quoted}\n"));
    }
    let script = Script::default()
        .always(&source(0), Act::Print("ANSWER".into()))
        .always(&source(1), Act::AnswerThen { stderr: quoted.into(), code: 1 })
        .first(&source(2), [Act::Truncated]);
    sandbox.script(script);
    let run = sandbox.run(&["--max-wait", "1s"]).exits(0);
    let mut outcomes = run.outcomes();
    outcomes.sort();
    assert_eq!(outcomes, ["bad_output", "success", "success", "success"]);
    assert_eq!(column(&sandbox.findings()["findings"], "/title"), [quoted; 3]);
    assert!(run.events.iter().all(|event| event["resumes_at"].is_null()));
    assert_eq!(sandbox.run(&["quota"]).exits(0).json()["learned_caps"]["last_429_at"], json!(null));
}

#[test]
fn a_429_is_waited_out_and_not_charged_to_the_packet() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().first(&source(0), vec![Act::throttle(0.2); 4]));
    let run = sandbox.run(&[]).exits(0);
    assert_eq!(run.outcomes(), [&["rate_limited"; 4][..], &["success"]].concat());
    let (started, ended) = (run.events_of("attempt_started"), run.events_of("attempt_ended"));
    for attempt in 0..4 {
        let retry_at = time(&ended[attempt]["retry_at"]);
        assert!(retry_at >= time(&started[attempt]["at"]) + SignedDuration::from_millis(200));
        assert!(time(&started[attempt + 1]["at"]) >= retry_at);
    }
}

#[test]
fn a_wait_beyond_max_wait_stops_the_run_and_holds_for_the_next() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().first(&source(0), [Act::throttle(7200.0)]));
    assert_eq!(sandbox.run(&["--max-wait", "1h"]).exits(3).outcomes(), ["rate_limited"]);
    assert_contains(&sandbox.report(), &["Audit incomplete", "--max-wait", &source(0)]);

    let until = time(&sandbox.run(&["quota"]).exits(0).json()["learned_caps"]["cooldown_until"]);
    assert!(until > Timestamp::now() + SignedDuration::from_hours(1));
    assert!(sandbox.run(&["--max-wait", "1h"]).exits(3).launches.is_empty());
    sandbox.run(&["--provider", "builtin"]).exits(0);
}

#[test]
fn against_a_hidden_limit_a_fresh_run_opens_at_the_learned_window_with_no_refusal() {
    let mut sandbox = Sandbox::with_packets(5);
    sandbox.configure(json!({"parallel_workers": 8}));
    sandbox.script(Script::default().limit(2));

    sandbox.hold();
    let mut first = sandbox.spawn(&[]);
    first.wait_for(|run| run.outcomes() == ["rate_limited"]);
    sandbox.release();
    assert_eq!(opening_window(&first.finish().exits(0)), 3);
    let learned = &sandbox.run(&["quota"]).exits(0).json()["learned_caps"];
    assert_eq!([&learned["max_safe_concurrency"], &learned["at_limit"]], [&json!(2), &json!(true)]);

    sandbox.hold();
    let mut second = sandbox.spawn(&["--fresh"]);
    second.wait_for(|run| run.launches.len() >= 2);
    sandbox.release();
    let second = second.finish().exits(0);
    assert_eq!(opening_window(&second), 2);
    assert_eq!(second.outcomes(), ["success"; 5]);
}

#[test]
fn the_window_slides_past_a_slow_worker() {
    let sandbox = Sandbox::with_packets(5);
    // The largest packet goes first.
    sandbox.write(&source(0), "slow = True\n".repeat(20));
    sandbox.script(Script::default().limit(2).always(&source(0), Act::Hang));
    let mut running = sandbox.spawn(&["--parallel", "2"]);
    running.wait_for(|run| run.outcomes().len() >= 4);
    running.signal(nix::sys::signal::Signal::SIGTERM);
    assert_eq!(running.finish().outcomes(), [&["success"; 4][..], &["killed"]].concat());
}
