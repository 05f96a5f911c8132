//! The rules run before a model, and it rules on their hits.

use serde_json::{Value, json};

use crate::harness::host::Host;
use crate::harness::{Act, Sandbox, Script, assert_contains, column, read_json, source};

const FETCH: &str = "src/fetch.py";
const SOURCE: &str =
    "import requests\n\ndef get(url):\n    return requests.get(url, verify=False)\n";

/// A repository with one hit of the rules, and that hit as they report it.
fn with_lead() -> (Sandbox, Value) {
    let [rules_only, sandbox] = [(); 2].map(|()| Sandbox::with_packets(2));
    rules_only.write(FETCH, SOURCE);
    rules_only.run(&["--provider", "builtin"]).exits(0);
    sandbox.write(FETCH, SOURCE);
    (sandbox, rules_only.findings()["findings"][0].clone())
}

fn only_finding(sandbox: &Sandbox) -> Value {
    let [finding] = &sandbox.findings()["findings"].as_array().unwrap().clone()[..] else {
        panic!("{}", sandbox.report())
    };
    finding.clone()
}

#[test]
fn a_lead_goes_first_and_stays_if_it_is_not_answered() {
    let (sandbox, lead) = with_lead();
    let run = sandbox.run(&["--verify", "all"]).exits(0);
    assert_eq!(run.outcomes(), ["success"; 3]);
    let first = &run.launches[0];
    assert_eq!(first.paths, [FETCH]);
    assert_contains(&first.stdin, &["# Leads", lead["title"].as_str().unwrap()]);
    let anchors = format!("runs/{}/anchors.json", first.task["run_id"].as_str().unwrap());
    assert_eq!(read_json(sandbox.artifacts.join(anchors))["counts"]["analyzer_signals"], 1);
    let finding = only_finding(&sandbox);
    assert_eq!([&finding["id"], &finding["reviewer"]], [&lead["id"], &lead["reviewer"]]);
    assert_eq!(finding["verdict"], "unverified");
}

#[test]
fn a_rejected_lead_moves_to_the_appendix_even_in_a_later_run_of_the_rules() {
    let (sandbox, lead) = with_lead();
    let verdict = json!({"verdict": "refuted", "reason": "It only reaches a test server."});
    sandbox.script(
        Script::default()
            .always(FETCH, Act::Rule(json!({lead["title"].as_str().unwrap(): verdict}))),
    );
    sandbox.run(&["--fail-on", "info"]).exits(0);
    assert_contains(&sandbox.report(), &["It only reaches a test server."]);
    sandbox.run(&["--provider", "builtin", "--fail-on", "info"]).exits(0);
}

#[test]
fn a_lead_that_the_reviewer_repeats_is_listed_once() {
    let (sandbox, lead) = with_lead();
    let own = json!({
        "lens": "security", "title": "Anyone on the path can read it", "category": "tls", "cwe": lead["cwe"],
        "affected_files": [{"path": FETCH, "line_start": 4}],
    });
    sandbox.script(
        Script::default().always(FETCH, Act::Report { findings: vec![own], resolved: Vec::new() }),
    );
    sandbox.run(&[]).exits(0);
    assert_eq!(only_finding(&sandbox)["reviewer"], "subprocess-template");
}

#[test]
fn a_remark_on_another_matter_does_not_swallow_the_lead_on_its_line() {
    let (sandbox, _) = with_lead();
    let place = json!([{"path": FETCH, "line_start": 4}]);
    let own = json!({"lens": "correctness", "title": "Answer can be None", "category": "null", "affected_files": place});
    sandbox.script(
        Script::default().always(FETCH, Act::Report { findings: vec![own], resolved: Vec::new() }),
    );
    sandbox.run(&[]).exits(0);
    assert_eq!(column(&sandbox.findings()["findings"], "/id").len(), 2);
}

#[test]
fn refuting_a_models_finding_leaves_a_lead_that_only_shared_its_line() {
    let (sandbox, lead) = with_lead();
    let place = json!([{"path": FETCH, "line_start": 4}]);
    let own = json!({"lens": "security", "title": "Any host is fetched", "category": "ssrf", "affected_files": place});
    let report = Act::Report { findings: vec![own], resolved: Vec::new() };
    let verdicts = json!({"Any host is fetched": {"verdict": "refuted", "reason": "It is fixed."}});
    sandbox.script(Script::default().first(FETCH, [report, Act::Rule(verdicts)]));
    sandbox.run(&["--verify", "all"]).exits(0);
    let findings = sandbox.findings()["findings"].take();
    let mut rows: Vec<_> =
        column(&findings, "/verdict").into_iter().zip(column(&findings, "/reviewer")).collect();
    rows.sort();
    let reviewer = lead["reviewer"].as_str().unwrap();
    let expected = [("refuted", "subprocess-template"), ("unverified", reviewer)];
    assert_eq!(rows, expected.map(|(verdict, reviewer)| (verdict.into(), reviewer.into())));
}

#[test]
fn like_leads_in_two_files_of_a_packet_have_their_own_ids() {
    let (mut sandbox, _) = with_lead();
    sandbox.configure(json!({"packet_target_lines": 100}));
    sandbox.write("src/other.py", SOURCE.replace("url", "link"));
    let run = sandbox.run(&[FETCH, "src/other.py"]).exits(0);
    let ids = column(&run.launches[0].tasks[0]["claims"], "/id");
    assert!(ids.len() == 2 && ids[0] != ids[1], "{ids:?}");
}

#[test]
fn a_host_gets_leads_too_and_may_answer_them_in_any_result() {
    let (sandbox, _) = with_lead();
    let mut host = Host::new(&sandbox);
    host.finish(sandbox.run(&["next-step"]).exits(0).json());
    let finding = only_finding(&sandbox);
    assert_eq!([&finding["verdict"], &finding["verified_by"]], ["confirmed", "host"]);
}

#[test]
fn the_rules_can_be_left_out() {
    let (mut sandbox, _) = with_lead();
    sandbox.configure(json!({"rules_first": false}));
    assert_eq!(sandbox.run(&[&source(0), FETCH]).exits(0).launches.len(), 2);
    assert!(column(&sandbox.findings()["findings"], "/id").is_empty());
}
