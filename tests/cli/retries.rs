//! Bad answers, crashes and hangs: retry, split, set aside.

use serde_json::{Value, json};

use crate::harness::{Act, Sandbox, Script, assert_contains, column, source};

const REJECTED: &str = "An earlier answer to these tasks was rejected";

#[test]
fn an_invalid_result_is_asked_for_again_alone_with_its_errors() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().first(&source(0), [Act::Invalid]));
    let run = sandbox.run(&[]).exits(0);
    assert_eq!(run.outcomes(), ["bad_output", "success"]);
    let [first, second] = &run.launches[..] else { panic!("{:?}", run.launches) };
    assert_eq!(column(&second.tasks, "/task_id"), column(&first.tasks, "/task_id")[..1]);
    assert!(!first.stdin.contains(REJECTED));
    assert_contains(&second.stdin, &[REJECTED, "file_coverage[0].total_lines"]);
}

#[test]
fn a_malformed_finding_is_asked_for_again_only_if_it_has_no_sound_sibling() {
    let finding = |title: &str, severity: &str, places: Value| {
        json!({"title": title, "category": "c", "lens": "security", "severity": severity,
               "affected_files": places})
    };
    let line = |line: u32| json!([{"path": source(0), "line_start": line}]);
    let sound = finding("Sound", "high", line(1));
    let malformed = [finding("Vague", "moderate", line(2)), finding("Nowhere", "low", json!([]))];
    let report = |findings: Vec<Value>| Act::Report { findings, resolved: Vec::new() };

    let sandbox = Sandbox::with_packets(1);
    let both = report([&malformed[..], &[sound]].concat());
    sandbox.script(Script::default().first(&source(0), [report(malformed.to_vec()), both]));
    let run = sandbox.run(&["--fail-on", "high", "--verify", "none"]).exits(4);
    assert_eq!(run.outcomes(), ["bad_output", "success"]);
    assert_contains(&run.launches[1].stdin, &[REJECTED, "findings[0].severity"]);
    assert_contains(&sandbox.report(), &["Sound", "Vague", "moderate", "Nowhere"]);
}

#[test]
fn only_the_missing_tasks_are_asked_for_again() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(&source(0), "a = 1  # BUG(correctness): One\nb = 2  # BUG(security): Two\n");
    sandbox.script(Script::default().first(&source(0), [Act::Subset]));
    let run = sandbox.run(&[]).exits(0);
    let [first, second] = &run.launches[..] else { panic!("{:?}", run.launches) };
    let missing = &column(&first.tasks, "/task_id")[1..];
    assert_eq!(column(&second.tasks, "/task_id"), missing);
    assert_contains(&second.stdin, &[&format!("{} got no result", missing[0])]);
    assert_eq!(column(&sandbox.findings()["findings"], "/title"), ["One", "Two"]);
}

#[test]
fn each_kind_of_failure_is_named_and_retried() {
    let failures = [
        (Act::crash(), "crash"),
        (Act::Die, "killed"),
        (Act::Print("Looks fine to me!".into()), "bad_output"),
        (Act::Print(String::new()), "bad_output"),
        (Act::Truncated, "bad_output"),
    ];
    // Side by side, since each retry waits for a second.
    let sandboxes = failures.map(|(act, outcome)| {
        let sandbox = Sandbox::with_packets(1);
        sandbox.script(Script::default().first(&source(0), [act]));
        (sandbox, outcome)
    });
    for (running, outcome) in sandboxes.each_ref().map(|(it, outcome)| (it.spawn(&[]), *outcome)) {
        let run = running.finish().exits(0);
        assert_eq!(run.outcomes(), [outcome, "success"]);
        assert_eq!(run.launches[0].tasks, run.launches[1].tasks, "nothing of it was kept");
    }
}

#[test]
fn a_worker_that_hangs_is_ended_at_its_deadline() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().always(&source(0), Act::Hang));
    let run = sandbox.run(&["--timeout", "100", "--max-runs", "1"]).exits(3);
    assert!(run.stderr.contains("for seconds, write 100s"), "{}", run.stderr);
    assert_eq!(run.outcomes(), ["timeout"]);
}

#[test]
fn a_packet_that_keeps_failing_is_split() {
    let mut sandbox = Sandbox::with_packets(2);
    sandbox.configure(json!({"packet_target_lines": 100}));
    sandbox.script(Script::default().first(&source(0), vec![Act::crash(); 3]));
    let run = sandbox.run(&[]).exits(0);
    let sizes: Vec<_> = run.launches.iter().map(|launch| launch.paths.len()).collect();
    assert_eq!(sizes, [2, 2, 2, 1, 1]);
    assert_eq!(run.events_of("packet_split")[0]["into"].as_array().unwrap().len(), 2);
    assert_eq!(column(&sandbox.findings()["coverage"]["reviewed"], "/path"), [0, 1].map(source));
}

#[test]
fn one_packet_that_always_crashes_leaves_the_rest_reviewed_and_is_named_with_its_cause() {
    let sandbox = Sandbox::with_packets(5);
    sandbox.script(Script::default().always(&source(2), Act::crash()));
    let run = sandbox.run(&["--parallel", "3"]).exits(3);
    assert_eq!(run.paid_for(), [0, 1, 2, 2, 2, 3, 4].map(source));

    let findings = sandbox.findings();
    assert_eq!(findings["status"], "incomplete");
    assert_eq!(column(&findings["coverage"]["reviewed"], "/path"), [0, 1, 3, 4].map(source));
    assert_eq!(column(&findings["coverage"]["not_reviewed"], "/path"), [source(2)]);
    for output in [
        sandbox.report(),
        findings["coverage"]["not_reviewed"].to_string(),
        run.json()["audit_state"]["blockers"].to_string(),
        run.events_of("packet_set_aside").to_string(),
        sandbox.run(&["status", "--format", "text"]).exits(0).stdout,
    ] {
        assert_contains(&output, &[&source(2), "crash", "exit code 1", "the worker tripped"]);
    }
}

#[test]
fn a_file_set_aside_twice_waits_for_a_change_or_for_retry_failed() {
    let sandbox = Sandbox::with_packets(3);
    // The third file changes before the second run, whose lane thus works too.
    let script = Script::default().always(&source(0), Act::crash());
    sandbox.script(script.always(&source(1), Act::crash()));
    assert_eq!(sandbox.run(&[]).exits(3).paid_for(), [0, 0, 0, 1, 1, 1, 2].map(source));
    sandbox.write(&source(2), "a = 1\n");
    assert_eq!(sandbox.run(&[]).exits(3).paid_for(), [0, 0, 0, 1, 1, 1, 2].map(source));

    sandbox.script(Script::default());
    assert!(sandbox.run(&[]).exits(3).launches.is_empty());
    assert_contains(&sandbox.report(), &[&source(0), "--retry-failed", "the worker tripped"]);
    sandbox.write(&source(0), "def value():\n    return None\n");
    assert_eq!(sandbox.run(&[]).exits(3).paid_for(), [source(0)]);
    assert_eq!(sandbox.run(&["--retry-failed"]).exits(0).paid_for(), [source(1)]);
    // That success has cleared the failures, so another lens needs no flag.
    assert_eq!(
        sandbox.run(&["--lens", "config_deployment"]).exits(0).paid_for(),
        [0, 1, 2].map(source)
    );
}

#[test]
fn a_worker_that_never_works_is_not_tried_on_every_packet() {
    let sandbox = Sandbox::with_packets(30);
    let crash = |script: Script, index| script.always(&source(index), Act::crash());
    sandbox.script((0..30).fold(Script::default(), crash));
    let run = sandbox.run(&[]).exits(3);
    assert!(run.launches.len() < 30, "{:?}", run.paid_for());
    assert_contains(&sandbox.report(), &["0 of 30", "no success", "the worker tripped"]);
}

#[test]
fn nights_on_which_nothing_works_give_up_on_no_file() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().always(&source(0), Act::crash()));
    for _ in 0..3 {
        assert_eq!(sandbox.run(&[]).exits(3).launches.len(), 3);
    }
    sandbox.script(Script::default());
    sandbox.run(&[]).exits(0);
}

#[test]
fn files_that_failed_before_go_last_and_in_smaller_packets() {
    let mut sandbox = Sandbox::with_packets(4);
    sandbox.configure(json!({"packet_target_lines": 100}));
    sandbox.script(Script::default().first(&source(0), [Act::crash()]));
    sandbox.run(&["--max-runs", "1"]).exits(3);
    sandbox.write(&source(4), "a = 1\n");
    let run = sandbox.run(&[]).exits(0);
    let packets: Vec<_> = run.launches.iter().map(|launch| launch.paths.clone()).collect();
    assert_eq!(packets[0], [source(4)]);
    assert_eq!(packets.iter().map(Vec::len).collect::<Vec<_>>(), [1, 2, 2]);
}

#[test]
fn many_bad_files_are_given_up_on_after_two_runs_in_which_the_lane_works() {
    let sandbox = Sandbox::with_packets(11);
    let crash = |script: Script, index| script.always(&source(index), Act::crash());
    sandbox.script((0..10).fold(Script::default(), crash));
    let nights = [1, 2, 3].map(|night| {
        sandbox.write(&source(10), format!("a = {night}\n"));
        sandbox.run(&[]).exits(3).launches.len()
    });
    assert_eq!(nights, [31, 31, 1]);
    assert_eq!(column(&sandbox.findings()["coverage"]["reviewed"], "/path"), [source(10)]);
}

fn shell_worker(sandbox: &mut Sandbox, script: &str) {
    sandbox
        .configure(json!({"subprocess_template": {"command_template": ["/bin/sh", "-c", script]}}));
}

#[test]
fn an_echo_of_the_prompt_is_neither_an_answer_nor_a_throttle() {
    for (script, outcome) in [("/bin/cat", "bad_output"), ("/bin/cat >&2; exit 1", "crash")] {
        let mut sandbox = Sandbox::with_packets(1);
        sandbox.write(&source(0), "reply = {\"status\": 429}  # rate limit\n");
        shell_worker(&mut sandbox, script);
        assert_eq!(sandbox.run(&["--max-runs", "1"]).exits(3).outcomes(), [outcome]);
    }
}

#[test]
fn a_worker_that_outlives_a_throttle_has_timed_out() {
    let mut sandbox = Sandbox::with_packets(1);
    shell_worker(&mut sandbox, "echo 'rate limit hit, retrying' >&2; exec /bin/sleep 600");
    assert_eq!(
        sandbox.run(&["--max-runs", "1", "--timeout", "500"]).exits(3).outcomes(),
        ["timeout"]
    );
}

#[test]
fn a_worker_that_answers_one_task_a_launch_gets_there() {
    let sandbox = Sandbox::with_packets(10);
    sandbox.script(
        (0..10).fold(Script::default(), |it, index| it.always(&source(index), Act::Subset)),
    );
    sandbox.run(&[]).exits(0);
}
