//! Severe findings go to a second reviewer, once.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{Act, Sandbox, Script, assert_contains, column};

const PAY: &str = "src/pay.py";
const SOURCE: &str = "a = 1  # BUG(security): Real\nb = 2  # BUG(security): Imagined\n\
    c = 3  # BUG(correctness): Overstated\nd = 4  # BUG(correctness): Unclear\n";

fn sandbox() -> Sandbox {
    let mut sandbox = Sandbox::with_packets(0);
    sandbox.configure(json!({"verify": "high"}));
    sandbox.write(PAY, SOURCE);
    sandbox
}

fn rulings() -> Act {
    Act::Rule(json!({
        "Real": {"verdict": "confirmed", "reason": "Traced.", "severity": "critical"},
        "Imagined": {"verdict": "refuted", "reason": "Line 1 guards it."},
        "Overstated": {"verdict": "confirmed", "reason": "Only staff.", "severity": "low"},
        "Unclear": {"verdict": "Uncertain", "reason": "Depends on the caller."},
    }))
}

/// "title severity verdict" of each finding, sorted.
fn verdicts(sandbox: &Sandbox) -> Vec<String> {
    let row = |it: &Value| {
        ["title", "severity", "verdict"].map(|key| it[key].as_str().unwrap()).join(" ")
    };
    let mut rows: Vec<_> =
        sandbox.findings()["findings"].as_array().unwrap().iter().map(row).collect();
    rows.sort();
    rows
}

const RULED: [&str; 4] = [
    "Imagined high refuted",
    "Overstated low confirmed",
    "Real critical confirmed",
    "Unclear high uncertain",
];

#[test]
fn verdicts_are_applied_and_paid_for_once_even_across_a_rename() {
    let sandbox = sandbox();
    sandbox.script(Script::default().always(PAY, rulings()));
    let run = sandbox.run(&["--fail-on", "high"]).exits(4);
    let [_, verifier] = &run.launches[..] else { panic!("one review and one verification") };
    assert_contains(&verifier.stdin, &["refute", "Imagined", "2|b = 2"]);
    assert_eq!(verdicts(&sandbox), RULED);
    assert_eq!(run.json()["summary"]["failing"], 2);
    assert_contains(&sandbox.findings().to_string(), &["Line 1 guards it.", "Lowered from high."]);

    fs::rename(sandbox.root.join(PAY), sandbox.root.join("src/billing.py")).unwrap();
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
    assert_eq!(verdicts(&sandbox), RULED);
    assert_eq!(sandbox.run(&["--fresh"]).exits(0).launches.len(), 2);
}

#[test]
fn a_worker_that_gives_no_verdict_blocks_nothing_and_is_not_asked_again() {
    let unreasoned = Act::Rule(json!({"Real": {"verdict": "refuted"}}));
    for (acts, launches) in [
        (vec![Act::Answer], 2),
        (vec![unreasoned], 2),
        (vec![Act::Print("What is a verdict?".into())], 2),
        (vec![Act::crash(); 3], 6),
    ] {
        let sandbox = sandbox();
        sandbox.script(Script::default().first(PAY, [vec![Act::Answer], acts].concat()));
        assert_eq!(sandbox.run(&[]).exits(0).launches.len(), launches);
        assert_eq!(column(&sandbox.findings()["findings"], "/verdict"), ["unverified"; 4]);
        assert!(sandbox.run(&[]).exits(0).launches.is_empty());
    }
}

#[test]
fn the_next_run_verifies_what_a_budget_left() {
    let sandbox = sandbox();
    sandbox.script(Script::default().always(PAY, rulings()));
    let cut = sandbox.run(&["--max-runs", "1"]).exits(0);
    assert_contains(
        &cut.json()["summary"]["warnings"].to_string(),
        &["4 findings still to verify"],
    );
    assert!(sandbox.run(&["--verify", "none"]).exits(0).launches.is_empty());
    assert_eq!(sandbox.run(&[]).exits(0).launches.len(), 1);
    assert_eq!(verdicts(&sandbox), RULED);
}

#[test]
fn only_all_verifies_a_medium_finding_and_nothing_verifies_an_ungrounded_one() {
    let sandbox = sandbox();
    let finding = |title, line, severity| {
        let place = json!([{"path": PAY, "line_start": line}]);
        json!({"lens": "security", "title": title, "category": "x", "severity": severity, "affected_files": place})
    };
    let findings = vec![finding("Mild", 1, "medium"), finding("Invented", 900, "critical")];
    sandbox.script(Script::default().always(PAY, Act::Report { findings, resolved: Vec::new() }));
    assert_eq!(sandbox.run(&[]).exits(0).launches.len(), 1);
    let run = sandbox.run(&["--verify", "all"]).exits(0);
    assert_eq!(column(&run.launches[0].tasks[0]["claims"], "/title"), ["Mild"]);
}

#[test]
fn another_lane_verifies_if_there_is_one() {
    let mut sandbox = sandbox();
    sandbox.configure(json!({"lanes": [{"model": "one"}, {"model": "two"}]}));
    sandbox.script(Script::default().always(PAY, rulings()));
    let run = sandbox.run(&[]).exits(0);
    let finding = &sandbox.findings()["findings"][0];
    assert!(finding["verified_by"].is_string() && finding["verified_by"] != finding["reviewer"]);
    assert_eq!(run.launches.iter().filter(|it| it.tasks[0]["claims"].is_array()).count(), 1);
}

#[test]
fn verification_does_not_wait_for_the_other_reviews() {
    let sandbox = sandbox();
    sandbox.write(PAY, format!("os.system(request.args['x'])\n{SOURCE}"));
    sandbox.write("examples/other.py", "x = 1\ny = 2\n");
    let run = sandbox.run(&[]).exits(0);
    let paths: Vec<_> = run.launches.iter().map(|launch| launch.paths.join(" ")).collect();
    assert_eq!(paths, [PAY, PAY, "examples/other.py"]);
}
