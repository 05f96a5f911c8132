//! What scripts that were written for auditor-lambda rely on.

use crate::harness::{Sandbox, assert_contains, write};

#[test]
fn the_version_is_printed_whatever_a_command_lacks() {
    let sandbox = Sandbox::new();
    for args in [["submit-packet", "--version"], ["-v", "worker-run"]] {
        assert_eq!(sandbox.run(&args).exits(0).stdout.trim(), env!("CARGO_PKG_VERSION"));
    }
    sandbox.run(&["submit-packet"]).exits(2);
}

#[test]
fn quota_reads_a_damaged_config_as_empty() {
    let sandbox = Sandbox::new();
    write(sandbox.artifacts.join("session-config.json"), "{");
    let run = sandbox.run(&["quota", "--provider", "claude-code", "--trust-repo"]).exits(0);
    assert_eq!(run.json()["provider"], "claude-code");
    assert_contains(&run.stderr, &["is ignored", "session-config.json"]);
}

#[test]
fn the_step_that_plan_names_follows_from_what_is_left() {
    let sandbox = Sandbox::with_packets(2);
    let next_step = || sandbox.run(&["plan"]).exits(0).json()["next_likely_step"].clone();
    assert_eq!(next_step(), "audit_tasks_completed");
    sandbox.run(&[]).exits(0);
    assert_eq!(next_step(), "synthesis_current");
}
