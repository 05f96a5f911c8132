//! Lanes, budgets, `auto` and `doctor`, with shell scripts standing in for the agents.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Act, Sandbox, Script, assert_contains, column, source, write};

/// Sets `$results` to a clean answer for each task in the prompt.
const READ_TASKS: &str = r#"
case "$1" in --version) echo "99.0.0"; exit;; esac
while IFS= read -r line; do
  case "$line" in '{"task_id":'*) results="$results${results:+,}${line%%,*},\"findings\":[]}";; esac
done
"#;
const ANSWER: &str = r#"
echo '{"type":"result","subtype":"success","is_error":false,"num_turns":1,"total_cost_usd":0.25,
"usage":{"input_tokens":9000,"output_tokens":1000},"structured_output":{"results":['"$results"']}}' |
  { read -r a; read -r b; echo "$a$b"; }
"#;

fn install_claude(sandbox: &Sandbox, script: &str) {
    let program = sandbox.bin.join("claude");
    write(&program, format!("#!/bin/sh{READ_TASKS}{script}"));
    fs::set_permissions(program, Permissions::from_mode(0o755)).unwrap();
}

fn with_claude(packets: usize, script: &str) -> Sandbox {
    let mut sandbox = Sandbox::with_packets(packets);
    sandbox.configure(json!({"provider": "claude-code", "subprocess_template": null}));
    install_claude(&sandbox, script);
    sandbox
}

#[test]
fn a_budget_stops_the_run_with_the_riskiest_code_reviewed_and_the_next_run_goes_on() {
    for budget in [["--max-cost", "0.8"], ["--max-tokens", "35k"]] {
        let sandbox = with_claude(3, ANSWER);
        (0..4).for_each(|index| {
            sandbox.write(&format!("demo/m{index}.py"), format!("a = {index}\nb = 2\n"))
        });
        sandbox.run(&budget).exits(3);
        let findings = sandbox.findings();
        assert_eq!(column(&findings["coverage"]["reviewed"], "/path"), [0, 1, 2].map(source));
        assert_eq!(findings["usage"]["cost_usd"], 0.75);
        assert_eq!(findings["usage"]["input_tokens"], 27_000);
        assert_contains(&sandbox.report(), &[budget[0]]);
        assert_contains(
            &sandbox.run(&["--format", "text"]).exits(0).stdout,
            &["40.0k tokens, $1.00"],
        );
    }
}

#[test]
fn a_cost_that_is_not_reported_is_unknown() {
    let sandbox = Sandbox::with_packets(1);
    assert_contains(&sandbox.run(&["--format", "text"]).exits(0).stdout, &["cost unknown"]);
    assert!(sandbox.findings()["usage"]["cost_usd"].is_null());
}

#[test]
fn the_time_budget_ends_running_workers_and_blames_no_file() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.script(Script::default().always(&source(0), Act::Hang));
    let run = sandbox.run(&["--max-duration", "2s"]).exits(3);
    assert_eq!(run.events_of("packet_set_aside"), json!([]));
    assert_contains(&sandbox.report(), &["--max-duration"]);
}

#[test]
fn an_agent_that_answers_and_stays_is_ended_and_its_answer_kept() {
    let sandbox = with_claude(1, &format!("{ANSWER}exec /bin/sleep 600"));
    assert_eq!(sandbox.run(&[]).exits(0).outcomes(), ["success"]);
}

#[test]
fn a_silent_agent_times_out() {
    let mut sandbox = with_claude(1, "exec /bin/sleep 600");
    sandbox.configure(json!({"idle_timeout_ms": 300}));
    assert_eq!(sandbox.run(&["--max-runs", "1"]).exits(3).outcomes(), ["timeout"]);
}

#[test]
fn a_capped_lane_leaves_the_work_to_the_other() {
    let capped = r#"echo '{"type":"system","subtype":"api_retry","attempt":1,"retry_delay_ms":3600000,"error_status":429,"error":"rate_limit"}'
        exec /bin/sleep 600"#;
    let sandbox = Sandbox::with_packets(5);
    install_claude(&sandbox, capped);
    let run = sandbox.run(&["--provider", "claude-code,subprocess-template"]).exits(0);
    assert_eq!(run.paid_for().len(), 5);
    let doctor = sandbox.run(&["doctor", "--provider", "claude-code"]).json();
    assert!(doctor["providers"][0]["cooldown_until"].is_string(), "{doctor}");
}

#[test]
fn tiers_choose_the_lane() {
    let mut sandbox = Sandbox::with_packets(0);
    sandbox.write(
        "src/login.py",
        "import os\ndef login(request, password):\n    os.system(request.args['x'])\n",
    );
    sandbox.write("examples/sum.py", "def test_sum():\n    assert 1 + 1 == 2\n");
    sandbox.configure(json!({"lanes": [
        {"model": "strong", "tiers": ["deep", "standard"]},
        {"model": "cheap", "tiers": ["small"]},
    ]}));
    let started = sandbox.run(&[]).exits(0).events_of("attempt_started");
    let lane_of = |folder| {
        let mut events = started.as_array().unwrap().iter();
        events.find(|it| it["packet_id"].as_str().unwrap().starts_with(folder)).unwrap()["lane"]
            .clone()
    };
    assert_eq!(lane_of("src"), "subprocess-template/strong");
    assert_eq!(lane_of("examples"), "subprocess-template/cheap");

    sandbox.configure(json!({"lanes": [{"tiers": ["deep", "small"]}]}));
    assert_contains(&sandbox.run(&[]).exits(1).stderr, &["none takes the tier \"standard\""]);
}

#[test]
fn auto_without_an_agent_runs_the_rules_and_is_incomplete() {
    let sandbox = Sandbox::new();
    sandbox.write("a.py", "a = 1\n");
    let run = sandbox.run(&["--provider", "auto"]).exits(3);
    assert!(run.outcomes().is_empty());
    assert_contains(&sandbox.report(), &["No model took part", "no agent was found"]);

    install_claude(&sandbox, ANSWER);
    assert_contains(
        &sandbox.run(&["--provider", "auto"]).exits(0).stderr,
        &["auto chose claude-code"],
    );
}

#[test]
fn doctor_names_what_is_missing_and_what_is_wrong() {
    let mut sandbox = Sandbox::new();
    let report = sandbox.run(&["doctor"]).exits(0).json();
    assert_eq!(
        column(&report["providers"], "/provider"),
        ["builtin", "claude-code", "opencode", "codex"]
    );
    let text = sandbox.run(&["doctor", "--provider", "codex", "--format", "text"]).exits(1).stdout;
    assert_contains(&text, &["codex: not found (selected)"]);
    sandbox.configure(json!({"timeout_ms": "soon"}));
    assert_contains(
        &column(&sandbox.run(&["doctor"]).exits(1).json()["errors"], "")[0],
        &["timeout_ms"],
    );
}

#[test]
fn the_overhead_of_a_tiny_packet_does_not_price_large_ones_out() {
    let sandbox = with_claude(1, ANSWER);
    (0..3).for_each(|index| {
        sandbox.write(
            &format!("demo/m{index}.py"),
            format!("#{}\n", "-=".repeat(index + 150)).repeat(200),
        )
    });
    sandbox.run(&["--max-cost", "1.1"]).exits(0);
}

#[test]
fn a_model_in_the_extra_arguments_names_the_lane_and_cannot_contradict_it() {
    let mut sandbox = with_claude(1, ANSWER);
    sandbox.configure(json!({"claude_code": {"extra_args": ["--model", "sonnet"]}}));
    assert_contains(
        &sandbox.run(&["--model", "opus"]).exits(1).stderr,
        &["extra_args names sonnet"],
    );
    assert_contains(&sandbox.run(&[]).exits(0).stderr, &["claude-code/sonnet"]);
}
