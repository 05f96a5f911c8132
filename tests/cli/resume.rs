//! Paid work is neither lost nor paid for twice.

use nix::sys::signal::Signal;

use crate::harness::{Act, Sandbox, Script, assert_contains, column, source};

#[test]
fn a_second_run_pays_for_only_what_changed_and_fresh_pays_for_everything() {
    let sandbox = Sandbox::with_packets(3);
    let all = [0, 1, 2].map(source);
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), all);
    assert!(sandbox.run(&["run-to-completion"]).exits(0).launches.is_empty());
    sandbox.write(&source(1), "def value():\n    return None\n");
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(1)]);
    assert_eq!(sandbox.run(&["--fresh"]).exits(0).paid_for(), all);
}

#[test]
fn max_runs_stops_as_incomplete_and_the_next_run_does_the_rest() {
    let sandbox = Sandbox::with_packets(5);
    let first = sandbox.run(&["--max-runs", "2", "--parallel", "3"]).exits(3);
    assert_eq!(first.launches.len(), 2);
    let findings = sandbox.findings();
    assert_eq!(findings["status"], "incomplete");
    let left = column(&findings["coverage"]["not_reviewed"], "/path");
    assert_eq!(left.len(), 3);
    assert_contains(&sandbox.report(), &["Audit incomplete", "--max-runs", &left[0]]);

    assert_eq!(sandbox.run(&["--max-runs", "3"]).exits(0).paid_for(), left);
    assert_eq!(sandbox.findings()["status"], "complete");
}

#[test]
fn a_signal_ends_the_run_with_a_report_and_keeps_what_was_reviewed() {
    for (signal, code) in [(Signal::SIGINT, 130), (Signal::SIGTERM, 143)] {
        let sandbox = Sandbox::with_packets(2);
        sandbox.script(Script::default().first(&source(1), [Act::Hang]));
        let mut running = sandbox.spawn(&["--parallel", "2"]);
        running.wait_for(|run| run.launches.len() == 2 && run.outcomes() == ["success"]);
        running.signal(signal);
        running.finish().exits(code);
        assert_contains(&sandbox.report(), &["Audit incomplete", signal.as_str(), &source(1)]);
        assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(1)]);
    }
}

#[test]
fn the_rules_never_stand_in_for_a_model() {
    let sandbox = Sandbox::with_packets(1);
    assert!(sandbox.run(&["--provider", "builtin"]).exits(0).launches.is_empty());
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(0)]);
    sandbox.run(&["--provider", "builtin", "--fresh"]).exits(0);
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
}

#[test]
fn a_second_run_is_refused_while_the_first_is_live() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.hold();
    let mut first = sandbox.spawn(&[]);
    first.wait_for(|run| run.launches.len() == 1);
    assert_contains(&sandbox.run(&["--fresh"]).exits(1).stderr, &["is in use by process"]);
    sandbox.release();
    assert_eq!(first.finish().exits(0).paid_for(), [source(0)]);
}

#[test]
fn findings_outlast_a_fresh_run_that_fails() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(&source(0), "a = 1  # BUG(correctness): Paid for\n");
    sandbox.run(&[]).exits(0);
    sandbox.script(Script::default().always(&source(0), Act::crash()));
    sandbox.run(&["--fresh", "--max-runs", "1"]).exits(3);
    assert!(sandbox.report().contains("Paid for"));
}
