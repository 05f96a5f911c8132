//! What other analyzers have found.

use serde_json::{Value, json};

use crate::harness::{Sandbox, assert_contains, column, read, read_json, source, write};

const PYTHON: &str = "web app/café.py";
const FLAG: &str = "--external-analyzer-results";

fn save(sandbox: &Sandbox, name: &str, content: &str) -> String {
    write(sandbox.outside.join(name), content);
    sandbox.outside.join(name).display().to_string()
}

fn plain(path: &str, line: u32, severity: &str) -> Value {
    json!({"id": "R1", "category": "security", "severity": severity, "path": path, "summary": "Open door", "line_start": line})
}

/// "reviewer place severity" of each finding.
fn listed(sandbox: &Sandbox) -> Vec<String> {
    let row = |it: &Value| {
        let place = &it["affected_files"][0];
        format!("{} {}:{} {}", it["reviewer"], place["path"], place["line_start"], it["severity"])
            .replace('"', "")
    };
    sandbox.findings()["findings"].as_array().unwrap().iter().map(row).collect()
}

#[test]
fn the_real_output_of_three_tools_resolves_and_merges() {
    let mut sandbox = Sandbox::with_packets(0);
    sandbox.configure(json!({"rules_first": false}));
    let call = "subprocess.call(\"tar czf backup.tgz \" + name, shell=True)";
    sandbox.write(
        PYTHON,
        format!("import os\nimport subprocess\n\n\ndef archive(name):\n    {call}\n"),
    );
    sandbox.write("calc.js", "export function calculate(formula) {\n  return eval(formula);\n}\n");
    let root = sandbox.root.display().to_string().replace(' ', "%20");
    let [ruff, bandit, eslint] = ["ruff", "bandit", "eslint"].map(|tool| {
        let log = read(format!("{}/tests/analyzers/{tool}.sarif", env!("CARGO_MANIFEST_DIR")));
        save(&sandbox, tool, &log.replace("ROOT", &root))
    });
    let run = sandbox.run(&[FLAG, &ruff, FLAG, &bandit, FLAG, &eslint]).exits(0);
    assert_contains(&run.stderr, &["Imported 5 leads from bandit, eslint, ruff; skipped 0"]);
    let expected = [
        format!("analyzer/bandit {PYTHON}:6 high"),
        "analyzer/eslint calc.js:2 medium".to_owned(),
        format!("analyzer/ruff {PYTHON}:1 medium"),
        format!("analyzer/bandit {PYTHON}:2 low"),
    ];
    assert_eq!(listed(&sandbox), expected);
    assert_eq!(sandbox.findings()["findings"][0]["cwe"], json!(["CWE-78"]));
    assert_contains(&run.launches[0].stdin, &["# Leads", "shell=True identified"]);
}

#[test]
fn bases_indexes_and_arguments_resolve_and_the_rest_is_counted() {
    let sandbox = Sandbox::with_packets(1);
    let at = |location: Value| json!([{"physicalLocation": {"artifactLocation": location, "region": {"startLine": 2}}}]);
    let here = at(json!({"index": 0}));
    let log = json!({"version": "2.1.0", "runs": [{
        "tool": {"driver": {"name": "Scan", "rules": [{
            "id": "r", "messageStrings": {"m": {"text": "Value {0} escapes"}}, "properties": {"security-severity": "9.1"},
        }]}},
        "originalUriBaseIds": {"SRC": {"uri": "src/", "uriBaseId": "TOP"}, "TOP": {"uri": "file:///some/build/server/"}},
        "artifacts": [{"location": {"uri": "m0.py", "uriBaseId": "SRC"}}],
        "results": [
            {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x"]}, "locations": here},
            {"ruleId": "hushed", "locations": here, "suppressions": [{"kind": "inSource"}]},
            {"ruleId": "fine", "locations": here, "kind": "pass"},
            {"ruleId": "r", "locations": at(json!({"uri": "../elsewhere.py"}))},
            {"ruleId": "r"},
            {"ruleId": "r", "locations": at(json!({"uri": "src/gone.py"}))},
        ],
    }]});
    let file = save(&sandbox, "log", &format!("\u{feff}{log}"));
    let imported = sandbox.run(&["import-external-analyzer", FLAG, &file]).exits(0).json();
    assert_eq!(
        ["imported_count", "outside_count", "unaudited_count"].map(|it| &imported[it]),
        [1, 2, 1]
    );
    sandbox.run(&["plan"]).exits(0);
    let packet = &read_json(sandbox.artifacts.join("review_packets.json"))[0];
    assert_eq!(packet["priority"], "high");
    assert_contains(&packet["tags"].to_string(), &["external_analyzer_signal"]);
    sandbox.run(&["--provider", "builtin", "--fail-on", "critical"]).exits(4);
    assert_eq!(column(&sandbox.findings()["findings"], "/title"), ["Value x escapes"]);
}

#[test]
fn a_malformed_file_is_named_with_its_position_and_changes_nothing() {
    let sandbox = Sandbox::with_packets(1);
    let list = |items: Value| json!({"tool": "t", "results": items}).to_string();
    sandbox
        .run(&[FLAG, &save(&sandbox, "one", &list(json!([plain(&source(0), 1, "low")])))])
        .exits(0);
    let empty = save(&sandbox, "none", &list(json!([])));
    let failed = json!({"runs": [{
        "tool": {"driver": {"name": "t"}}, "invocations": [{"executionSuccessful": false}], "results": [],
    }]});
    for (content, complaint) in [
        ("{\"runs\": [\n  {\"tool\": ", "line 2 column"),
        ("{\"tool\": \"t\", \"results\": [\n{\"path\": 3}]}", "results[0].path"),
        ("{\"runs\": [{\"tool\": {\"driver\": {\"name\": \"t\"}}}]}", "did not finish"),
        (&failed.to_string(), "did not finish"),
        ("[{\"filePath\": \"a.js\"}]", "SARIF"),
    ] {
        let run = sandbox.run(&[FLAG, &empty, FLAG, &save(&sandbox, "bad", content)]).exits(1);
        assert_contains(&run.stderr, &["bad", complaint]);
    }
    sandbox.run(&[]).exits(0);
    assert_eq!(listed(&sandbox).len(), 1);
    sandbox.run(&[FLAG, &empty]).exits(0);
    assert!(listed(&sandbox).is_empty());
}

#[test]
fn a_severe_lead_on_reviewed_code_is_verified_once_and_ends_with_its_code() {
    let mut sandbox = Sandbox::with_packets(2);
    sandbox.configure(json!({"verify": "high"}));
    sandbox.run(&[]).exits(0);
    let items = [plain(&source(0), 2, "error"), plain(&source(1), 2, "warning")];
    let file = save(&sandbox, "list", &json!({"tool": "t", "results": items}).to_string());
    assert_eq!(sandbox.run(&[FLAG, &file]).exits(0).paid_for(), [source(0)]);
    assert!(sandbox.run(&[FLAG, &file]).exits(0).launches.is_empty());
    sandbox.write(&source(0), "def value():\n    return None\n");
    sandbox.run(&[]).exits(0);
    assert_eq!(column(&sandbox.findings()["resolved"], "/affected_files/0/path"), [source(0)]);
}
