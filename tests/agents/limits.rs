//! Rate limits, usage caps and bad keys, as the real CLIs pass them on.

use jiff::{SignedDuration, Timestamp, ToSpan};
use serde_json::Value;

use crate::agent::Agent;
use crate::harness::{Run, assert_contains, column};
use crate::mock::{FLAWED_FILE, Mock, Refusal};
use crate::scene::Scene;

for_each_agent!(
    cools_down_after_a_429_and_completes,
    pauses_for_a_usage_cap_and_completes,
    stops_at_a_usage_cap_beyond_max_wait,
    stops_at_a_bad_key,
);

/// How many launches a lane opens with.
const FIRST_WINDOW: usize = 3;

fn time(value: &Value) -> Timestamp {
    value.as_str().unwrap_or_else(|| panic!("{value} is no time")).parse().unwrap()
}

/// Whether the scheduler held a lane back.
fn cooled_down(run: &Run) -> bool {
    run.events.iter().any(|event| !event["resumes_at"].is_null())
}

/// Asserts that nothing was asked for so long after the first request.
#[track_caller]
fn assert_quiet_for(mock: &Mock, seconds: i64) {
    let requests = mock.requests();
    let quiet = requests[1].at.duration_since(requests[0].at);
    assert!(quiet >= SignedDuration::from_secs(seconds), "asked again after {quiet:#}");
}

fn cap_for_an_hour(mock: &Mock) {
    mock.refuse(|first, _| Some(Refusal::UsageCap(first + 1.hour())));
}

fn cools_down_after_a_429_and_completes(agent: Agent) {
    let (scene, mock) = Scene::with(agent);
    // codex sits out a stated wait in silence, and reports only a 429 that states none.
    let stated = (agent != Agent::Codex).then_some(3);
    mock.refuse(move |first, now| (now == first).then_some(Refusal::RateLimit(stated)));
    let run = scene.audit_completes(&[]);
    assert_quiet_for(&mock, 3);
    assert!(cooled_down(&run), "{:#?}", run.events);
}

fn pauses_for_a_usage_cap_and_completes(agent: Agent) {
    let (mut scene, mock) = Scene::with(agent);
    scene.subscribe();
    // A wait of up to 30 s is left to an agent that will sit it out, which codex does not.
    let seconds = if agent == Agent::Codex { 5 } else { 35 };
    mock.refuse(move |first, now| {
        (now == first).then_some(Refusal::UsageCap(first + seconds.seconds()))
    });
    let run = scene.audit_completes(&["--max-wait", "5m"]);
    assert_eq!(run.outcomes(), ["usage_cap", "success"]);
    // The reset is stated in whole seconds.
    assert_quiet_for(&mock, seconds - 1);
}

fn stops_at_a_usage_cap_beyond_max_wait(agent: Agent) {
    let (mut scene, mock) = Scene::with(agent);
    scene.subscribe();
    cap_for_an_hour(&mock);
    let run = scene.audit(&["--max-wait", "30m"]).exits(3);
    assert_eq!(run.outcomes(), ["usage_cap"]);
    let wait =
        time(&run.events_of("attempt_ended")[0]["retry_at"]).duration_since(mock.requests()[0].at);
    assert!((59..=62).contains(&wait.as_mins()), "the reset was read as {wait:#} away");
    assert_contains(&scene.sandbox.report(), &["Audit incomplete", "--max-wait", FLAWED_FILE]);

    assert!(scene.audit(&["--max-wait", "30m"]).exits(3).outcomes().is_empty());
    assert_eq!(mock.requests().len(), 1);
}

fn stops_at_a_bad_key(agent: Agent) {
    let (scene, mock) = Scene::with(agent);
    scene.add_packets(2 * FIRST_WINDOW);
    mock.refuse(|_, _| Some(Refusal::BadKey));
    let run = scene.audit(&[]).exits(3);

    // Left alone, claude retries for three minutes. The CLI's start is not counted, since it
    // depends on the machine's load.
    let took = time(&run.events_of("run_ended")[0]["at"]).duration_since(mock.requests()[0].at);
    assert!(took < SignedDuration::from_secs(30), "it took {took:#}");
    let outcomes = run.outcomes();
    assert!(outcomes.len() <= FIRST_WINDOW && outcomes[0] == "auth", "{outcomes:?}");
    assert_contains(&run.stderr, &[agent.provider(), "Set a valid API key"]);
    assert_eq!(scene.sandbox.findings()["status"], "incomplete");
}

#[test]
fn with_one_lane_capped_for_an_hour_the_audit_completes_on_the_other() {
    let (mut scene, claude) = Scene::with(Agent::ClaudeCode);
    scene.connect(Agent::Codex);
    scene.subscribe();
    scene.add_packets(2 * FIRST_WINDOW);
    cap_for_an_hour(&claude);
    let run = scene.audit_completes(&[]);

    let lanes = column(&run.events_of("attempt_ended"), "/lane");
    let outcomes_on = |agent: Agent| -> Vec<_> {
        let attempts = lanes.iter().zip(run.outcomes());
        attempts.filter(|(lane, _)| lane.starts_with(agent.provider())).map(|it| it.1).collect()
    };
    let capped = outcomes_on(Agent::ClaudeCode);
    assert!((1..=FIRST_WINDOW).contains(&capped.len()), "{capped:?}");
    assert!(capped.iter().all(|outcome| outcome == "usage_cap"), "{capped:?}");
    assert_eq!(outcomes_on(Agent::Codex), ["success"; 2 * FIRST_WINDOW + 1]);
}
