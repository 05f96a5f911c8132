//! `cleanup` and `validate`.

use std::fs;

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, column, read, source, write};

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
    assert_eq!(sandbox.run(&[]).exits(0).paid_for().len(), 2);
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
    sandbox.run(&["cleanup", "--force", "--trust-repo"]).exits(0);
    assert_eq!(left_in(&sandbox), ["events.jsonl"]);

    let database = sandbox.artifacts.join("audit.db");
    rusqlite::Connection::open(&database).unwrap().execute("CREATE TABLE mine (a)", []).unwrap();
    sandbox.run(&["cleanup", "--force", "--trust-repo"]).exits(0);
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

#[test]
fn cleanup_spares_an_unfinished_paid_audit_after_a_run_of_the_rules() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.run(&["--max-runs", "1"]).exits(3);
    sandbox.run(&["--provider", "builtin"]).exits(0);
    assert_contains(&sandbox.run(&["cleanup"]).exits(1).stdout, &["--force"]);
    assert_eq!(sandbox.run(&[]).exits(0).launches.len(), 1);
    sandbox.run(&["cleanup"]).exits(0);
}

#[test]
fn a_file_of_the_users_with_one_of_our_names_is_left_alone() {
    let sandbox = Sandbox::with_packets(1);
    for name in ["events.jsonl", "progress.json", "run.lock", "folder-id", "audit.db", "runs/a"] {
        let folder = tempfile::tempdir_in(&sandbox.outside).unwrap();
        write(folder.path().join(name), "mine");
        let flag = format!("--artifacts-dir={}", folder.path().display());
        assert_contains(&sandbox.run(&[&flag]).exits(1).stderr, &["is not from audit-code"]);
        sandbox.run(&["cleanup", "--force", &flag]).exits(0);
        assert_eq!(read(folder.path().join(name)), "mine");
        assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
    }
}

#[test]
fn a_report_replaces_nothing_but_a_report() {
    let sandbox = Sandbox::with_packets(1);
    for name in ["audit.db", "session-config.json", "runs/a.md", "events.jsonl"] {
        let run = sandbox.run(&["--report", &format!(".audit-artifacts/{name}")]).exits(1);
        assert_contains(&run.stderr, &["the stored audit needs"]);
    }
    assert_contains(&sandbox.run(&["--report", &source(0)]).exits(1).stderr, &["is not a report"]);
    assert!(sandbox.launches().is_empty());

    sandbox.write("audit-report.md", "ours by name");
    sandbox.write("empty.md", "");
    std::os::unix::fs::symlink(source(0), sandbox.root.join("link.md")).unwrap();
    for path in ["audit-report.md", "empty.md", "empty.md", "link.md", ".audit-artifacts/a.md"] {
        sandbox.run(&["--report", path]).exits(0);
        assert_contains(&read(sandbox.root.join(path)), &["# Audit Report"]);
    }
    assert_contains(&read(sandbox.root.join(source(0))), &["def value"]);
}

#[test]
fn artifacts_that_are_removed_during_a_run_are_named_as_the_cause() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.hold();
    let mut live = sandbox.spawn(&[]);
    live.wait_for(|run| !run.launches.is_empty());
    fs::rename(&sandbox.artifacts, sandbox.outside.join("gone")).unwrap();
    sandbox.release();
    let stderr = live.finish().exits(1).stderr;
    assert_contains(&stderr, &["was removed during the run"]);
    assert!(!stderr.contains("no room"), "{stderr}");
}
