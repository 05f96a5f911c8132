//! `cleanup` and `validate`.

use std::fs;

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, column, write};

fn left_in(sandbox: &Sandbox) -> Vec<String> {
    let relative = |path: &std::path::PathBuf| {
        path.strip_prefix(&sandbox.artifacts).unwrap().to_str().unwrap().to_owned()
    };
    let mut names: Vec<_> = sandbox.artifact_files().iter().map(relative).collect();
    names.sort();
    names
}

#[test]
fn cleanup_removes_all_that_a_run_stored_and_nothing_else() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.run(&[]).exits(0);
    for own in ["session-config.json", "notes.txt", "runs/mine/a.txt"] {
        write(sandbox.artifacts.join(own), "{}");
    }
    let before = left_in(&sandbox);
    assert_eq!(sandbox.run(&["cleanup", "--dry-run"]).exits(0).json()["action"], "dry-run");
    assert_eq!(left_in(&sandbox), before);

    assert_eq!(sandbox.run(&["cleanup"]).exits(0).json()["action"], "deleted");
    let kept = [
        ".gitignore",
        "folder-id",
        "notes.txt",
        "run.lock",
        "runs/mine/a.txt",
        "session-config.json",
    ];
    assert_eq!(left_in(&sandbox), kept);
    assert_eq!(sandbox.run(&[]).exits(0).bought().len(), 2);
}

#[test]
fn cleanup_spares_an_unfinished_audit_unless_forced_and_a_live_one_always() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.hold();
    let mut live = sandbox.spawn(&["--max-runs", "1"]);
    live.wait_for(|run| !run.launches.is_empty());
    assert_eq!(sandbox.run(&["cleanup", "--force"]).exits(1).json()["action"], "skipped");
    sandbox.release();
    live.finish().exits(3);
    assert_contains(&sandbox.run(&["cleanup"]).exits(1).stdout, &["--force"]);
    sandbox.run(&["cleanup", "--force"]).exits(0);
    assert!(!sandbox.artifacts.join("audit.db").exists());
}

#[test]
fn cleanup_leaves_a_folder_or_a_database_that_is_not_ours() {
    let sandbox = Sandbox::new();
    write(sandbox.artifacts.join("events.jsonl"), "mine");
    sandbox.run(&["cleanup", "--force"]).exits(0);
    assert_eq!(left_in(&sandbox), ["events.jsonl"]);

    let database = sandbox.artifacts.join("audit.db");
    rusqlite::Connection::open(&database).unwrap().execute("CREATE TABLE mine (a)", []).unwrap();
    sandbox.run(&["cleanup", "--force"]).exits(0);
    assert!(database.exists());
}

#[test]
fn validate_checks_the_config_the_provider_and_the_store() {
    let mut sandbox = Sandbox::with_packets(1);
    assert_eq!(
        sandbox.run(&["validate"]).exits(0).json()["resolved_provider"],
        "subprocess-template"
    );
    assert!(!sandbox.artifacts.exists());
    sandbox.run(&[]).exits(0);
    sandbox.configure(json!({"tmeout_ms": 1}));
    assert_eq!(
        column(&sandbox.run(&["validate"]).exits(0).json()["issues"], "/severity"),
        ["warning"]
    );

    let database = sandbox.artifacts.join("audit.db");
    let mut bytes = fs::read(&database).unwrap();
    let end = bytes.len();
    bytes[end - 4096..].fill(7);
    fs::write(&database, bytes).unwrap();
    sandbox.configure(json!({"provider": "codex"}));
    let issues = &sandbox.run(&["validate"]).exits(1).json()["issues"];
    assert_eq!(
        column(issues, "/path"),
        ["session_config.tmeout_ms", "session_config.provider", "audit.db"]
    );
}
