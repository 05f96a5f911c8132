//! A script chooses what `prepare-dispatch` offers, in `pending-audit-tasks.json`.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::harness::host::Host;
use crate::harness::{Run, Sandbox, assert_contains, column, read, read_json, source, write};

fn list(sandbox: &Sandbox, run_id: &str) -> PathBuf {
    sandbox.artifacts.join("runs").join(run_id).join("pending-audit-tasks.json")
}

fn task(id: &str, lens: &str, paths: &[&str]) -> Value {
    json!({
        "task_id": id, "unit_id": "src/pay ments", "pass_id": "mine", "lens": lens,
        "file_paths": paths, "rationale": "Mind the refunds.",
    })
}

fn prepare(sandbox: &Sandbox, run_id: &str, tasks: &Value) -> Run {
    write(list(sandbox, run_id), tasks.to_string());
    sandbox.run(&["prepare-dispatch", "--run-id", run_id])
}

fn prompts(prepared: Run) -> Vec<String> {
    let plan = read_json(prepared.exits(0).json()["dispatch_plan_path"].as_str().unwrap());
    column(&plan, "/prompt_path").iter().map(read).collect()
}

fn merge(sandbox: &Sandbox, run_id: &str) -> Run {
    sandbox.run(&["merge-and-ingest", "--run-id", run_id])
}

#[test]
fn its_own_tasks_keep_their_ids_and_their_reviews_count() {
    let sandbox = Sandbox::with_packets(3);
    sandbox.write(&source(0), "a = 1  # BUG(security): Real\n");
    let tasks = json!([
        task("pay/1:security", "security", &["./src/m0.py", "src/m1.py"]),
        task("pay/1:correctness", "correctness", &["src/m0.py"]),
        task("pay/2:security", "security", &["src/m2.py"]),
    ]);
    let offered = prompts(prepare(&sandbox, "mine", &tasks));
    assert_eq!(offered.len(), 2);
    assert_contains(&offered[0], &["pay/1:correctness", "src/pay ments", "Mind the refunds."]);
    sandbox.run(&["explain-task", "pay/2:security"]).exits(0);

    let mut host = Host::new(&sandbox);
    host.submit(&offered[0]);
    let partial = merge(&sandbox, "mine").exits(1).json();
    assert_eq!([&partial["accepted_count"], &partial["finding_count"]], [2, 1]);
    let retry = read_json(partial["retry_dispatch_path"].as_str().unwrap());
    assert_eq!(retry["retry_packet_ids"], json!([host.submit(&offered[1])["packet_id"]]));
    merge(&sandbox, "mine").exits(0);

    let by_script = std::mem::take(&mut host.reviewed);
    host.finish(sandbox.run(&["next-step"]).exits(0).json());
    assert!(host.reviewed.iter().all(|it| !by_script.contains(it)), "{:?}", host.reviewed);
    assert_eq!(column(&sandbox.findings()["findings"], "/title"), ["Real"]);

    // A file that has its review is offered all the same, and its finding is not doubled.
    host.submit(&prompts(prepare(&sandbox, "again", &json!([tasks[0]])))[0]);
    assert_eq!(merge(&sandbox, "again").exits(0).json()["accepted_count"], 1);
    sandbox.run(&["synthesize"]).exits(0);
    assert_eq!(column(&sandbox.findings()["findings"], "/title"), ["Real"]);
}

#[test]
fn what_it_takes_off_a_list_is_not_missing_and_comes_with_the_next_step() {
    let sandbox = Sandbox::with_packets(2);
    let mut host = Host::new(&sandbox);
    let step = sandbox.run(&["next-step"]).exits(0).json();
    let run_id = step["run_id"].as_str().unwrap();
    let all = read_json(list(&sandbox, run_id));
    let tasks = json!([all[0], task("extra", "performance", &["src/m1.py"])]);
    let offered = prompts(prepare(&sandbox, run_id, &tasks));
    let map = read_json(list(&sandbox, run_id).with_file_name("dispatch-result-map.json"));
    assert_eq!(column(&map["entries"], "/task_id"), column(&tasks, "/task_id"));
    offered.iter().for_each(|prompt| assert_eq!(host.submit(prompt)["accepted_count"], 1));
    assert_eq!(Host::new(&sandbox).submit(&offered[0])["accepted_count"], 1, "it may be fixed");
    let status = sandbox.run(&["dispatch-status"]).json();
    assert_eq!([&status["total_tasks"], &status["missing_tasks"]], [2, 0]);
    assert_eq!(merge(&sandbox, run_id).exits(0).json()["accepted_count"], 2);
    assert_eq!(read_json(list(&sandbox, run_id)), json!([]));

    host.finish(sandbox.run(&["next-step"]).exits(0).json());
    assert_eq!(host.reviewed.len(), all.as_array().unwrap().len() + 1);
    assert_eq!(sandbox.findings()["status"], "complete");
}

#[test]
fn a_task_that_it_changes_replaces_ours_and_leaves_no_stray_file() {
    let mut sandbox = Sandbox::with_packets(2);
    sandbox.configure(json!({"packet_target_lines": 2000, "lenses": ["security"]}));
    sandbox.run(&["prepare-dispatch", "--run-id", "mine"]).exits(0);
    let mut tasks = read_json(list(&sandbox, "mine"));
    tasks[0]["file_paths"] = json!([source(1)]);
    let mut host = Host::new(&sandbox);
    host.submit(&prompts(prepare(&sandbox, "mine", &tasks))[0]);
    assert_eq!(host.reviewed, ["src/m1.py security"]);
    assert_eq!(merge(&sandbox, "mine").exits(0).json()["accepted_count"], 1);
}

#[test]
fn it_shares_a_plan_out_among_many_runs() {
    let sandbox = Sandbox::with_packets(12);
    sandbox.run(&["plan", "--lens=security"]).exits(0);
    let plan = read_json(sandbox.artifacts.join("audit_tasks.json"));
    let share =
        |index: usize| prompts(prepare(&sandbox, &format!("r{index}"), &json!([plan[index]])));
    let offered: Vec<_> = (0..12).flat_map(share).collect();
    assert_eq!(read_json(sandbox.artifacts.join("audit_tasks.json")), plan);
    sandbox.run(&["next-step", "--lens=security"]).exits(0);
    offered.iter().for_each(|prompt| drop(Host::new(&sandbox).submit(prompt)));
    assert_eq!(merge(&sandbox, "r0").exits(0).json()["accepted_count"], 1);
    assert_eq!(sandbox.run(&["next-step", "--lens=security"]).json()["report_status"], "complete");
}

#[test]
fn a_damaged_plan_is_named_though_there_is_a_run() {
    let sandbox = Sandbox::with_packets(1);
    prepare(&sandbox, "mine", &json!([task("a", "security", &["src/m0.py"])])).exits(0);
    write(sandbox.artifacts.join("audit_tasks.json"), "[{");
    write(sandbox.outside.join("results.json"), "[]");
    let run = sandbox.run(&["validate-results", "--results", "../results.json"]).exits(1);
    assert_contains(&run.stderr, &["damaged", "audit_tasks.json"]);
}

#[test]
fn every_fault_in_a_list_is_named() {
    let sandbox = Sandbox::with_packets(1);
    let tasks = json!([
        task("a", "security", &["../config.json"]),
        task("a", "elegance", &["src/m0.py"]),
        task(" ", "security", &[]),
    ]);
    let faults = ["no file in scope", "has this id", "not a lens", "one line", "is empty"];
    assert_contains(&prepare(&sandbox, "mine", &tasks).exits(1).stderr, &faults);
    let shapeless = prepare(&sandbox, "mine", &json!([{"task_id": "a"}])).exits(1);
    assert_contains(&shapeless.stderr, &["pending-audit-tasks.json", "unit_id"]);
    assert_eq!(prepare(&sandbox, "mine", &json!([])).exits(0).json()["packet_count"], 0);
}
