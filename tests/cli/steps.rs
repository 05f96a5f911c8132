//! A host that follows the steps always gets a report, and nothing is reviewed twice.

use std::collections::BTreeSet;
use std::path::Path;

use serde_json::{Value, json};

use crate::harness::host::{Host, command_in, path};
use crate::harness::{
    Sandbox, assert_contains, assert_valid, column, read, read_json, source, write,
};

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::with_packets(3);
    sandbox.configure(json!({"verify": "high"}));
    sandbox
        .write(&source(0), "a = 1  # BUG(security): Real\nb = 2  # BUG(correctness): Imagined\n");
    sandbox
}

fn step(sandbox: &Sandbox, flags: &[&str]) -> Value {
    sandbox.run(&[&["next-step"], flags].concat()).exits(0).json()
}

#[track_caller]
fn assert_audited_once(host: &Host) {
    assert_eq!(host.reviewed.iter().collect::<BTreeSet<_>>().len(), host.reviewed.len());
    let report = host.sandbox.findings();
    assert_eq!(report["status"], "complete");
    assert_eq!(column(&report["findings"], "/verdict"), ["confirmed", "refuted"]);
    assert_eq!(column(&report["findings"], "/change"), ["new", "new"]);
    assert!(host.sandbox.launches().is_empty());
}

#[test]
fn by_packet_dispatch() {
    let sandbox = sandbox();
    let mut host = Host::new(&sandbox);
    let first = step(&sandbox, &[]);
    assert_eq!(step(&sandbox, &[]), first);
    assert_eq!(
        sandbox.run(&["status"]).exits(0).json()["pending_tasks"]["run_id"],
        first["run_id"]
    );
    assert_eq!(host.finish(first), ["dispatch_review", "dispatch_review", "present_report"]);
    assert_audited_once(&host);

    let report = sandbox.report();
    assert_eq!(step(&sandbox, &[])["step_kind"], "present_report");
    assert_eq!(sandbox.report(), report);
    for name in ["operator-handoff", "run-ledger", "active-dispatch"] {
        assert_valid(name, [&read_json(sandbox.artifacts.join(format!("{name}.json")))]);
    }

    sandbox.write(&source(1), "c = 3\n");
    host.reviewed.clear();
    host.finish(step(&sandbox, &[]));
    assert!(host.reviewed.iter().all(|it| it.starts_with(&source(1))), "{:?}", host.reviewed);
    assert_eq!(column(&sandbox.findings()["findings"], "/change"), ["persisting"; 2]);

    sandbox.run(&["cleanup"]).exits(0);
    assert_eq!(sandbox.artifact_files().len(), 3, "{:?}", sandbox.artifact_files());
}

#[test]
fn by_single_tasks() {
    let sandbox = sandbox();
    let mut host = Host::new(&sandbox);
    let mut kinds = host.finish(step(&sandbox, &["--host-can-dispatch-subagents", "false"]));
    assert_eq!(kinds.len(), host.reviewed.len() + 1);
    kinds.dedup();
    assert_eq!(kinds, ["single_task_fallback", "present_report"]);
    assert_audited_once(&host);
}

#[test]
fn the_capability_comes_from_the_flag_the_config_then_the_environment() {
    let mut sandbox = sandbox();
    let kind = |sandbox: &Sandbox, value, flags: &[&str]| {
        let env = [("AUDIT_CODE_HOST_CAN_DISPATCH", value)];
        sandbox.spawn_with(&env, &[&["next-step"], flags].concat()).finish().json()["step_kind"]
            .clone()
    };
    assert_eq!(kind(&sandbox, "no", &[]), "dispatch_review");
    assert_eq!(kind(&sandbox, "false", &[]), "single_task_fallback");
    sandbox.configure(json!({"host_can_dispatch_subagents": true}));
    assert_eq!(kind(&sandbox, "false", &[]), "dispatch_review");
    assert_eq!(
        kind(&sandbox, "true", &["--host-can-dispatch-subagents=false"]),
        "single_task_fallback"
    );
}

#[test]
fn a_headless_run_finishes_what_a_host_began_even_if_it_was_never_merged() {
    let sandbox = sandbox();
    let mut host = Host::new(&sandbox);
    let prompts = host.prompts(&step(&sandbox, &[]));
    prompts.iter().filter(|it| !it.contains(&source(2))).for_each(|it| drop(host.submit(it)));
    // The first is the verification.
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(0), source(2)]);
    assert_eq!(step(&sandbox, &[])["step_kind"], "present_report");
}

#[test]
fn a_host_finishes_what_a_headless_run_began() {
    let sandbox = Sandbox::with_packets(3);
    let paid = sandbox.run(&["--max-runs", "2"]).exits(3);
    let mut host = Host::new(&sandbox);
    let first = host.json(paid.json()["handoff"]["quick_start"].as_str().unwrap(), "");
    host.finish(first);
    assert!(
        host.reviewed.iter().all(|it| paid.paid_for().iter().all(|path| !it.starts_with(path)))
    );
    assert_eq!(sandbox.findings()["status"], "complete");
}

#[test]
fn a_host_that_never_answers_a_packet_gets_an_incomplete_report() {
    let sandbox = Sandbox::with_packets(2);
    let mut host = Host::new(&sandbox);
    let mut current = step(&sandbox, &[]);
    for _ in 0..4 {
        let prompts = host.prompts(&current);
        prompts.iter().filter(|it| !it.contains(&source(1))).for_each(|it| drop(host.submit(it)));
        let merge = command_in(&read(path(&current, "current_prompt")), "merge-and-ingest");
        assert_eq!(host.shell(&merge, "").status.code(), Some(1));
        current = step(&sandbox, &[]);
    }
    assert_eq!(
        [&current["step_kind"], &current["report_status"]],
        ["present_report", "incomplete"]
    );
    let prompt = read(path(&current, "current_prompt"));
    assert_contains(&prompt, &[&source(1), "no valid answer"]);
    host.finish(host.json(&command_in(&prompt, "next-step"), ""));
    assert_eq!(sandbox.findings()["status"], "complete");
}

#[test]
fn a_host_that_only_asks_is_told_so_and_then_stopped_and_loses_nothing() {
    for flag in ["--host-can-dispatch-subagents=true", "--host-can-dispatch-subagents=false"] {
        let sandbox = sandbox();
        let is_told = |step: &Value| read(path(step, "current_prompt")).contains("has come back");
        let first = step(&sandbox, &[flag]);
        assert!(!is_told(&first));
        let draft =
            Path::new(path(&first, "active_review_task")).with_file_name("audit-results.json");
        write(&draft, "[{");
        for _ in 0..4 {
            assert_eq!(step(&sandbox, &[flag]), first);
            assert!(is_told(&first));
        }
        assert_eq!(read(&draft), "[{");

        let record = draft.with_file_name("offered.json");
        let mut offered = read_json(&record);
        offered["idle_since"] = json!("2000-01-01T00:00:00.000Z");
        write(&record, offered.to_string());
        let stopped = step(&sandbox, &[flag]);
        assert_eq!(stopped["step_kind"], "blocked");
        assert_contains(
            &read(path(&stopped, "current_prompt")),
            &["no answer has come back in 30m"],
        );

        let mut host = Host::new(&sandbox);
        let next = host.follow(&step(&sandbox, &[flag]));
        assert!(!is_told(&next));
        host.finish(next);
        assert_audited_once(&host);
    }
}

#[test]
fn work_that_a_step_held_back_is_neither_missing_nor_set_aside() {
    let sandbox = Sandbox::with_packets(3);
    let mut host = Host::new(&sandbox);
    let flags = ["--max-runs=1", "--lens=security"];
    let merge = |step: &Value| {
        sandbox.run(&["merge-and-ingest", "--run-id", step["run_id"].as_str().unwrap()])
    };
    let single = step(&sandbox, &[flags[1], "--host-can-dispatch-subagents=false"]);
    assert_eq!(merge(&single).exits(1).json()["rejected_count"], 1);
    for _ in 0..2 {
        assert_eq!(merge(&step(&sandbox, &flags)).exits(1).json()["rejected_count"], 1);
    }
    // Each of these merges exits 0.
    assert_eq!(host.finish(step(&sandbox, &flags)).len(), 3);
    assert_eq!(column(&sandbox.findings()["coverage"]["not_reviewed"], "/path").len(), 1);
}

#[test]
fn one_bad_result_in_the_answer_to_a_whole_run_costs_none_of_the_others() {
    let sandbox = Sandbox::with_packets(3);
    let mut host = Host::new(&sandbox);
    let first = step(&sandbox, &["--lens=security"]);
    let mut results: Vec<_> =
        host.prompts(&first).iter().map(|it| host.answer(it)[0].clone()).collect();
    results[0]["findings"] = "none".into();
    results.push(results[1].clone());
    let task = read_json(path(&first, "active_review_task"));
    write(task["audit_results_path"].as_str().unwrap(), Value::from(results).to_string());
    let next = step(&sandbox, &["--lens=security", "--host-can-dispatch-subagents=false"]);
    assert_eq!(next["summary"], "Waiting for review: 2 tasks in 2 packets.");
}

#[test]
fn a_single_task_that_is_always_rejected_is_set_aside() {
    let sandbox = Sandbox::with_packets(1);
    let flags = ["--host-can-dispatch-subagents=false", "--lens=security"];
    for _ in 0..3 {
        let current = step(&sandbox, &flags);
        write(path(&current, "audit_results"), r#"[{"task_id": "x", "findings": []}]"#);
        let worker =
            Host::new(&sandbox).shell(current["allowed_commands"][0].as_str().unwrap(), "");
        assert_eq!(worker.status.code(), Some(1));
    }
    assert_eq!(step(&sandbox, &flags)["report_status"], "incomplete");
}

#[test]
fn a_file_that_changes_under_review_is_offered_again_and_a_late_answer_still_counts() {
    let sandbox = Sandbox::with_packets(2);
    let mut host = Host::new(&sandbox);
    let first = step(&sandbox, &[]);
    let prompts = host.prompts(&first);
    sandbox.write(&source(0), "def value():\n    return 9\n");
    assert_ne!(step(&sandbox, &[])["run_id"], first["run_id"]);
    prompts.iter().for_each(|prompt| drop(host.submit(prompt)));
    let [offered] = &host.prompts(&step(&sandbox, &[]))[..] else { panic!("one packet is left") };
    assert_contains(offered, &["return 9"]);
}

#[test]
fn a_bad_config_is_a_blocked_step() {
    let mut sandbox = sandbox();
    sandbox.configure(json!({"timeout_ms": "soon"}));
    let blocked = step(&sandbox, &[]);
    assert_valid("step", [&blocked]);
    assert_eq!([&blocked["step_kind"], &blocked["status"]], ["blocked", "blocked"]);
    assert_contains(&read(path(&blocked, "operator_handoff")), &["timeout_ms"]);
    sandbox.configure(json!({"timeout_ms": 1000}));
    let command = command_in(&read(path(&blocked, "current_prompt")), "next-step");
    assert_eq!(Host::new(&sandbox).json(&command, "")["repo_root"], blocked["repo_root"]);
}

#[test]
fn local_subprocess_hands_off_with_a_command_that_keeps_the_scope() {
    let sandbox = sandbox();
    let envelope = sandbox.run(&["--provider", "local-subprocess", &source(1)]).exits(3).json();
    assert_valid("envelope", [&envelope]);
    let handoff = &envelope["handoff"];
    assert_eq!(handoff["suggested_commands"], json!([handoff["quick_start"]]));
    assert_valid(
        "worker-task",
        [&read_json(handoff["file_map"]["current_task"].as_str().unwrap())],
    );
    let mut host = Host::new(&sandbox);
    let first = host.json(handoff["quick_start"].as_str().unwrap(), "");
    assert_eq!(first["run_id"], handoff["active_review_run"]["run_id"]);
    host.finish(first);
    assert!(host.reviewed.iter().all(|it| it.starts_with(&source(1))));
    sandbox.run(&["--provider", "local-subprocess", &source(1)]).exits(0);
}

#[test]
fn no_secret_stays_in_the_artifacts_once_the_report_is_there() {
    let sandbox = Sandbox::with_packets(0);
    let token = format!("ghp_{}", "Zq8vN2xK7pLw4RtY9mBc3HdF6sJg1AeU5oVi");
    sandbox.write(&source(0), format!("token = '{token}'  # BUG(security): Leak\n"));
    Host::new(&sandbox).finish(step(&sandbox, &[]));
    for file in sandbox.artifact_files() {
        assert!(!read(&file).contains(&token), "{}", file.display());
    }
}
