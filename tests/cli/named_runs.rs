//! A script names its own review runs. It chooses their work by scope, and not by editing a list.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::host::Host;
use crate::harness::{Run, Sandbox, assert_contains, column, read, read_json, source, write};

fn list(sandbox: &Sandbox, run_id: &str) -> PathBuf {
    sandbox.artifacts.join("runs").join(run_id).join("pending-audit-tasks.json")
}

fn prepare(sandbox: &Sandbox, run_id: &str, scope: &[&str]) -> Run {
    sandbox.run(&[&["prepare-dispatch", "--run-id", run_id], scope].concat())
}

fn prompts(prepared: Run) -> Vec<String> {
    let plan = read_json(prepared.exits(0).json()["dispatch_plan_path"].as_str().unwrap());
    column(&plan, "/prompt_path").iter().map(read).collect()
}

fn merge(sandbox: &Sandbox, run_id: &str) -> Run {
    sandbox.run(&["merge-and-ingest", "--run-id", run_id])
}

#[test]
fn a_list_that_was_written_or_edited_by_hand_is_refused() {
    let sandbox = Sandbox::with_packets(2);
    let offered = prompts(prepare(&sandbox, "mine", &[]));
    let all = read_json(list(&sandbox, "mine"));
    let with = |key: &str, value: Value| {
        let mut tasks = all.clone();
        tasks[0][key] = value;
        tasks
    };
    let edits = [
        json!([all[0]]),
        with("task_id", json!("extra")),
        with("file_paths", json!([source(0), source(1)])),
        with("rationale", json!("Mind the refunds.")),
        json!([{"task_id": "a"}]),
    ];
    for run_id in ["mine", "new"] {
        for tasks in &edits {
            write(list(&sandbox, run_id), tasks.to_string());
            let refused = prepare(&sandbox, run_id, &[]).exits(1);
            assert_contains(&refused.stderr, &["pending-audit-tasks.json", "by hand", "--lens"]);
        }
    }
    fs::remove_file(list(&sandbox, "mine")).unwrap();
    assert_eq!(prompts(prepare(&sandbox, "mine", &[])), offered);
    assert_eq!(read_json(list(&sandbox, "mine")), all);
}

#[test]
fn a_task_that_was_taken_off_the_list_is_still_missing() {
    let sandbox = Sandbox::with_packets(2);
    let offered = prompts(prepare(&sandbox, "mine", &["--lens=security"]));
    Host::new(&sandbox).submit(&offered[0]);
    write(list(&sandbox, "mine"), "[]");
    assert_eq!(merge(&sandbox, "mine").exits(1).json()["rejected_count"], 1);
    sandbox.run(&["synthesize", "--lens=security"]).exits(3);
    assert_eq!(prompts(prepare(&sandbox, "mine", &["--lens=security"])), offered[1..]);
}

#[test]
fn work_is_shared_out_among_many_runs_by_path() {
    let sandbox = Sandbox::with_packets(12);
    let share = |index: usize| {
        prompts(prepare(&sandbox, &format!("r{index}"), &["--lens=security", &source(index)]))
    };
    let offered: Vec<_> = (0..12).flat_map(share).collect();
    assert_eq!(offered.len(), 12);
    sandbox.run(&["next-step", "--lens=security"]).exits(0);
    offered.iter().for_each(|prompt| drop(Host::new(&sandbox).submit(prompt)));
    assert_eq!(merge(&sandbox, "r0").exits(0).json()["accepted_count"], 1);
    assert_eq!(sandbox.run(&["next-step", "--lens=security"]).json()["report_status"], "complete");
}

#[test]
fn a_damaged_plan_is_named_though_there_is_a_run() {
    let sandbox = Sandbox::with_packets(1);
    prepare(&sandbox, "mine", &[]).exits(0);
    write(sandbox.artifacts.join("audit_tasks.json"), "[{");
    write(sandbox.outside.join("results.json"), "[]");
    let run = sandbox.run(&["validate-results", "--results", "../results.json"]).exits(1);
    assert_contains(&run.stderr, &["damaged", "audit_tasks.json"]);
}
