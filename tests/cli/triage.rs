//! `findings`, `show` and `dismiss`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use crate::harness::{
    Act, Sandbox, Script, assert_contains, assert_valid, column, read, read_json, source, write,
};

const FILE: &str = ".audit-dismissals.json";
const PAY: &str = "src/pay.py";
const FAULTY: &str = "def share(total, n):\n    log(total)\n    return total / n\n";
const GATE: [&str; 2] = ["--fail-on", "info"];

fn reports(sandbox: &Sandbox, path: &str, line: u32, title: &str) {
    let at = json!([{"path": path, "line_start": line}]);
    let findings = vec![
        json!({"lens": "correctness", "title": title, "category": title, "affected_files": at}),
    ];
    sandbox.script(Script::default().always(path, Act::Report { findings, resolved: vec![] }));
}

fn listed(sandbox: &Sandbox, args: &[&str], pointer: &str) -> Vec<String> {
    column(&sandbox.run(&[&["findings"], args].concat()).exits(0).json()["findings"], pointer)
}

fn text(sandbox: &Sandbox, args: &[&str]) -> String {
    sandbox.run(&[args, &["--format", "text"]].concat()).exits(0).stdout
}

/// An audit with one finding, at line 3 of `PAY`, and its id.
fn audited() -> (Sandbox, String) {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write(PAY, FAULTY);
    reports(&sandbox, PAY, 3, "Division by zero");
    sandbox.run(&[]).exits(0);
    let id = listed(&sandbox, &[], "/id").remove(0);
    (sandbox, id)
}

#[test]
fn filters_narrow_the_list_and_what_does_not_count_is_asked_for() {
    let (sandbox, _) = audited();
    sandbox.write("lib/db.py", "run(query)\nopen(name)\n");
    let long = format!("Injection \u{1b}[2J{}", " in a query".repeat(12));
    let finding = |title: &str, severity, line| {
        json!({
            "lens": "security", "title": title, "category": title, "severity": severity,
            "affected_files": [{"path": "lib/db.py", "line_start": line}],
        })
    };
    let findings = vec![finding(&long, "critical", 1), finding("Invented", "low", 900)];
    sandbox
        .script(Script::default().always("lib/db.py", Act::Report { findings, resolved: vec![] }));
    sandbox.run(&[]).exits(0);
    let path = sandbox.artifacts.join("audit-findings.json");
    let mut report = read_json(&path);
    for (filter, expected) in [
        ("", &["Inj", "Div"][..]),
        ("--severity high", &["Inj"]),
        ("--severity low", &["Inj", "Div"]),
        ("--lens correctness,tests", &["Div"]),
        ("--path lib", &["Inj"]),
        ("--path *.py --change persisting", &["Div"]),
        ("--verdict confirmed", &[]),
        ("--text ZERO", &["Div"]),
        ("--state ungrounded", &["Inv"]),
        ("--all", &["Inj", "Div", "Inv"]),
    ] {
        let titles = listed(&sandbox, &filter.split_whitespace().collect::<Vec<_>>(), "/title");
        assert_eq!(titles.iter().map(|it| &it[..3]).collect::<Vec<_>>(), expected, "{filter}");
    }
    let shown = text(&sandbox, &["findings"]);
    assert_contains(&shown, &["src/pay.py:3", "2 findings.", "1 ungrounded"]);
    assert!(shown.lines().all(|it| it.len() <= 80) && !shown.contains('\u{1b}'), "{shown}");
    assert_contains(
        &sandbox.run(&["findings", "--lens", "secrity"]).exits(1).stderr,
        &["security"],
    );

    report["findings"][0]["verdict"] = "refuted".into();
    write(&path, report.to_string());
    assert_eq!(listed(&sandbox, &[], "/title"), ["Division by zero"]);
    assert_eq!(listed(&sandbox, &["--verdict", "refuted"], "/state"), ["refuted"]);
    fs::remove_file(sandbox.root.join(PAY)).unwrap();
    sandbox.run(&[]).exits(0);
    assert_eq!(listed(&sandbox, &["--state", "resolved"], "/title"), ["Division by zero"]);
}

#[test]
fn an_empty_list_says_what_was_not_done() {
    let sandbox = Sandbox::with_packets(2);
    assert_contains(&sandbox.run(&["findings"]).exits(1).stderr, &["holds no report"]);
    sandbox.run(&["--max-runs", "1"]).exits(3);
    assert_contains(&text(&sandbox, &["findings"]), &["incomplete: 1 file not reviewed"]);
    sandbox.run(&["--provider", "builtin"]).exits(0);
    assert_contains(&text(&sandbox, &["findings"]), &["rules"]);
}

#[test]
fn show_follows_moved_code_masks_secrets_and_follows_no_link() {
    let (sandbox, id) = audited();
    let show = || text(&sandbox, &["show", &id[2..7]]);
    assert_contains(
        &show(),
        &["Division by zero", "  1 | def share", "> 3 |     return total / n"],
    );
    assert!(!show().contains("has changed"));

    let token = ["ghp", "Zq8Xw3Lm9Rt2Vb7Nc4Kd6Hs1Jf5Gy0PaUeIo"].join("_");
    sandbox.write(PAY, format!("token = '{token}'\n# {}\n{FAULTY}", &token[10..]));
    assert_contains(&show(), &["has changed", "src/pay.py:5", "> 5 |     return total", "token ="]);
    assert!(!show().contains(&token[10..]), "{}", show());
    sandbox.write(PAY, "pass\n");
    assert_contains(&show(), &["may no longer hold"]);

    write(sandbox.outside.join("private"), "a\nb\nprivate words\n");
    fs::remove_file(sandbox.root.join(PAY)).unwrap();
    symlink(sandbox.outside.join("private"), sandbox.root.join(PAY)).unwrap();
    assert!(show().contains("symbolic link") && !show().contains("private words"), "{}", show());
    assert_contains(&sandbox.run(&["show", "F-zz"]).exits(1).stderr, &["no finding \"F-zz\""]);
}

#[test]
fn a_dismissal_holds_in_a_fresh_store_through_shifts_rewording_and_a_rename() {
    let (sandbox, id) = audited();
    sandbox.run(&GATE).exits(4);
    sandbox.run(&["dismiss", &id, "--reason", "n is \"never\" 0\\\n\u{1}"]).exits(0);
    assert_valid("dismissals", [&read_json(sandbox.root.join(FILE))]);
    assert!(listed(&sandbox, &[], "/id").is_empty());

    let holds = |path: &str, above: &str, title: &str| {
        sandbox.write(path, format!("{above}{FAULTY}"));
        reports(&sandbox, path, 3 + above.lines().count() as u32, title);
        for _store_then_none in 0..2 {
            sandbox.run(&GATE).exits(0);
            assert_eq!(listed(&sandbox, &["--state", "dismissed"], "/id"), [id.as_str()]);
            fs::remove_dir_all(&sandbox.artifacts).unwrap();
        }
        sandbox.run(&GATE).exits(0);
    };
    holds(PAY, "", "Division by zero");
    holds(PAY, "import math\n\n", "An empty group crashes the handler");
    fs::remove_file(sandbox.root.join(PAY)).unwrap();
    holds("lib/money.py", "import os\n", "Unguarded divisor");

    sandbox.run(&["dismiss", "--undo", &id]).exits(0);
    assert_eq!(listed(&sandbox, &[], "/id"), [id]);
    sandbox.run(&GATE).exits(4);
}

#[test]
fn a_dismissal_from_another_store_is_recognised_under_this_ones_id() {
    let (sandbox, id) = audited();
    sandbox.run(&["dismiss", &id, "--reason", "Fine"]).exits(0);
    sandbox.write(FILE, read(sandbox.root.join(FILE)).replace(&id, "F-theirs"));
    assert_eq!(listed(&sandbox, &["--all"], "/dismissed"), ["Fine"]);
    sandbox.run(&["dismiss", "--undo", &id]).exits(0);
    assert_eq!(read_json(sandbox.root.join(FILE))["dismissals"], json!([]));
}

#[test]
fn the_file_is_sorted_and_keeps_what_people_wrote() {
    let (sandbox, id) = audited();
    sandbox.write(&source(0), "a = 1  # BUG(security): Open door\n");
    sandbox.run(&[]).exits(0);
    let ids = listed(&sandbox, &[], "/id");
    let in_order = |order: [usize; 2]| {
        let _ = fs::remove_file(sandbox.root.join(FILE));
        for index in order {
            sandbox.run(&["dismiss", &ids[index], "--reason", "Fine"]).exits(0);
        }
        read(sandbox.root.join(FILE))
    };
    assert_eq!(in_order([0, 1]), in_order([1, 0]));

    let entry =
        "    // Ask Ann.\n    {\"id\": \"F-z\", \"reason\": \"Old\", \"ticket\": 7} // Soon.\n";
    let by_hand = format!("// Ours.\n{{\n  \"version\": 1,\n  \"dismissals\": [\n{entry}  ]\n}}\n");
    sandbox.write(FILE, &by_hand);
    sandbox.run(&["dismiss", &id, &id, "--reason", "First"]).exits(0);
    sandbox.run(&["dismiss", &id, "--reason", "Second"]).exits(0);
    let edited = read(sandbox.root.join(FILE));
    assert_contains(&edited, &["// Ours.", entry, "Second"]);
    assert_eq!(edited.matches(&id).count(), 1);
    sandbox.run(&["dismiss", "--undo", &id]).exits(0);
    assert_eq!(read(sandbox.root.join(FILE)), by_hand);
}

#[test]
fn a_refused_dismissal_writes_nothing() {
    let (sandbox, id) = audited();
    let path = sandbox.root.join(FILE);
    let refuses = |args: &[&str], code, words: &str| {
        let run = sandbox.run(&[&["dismiss", &id], args].concat()).exits(code);
        assert_contains(&run.stderr, &[words]);
    };
    refuses(&[], 2, "--reason");
    refuses(&["--reason", " "], 2, "blank");
    refuses(&["F-zz", "--reason", "Fine"], 1, "no finding \"F-zz\"");
    refuses(&["--undo"], 1, "has no dismissal");
    assert!(!path.exists());

    for broken in ["<<<<<<< HEAD\n{}", "[]", "{\"version\": 2, \"dismissals\": []}"] {
        sandbox.write(FILE, broken);
        refuses(&["--reason", "Fine"], 1, FILE);
        assert_eq!(read(&path), broken);
    }
    fs::remove_file(&path).unwrap();
    symlink(sandbox.outside.join("target"), &path).unwrap();
    refuses(&["--reason", "Fine"], 1, "symlink");
    assert!(path.is_symlink() && !path.exists());
}
