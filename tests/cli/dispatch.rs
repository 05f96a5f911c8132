//! The commands of packet dispatch, given good answers and bad.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use crate::harness::host::{Host, command_in, path};
use crate::harness::{
    Act, BINARY, Sandbox, Script, assert_contains, assert_valid, column, read, read_json, source,
    write,
};

struct Dispatch {
    step: Value,
    run_id: String,
    folder: PathBuf,
}

fn dispatch(sandbox: &Sandbox) -> Dispatch {
    let step = sandbox.run(&["next-step"]).exits(0).json();
    let run_id = step["run_id"].as_str().unwrap().to_owned();
    Dispatch { folder: sandbox.artifacts.join("runs").join(&run_id), step, run_id }
}

fn snapshot(sandbox: &Sandbox) -> BTreeMap<PathBuf, String> {
    let files = sandbox.artifact_files().into_iter().filter(|it| !it.ends_with("run.lock"));
    files.map(|path| (path.clone(), read(path))).collect()
}

#[test]
fn a_rejection_lists_every_error_and_writes_nothing() {
    let sandbox = Sandbox::with_packets(0);
    sandbox.write(&source(0), "a = 1  # BUG(security): Real\n");
    let mut host = Host::new(&sandbox);
    let prompt = host.prompts(&dispatch(&sandbox).step).remove(0);
    let mut answer = host.answer(&prompt);
    answer[0]["findings"][0]["severity"] = json!("severe");
    answer[0]["findings"][0]["affected_files"][0]["line_start"] = json!(7);
    answer[1] = answer[0].clone();
    let before = snapshot(&sandbox);
    let output = host.shell(&command_in(&prompt, "submit-packet"), &answer.to_string());
    assert_eq!(output.status.code(), Some(1));
    let parts = ["findings[0].severity", "line_start", "already has a result", "has no result"];
    assert_contains(&String::from_utf8_lossy(&output.stderr), &parts);
    assert_eq!(snapshot(&sandbox), before);
}

#[test]
fn thirty_two_submit_at_once() {
    let sandbox = Sandbox::with_packets(32);
    let Dispatch { step, run_id, .. } = dispatch(&sandbox);
    std::thread::scope(|scope| {
        for prompt in Host::new(&sandbox).prompts(&step) {
            let sandbox = &sandbox;
            scope.spawn(move || Host::new(sandbox).submit(&prompt));
        }
    });
    let status = sandbox.run(&["dispatch-status"]).exits(0).json();
    assert_valid("dispatch-status", [&status]);
    assert_eq!([&status["completed_packets"], &status["missing_tasks"]], [32, 0]);
    assert_eq!(
        sandbox.run(&["merge-and-ingest", "--run-id", &run_id]).exits(0).json()["status"],
        "completed"
    );
    assert_eq!(sandbox.run(&["dispatch-status"]).json()["dispatch_status"], "merged");
}

#[test]
fn no_id_leads_outside_the_run_and_a_sloppy_one_is_understood() {
    let sandbox = Sandbox::with_packets(1);
    let mut host = Host::new(&sandbox);
    let Dispatch { step, run_id, .. } = dispatch(&sandbox);
    let answer = host.answer(&host.prompts(&step)[0]);
    let packet = answer[0]["unit_id"].as_str().unwrap();
    let results = URL_SAFE_NO_PAD.encode(answer.to_string());
    let submit = |run: &str, packet: &str| {
        sandbox.run(&[
            "submit-packet",
            "--run-id",
            run,
            "--packet-id",
            packet,
            "--results-b64",
            &results,
        ])
    };
    let before = snapshot(&sandbox);
    for id in ["..", "/tmp", "", &format!("../runs/{run_id}")] {
        assert_contains(&submit(id, packet).exits(1).stderr, &["is not a run id"]);
        assert_contains(&submit(&run_id, id).exits(1).stderr, &["has no packet", packet]);
        sandbox.run(&["prepare-dispatch", "--run-id", id]).exits(1);
        sandbox.run(&["validate-result", "--run-id", &run_id, "--task-id", id]).exits(1);
    }
    assert_eq!(snapshot(&sandbox), before);
    let task = answer[0]["task_id"].as_str().unwrap();
    let check = || sandbox.run(&["validate-result", "--run-id", &run_id, "--task-id", task]);
    assert_contains(&check().exits(1).stderr, &["✗ invalid", "missing"]);
    assert_eq!(
        submit(&run_id, &format!(" {} ", packet.to_uppercase())).exits(0).json()["packet_id"],
        packet
    );
    assert_eq!(check().exits(0).stdout, format!("✓ valid: {task}\n"));
}

#[test]
fn a_merge_names_what_it_refuses_takes_the_rest_and_changes_nothing_twice() {
    let mut sandbox = Sandbox::with_packets(5);
    sandbox.configure(json!({"lenses": ["security"]}));
    let mut host = Host::new(&sandbox);
    let Dispatch { step, run_id, folder } = dispatch(&sandbox);
    host.prompts(&step).iter().for_each(|prompt| drop(host.submit(prompt)));
    let map = read_json(folder.join("dispatch-result-map.json"));
    assert_valid("dispatch-result-map", [&map]);
    let (paths, ids) =
        (column(&map["entries"], "/result_path"), column(&map["entries"], "/task_id"));
    let stray = |name: &str| folder.join("task-results").join(name);
    fs::rename(&paths[0], &paths[1]).unwrap();
    fs::rename(&paths[2], stray("moved.json")).unwrap();
    fs::copy(&paths[3], stray("copy.json")).unwrap();
    write(stray("unknown.json"), r#"{"task_id": "nobody", "findings": []}"#);
    write(stray("notes.txt"), "Done.");

    let merge = || sandbox.run(&["merge-and-ingest", "--run-id", &run_id]).exits(1);
    let first = merge();
    let merged = first.json();
    assert_eq!(merged["status"], "partial");
    assert_eq!(
        ["accepted_count", "rejected_count", "spurious_file_count"].map(|it| &merged[it]),
        [2, 3, 4]
    );
    let reasons = [
        "missing",
        "for another task",
        "outside the path",
        "duplicate",
        "unknown task",
        "notes.txt",
    ];
    assert_contains(&first.stderr, &[&reasons[..], &[&ids[0], &ids[1], &ids[2]]].concat());
    assert_valid("failed-tasks", [&read_json(folder.join("failed-tasks.json"))]);
    assert_valid("retry-dispatch", [&read_json(folder.join("retry-dispatch.json"))]);
    let before = snapshot(&sandbox);
    assert_eq!(merge().json()["accepted_count"], 0);
    assert_eq!(snapshot(&sandbox), before);

    let prepared = sandbox.run(&["prepare-dispatch", "--run-id", &run_id]).exits(0).json();
    assert_eq!([&prepared["packet_count"], &prepared["skipped_task_count"]], [3, 2]);
}

#[test]
fn the_wave_follows_the_host_the_limits_and_a_cooldown() {
    let mut sandbox = Sandbox::with_packets(8);
    sandbox.configure(json!({"quota": {
        "first_contact_concurrency": 7, "models": {"slow": {"requests_per_minute": 3}},
    }}));
    let quota = |env: &[(&str, &str)], flags: &[&str]| {
        let step = sandbox.spawn_with(env, &[&["next-step"], flags].concat()).finish().json();
        let quota = read_json(path(&step, "dispatch_quota"));
        assert_valid("dispatch-quota", [&quota]);
        quota
    };
    let desktop = [("CODEX_INTERNAL_ORIGINATOR_OVERRIDE", "Codex Desktop")];
    assert_eq!(quota(&[], &[])["wave_size"], 7);
    assert_eq!(quota(&desktop, &[])["wave_size"], 6);
    assert_eq!(quota(&desktop, &["--host-max-active-subagents", "4"])["wave_size"], 4);
    assert_eq!(quota(&[], &["--host-model", "slow"])["wave_size"], 2);

    let throttled = (0..8)
        .fold(Script::default(), |it, index| it.always(&source(index), Act::throttle(3000.0)));
    sandbox.script(throttled);
    sandbox.run(&["--max-wait", "1s"]).exits(3);
    let cooling = quota(&[], &[]);
    assert_eq!([&cooling["wave_size"], &cooling["quota_source_snapshot"]["remaining_pct"]], [1, 0]);
    assert_eq!(
        cooling["backoff_state"]["cooldown_until"],
        cooling["cooldown_until"].as_str().unwrap()
    );
}

#[test]
fn a_large_file_has_anchors_that_a_merge_does_not_mind() {
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.configure(
        json!({"model": "tiny", "quota": {"models": {"tiny": {"context_tokens": 6000}}}}),
    );
    sandbox
        .write(&source(0), (0..900).map(|it| format!("def f{it}(): pass\n")).collect::<String>());
    let prepared = sandbox.run(&["prepare-dispatch", "--run-id", "mine"]).exits(0).json();
    let warnings = read_json(prepared["dispatch_warnings_path"].as_str().unwrap());
    assert_valid("dispatch-warnings", [&warnings]);
    assert_eq!(column(&warnings, "/code"), ["oversized_packet"]);
    let anchors = sandbox
        .artifact_files()
        .into_iter()
        .find(|it| it.to_string_lossy().ends_with(".anchors.json"));
    assert_valid("file-anchors", [&read_json(anchors.unwrap())]);
    assert_eq!(
        Host::new(&sandbox).finish(dispatch(&sandbox).step),
        ["dispatch_review", "present_report"]
    );
}

#[test]
fn a_run_begins_in_an_empty_folder_or_with_nothing_left_but_not_among_other_files() {
    let sandbox = Sandbox::with_packets(1);
    let runs = sandbox.artifacts.join("runs");
    write(runs.join("taken/notes.txt"), "Mine.");
    fs::create_dir(runs.join("empty")).unwrap();
    let prepare = |id: &str| sandbox.run(&["prepare-dispatch", "--trust-repo", "--run-id", id]);
    assert_contains(&prepare("taken").exits(1).stderr, &["an unused run id"]);
    assert_eq!(prepare("empty").exits(0).json()["packet_count"], 1);
    let launched = sandbox.run(&[]).exits(0).launches.remove(0).task;
    assert_contains(&prepare(launched["run_id"].as_str().unwrap()).exits(1).stderr, &["launched"]);
    assert_eq!(prepare("late").exits(0).json()["packet_count"], 0);
}

#[test]
fn a_merge_finds_a_repository_that_has_moved_and_refuses_a_wrong_one() {
    let sandbox = Sandbox::with_packets(2);
    let mut host = Host::new(&sandbox);
    let Dispatch { step, run_id, .. } = dispatch(&sandbox);
    host.prompts(&step).iter().for_each(|prompt| drop(host.submit(prompt)));
    let moved = sandbox.outside.join("moved");
    fs::rename(&sandbox.root, &moved).unwrap();
    let artifacts = moved.join(".audit-artifacts");
    let merge = format!(
        "'{BINARY}' merge-and-ingest --run-id {run_id} --artifacts-dir '{}'",
        artifacts.display()
    );
    let refused = host.shell(&format!("{merge} --root \"$PWD\""), "");
    assert_contains(&String::from_utf8_lossy(&refused.stderr), &["has no file of run"]);
    assert_eq!(host.json(&merge, "")["changed_files"], json!([]));
    let next = host.json(&format!("'{BINARY}' next-step --root '{}'", moved.display()), "");
    assert_eq!(next["report_status"], "complete");
}
