//! `--since`: the audit of one branch.

use std::fs;

use crate::harness::{Sandbox, assert_contains, column, read, source};

const SINCE: [&str; 2] = ["--since", "trunk"];
const GATED: [&str; 5] = ["--since", "trunk", "--fail-on", "info", "--only-new"];
const BUG: &str = "def door():\n    a = 1  # BUG(security): Open door\n    return a\n";
const DISMISSALS: &str = ".audit-dismissals.json";

/// Commits what is there as `trunk`, and leaves it for the branch `topic`.
pub fn fork(sandbox: &Sandbox) {
    sandbox.write(".gitignore", "audit-report.md\n");
    sandbox.commit();
    sandbox.git(&["checkout", "-B", "trunk"]);
    sandbox.git(&["checkout", "-B", "topic"]);
}

fn forked(files: usize) -> Sandbox {
    let sandbox = Sandbox::with_packets(files);
    fork(&sandbox);
    sandbox
}

fn warnings(sandbox: &Sandbox) -> String {
    column(&sandbox.findings()["warnings"], "").join("\n")
}

#[test]
fn the_scope_is_what_differs_from_the_merge_base() {
    let sandbox = forked(6);
    let base = sandbox.git(&["rev-parse", "HEAD"]);
    sandbox.git(&["checkout", "trunk"]);
    sandbox.write(&source(0), "theirs = 1\n");
    sandbox.commit();
    sandbox.git(&["checkout", "topic"]);
    sandbox.write("NOTES.md", "Words.\n");
    assert!(sandbox.run(&SINCE).exits(0).launches.is_empty());
    assert_eq!(sandbox.findings()["status"], "complete");

    let reverted = read(sandbox.root.join(source(4)));
    [1, 4].iter().for_each(|&it| sandbox.write(&source(it), "committed = 1\n"));
    sandbox.commit();
    sandbox.write(&source(4), reverted);
    sandbox.write(&source(2), "def value():\n    return 9\n");
    sandbox.git(&["update-index", "--assume-unchanged", &source(2)]);
    sandbox.write(&source(3), read(sandbox.root.join(source(3))).replace('\n', "\r\n"));
    sandbox.write("src/ü new.py", "untracked = 1\n");
    assert_eq!(sandbox.run(&["plan", "--since", "trunk"]).exits(0).json()["files_in_scope"], 3);
    assert_eq!(sandbox.run(&SINCE).exits(0).paid_for(), [&source(1), &source(2), "src/ü new.py"]);
    let report = sandbox.findings();
    assert_eq!(report["since"]["merge_base"], base.trim());
    let reasons = column(&report["coverage"]["excluded"], "/reason");
    assert!(reasons.iter().filter(|it| it.contains("--since")).count() >= 4, "{reasons:?}");
    let status = sandbox.run(&["status"]).exits(0).json().to_string();
    for view in [sandbox.report(), read(sandbox.artifacts.join("audit-report.sarif")), status] {
        assert_contains(&view, &["Only the files changed since trunk were in scope."]);
    }
}

#[test]
fn findings_follow_a_rename_resolve_with_a_deletion_and_are_never_accepted() {
    let sandbox = Sandbox::with_packets(0);
    for name in ["kept", "moved", "gone"] {
        sandbox.write(&format!("{name}.py"), BUG.replace("a =", &format!("{name} =")));
    }
    fork(&sandbox);
    sandbox.run(&[]).exits(0);
    sandbox.git(&["mv", "moved.py", "there.py"]);
    fs::remove_file(sandbox.root.join("gone.py")).unwrap();
    assert_eq!(sandbox.run(&GATED).exits(0).paid_for(), ["gone.py", "there.py"]);
    let paths = |list: &str| column(&sandbox.findings()[list], "/affected_files/0/path");
    assert_eq!([paths("findings"), paths("resolved")], [["there.py"], ["gone.py"]]);

    sandbox.write("new.py", "b = 2  # BUG(security): Open window\n");
    sandbox.run(&SINCE).exits(0);
    sandbox.run(&GATED).exits(4);
    sandbox.run(&GATED[2..]).exits(4);
}

#[test]
fn a_branch_cannot_excuse_itself() {
    let sandbox = forked(1);
    let dismiss_all = || {
        let ids = column(&sandbox.findings()["findings"], "/id");
        sandbox.run(&["dismiss", &ids[0], "--reason", "Agreed"]).exits(0);
        ids[0].clone()
    };
    sandbox.write("door.py", BUG);
    sandbox.run(&GATED).exits(4);
    let id = dismiss_all();
    sandbox.commit();
    assert_contains(&sandbox.run(&GATED).exits(4).stderr, &["does not apply"]);
    assert_contains(&warnings(&sandbox), &[DISMISSALS, &id]);
    let listed = sandbox.run(&["findings"]).exits(0).json();
    assert_eq!(column(&listed["findings"], "/unmerged_dismissal"), ["Agreed"]);

    // The trunk takes the dismissal, after the merge base.
    sandbox.git(&["checkout", "trunk"]);
    sandbox.git(&["checkout", "topic", "--", DISMISSALS]);
    sandbox.commit();
    sandbox.git(&["checkout", "topic"]);
    sandbox.run(&GATED).exits(0);
    assert_eq!(warnings(&sandbox), "");

    sandbox.write(DISMISSALS, read(sandbox.root.join(DISMISSALS)).replace("Agreed", "Edited"));
    sandbox.run(&GATED).exits(0);
    assert_eq!(column(&sandbox.findings()["findings"], "/dismissed"), ["Agreed"]);
    assert_contains(&warnings(&sandbox), &[&id]);

    // The trunk revokes, and then garbles, what the merge base still has.
    sandbox.commit();
    for file in [r#"{"version": 1, "dismissals": []}"#, "<<<<<<<"] {
        sandbox.git(&["checkout", "-B", "trunk", "topic"]);
        sandbox.write(DISMISSALS, file);
        sandbox.commit();
        sandbox.git(&["checkout", "topic"]);
        sandbox.write("door.py", format!("{BUG}# Edited.\n"));
        assert_contains(&sandbox.run(&GATED[..4]).exits(4).stderr, &[DISMISSALS]);
        sandbox.write("door.py", BUG);
    }
}

#[test]
fn a_change_is_judged_by_the_rules_of_its_base_also_below_the_top() {
    let sandbox = forked(2);
    let artifacts = sandbox.artifacts.to_str().unwrap();
    let below = ["--since", "trunk", "--root", "src", "--artifacts-dir", artifacts];
    sandbox.write("outside.py", "a = 1\n");
    sandbox.write(&source(1), "a = 2\n");
    assert_eq!(sandbox.run(&below).exits(0).paid_for(), ["m1.py"]);
    sandbox.write(".gitattributes", "m1.py linguist-generated\n");
    sandbox.write(&source(1), "a = 3\n");
    assert_eq!(sandbox.run(&below).exits(0).paid_for(), ["m1.py"]);

    fs::remove_file(sandbox.root.join(".gitattributes")).unwrap();
    sandbox.write(".auditorignore", "hidden/\n");
    sandbox.write("hidden/door.py", BUG);
    sandbox.commit();
    sandbox.run(&GATED).exits(4);
}

#[test]
fn content_cannot_take_a_file_out_of_the_audit_of_its_own_change() {
    const MARK: &str = "# @generated\n";
    let sandbox = Sandbox::with_packets(3);
    sandbox.write("stub.py", format!("{MARK}a = 1\n"));
    sandbox.write("table.py", "a = 1\n");
    sandbox.write(".gitattributes", "table.py linguist-generated\n");
    fork(&sandbox);
    sandbox.write("table.py", "a = 2\n");
    let run = sandbox.spawn_with(&[("GITHUB_ACTIONS", "true")], &GATED).finish().exits(0);
    assert!(run.launches.is_empty());
    let named = "Changed, but not reviewed: table.py (generated).";
    assert_contains(&run.stderr, &[&format!("::warning title=audit-code::{named}")]);

    sandbox.write("stub.py", format!("{MARK}a = 2\n"));
    sandbox.write(&source(0), format!("{MARK}{BUG}"));
    sandbox.write(&source(1), format!("{BUG}# {}\n", "\0".repeat(20)));
    sandbox.write("new.py", format!("{MARK}{BUG}"));
    sandbox.write(
        "lib.js",
        format!("/*! jQuery v3.1.0 | (c) license MIT */\n{}", "run(1);\n".repeat(500)),
    );
    sandbox.commit();
    sandbox.run(&GATED).exits(4);
    let report = sandbox.findings();
    assert_eq!(
        column(&report["coverage"]["reviewed"], "/path"),
        ["lib.js", "new.py", &source(0), "stub.py"]
    );
    assert_eq!(column(&report["since"]["not_reviewed"], "/path"), [&source(1), "table.py"]);
}

#[test]
fn a_mark_that_the_change_adds_does_not_exclude_its_folder() {
    for mark in ["src/CACHEDIR.TAG", "src/pyvenv.cfg", "src/conda-meta/history"] {
        let sandbox = forked(2);
        sandbox.write(mark, "a\n");
        sandbox.write(&source(0), BUG);
        sandbox.commit();
        sandbox.run(&GATED).exits(4);
    }
}

#[test]
fn a_folder_stays_in_scope_whatever_the_change_does_to_the_mark_that_keeps_it_there() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.write("shop/vendor/views.py", "a = 1\n");
    fork(&sandbox);
    sandbox.write("package-lock.json", "{}\n");
    sandbox.write("shop/vendor/views.py", BUG);
    sandbox.commit();
    sandbox.run(&GATED).exits(4);
    sandbox.git(&["mv", "shop/vendor/views.py", "shop/vendor/pages.py"]);
    sandbox.commit();
    sandbox.run(&GATED).exits(4);
}

#[test]
fn code_that_is_padded_past_review_leaves_the_change_incomplete() {
    for padding in ["\0".repeat(20), "#".repeat(2000)] {
        let mut sandbox = forked(2);
        sandbox.configure(serde_json::json!({"max_file_bytes": 1000}));
        sandbox.write("table.json", &padding);
        sandbox.run(&GATED).exits(0);
        sandbox.write(&source(0), format!("{BUG}# {padding}\n"));
        sandbox.write("deploy", format!("#!/bin/sh\n# {padding}\n"));
        assert_contains(&sandbox.run(&GATED).exits(3).stderr, &[".auditorignore"]);
        assert_eq!(
            column(&sandbox.findings()["coverage"]["not_reviewed"], "/path"),
            ["deploy", &source(0)]
        );
    }
}

#[test]
fn a_change_cannot_alter_the_teams_own_rules() {
    let rule = |severity: &str| {
        format!(
            "id: no-launch\nlanguage: python\nseverity: {severity}\nmessage: No\nrule: {{pattern: launch()}}\n"
        )
    };
    let gated = [&GATED[..], &["--provider", "builtin", "--rules", "policy"]].concat();
    for severity in ["off", "hint"] {
        let sandbox = Sandbox::with_packets(1);
        sandbox.write("policy/a.yml", rule("error"));
        fork(&sandbox);
        sandbox.write(&source(0), "launch()\n");
        sandbox.write("policy/a.yml", rule(severity));
        sandbox.commit();
        sandbox.run(&gated).exits(4);
        fs::rename(sandbox.root.join("policy"), sandbox.root.join("other")).unwrap();
        sandbox.run(&gated).exits(4);
        std::os::unix::fs::symlink("other", sandbox.root.join("policy")).unwrap();
        assert_contains(&sandbox.run(&gated).exits(1).stderr, &["a link"]);
    }

    // The change brings the folder, which would replace the built-in rules.
    let sandbox = forked(1);
    sandbox
        .write(&source(0), "import os\nfrom flask import request\nos.system(request.args['a'])\n");
    sandbox.write("policy/a.yml", rule("error"));
    sandbox.write("policy/.standalone", "");
    sandbox.commit();
    assert_contains(
        &sandbox.run(&gated).exits(4).stderr,
        &["your own rules are as trunk has them"],
    );
}

#[test]
fn a_header_cannot_take_the_only_file_out() {
    let sandbox = forked(1);
    sandbox.write(&source(0), format!("# @generated\n{BUG}"));
    sandbox.run(&GATED).exits(4);
    sandbox.write("other.py", "a = 1\n");
    sandbox.run(&[&GATED[..], &["--include", "src/**"]].concat()).exits(4);
}

#[test]
fn nothing_that_the_repository_names_is_run() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.write(".gitattributes", "* filter=x diff=x\n");
    sandbox.write(DISMISSALS, r#"{"version": 1, "dismissals": [{"id": "F-1", "reason": "x"}]}"#);
    fork(&sandbox);
    let mark = sandbox.outside.join("ran");
    let keys = "filter.x.clean filter.x.smudge filter.x.process diff.x.textconv diff.x.command \
                diff.external core.fsmonitor core.pager";
    for key in keys.split_whitespace() {
        sandbox.git(&["config", key, &format!("echo > {}; false", mark.display())]);
    }
    sandbox.write(&source(1), "def value():\n    return 7\n");
    assert_eq!(sandbox.run(&SINCE).exits(0).paid_for(), [source(1)]);
    assert!(!mark.exists());
    sandbox.command("git").args(["diff", "trunk"]).output().unwrap();
    assert!(mark.exists(), "git's own diff runs them");
}

#[test]
fn what_git_cannot_answer_is_a_clear_error() {
    let sandbox = Sandbox::with_packets(1);
    let fails = |reference: &str, words: &str| {
        let run = sandbox.run(&[&format!("--since={reference}")]).exits(1);
        assert_contains(&run.stderr, &["--since", words]);
        assert!(!sandbox.artifacts.exists());
    };
    fails("trunk", "not in a git repository");
    sandbox.git(&["init"]);
    fails("HEAD", "no commit yet");
    fork(&sandbox);
    fails("--output=x", "no ref");
    fails("", "no ref");
    fails("trunc", "no such commit");
    fails("trunk..topic", "no such commit");

    sandbox.write(&source(0), "a = 1\n");
    sandbox.commit();
    sandbox.write(".git/shallow", sandbox.git(&["rev-parse", "HEAD"]));
    fails("trunk", "--unshallow");
    fs::remove_file(sandbox.root.join(".git/shallow")).unwrap();
    sandbox.git(&["checkout", "--orphan", "apart"]);
    sandbox.commit();
    fails("trunk", "no merge base");
    fs::remove_file(sandbox.bin.join("git")).unwrap();
    fails("trunk", "git is not on PATH");
}
