//! What is sent to a model, and in which order.

use serde_json::json;

use crate::harness::{Sandbox, column, source};

fn excluded(sandbox: &Sandbox) -> Vec<String> {
    let excluded = &sandbox.findings()["coverage"]["excluded"];
    column(excluded, "/path")
        .iter()
        .zip(column(excluded, "/reason"))
        .map(|(path, why)| format!("{path} {why}"))
        .collect()
}

#[test]
fn copied_libraries_and_assets_are_left_out_but_the_projects_own_code_is_not() {
    let sandbox = Sandbox::with_packets(0);
    let body = "function step(a) { return a; }\n".repeat(150);
    sandbox.write("package.json", r#"{"name": "shopfront"}"#);
    for (path, header) in [
        ("js/lib.js", "/*! jQuery v3.7.1 | (c) OpenJS Foundation | jquery.org/license */"),
        ("js/lodash-4.17.21.js", ""),
        ("js/slider.js", "/* Slidey v1.2.0, MIT licence */"),
        ("js/own.js", "/*! Shopfront v2.0.0 | Copyright the Shopfront authors */"),
        ("js/bootstrap.js", "// Starts the application."),
        ("js/keys.js", "// Session keys are generated per login; never modify them in place."),
    ] {
        sandbox.write(path, format!("{header}\n{body}// {path}\n"));
    }
    ["js/slider.min.js", "js/own.min.js", "site.css", "yarn.lock.orig"]
        .iter()
        .for_each(|path| sandbox.write(path, "a{}"));
    sandbox.write("big.py", "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n");
    assert_eq!(
        sandbox.run(&[]).exits(0).paid_for(),
        ["js/bootstrap.js", "js/keys.js", "js/own.js", "package.json"]
    );
    for line in [
        "big.py lfs_pointer",
        "js/lib.js third_party",
        "js/slider.js third_party",
        "site.css asset",
    ] {
        assert!(excluded(&sandbox).contains(&line.to_owned()), "{line}");
    }
    sandbox.write(".auditorignore", "!js/lib.js\n");
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), ["js/lib.js"]);
}

#[test]
fn tests_go_to_a_model_only_when_asked_for_and_their_findings_are_kept() {
    let sandbox = Sandbox::with_packets(0);
    sandbox.write("app.py", "from tests.helpers import go\n");
    sandbox.write("tests/helpers.py", "def go(): pass\n");
    sandbox.write("tests/test_app.py", "x = 1  # BUG(correctness): Asserts nothing\n");
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), ["app.py", "tests/helpers.py"]);
    assert_eq!(excluded(&sandbox), ["tests/test_app.py test"]);
    assert_eq!(sandbox.run(&["tests"]).exits(0).paid_for(), ["tests/test_app.py"]);
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
    assert_eq!(column(&sandbox.findings()["findings"], "/title"), ["Asserts nothing"]);
}

#[test]
fn a_pattern_or_a_lens_that_names_tests_asks_for_them() {
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.write("tests/test_a.py", "a = 1\n");
    sandbox.write("e2e/b.py", "b = 1\n");
    assert_eq!(sandbox.run(&["--include", "*.py"]).exits(0).paid_for(), [source(0)]);
    assert_eq!(sandbox.run(&["--include", "e2e/"]).exits(0).paid_for(), ["e2e/b.py"]);
    let lens = serde_json::json!({"look_for": "Sleeps.", "paths": ["tests/"]});
    sandbox.configure(serde_json::json!({"custom_lenses": {"flaky": lens}}));
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), ["tests/test_a.py"]);
}

#[test]
fn identical_files_are_reviewed_once_and_share_the_findings() {
    let sandbox = Sandbox::with_packets(0);
    (0..3).for_each(|index| {
        sandbox.write(&source(index), "x = 1 / 0  # BUG(correctness): Divides by zero\n")
    });
    let reason = || sandbox.run(&["explain", &source(2)]).exits(0).json()["reason"].clone();
    assert_eq!(
        reason(),
        format!("it is identical to {}, and will share that file's review", source(0))
    );
    assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(0)]);
    assert_eq!(reason(), "a model has reviewed this content, so it is not sent again");
    assert_eq!(
        column(&sandbox.findings()["findings"], "/affected_files/0/path"),
        [0, 1, 2].map(source)
    );
}

#[test]
fn under_a_budget_the_most_risk_for_each_token_goes_first() {
    let mut sandbox = Sandbox::with_packets(0);
    sandbox.configure(json!({"rules_first": false}));
    let filler = |name: &str| {
        String::from_iter((0..300).map(|line| format!("{name}_value_{line} = {line}\n")))
    };
    sandbox.write("plain.py", filler("plain") + &filler("more"));
    sandbox.write("parser_v1.py", filler("parse") + "x = 1\n");
    sandbox.write("parser_v2.py", filler("parse"));
    let order =
        sandbox.run(&["--max-runs", "9"]).exits(0).launches.into_iter().flat_map(|it| it.paths);
    assert_eq!(Vec::from_iter(order), ["parser_v2.py", "plain.py", "parser_v1.py"]);
}

#[test]
fn where_the_rules_give_up_nothing_is_resolved_and_the_run_is_incomplete() {
    let (sandbox, flaw) =
        (Sandbox::new(), "import os\ndef f(request):\n    os.system('ls ' + request.args['a'])\n");
    sandbox.write("a.py", flaw);
    sandbox.run(&[]).exits(0);
    sandbox.write("a.py", format!("{flaw}T = ('a'\n{})\n", " + 'b'\n".repeat(450)));
    sandbox.run(&[]).exits(3);
    let report = sandbox.findings();
    assert_eq!(
        (report["findings"].as_array().unwrap().len(), &report["resolved"]),
        (1, &json!([]))
    );
    assert!(column(&report["warnings"], "")[0].contains("the rules gave up on a.py"));
}
