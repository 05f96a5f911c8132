//! What is learned about quota across runs, and the `quota` command that shows it.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::{Act, Sandbox, Script, assert_contains, read_json, source, write};
use crate::throttles::opening_window;

const LANE: &str = "subprocess-template/*";

fn state_file(sandbox: &Sandbox) -> PathBuf {
    sandbox.home.join(".audit-code/learned-quota.json")
}

#[test]
fn quota_shows_an_unknown_lane_and_writes_nothing() {
    let mut sandbox = Sandbox::with_packets(1);
    let limits = json!({"small": {"requests_per_minute": 50, "context_tokens": 9000}});
    sandbox.configure(json!({"parallel_workers": 8, "quota": {"models": limits}}));
    let quota = sandbox.run(&["quota", "--model", "small"]).exits(0).json();
    assert_eq!(quota["provider_model_key"], "subprocess-template/small");
    assert_eq!([&quota["opening_window"], &quota["ceiling"]], [3, 8]);
    assert_eq!(quota["resolved_limits"]["context_tokens"], 9000);
    assert_eq!(quota["resolved_limits"]["requests_per_minute"], 50);
    assert_eq!(quota["learned_caps"], Value::Null);
    assert_eq!(quota["quota_state_path"], json!(state_file(&sandbox)));
    let text = sandbox.run(&["quota", "--format", "text"]).exits(0).stdout;
    assert_contains(&text, &[LANE, "opens at 3, ceiling 8", "nothing yet"]);
    assert!(!sandbox.artifacts.exists() && !sandbox.home.join(".audit-code").exists());
}

#[test]
fn a_state_folder_that_does_not_exist_yet_is_made() {
    let sandbox = Sandbox::with_packets(1);
    let folder = sandbox.outside.join("not/yet/here");
    let env = [("AUDIT_CODE_HOME", folder.to_str().unwrap())];
    let run = sandbox.spawn_with(&env, &[]).finish().exits(0);
    assert_eq!(run.events_of("warning"), json!([]));
    assert!(!state_file(&sandbox).exists());

    sandbox.script(Script::default().always(&source(0), Act::throttle(7200.0)));
    sandbox.spawn_with(&env, &["--fresh", "--max-wait", "1h"]).finish().exits(3);
    let state = read_json(folder.join("learned-quota.json"));
    assert_eq!(state["cooldowns"].as_object().unwrap().len(), 1);
}

#[test]
fn a_torn_state_file_leaves_throttling_on_and_is_replaced() {
    for torn in ["", r#"{"version": 1, "lanes": {"subprocess-template/*": {"wind"#] {
        let sandbox = Sandbox::with_packets(1);
        write(state_file(&sandbox), torn);
        assert_contains(&sandbox.run(&["quota"]).exits(0).stderr, &["damaged"]);
        sandbox.script(Script::default().always(&source(0), Act::throttle(7200.0)));
        let run = sandbox.run(&["--parallel", "8", "--max-wait", "1h"]).exits(3);
        assert_eq!(opening_window(&run), 3);
        assert_eq!(run.outcomes(), ["rate_limited"]);
        assert_contains(&run.stderr, &["learned-quota.json is damaged"]);
        assert_eq!(read_json(state_file(&sandbox))["cooldowns"].as_object().unwrap().len(), 1);
    }
}

#[test]
fn a_state_file_that_cannot_be_written_costs_only_a_warning() {
    let sandbox = Sandbox::with_packets(1);
    write(sandbox.home.join(".audit-code"), "a file where the folder belongs");
    sandbox.script(Script::default().first(&source(0), [Act::throttle(0.01)]));
    assert_contains(&sandbox.run(&[]).exits(0).stderr, &["warning: ", ".audit-code"]);
}
