//! `--rules` and `audit-code rules`.

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, column};

const PLAIN: &str = "\
id: no-print
language: Python
severity: warning
message: Use the logger
rule: { pattern: print($$$ALL) }
---
id: python-shell-injection
severity: off
";

fn with_rules(rules: &str) -> Sandbox {
    let mut sandbox = Sandbox::new();
    sandbox.write("app.py", "print(1)\nos.system('rm ' + name)\n");
    sandbox.write("policy/own.yml", rules);
    sandbox.configure(json!({ "provider": "builtin", "rules": ["policy"] }));
    sandbox
}

fn titles(sandbox: &Sandbox) -> Vec<String> {
    sandbox.run(&[]).exits(0);
    column(&sandbox.findings()["findings"], "/title")
}

#[test]
fn own_rules_join_and_replace_the_built_in_ones_and_a_change_is_reviewed_again() {
    let sandbox = with_rules(PLAIN);
    assert_eq!(titles(&sandbox), ["Use the logger"]);
    let ids = column(&sandbox.run(&["rules"]).exits(0).json()["rules"], "/id");
    assert!(ids.contains(&"no-print".into()) && !ids.contains(&"python-shell-injection".into()));

    sandbox.write("policy/own.yml", PLAIN.replace("print(", "log("));
    assert_eq!(titles(&sandbox), [""; 0]);
}

#[test]
fn a_bad_rule_is_named_before_anything_is_launched() {
    for (rules, cause) in [
        (PLAIN.replace("Python", "kotlin"), "is not supported"),
        (PLAIN.replace("pattern: print($$$ALL)", "kind: no_such_kind"), "no_such_kind"),
        ("rules: [".to_owned(), "line 1"),
    ] {
        let run = with_rules(&rules).run(&[]).exits(1);
        assert_contains(&run.stderr, &["own.yml", cause]);
    }
}

#[test]
fn a_check_runs_the_examples_with_the_tables_of_the_given_folder() {
    let sandbox = with_rules(PLAIN);
    let check = ["rules", "--check", "python-request-command"];
    assert_eq!(sandbox.run(&check).exits(0).json()["faults"], json!([]));

    sandbox.write("policy/python/flow.yml", "sources: { request: [{ name: elsewhere }] }");
    assert_contains(&sandbox.run(&check).exits(1).stdout, &["expected 1 and found 0"]);
}
