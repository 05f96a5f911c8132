//! Results that were written elsewhere.

use std::fs;

use serde_json::{Value, json};

use crate::harness::host::Host;
use crate::harness::{Sandbox, assert_contains, assert_valid, read_json, source, write};

/// A clean result for each task of the exported plan.
fn results(sandbox: &Sandbox) -> Vec<Value> {
    let tasks = read_json(sandbox.artifacts.join("audit_tasks.json"));
    assert_valid("audit-tasks", [&tasks]);
    let result = |task: &Value| {
        let counts = task["file_line_counts"].as_object().unwrap();
        let coverage =
            counts.iter().map(|(path, lines)| json!({"path": path, "total_lines": lines}));
        json!({
            "task_id": task["task_id"], "unit_id": task["unit_id"], "pass_id": task["pass_id"],
            "lens": task["lens"], "file_coverage": coverage.collect::<Value>(), "findings": [],
        })
    };
    tasks.as_array().unwrap().iter().map(result).collect()
}

fn saved(sandbox: &Sandbox, name: &str, results: &[Value]) -> String {
    let path = sandbox.outside.join(name);
    write(&path, json!(results).to_string());
    path.display().to_string()
}

#[test]
fn a_file_is_taken_in_whole_or_not_at_all_and_the_run_goes_on() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.run(&["plan"]).exits(0);
    let mut first = results(&sandbox);
    first.retain(|result| result["file_coverage"][0]["path"] == source(0));
    let mut bad = first.clone();
    bad[1]["file_coverage"][0]["total_lines"] = json!(77);
    let bad = saved(&sandbox, "bad.json", &bad);
    assert_eq!(
        sandbox.run(&["validate-results", "--results", &bad]).exits(1).json()["error_count"],
        1
    );
    assert_contains(
        &sandbox.run(&["--results", &bad]).exits(1).stderr,
        &["total_lines", "nothing in it"],
    );
    assert_eq!(sandbox.run(&["synthesize"]).exits(3).json()["status"], "incomplete");

    let good = saved(&sandbox, "worker_results_pending.json", &first);
    sandbox.run(&["validate-results", "--results", &good]).exits(0);
    assert_eq!(sandbox.run(&["--results", &good]).exits(0).paid_for(), [source(1)]);
    assert!(!fs::exists(good).unwrap());

    let report = sandbox.report();
    fs::remove_file(sandbox.root.join("audit-report.md")).unwrap();
    sandbox.run(&["synthesize"]).exits(0);
    assert_eq!(sandbox.report(), report);
}

#[test]
fn a_batch_stops_at_its_first_bad_file_and_single_step_launches_nothing() {
    let sandbox = Sandbox::with_packets(2);
    assert!(sandbox.run(&["--single-step"]).exits(3).launches.is_empty());
    let all = results(&sandbox);
    let folder = sandbox.outside.join("batch").display().to_string();
    saved(&sandbox, "batch/1.json", &all[..1]);
    saved(&sandbox, "batch/2.json", &[json!({"task_id": "nobody", "findings": []})]);
    saved(&sandbox, "batch/3.json", &all[1..]);
    assert_contains(
        &sandbox.run(&["ingest-results", "--batch-results", &folder]).exits(1).stderr,
        &["2.json"],
    );
    assert_eq!(sandbox.run(&["status"]).json()["pending_tasks"]["remaining"], all.len() - 1);
    fs::remove_file(sandbox.outside.join("batch/2.json")).unwrap();
    let envelope = sandbox.run(&["--single-step", "--batch-results", &folder]).exits(0).json();
    assert_eq!(envelope["progress_made"], true);
    assert!(sandbox.launches().is_empty());
}

#[test]
fn a_result_for_a_file_that_has_changed_is_refused() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.run(&["--single-step"]).exits(3);
    let file = saved(&sandbox, "results.json", &results(&sandbox));
    sandbox.write(&source(0), "def value():\n    return 7\n");
    assert_contains(
        &sandbox.run(&["ingest-results", "--results", &file]).exits(1).stderr,
        &["has changed"],
    );
}

#[test]
fn the_imports_that_a_blocked_run_suggests_work_as_printed() {
    for (index, name) in ["", "/all.json"].into_iter().enumerate() {
        let sandbox = Sandbox::with_packets(2);
        let handoff = sandbox.run(&["--max-runs", "1"]).exits(3).json()["handoff"].clone();
        let path = handoff["suggested_inputs"][index]["suggested_path"].as_str().unwrap();
        write(format!("{path}{name}"), json!(results(&sandbox)).to_string());
        let envelope =
            Host::new(&sandbox).json(handoff["suggested_commands"][index].as_str().unwrap(), "");
        assert_eq!(envelope["audit_state"]["status"], "complete");
    }
}

#[test]
fn an_imported_result_covers_what_its_task_showed() {
    let sandbox = crate::context::application();
    sandbox.run(&["--single-step"]).exits(3);
    let all = results(&sandbox);
    let is_flows = |result: &Value| result["task_id"].as_str().unwrap().starts_with("flows-");
    let (flows, reviews): (Vec<_>, Vec<_>) = all.into_iter().partition(is_flows);
    sandbox.run(&["--single-step", "--results", &saved(&sandbox, "a.json", &flows)]).exits(3);
    assert_eq!(sandbox.findings()["coverage"]["reviewed"], json!([]));
    sandbox.run(&["--single-step", "--results", &saved(&sandbox, "b.json", &reviews)]).exits(0);
}
