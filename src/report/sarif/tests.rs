use serde_json::{Value, json};

use super::*;
use crate::findings::fixtures::defect;
use crate::findings::{Grounding, Verdict};
use crate::report::fixtures::report;

fn run_of(findings: Vec<Defect>) -> (Value, usize) {
    let mut json = Vec::new();
    sarif(&report(findings), Path::new(""), &mut json).unwrap();
    (serde_json::from_slice::<Value>(&json).unwrap()["runs"][0].take(), json.len())
}

#[test]
fn only_credible_findings_are_results_and_the_dismissed_are_suppressed() {
    let dismissed = || Some("Meant.".to_owned());
    let (run, _) = run_of(vec![
        Defect { dismissed: dismissed(), ..defect("dismissed", "a") },
        Defect { grounding: Grounding::Ungrounded, ..defect("ungrounded", "a") },
        Defect { verdict: Verdict::Refuted, dismissed: dismissed(), ..defect("refuted", "a") },
        Defect { change: Change::Regressed, ..defect("open", "a") },
    ]);
    let results = run["results"].as_array().unwrap().iter();
    let rows = results.map(|it| json!([it["ruleId"], it["baselineState"], it["suppressions"]]));
    let suppression = json!({"kind": "external", "status": "accepted", "justification": "Meant."});
    assert_eq!(
        rows.collect::<Value>(),
        json!([["open", "new", []], ["dismissed", "new", [suppression]]])
    );
}

#[test]
fn a_security_rule_has_a_score_and_no_more_tags_than_github_shows() {
    let mut severe = defect("severe", "a");
    (severe.finding.lens, severe.finding.severity) = (Lens::Security, Severity::Critical);
    severe.finding.cwe = (89..120).map(|number| format!("CWE-{number}")).collect();
    let (run, _) = run_of(vec![severe, defect("slip", "a")]);
    let properties = |index: usize| &run["tool"]["driver"]["rules"][index]["properties"];
    let tags = properties(0)["tags"].as_array().unwrap();
    assert_eq!(tags[..2], ["security", "external/cwe/cwe-089"]);
    assert_eq!(tags.len(), MAX_TAGS);
    assert_eq!(properties(0)["security-severity"], "9.5");
    let plain =
        json!({"tags": ["correctness"], "precision": "high", "problem.severity": "warning"});
    assert_eq!(properties(1), &plain);
}

#[test]
fn too_many_findings_are_cut_from_the_end_with_a_warning() {
    let wordy = |index: usize| {
        let mut defect = defect(&index.to_string(), "a");
        defect.finding.affected_files[0].quote = Some("x".repeat(MAX_SNIPPET_BYTES));
        defect
    };
    let (run, bytes) = run_of((0..2500).map(wordy).collect());
    assert!((9_000_000..10_000_000).contains(&bytes), "{bytes}");
    let kept = run["results"].as_array().unwrap().len();
    assert_eq!(run["results"][kept - 1]["ruleId"], (kept - 1).to_string());
    let warning = run["invocations"][0]["toolExecutionNotifications"].to_string();
    assert!(warning.contains(&format!("leaves out {} findings", 2500 - kept)), "{warning}");
}

#[test]
fn the_size_limit_keeps_results_within_the_limit_on_their_number() {
    let least = defect("", "");
    let bytes = json::size(&(rule(&least), alert(&least, 0, Path::new("")))).unwrap();
    assert!(MAX_BYTES / bytes < 25_000);
}

#[test]
fn more_results_than_github_keeps_get_a_warning() {
    for (count, warns) in [(KEPT_RESULTS, false), (KEPT_RESULTS + 1, true)] {
        let (run, _) = run_of((0..count).map(|it| defect(&it.to_string(), "a")).collect());
        assert_eq!(run["invocations"].to_string().contains("keeps only the 5000"), warns);
    }
}

#[test]
fn an_audit_that_could_review_nothing_has_failed() {
    let failed = Report { status: Status::Incomplete, ..report(Vec::new()) };
    assert!(!invocation(&failed, Path::new("")).execution_successful);
}
