//! Work blocks, what the Markdown says has changed, and SARIF.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::harness::{Act, Sandbox, Script, assert_contains, column, read, read_json, source};

const ODD: &str = "src/a b#é%:[1].py";

fn sarif_path(sandbox: &Sandbox) -> PathBuf {
    sandbox.artifacts.join("audit-report.sarif")
}

fn sarif(sandbox: &Sandbox) -> Value {
    read_json(sarif_path(sandbox))["runs"][0].take()
}

#[test]
fn files_that_import_each_other_share_a_work_block() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write("api/view.js", "import '../db/query.js'; // BUG(security): Open\n");
    sandbox.write("db/query.js", "run(); // BUG(security): Injection\n");
    sandbox.write("jobs/sweep.js", "sweep(); // BUG(security): Race\n");
    sandbox.run(&[]).exits(0);
    let blocks = sandbox.findings()["work_blocks"].take();
    let owned: Value =
        blocks.as_array().unwrap().iter().map(|it| it["owned_files"].clone()).collect();
    assert_eq!(owned, json!([["api/view.js", "db/query.js"], ["jobs/sweep.js"]]));
}

#[test]
fn the_markdown_tells_what_changed_since_the_first_audit() {
    let sandbox = Sandbox::with_packets(1);
    let night = |text: &str| {
        sandbox.write(&source(0), text);
        sandbox.run(&[]).exits(0);
        let report = sandbox.report();
        let changes = report.split("\n## ").find(|section| section.starts_with("What Changed"));
        changes.unwrap_or_default().to_owned()
    };
    let (leak, slip) = ("a = 1  # BUG(security): Leak\n", "f(b)  # BUG(correctness): Slip\n");
    assert_eq!(night(leak), "");
    assert_contains(&night("a = 2\n"), &["### Resolved (1)", "Leak"]);
    assert_contains(&night(&format!("a = 2\n\n\n\n{slip}")), &["### New (1)", "`src/m0.py:5`"]);
    let both = format!("{leak}\n\n\n{slip}");
    let changes = night(&both);
    assert!(changes.contains("### Regressed (1)") && !changes.contains("Slip"), "{changes}");
    assert_eq!(night(&both), "");
}

#[test]
fn an_alert_keeps_its_rule_and_fingerprint_when_it_moves_and_is_reworded() {
    let sandbox = Sandbox::with_packets(1);
    let night = |padding: &str, lens: &str, title: &str| {
        sandbox.write(ODD, format!("{padding}share = total / n\n"));
        let place = json!({"path": ODD, "line_start": padding.len() + 1});
        let findings = vec![
            json!({"lens": lens, "title": title, "category": title, "affected_files": [place]}),
        ];
        sandbox
            .script(Script::default().always(ODD, Act::Report { findings, resolved: Vec::new() }));
        sandbox.run(&[]).exits(0);
        sarif(&sandbox)["results"][0].take()
    };
    let first = night("", "correctness", "Division by zero");
    let second = night("\n\n", "security", "An empty group crashes it");
    assert_eq!(first["ruleId"], sandbox.findings()["findings"][0]["id"]);
    for key in ["ruleId", "partialFingerprints"] {
        assert_eq!(first[key], second[key]);
    }
    assert_eq!([&first["baselineState"], &second["baselineState"]], ["new", "unchanged"]);
    let place = &second["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "src/a%20b%23%C3%A9%25%3A%5B1%5D.py");
    assert_eq!(place["region"]["startLine"], 3);
}

#[test]
fn sarif_paths_start_at_the_top_of_the_checkout() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(&source(0), "a = 1  # BUG(security): Leak\n");
    sandbox.commit();
    sandbox.run(&["--root", "src", "--artifacts-dir", ".audit-artifacts"]).exits(0);
    let uri = "/locations/0/physicalLocation/artifactLocation/uri";
    assert_eq!(column(&sarif(&sandbox)["results"], uri), [source(0)]);
}

#[test]
fn sarif_tells_an_incomplete_run_from_a_clean_one() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.run(&["--max-runs", "1"]).exits(3);
    let invocation = sarif(&sandbox)["invocations"][0].take();
    assert_eq!(invocation["executionSuccessful"], true);
    let left = column(&sandbox.findings()["coverage"]["not_reviewed"], "/path");
    assert_contains(&invocation.to_string(), &["Audit incomplete", &left[0], "--max-runs"]);
    sandbox.run(&[]).exits(0);
    let run = sarif(&sandbox);
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
    assert_eq!(run["results"], json!([]));
}

/// The errors that Microsoft's validator finds, by the standard's rules and by GitHub's.
fn sarif_errors(sandbox: &Sandbox, file: &Path) -> Vec<Value> {
    let program = std::env::var_os("SARIF_MULTITOOL").expect("run .ci/check-sarif");
    let verdict = sandbox.outside.join("verdict.sarif");
    let mut command = sandbox.command(program);
    command.env("DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", "1").arg("validate").arg(file);
    command.args(["--rule-kind", "Sarif;Gh", "--level", "Error", "--log", "ForceOverwrite"]);
    command.args(["--config", concat!(env!("CARGO_MANIFEST_DIR"), "/.ci/sarif-rules.xml")]);
    let output = command.arg("--output").arg(&verdict).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    read_json(verdict)["runs"][0]["results"].as_array().unwrap().clone()
}

#[test]
#[ignore = "needs Microsoft's validator; run .ci/check-sarif"]
fn microsofts_validator_accepts_the_sarif() {
    let sandbox = Sandbox::with_packets(3);
    sandbox.write(&source(0), "eval(input())  # BUG(security): Runs {0} [a](9) <b>\n");
    sandbox.write(&source(1), "a = 1  # BUG(correctness): Slip\n");
    sandbox.write(ODD, "a = 1\n");
    let places = json!([{"path": ODD}, {"path": source(0), "line_start": 1}]);
    let findings = vec![
        json!({"lens": "security", "title": "Unescaped", "category": "xss", "cwe": ["CWE-79"], "affected_files": places}),
    ];
    let script = Script::default().always(ODD, Act::Report { findings, resolved: Vec::new() });
    sandbox.script(script);
    let check = |args: &[&str], code| {
        sandbox.run(args).exits(code);
        let errors = sarif_errors(&sandbox, &sarif_path(&sandbox));
        assert!(errors.is_empty(), "{args:?}: {errors:#?}");
    };
    check(&["--provider", "builtin"], 0);
    check(&["--max-runs", "1"], 3);
    let dismissal = json!({"id": sandbox.findings()["findings"][0]["id"], "reason": "Meant."});
    let dismissals = json!({"version": 1, "dismissals": [dismissal]});
    sandbox.write(".audit-dismissals.json", dismissals.to_string());
    check(&[], 0);
    let written = read(sarif_path(&sandbox));
    assert_contains(&written, &["justification", "relatedLocations", "%C3%A9"]);

    // The validator has to be able to fail, by the schema and by one of GitHub's rules.
    let spoilt = sandbox.outside.join("spoilt.sarif");
    for (good, bad) in [("\"baselineState\"", "\"state\""), ("\"uri\":\"", "\"uri\":\"ftp:/")] {
        std::fs::write(&spoilt, written.replace(good, bad)).unwrap();
        assert!(!sarif_errors(&sandbox, &spoilt).is_empty(), "{bad}");
    }
}
