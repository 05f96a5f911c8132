//! The contract with a template worker.

use serde_json::{Value, json};

use crate::builtin::made_up_key;
use crate::harness::{
    Act, Sandbox, Script, assert_contains, assert_valid, column, read, read_json, source,
};

const MARKED: &str =
    "def share(total):\n    return total / 0  # BUG(correctness): Divides by zero\n";

fn titles(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.findings()["findings"], "/title")
}

#[test]
fn a_worker_gets_its_task_its_prompt_and_the_environment() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(&source(0), MARKED);
    let run = sandbox.spawn_with(&[("INHERITED", "yes")], &["--timeout", "10m"]).finish().exits(0);
    let [launch] = &run.launches[..] else { panic!("{:?}", run.launches) };
    let run_id = launch.task["run_id"].as_str().unwrap();
    let folder = sandbox.artifacts.join("runs").join(run_id);
    let program = std::fs::canonicalize(crate::harness::BINARY).unwrap();
    let expected = json!({
        "contract_version": "audit-code-worker/v1alpha1",
        "run_id": run_id,
        "repo_root": sandbox.root,
        "artifacts_dir": sandbox.artifacts,
        "obligation_id": "audit_tasks_completed",
        "preferred_executor": "agent",
        "result_path": folder.join("result.json"),
        "worker_command": [program, "worker-run", "--task", folder.join("task.json")],
        "audit_results_path": folder.join("audit-results.json"),
        "pending_audit_tasks_path": folder.join("pending-audit-tasks.json"),
        "worker_command_mode": "deferred",
        "timeout_ms": 600_000,
        "max_retries": 0,
        "access": {
            "read_paths": [source(0)],
            "write_paths": [folder.join("audit-results.json"), folder.join("result.json")],
        },
    });
    assert_eq!(launch.task, expected);
    assert_eq!(launch.cwd, sandbox.root);
    assert_eq!(launch.env["INHERITED"], "yes");
    assert_contains(&column(&launch.tasks, "/lens").join(" "), &["correctness", "security"]);
    assert_eq!(launch.stdin, read(folder.join("prompt.md")));
    assert_contains(&launch.stdin, &["return total / 0", &column(&launch.tasks, "/task_id")[0]]);
    assert_eq!(titles(&sandbox), ["Divides by zero"]);
    assert!(!sandbox.report().contains("No model"));
}

#[test]
fn every_placeholder_is_replaced() {
    let mut sandbox = Sandbox::with_packets(1);
    let placeholders = "{repoRoot} {runId} {obligationId} {promptPath} {taskPath} {resultPath} \
        {auditResultsPath} {stdoutPath} {stderrPath} {uiMode} {timeoutMs} model={model} \
        {workerCommandJson} ${HOME}";
    let template = sandbox.worker_template(&placeholders.split(' ').collect::<Vec<_>>());
    sandbox.configure(json!({"subprocess_template": template, "timeout_ms": 500_000}));
    let run = sandbox.run(&["--model", "{runId}"]).exits(0);
    let task = &run.launches[0].task;
    let folder = sandbox.artifacts.join("runs").join(task["run_id"].as_str().unwrap());
    let expected = json!([
        sandbox.root,
        task["run_id"],
        "audit_tasks_completed",
        folder.join("prompt.md"),
        folder.join("task.json"),
        task["result_path"],
        task["audit_results_path"],
        folder.join("stdout.log"),
        folder.join("stderr.log"),
        "headless",
        "500000",
        "model={runId}",
        task["worker_command"].to_string(),
        "${HOME}",
    ]);
    assert_eq!(json!(run.launches[0].args), expected);
}

#[test]
fn an_answer_may_be_printed_bare_in_prose_or_in_a_fence() {
    let forms =
        ["ANSWER", "I read [all] of it: ANSWER That is all.", "Done.\n```json\nANSWER\n```"];
    for form in forms {
        let sandbox = Sandbox::with_packets(1);
        sandbox.write(&source(0), MARKED);
        sandbox.script(Script::default().always(&source(0), Act::Print(form.into())));
        assert_eq!(sandbox.run(&[]).exits(0).outcomes(), ["success"], "{form}");
        assert_eq!(titles(&sandbox), ["Divides by zero"]);
    }
}

#[test]
fn worker_run_judges_an_answer_during_a_run() {
    let sandbox = Sandbox::with_packets(1);
    let acts = [Act::Invalid, Act::Answer].map(|act| Act::ThenWorkerRun(act.into()));
    sandbox.script(Script::default().first(&source(0), acts));
    let run = sandbox.run(&[]).exits(0);
    assert_eq!(run.outcomes(), ["bad_output", "success"]);
    let paths = run.launches.iter().map(|launch| launch.task["result_path"].as_str().unwrap());
    let verdicts: Value = paths.map(read_json).collect();
    assert_valid("worker-result", verdicts.as_array().unwrap());
    assert_eq!(column(&verdicts, "/status"), ["failed", "completed"]);
    assert_contains(&verdicts[0]["errors"].to_string(), &["file_coverage[0].total_lines"]);
}

#[test]
fn a_vscode_task_can_run_the_worker_command_through_a_shell() {
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.write(&source(0), MARKED);
    let mut template = sandbox.worker_template(&[]);
    let worker = template["command_template"].as_array_mut().unwrap();
    worker.splice(..0, ["sh", "-c", "\"$@\" && {workerCommandShell}", "sh"].map(Value::from));
    sandbox.configure(json!({"vscode_task": template, "subprocess_template": null}));
    let run = sandbox.run(&["--provider", "vscode-task"]).exits(0);
    let verdict = read_json(run.launches[0].task["result_path"].as_str().unwrap());
    assert_eq!(verdict["status"], "completed");
    assert_eq!(column(&sandbox.findings()["findings"], "/reviewer"), ["vscode-task"]);
}

#[test]
fn a_secret_that_a_worker_quotes_is_masked_in_the_results() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(&source(0), format!("KEY = '{}'  # BUG(security): Leaks a key\n", made_up_key()));
    let run = sandbox.run(&[]).exits(0);
    assert_eq!(column(&sandbox.findings()["findings"], "/grounding"), ["grounded"]);
    let stored = ["audit-findings.json", "audit.db"].map(|it| read(sandbox.artifacts.join(it)));
    for output in stored.into_iter().chain([sandbox.report(), run.stdout]) {
        assert!(!output.contains(&made_up_key()));
    }
}

#[test]
fn only_the_visible_ui_echoes_a_worker() {
    let sandbox = Sandbox::with_packets(1);
    let act = Act::AnswerThen { stderr: "thinking aloud".into(), code: 0 };
    sandbox.script(Script::default().always(&source(0), act));
    assert!(!sandbox.run(&[]).exits(0).stderr.contains("thinking aloud"));

    let run = sandbox.run(&["--fresh", "--ui", "visible"]).exits(0);
    let packet = &column(&run.events_of("attempt_started"), "/packet_id")[0];
    assert_contains(&run.stderr, &[&format!("[{packet}] thinking aloud\n")]);
    assert_eq!(run.json()["audit_state"]["status"], "complete");
}
