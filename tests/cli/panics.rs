//! Panics injected into the actors, at the failpoints that only test builds have.

use crate::harness::{Run, Sandbox, assert_contains, column, source};

fn run_with(sandbox: &Sandbox, failpoints: &str, parallel: &str) -> Run {
    sandbox.spawn_with(&[("FAILPOINTS", failpoints)], &["--parallel", parallel]).finish()
}

#[test]
fn a_worker_actor_that_panics_costs_one_attempt() {
    let sandbox = Sandbox::with_packets(3);
    let run = run_with(&sandbox, "worker-launch=1*panic", "3").exits(0);
    let mut outcomes = run.outcomes();
    outcomes.sort();
    assert_eq!(outcomes, ["crash", "success", "success", "success"]);
    assert_eq!(run.paid_for(), [0, 1, 2].map(source));
    assert!(column(&run.events_of("actor_failed"), "/actor").is_empty());
}

#[track_caller]
fn assert_rebuilt(failpoint: &str, actor: &str) {
    let sandbox = Sandbox::with_packets(6);
    let paths = [0, 1, 2, 3, 4, 5].map(source);
    for path in &paths {
        sandbox.write(path, format!("x = 1\ny = 2  # BUG(security): Flaw in {path}\n"));
    }
    let run = run_with(&sandbox, &format!("{failpoint}=1*off->1*panic"), "3").exits(0);
    assert_eq!(column(&run.events_of("actor_failed"), "/actor"), [actor]);
    assert_eq!(run.paid_for(), paths);
    let findings = sandbox.findings();
    assert_eq!(column(&findings["findings"], "/affected_files/0/path"), paths);
    assert_eq!(findings["usage"]["launches"], 6);
}

#[test]
fn a_scheduler_that_panics_is_rebuilt_and_pays_for_nothing_twice() {
    assert_rebuilt("scheduler-settle", "Scheduler");
}

#[test]
fn an_ingestor_that_panics_before_its_commit_loses_nothing() {
    assert_rebuilt("ingest-before-commit", "Ingestor");
}

#[test]
fn an_ingestor_that_panics_after_its_commit_stores_nothing_twice() {
    assert_rebuilt("ingest-after-commit", "Ingestor");
}

#[test]
fn a_panic_that_keeps_coming_back_ends_the_run_and_keeps_its_reviews() {
    let sandbox = Sandbox::with_packets(9);
    let failed = run_with(&sandbox, "scheduler-settle=panic", "1").exits(1);
    assert_contains(&failed.stderr, &["error: the Scheduler keeps failing", "run again"]);
    assert_eq!(sandbox.findings()["status"], "incomplete");
    sandbox.run(&[]).exits(0);
    assert_eq!(sandbox.launches().len(), 9);
}
