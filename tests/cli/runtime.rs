//! The project's own tests, run here or elsewhere, and the list of what is left.

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::harness::{
    Sandbox, assert_contains, assert_valid, column, read, read_json, source, write,
};

const UNSAFE: &str = "import os\n\ndef run(name):\n    os.system('ls ' + name)\n";
/// Tells its process id, and never ends.
const ENDLESS: &str = "echo $$ > ../pid.new; /bin/mv ../pid.new ../pid; exec /bin/sleep 600";

fn with_suite(script: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.write("app.py", UNSAFE);
    sandbox.configure(json!({"tests": {"command": ["sh", "-c", script]}}));
    sandbox
}

fn stored(sandbox: &Sandbox) -> Value {
    let report = read_json(sandbox.artifacts.join("runtime_validation_report.json"));
    assert_valid("runtime-validation-report", [&report]);
    report["results"][0].clone()
}

fn updates(sandbox: &Sandbox, results: Value) -> String {
    let path = sandbox.outside.join("updates.json");
    write(&path, json!({"results": results}).to_string());
    path.display().to_string()
}

#[test]
fn tests_run_only_on_request_and_their_result_stands_beside_the_findings() {
    let sandbox = with_suite("echo ran >> ../count; echo 3 passed");
    sandbox.run(&[]).exits(0);
    assert!(!sandbox.outside.join("count").exists());
    assert_eq!(sandbox.findings()["tests"], Value::Null);

    let envelope = sandbox.run(&["--run-tests"]).exits(0).json();
    assert_eq!(envelope["summary"]["tests"]["outcome"], "passed");
    let tasks = envelope["handoff"]["artifact_paths"]["runtime_validation_tasks"].as_str();
    assert_valid("runtime-validation-tasks", [&read_json(tasks.unwrap())]);
    assert_eq!(stored(&sandbox)["status"], "confirmed");
    assert_eq!(column(&sandbox.findings()["findings"], "/verdict"), ["unverified"]);
    assert_contains(&sandbox.report(), &["- Tests: passed", "\n3 passed\n"]);
    assert_contains(&read(sandbox.artifacts.join("audit-report.html")), &["Tests: passed"]);
    assert_contains(&sandbox.run(&["--format", "text"]).exits(0).stdout, &["Tests: passed"]);

    sandbox.write("other.py", "value = 1\n");
    sandbox.run(&["app.py"]).exits(0);
    assert_eq!(sandbox.findings()["tests"]["outcome"], "outdated");
    assert!(!sandbox.report().contains("3 passed"));
    assert_eq!(read(sandbox.outside.join("count")), "ran\n");
    sandbox.run(&["cleanup"]).exits(0);
    assert!(!sandbox.artifact_files().iter().any(|it| it.to_string_lossy().contains("runtime_")));
}

#[test]
fn a_failing_suite_leaves_the_exit_code_and_the_scope_alone() {
    let sandbox = with_suite("echo 'value = 1' > made.py; exit 1");
    sandbox.run(&["--run-tests"]).exits(0);
    let report = sandbox.findings();
    assert_eq!(report["tests"]["outcome"], "failed");
    assert_eq!(column(&report["coverage"]["reviewed"], "/path"), ["app.py"]);
}

#[test]
fn a_suite_that_cannot_run_is_inconclusive_and_says_why() {
    let sandbox = Sandbox::new();
    sandbox.write("app.py", UNSAFE);
    for why in ["tests.command", "go test ./...: not started"] {
        sandbox.run(&["--run-tests"]).exits(0);
        assert_eq!(stored(&sandbox)["status"], "inconclusive");
        assert_contains(stored(&sandbox)["summary"].as_str().unwrap(), &[why]);
        sandbox.write("go.mod", "module m\n");
    }
}

#[test]
fn tests_get_no_agent_keys_and_what_they_print_is_masked() {
    let mut sandbox = Sandbox::new();
    let password = "Zq8vLm2xRt7pWn4k";
    sandbox.write("settings.py", format!("db_password = \"{password}\"\n"));
    let script = "echo \"[$ANTHROPIC_API_KEY$GATEWAY_KEY] $APP_TOKEN $AREA $CI\"; /bin/cut -c16-31 settings.py";
    sandbox.configure(json!({
        "env_passthrough": ["GATEWAY_*"],
        "tests": {"command": ["sh", "-c", script], "env_passthrough": ["A*"]},
    }));
    let env = [
        ("ANTHROPIC_API_KEY", "made-up"),
        ("GATEWAY_KEY", "made-up"),
        ("APP_TOKEN", "made-up-token"),
        ("AREA", "north"),
    ];
    sandbox.spawn_with(&env, &["--run-tests"]).finish().exits(0);
    assert_eq!(stored(&sandbox)["evidence"], json!(["[] [masked] north true", "[masked]"]));
    assert!(!read(sandbox.artifacts.join("runtime_validation.log")).contains(password));
}

#[test]
fn a_signal_or_the_timeout_ends_the_suite() {
    let mut sandbox = with_suite(ENDLESS);
    let pid = sandbox.outside.join("pid");
    let mut running = sandbox.spawn(&["--run-tests"]);
    running.wait_for(|_| pid.exists());
    running.signal(Signal::SIGTERM);
    running.finish().exits(143);
    assert!(kill(Pid::from_raw(read(&pid).trim().parse().unwrap()), None).is_err());
    assert_eq!(stored(&sandbox)["status"], "inconclusive");

    sandbox.configure(json!({"tests": {"command": ["sh", "-c", ENDLESS], "timeout_ms": 1}}));
    sandbox.run(&["--run-tests"]).exits(0);
    assert_contains(&sandbox.report(), &["Tests: inconclusive", "stopped after"]);
}

#[test]
fn an_update_adds_to_evidence_about_the_same_code_only() {
    let sandbox = with_suite("echo ours");
    sandbox.run(&["--run-tests"]).exits(0);
    let update = |id, status| json!({"task_id": id, "status": status, "summary": "1 failed", "evidence": ["theirs"]});
    let bad = updates(&sandbox, json!([update("runtime:suite", "red")]));
    assert_contains(&sandbox.run(&["--updates", &bad]).exits(1).stderr, &["results[0].status"]);
    assert_eq!(stored(&sandbox)["status"], "confirmed");

    let both = json!([update("runtime:suite", "not_confirmed"), update("other", "confirmed")]);
    let file = updates(&sandbox, both);
    let run = sandbox.run(&["update-runtime-validation", "--updates", &file]).exits(0);
    assert_contains(&run.stderr, &["dropped 1 result"]);
    assert_eq!(stored(&sandbox)["evidence"], json!(["ours", "theirs"]));

    sandbox.write("app.py", "value = 1\n");
    sandbox.run(&["--updates", &file]).exits(0);
    assert_eq!(stored(&sandbox)["evidence"], json!(["theirs"]));
    assert_contains(&sandbox.report(), &["Tests: failed (imported). 1 failed"]);
}

#[test]
fn requeue_lists_what_no_model_has_covered() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.run(&["--lens", "security", &source(0)]).exits(0);
    assert_eq!(sandbox.run(&["requeue", "--lens", "security"]).exits(0).json()["task_count"], 1);
    let tasks = read_json(sandbox.artifacts.join("requeue_tasks.json"));
    assert_valid("audit-tasks", [&tasks]);
    let id = format!("requeue:security:{}", source(1));
    assert_eq!(tasks[0]["task_id"], id);
    let explained = sandbox.run(&["explain-task", &id]).exits(0).json();
    assert_eq!(column(&explained["pending_coverage"], "/path"), [source(1)]);
}

#[test]
fn a_suite_without_tests_has_not_passed() {
    let sandbox = Sandbox::new();
    sandbox.write("go.mod", "module m\n");
    std::os::unix::fs::symlink(sandbox.bin.join("sh"), sandbox.bin.join("go")).unwrap();
    // The shell takes `go test` for a call of this script.
    sandbox.write("test", "echo '? m [no test files]'\n");
    sandbox.run(&["--run-tests"]).exits(0);
    assert_contains(&sandbox.report(), &["Tests: inconclusive", "no test ran"]);
}
