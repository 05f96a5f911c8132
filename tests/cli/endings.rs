//! Only a reviewer that finished makes a review, and no finding that was paid for is lost.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::harness::{Act, Sandbox, Script, assert_contains, column, source, write};

const FLAWED: &str = "x = 1 / 0  # BUG(correctness): Divides by zero\n";
const ONCE: [&str; 2] = ["--max-runs", "1"];

fn failing_after_an_answer() -> [Act; 4] {
    let then = |stderr: &str, code| Act::AnswerThen { stderr: stderr.into(), code };
    [
        then("429 Too Many Requests\nretry-after: 0.01", 1),
        then("", 137),
        Act::AnswerThenHang,
        Act::Print("<think>ANSWER so".into()),
    ]
}

fn sandbox(text: &str, act: Act) -> Sandbox {
    let mut sandbox = Sandbox::with_packets(0);
    if matches!(act, Act::AnswerThenHang) {
        sandbox.configure(json!({"timeout_ms": 3000}));
    }
    sandbox.write(&source(0), text);
    sandbox.script(Script::default().always(&source(0), act));
    sandbox
}

#[test]
fn an_empty_answer_from_a_worker_that_did_not_finish_is_no_review() {
    let others = [
        Act::AnswerThen { stderr: "oops".into(), code: 1 },
        Act::Print(
            "ANSWER\n{\"error\": {\"type\": \"overloaded_error\", \"retry_after\": 0.01}}".into(),
        ),
        Act::Print(r#"{"results": ANSWER, "error": "the model is gone"}"#.into()),
        Act::Print("[{\"task_id\": \"x\", \"findings\": [{\"title\": \"As in\nANSWER".into()),
    ];
    for act in failing_after_an_answer().into_iter().chain(others) {
        let sandbox = sandbox("x = 1\n", act.clone());
        sandbox.run(&ONCE).exits(3);
        sandbox.script(Script::default());
        assert_eq!(sandbox.run(&["--timeout", "3m"]).exits(0).paid_for(), [source(0)], "{act:?}");
    }
}

#[test]
fn the_findings_of_an_unfinished_review_outlast_a_silent_second_one() {
    for act in
        failing_after_an_answer().into_iter().chain([Act::Print("ANSWER [{\"task_id".into())])
    {
        let sandbox = sandbox(FLAWED, act.clone());
        let silent = Act::Report { findings: vec![], resolved: vec![] };
        sandbox.script(Script::default().first(&source(0), [act.clone(), silent]));
        assert_eq!(sandbox.run(&["--fail-on", "high"]).exits(4).launches.len(), 2, "{act:?}");
    }
}

#[test]
fn a_worker_that_exits_1_with_findings_has_finished() {
    let sandbox = sandbox(FLAWED, Act::AnswerThen { stderr: "1 problem".into(), code: 1 });
    assert_eq!(sandbox.run(&[]).exits(0).outcomes(), ["success"]);
    assert_eq!(column(&sandbox.findings()["findings"], "/title"), ["Divides by zero"]);
}

#[test]
fn no_answer_that_is_cut_is_a_clean_review() {
    let sandbox = sandbox("x = 1\n", Act::Answer);
    let answer = sandbox.run(&[]).exits(0).launches[0].task["audit_results_path"]
        .as_str()
        .map(crate::harness::read)
        .unwrap();
    let mut random = fastrand::Rng::with_seed(13);
    for _ in 0..12 {
        let cut = &answer[..random.usize(..answer.len())];
        sandbox.script(Script::default().always(&source(0), Act::Print(cut.into())));
        sandbox.run(&[&ONCE[..], &["--fresh"]].concat()).exits(3);
    }
}

#[test]
fn a_verification_that_failed_is_asked_again_by_the_next_run() {
    let mut sandbox = sandbox(FLAWED, Act::Answer);
    sandbox.configure(json!({"verify": "high"}));
    sandbox.script(
        Script::default()
            .first(&source(0), [Act::Answer, Act::crash(), Act::crash(), Act::crash()]),
    );
    sandbox.run(&[]).exits(0);
    assert_contains(&sandbox.report(), &["1 finding still to verify"]);
    assert_eq!(sandbox.run(&[]).exits(0).launches.len(), 1);
}

#[test]
fn a_program_that_cannot_be_executed_says_so() {
    let sandbox = Sandbox::with_packets(1);
    let stub = sandbox.bin.join("claude");
    write(&stub, "echo 'Error: claude native binary not installed.' >&2\nexit 1\n");
    fs::set_permissions(&stub, Permissions::from_mode(0o755)).unwrap();
    for command in ["doctor", "run-to-completion"] {
        let run = sandbox.run(&[command, "--provider", "claude-code"]).exits(1);
        assert_contains(&(run.stdout + &run.stderr), &["cannot be executed", "--allow-scripts"]);
    }
}

#[test]
fn the_journal_of_another_database_is_discarded() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.run(&[]).exits(0);
    let fixture = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/fixtures/1aa3aa9/killed/artifacts/audit.db-wal"
    );
    let before = sandbox.store_contents();
    fs::copy(fixture, sandbox.artifacts.join("audit.db-wal")).unwrap();
    sandbox.run(&["plan"]).exits(0);
    assert_eq!(sandbox.store_contents(), before);
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
}

#[test]
fn a_models_prose_about_errors_is_no_error() {
    let prose =
        "No defects. When the daily limit is reached, withdraw() raises on insufficient funds.";
    assert_eq!(
        sandbox("x = 1\n", Act::Print(prose.into())).run(&ONCE).exits(3).outcomes(),
        ["bad_output"]
    );
}
