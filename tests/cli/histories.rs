//! Histories of branches, scopes, reverts and guards, after which the gate must still be right.

mod random;

use std::fs;

use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::harness::{Act, Run, Sandbox, Script, column};

const GATE: [&str; 3] = ["--fail-on", "high", "--only-new"];
/// The main line is what is committed, and a branch is an edit on top of it.
const BRANCH: [&str; 5] = ["--fail-on", "high", "--only-new", "--since", "HEAD"];

const PAY: &str = "pay.py";
const CALLER: &str = "caller.py";
const TITLE: &str = "Division by zero";
const FAULTY: &str = "def share(total, n):\n    log(total)\n    return total / n\n";
const FIXED: &str = "def share(total, n):\n    log(total)\n    return total / max(n, 1)\n";
const GUARDED: &str = "def share(total, n):\n    assert n\n    return total / n\n";
const OPEN_CALL: &str = "def bill(group):\n    return share(100, len(group))\n";
const GUARDED_CALL: &str = "def bill(group):\n    return share(100, len(group) or 1)\n";

fn repository() -> Sandbox {
    let mut sandbox = Sandbox::with_packets(0);
    sandbox.configure(json!({"rules_first": false}));
    sandbox.write(".gitignore", "audit-report.md\n");
    sandbox
}

fn division(path: &str) -> Value {
    json!({"path": path, "line_start": 3, "quote": "return total / n"})
}

/// A review with one finding at these places.
fn finding(severity: &str, places: &[Value]) -> Act {
    let finding = json!({"lens": "correctness", "title": TITLE, "category": "zero", "severity": severity, "affected_files": places});
    Act::Report { findings: vec![finding], resolved: Vec::new() }
}

fn reports() -> Act {
    finding("high", &[division(PAY)])
}

fn silent() -> Act {
    Act::Report { findings: Vec::new(), resolved: Vec::new() }
}

fn noted(text: &str) -> String {
    format!("{text}# A note.\n")
}

/// Runs with `text` in `PAY`, whose reviewer acts so.
fn run(sandbox: &Sandbox, text: &str, act: Act, args: &[&str]) -> Run {
    sandbox.write(PAY, text);
    sandbox.script(Script::default().always(PAY, act));
    sandbox.run(args)
}

/// The same, with `text` committed to the main line.
fn night(sandbox: &Sandbox, text: &str, act: Act, args: &[&str]) -> Run {
    sandbox.write(PAY, text);
    sandbox.commit();
    run(sandbox, text, act, args)
}

fn listed(sandbox: &Sandbox, key: &str) -> Vec<String> {
    column(&sandbox.findings()["findings"], &format!("/{key}"))
}

fn resolved(sandbox: &Sandbox) -> Vec<String> {
    column(&sandbox.findings()["resolved"], "/id")
}

/// A flaw lands on the main line, and the reviewer misses it after an unrelated edit.
fn red_main() -> Sandbox {
    let sandbox = repository();
    night(&sandbox, "x = 1\n", silent(), &[]).exits(0);
    night(&sandbox, FAULTY, reports(), &GATE).exits(4);
    night(&sandbox, &noted(FAULTY), silent(), &GATE).exits(4);
    sandbox
}

#[test]
fn an_unmerged_fix_leaves_main_red() {
    let sandbox = red_main();
    run(&sandbox, FIXED, silent(), &BRANCH).exits(0);
    assert!(run(&sandbox, &noted(FAULTY), silent(), &GATE).exits(4).launches.is_empty());
}

#[test]
fn a_branchs_rating_is_not_mains() {
    let sandbox = repository();
    night(&sandbox, FAULTY, reports(), &[]).exits(0);
    night(&sandbox, &noted(FAULTY), silent(), &["--fail-on", "high"]).exits(4);
    run(&sandbox, &noted(GUARDED), finding("low", &[division(PAY)]), &["--since", "HEAD"]).exits(0);
    run(&sandbox, &noted(FAULTY), silent(), &["--fail-on", "high"]).exits(4);
    assert_eq!(listed(&sandbox, "severity"), ["high"]);
}

#[test]
fn reverting_the_fix_of_a_finding_that_was_never_accepted_is_red_again() {
    let sandbox = red_main();
    let ids = listed(&sandbox, "id");
    night(&sandbox, FIXED, silent(), &GATE).exits(0);
    night(&sandbox, &noted(FAULTY), silent(), &GATE).exits(4);
    assert_eq!(listed(&sandbox, "id"), ids);
}

#[test]
fn a_scoped_synthesize_forgets_nothing() {
    let sandbox = repository();
    sandbox.write(CALLER, OPEN_CALL);
    night(&sandbox, FAULTY, reports(), &[]).exits(0);
    sandbox.run(&["synthesize", CALLER]).exits(0);
    sandbox.run(&GATE).exits(0);
    assert_eq!(listed(&sandbox, "change"), ["persisting"]);
}

#[test]
fn synthesize_accepts_no_regression() {
    let sandbox = repository();
    night(&sandbox, FAULTY, reports(), &[]).exits(0);
    night(&sandbox, FIXED, silent(), &GATE).exits(0);
    night(&sandbox, FAULTY, silent(), &["synthesize"]).exits(0);
    sandbox.run(&GATE).exits(4);
    assert_eq!(listed(&sandbox, "change"), ["regressed"]);
}

#[test]
fn a_successful_retry_clears_the_failures() {
    let sandbox = repository();
    sandbox.write(CALLER, OPEN_CALL);
    sandbox.run(&[]).exits(0);
    // Another file is reviewed in each run, so the failures count against `PAY`.
    for edit in 0..2 {
        sandbox.write(CALLER, format!("{OPEN_CALL}edit = {edit}\n"));
        night(&sandbox, FIXED, Act::crash(), &[]).exits(3);
    }
    assert!(run(&sandbox, FIXED, silent(), &[]).exits(3).launches.is_empty());
    assert_eq!(sandbox.run(&["--retry-failed"]).exits(0).paid_for(), [PAY]);
    assert_eq!(sandbox.run(&["--lens", "performance"]).exits(0).paid_for(), [CALLER, PAY]);
}

#[test]
fn commands_that_only_show_things_write_nothing_to_the_store() {
    let sandbox = repository();
    night(&sandbox, GUARDED, silent(), &[]).exits(0);
    night(&sandbox, FAULTY, reports(), &[]).exits(0);
    sandbox.write(PAY, GUARDED);
    let before = sandbox.store_contents();
    for args in [&["explain", PAY][..], &["plan"], &["findings"], &["status"]] {
        sandbox.run(args).exits(0);
        assert_eq!(sandbox.store_contents(), before, "{args:?}");
    }
}

#[test]
fn pull_requests_that_share_a_store_keep_their_own_findings() {
    let sandbox = repository();
    night(&sandbox, GUARDED, silent(), &[]).exits(0);
    run(&sandbox, FAULTY, reports(), &BRANCH).exits(4);
    let ids = listed(&sandbox, "id");

    run(&sandbox, &format!("{GUARDED}limit = 5\n"), silent(), &BRANCH).exits(0);
    assert_eq!((listed(&sandbox, "id"), resolved(&sandbox)), (vec![], vec![]));

    run(&sandbox, &noted(FAULTY), silent(), &BRANCH).exits(4);
    assert_eq!(listed(&sandbox, "id"), ids);
}

#[test]
fn a_branchs_finding_on_a_line_that_it_did_not_touch_stays_out_of_main() {
    for (main, branch) in [(GUARDED, FAULTY), (FAULTY, &format!("{FAULTY}share(1, 0)\n"))] {
        let sandbox = repository();
        night(&sandbox, main, silent(), &[]).exits(0);
        run(&sandbox, branch, reports(), &["--since", "HEAD"]).exits(0);
        assert_eq!(listed(&sandbox, "title"), [TITLE]);
        for text in [main, &noted(main)] {
            run(&sandbox, text, silent(), &GATE).exits(0);
            assert_eq!((listed(&sandbox, "id"), resolved(&sandbox)), (vec![], vec![]));
        }
    }
}

/// A silent review of `after` leaves open the finding that was at `place` in `before`.
#[track_caller]
fn assert_outlasts(place: Value, before: &str, after: &str) {
    let sandbox = repository();
    night(&sandbox, before, finding("high", &[place]), &GATE).exits(4);
    let ids = listed(&sandbox, "id");
    night(&sandbox, after, silent(), &GATE).exits(4);
    assert_eq!((listed(&sandbox, "id"), resolved(&sandbox)), (ids, vec![]));
}

#[test]
fn a_finding_with_no_line_outlasts_an_unrelated_edit() {
    assert_outlasts(json!({"path": PAY}), FAULTY, &format!("import math\n{FAULTY}"));
}

#[test]
fn an_edited_comment_in_the_quoted_lines_is_no_change_of_code() {
    let quote = "log(total)\n    # Split it evenly.\n    return total / n  # Rounds down.";
    let before = format!("def share(total, n):\n    {quote}\n");
    for comment in ["Split it evenly", "Rounds down"] {
        let place = json!({"path": PAY, "line_start": 2, "line_end": 4, "quote": quote});
        assert_outlasts(place, &before, &before.replace(comment, "Each pays the same"));
    }
}

#[test]
fn a_resolved_id_follows_a_rename() {
    let sandbox = repository();
    night(&sandbox, FAULTY, reports(), &[]).exits(0);
    let ids = listed(&sandbox, "id");
    night(&sandbox, FIXED, silent(), &GATE).exits(0);
    sandbox.git(&["mv", PAY, "money.py"]);
    assert!(sandbox.run(&GATE).exits(0).launches.is_empty());

    sandbox.write("money.py", noted(FAULTY));
    sandbox.script(Script::default().always("money.py", finding("high", &[division("money.py")])));
    sandbox.run(&GATE).exits(4);
    assert_eq!(listed(&sandbox, "id"), ids);
    assert_eq!(listed(&sandbox, "change"), ["regressed"]);
}

#[test]
fn a_killed_runs_answer_is_not_paid_for_again_after_a_rename() {
    let sandbox = repository();
    sandbox.write(PAY, "a = 1 / n  # BUG(correctness): Paid for\n");
    sandbox.hold();
    let mut running = sandbox.spawn(&[]);
    running.wait_for(|run| run.launches.len() == 1);
    running.signal(Signal::SIGSTOP);
    sandbox.release();
    crate::harness::wait_until(|| {
        sandbox.artifact_files().iter().any(|it| it.ends_with("exit.json"))
    });
    drop(running);

    fs::rename(sandbox.root.join(PAY), sandbox.root.join("money.py")).unwrap();
    assert!(sandbox.run(&GATE).exits(4).launches.is_empty());
    assert_eq!(listed(&sandbox, "affected_files/0/path"), ["money.py"]);
}

/// Runs the gate with `text` in `CALLER`. Every claim gets this verdict.
fn with_caller(sandbox: &Sandbox, text: &str, verdict: &Value) -> Run {
    let act = Act::Rule(json!({TITLE: verdict}));
    sandbox.write(CALLER, text);
    sandbox.script(Script::default().always(PAY, act.clone()).always(CALLER, act));
    sandbox.run(&GATE)
}

/// The titles of the claims that a run rechecked.
fn rechecked(run: &Run) -> Vec<String> {
    let tasks = run.launches.iter().flat_map(|launch| launch.tasks.as_array().unwrap());
    let has_tag =
        |task: &Value, tag| task["tags"].as_array().is_some_and(|it| it.contains(&json!(tag)));
    let rechecks =
        tasks.filter(|task| has_tag(task, "recheck") && has_tag(task, "lens_verification"));
    rechecks.flat_map(|task| column(&task["claims"], "/title")).collect()
}

#[test]
fn a_finding_is_rechecked_when_the_code_that_it_cites_in_another_file_changes() {
    for (verdict, exit) in [("refuted", 0), ("confirmed", 4), ("uncertain", 4)] {
        let verdict = json!({"verdict": verdict, "reason": "Read the call."});
        let sandbox = repository();
        sandbox.write(CALLER, OPEN_CALL);
        let call =
            json!({"path": CALLER, "line_start": 2, "quote": "return share(100, len(group))"});
        night(&sandbox, FAULTY, finding("high", &[division(PAY), call]), &GATE).exits(4);
        let ids = listed(&sandbox, "id");
        assert!(sandbox.run(&GATE).exits(4).launches.is_empty());

        let shifted = with_caller(&sandbox, &format!("import math\n{OPEN_CALL}"), &verdict);
        assert_eq!(shifted.exits(4).paid_for(), [CALLER]);

        assert_eq!(rechecked(&with_caller(&sandbox, GUARDED_CALL, &verdict).exits(exit)), [TITLE]);
        assert_eq!(listed(&sandbox, "id"), if exit == 0 { vec![] } else { ids });
        assert!(sandbox.run(&GATE).exits(exit).launches.is_empty());
    }
}

#[test]
fn a_finding_that_a_guard_refuted_is_rechecked_when_the_guard_goes() {
    let guard = json!({"path": CALLER, "line_start": 2, "line_end": 2, "quote": "len(group) or 1"});
    for (refutation, second_verdict) in [
        (
            json!({"verdict": "refuted", "reason": "The call guards it.", "cites": [guard]}),
            "confirmed",
        ),
        (json!({"verdict": "refuted", "reason": "See caller.py:2."}), "uncertain"),
        (json!({"verdict": "refuted", "reason": "The call in caller.py guards it."}), "confirmed"),
    ] {
        let mut sandbox = repository();
        sandbox.configure(json!({"verify": "high"}));
        sandbox.write(PAY, FAULTY.replace("/ n", &format!("/ n  # BUG(correctness): {TITLE}")));
        with_caller(&sandbox, GUARDED_CALL, &refutation).exits(0);
        assert_eq!(listed(&sandbox, "verdict"), ["refuted"]);
        let ids = listed(&sandbox, "id");
        assert!(sandbox.run(&GATE).exits(0).launches.is_empty());

        let verdict = json!({"verdict": second_verdict, "reason": "Nothing guards it."});
        assert_eq!(rechecked(&with_caller(&sandbox, OPEN_CALL, &verdict).exits(4)), [TITLE]);
        assert_eq!(listed(&sandbox, "id"), ids);
        assert_eq!(listed(&sandbox, "verdict"), [second_verdict]);
        assert!(sandbox.run(&GATE).exits(4).launches.is_empty());
    }
}

#[test]
fn a_finding_follows_a_rename_that_also_edits_its_neighbours() {
    let sandbox = red_main();
    fs::remove_file(sandbox.root.join(PAY)).unwrap();
    sandbox.write("bill.py", "def part(total, n, why):\n    trace(why)\n    return total / n\n");
    sandbox.run(&GATE).exits(4);
    assert_eq!(listed(&sandbox, "affected_files/0/path"), ["bill.py"]);
}
