//! The envelope, the reports and `status`.

use std::fs;

use nix::sys::signal::Signal;
use serde_json::json;

use crate::harness::{Sandbox, assert_contains, assert_valid, column, read, read_json, source};

fn with_findings() -> Sandbox {
    let sandbox = Sandbox::with_packets(4);
    for index in 0..4 {
        let text =
            format!("a = 1  # BUG(security): Leak {index}\nb = 2  # BUG(correctness): Slip\n");
        sandbox.write(&source(index), text);
    }
    sandbox
}

#[test]
fn every_json_output_fits_its_schema() {
    let sandbox = with_findings();
    let runs: [(&[&str], _, _); 3] = [
        (&["--max-runs", "1"], 3, "blocked"),
        (&[], 0, "complete"),
        (&["--provider", "builtin"], 0, "complete"),
    ];
    for (args, code, status) in runs {
        let envelope = sandbox.run(args).exits(code).json();
        assert_valid("envelope", [&envelope]);
        assert_eq!(envelope["audit_state"]["status"], status);
        assert_valid("audit-state", [&read_json(sandbox.artifacts.join("audit_state.json"))]);
        assert_valid("finding", sandbox.findings()["findings"].as_array().unwrap());
    }
    assert_valid("session-config", [&read_json(sandbox.config_path())]);
    let launches = sandbox.launches();
    assert_valid("worker-task", launches.iter().map(|launch| &launch.task));
    assert_valid("audit-task", launches.iter().flat_map(|it| it.tasks.as_array().unwrap()));
    let answers =
        sandbox.artifact_files().into_iter().filter(|it| it.ends_with("audit-results.json"));
    let answers: Vec<_> = answers.map(read_json).collect();
    assert_eq!(answers.len(), launches.len());
    assert_valid("audit-results", &answers);
    let statuses = sandbox.artifact_files().into_iter().filter(|it| it.ends_with("status.json"));
    assert_valid("run-status", &statuses.map(read_json).collect::<Vec<_>>());
}

#[test]
fn the_graph_fits_its_schema() {
    let sandbox = Sandbox::new();
    sandbox.write("app.py", "import util\n\n@app.route('/a')\ndef a():\n    return util.b()\n");
    sandbox.write("util.py", "def b():\n    return 1\n");

    sandbox.run(&["plan"]).exits(0);
    let bundle = read_json(sandbox.artifacts.join("graph_bundle.json"));
    assert_valid("graph-bundle", [&bundle]);
    assert!(["imports", "routes"].iter().all(|it| bundle["graphs"][it][0].is_object()));
}

#[test]
fn the_same_reviews_give_the_same_markdown() {
    let sandbox = with_findings();
    sandbox.run(&["--parallel", "4"]).exits(0);
    let report = sandbox.report();
    assert_contains(&report, &["- Findings: 8"]);
    assert!(report.find("## Work Blocks") < report.find("## Findings"));

    fs::remove_file(sandbox.root.join("audit-report.md")).unwrap();
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
    assert_eq!(sandbox.report(), report);
    sandbox.run(&["--fresh"]).exits(0);
    assert_eq!(sandbox.report(), report);
}

#[test]
fn the_store_and_the_report_can_move_out_of_the_repository() {
    let sandbox = with_findings();
    sandbox.run(&[]).exits(0);
    fs::rename(&sandbox.artifacts, sandbox.outside.join("cache")).unwrap();
    let run = sandbox.run(&["--artifacts-dir", "../cache", "--report", "../out/audit.md"]).exits(0);
    assert!(run.launches.is_empty() && !sandbox.artifacts.exists());
    assert_eq!(read(sandbox.outside.join("out/audit.md")), sandbox.report());
}

#[test]
fn the_text_summary_gives_the_result_and_the_report() {
    let sandbox = with_findings();
    let summary = sandbox.run(&["--format", "text"]).exits(0).stdout;
    assert!(summary.starts_with("Audit complete: 4 of 4 files reviewed, 8 findings"), "{summary}");
    assert_contains(&summary, &["src/m3.py:1", "Leak 3", "audit-report.md"]);
}

#[test]
fn status_follows_a_run_from_before_its_start_to_its_end() {
    let sandbox = Sandbox::with_packets(2);
    assert_contains(&sandbox.run(&["status"]).exits(1).stderr, &["holds no audit"]);
    let status = || sandbox.run(&["status"]).exits(0).json();

    sandbox.hold();
    let mut running = sandbox.spawn(&[]);
    running.wait_for(|run| run.launches.len() == 1 && status()["progress"]["packets_left"] == 2);
    let live = status();
    assert_eq!(live["status"], "active");
    assert_contains(live["running"].as_str().unwrap(), &["process"]);
    sandbox.release();
    running.finish().exits(0);

    let done = status();
    assert_eq!([&done["status"], &done["running"]], [&json!("complete"), &json!(null)]);
    assert_eq!(column(&done["recent_runs"], "/outcome"), ["success"; 2]);
}

#[test]
fn status_does_not_call_a_killed_run_active() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.hold();
    let mut running = sandbox.spawn(&[]);
    running.wait_for(|run| run.launches.len() == 1);
    running.signal(Signal::SIGKILL);
    running.finish();
    let status = sandbox.run(&["status"]).exits(0).json();
    assert_eq!(status["status"], "blocked");
    assert_contains(&status["blockers"].to_string(), &["run again to resume"]);
    sandbox.release();
    sandbox.run(&[]).exits(0);
}
