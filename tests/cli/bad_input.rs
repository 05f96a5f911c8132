//! Bad input gets one clear error before any launch, and nothing stored is lost.

use std::fs;

use serde_json::json;

use crate::harness::{Sandbox, assert_contains, write};

/// Spoils a finished audit, expects an error that holds `words`, and fixes it again.
#[track_caller]
fn assert_refused(spoil: impl FnOnce(&mut Sandbox), args: &[&str], words: &[&str]) {
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.run(&[]).exits(0);
    let (config, report) = (fs::read(sandbox.config_path()).unwrap(), sandbox.report());
    spoil(&mut sandbox);

    let run = sandbox.run(&[args, &["--fresh"]].concat()).exits(1);
    assert!(run.stderr.starts_with("error: ") && run.stderr.lines().count() == 1, "{}", run.stderr);
    assert_contains(&run.stderr, words);
    assert!(run.stdout.is_empty() && run.launches.is_empty() && run.events.is_empty());
    assert_eq!(sandbox.report(), report);

    write(sandbox.config_path(), config);
    let _ = fs::remove_file(sandbox.root.join(".auditorignore"));
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
}

#[test]
fn a_root_that_is_missing_or_a_file() {
    assert_refused(|_| {}, &["--root", "nowhere"], &["nowhere", "--root"]);
    assert_refused(|_| {}, &["--root", "src/m0.py"], &["m0.py is not a folder", "--root"]);
}

#[test]
fn nothing_auditable() {
    let ignore_all = |it: &mut Sandbox| it.write(".auditorignore", "*\n");
    assert_refused(ignore_all, &[], &["nothing to audit", ".auditorignore"]);
}

#[test]
fn an_empty_folder_is_left_empty() {
    let sandbox = Sandbox::new();
    assert_contains(&sandbox.run(&[]).exits(1).stderr, &["nothing to audit", "no files"]);
    assert_eq!(fs::read_dir(&sandbox.root).unwrap().count(), 0);
}

#[test]
fn a_config_that_is_malformed_or_missing() {
    let break_it = |it: &mut Sandbox| write(it.config_path(), "{\n  \"provider\": \"builtin\n");
    assert_refused(break_it, &[], &["config.json", "line 2"]);
    assert_refused(|it| fs::remove_file(it.config_path()).unwrap(), &[], &["config.json"]);
}

#[test]
fn a_bad_value_in_the_config() {
    let misspell = |it: &mut Sandbox| it.configure(json!({"ui_mode": "visble"}));
    assert_refused(misspell, &[], &["config.json", "ui_mode", "did you mean \"visible\""]);
}

#[test]
fn a_template_with_no_such_program_or_placeholder() {
    for (command, named) in
        [(["no-such-agent", "x"], "no-such-agent"), (["sh", "{task}"], "{task}")]
    {
        let config = json!({"subprocess_template": {"command_template": command}});
        assert_refused(|it| it.configure(config), &[], &["command_template", named]);
    }
}

#[test]
fn a_report_that_cannot_be_written() {
    assert_refused(|_| {}, &["--report", "src/m0.py/report.md"], &["cannot write", "--report"]);
}

#[test]
fn a_config_that_the_repository_supplies_needs_trust() {
    let sandbox = Sandbox::new();
    let config = json!({"provider": "subprocess-template", "subprocess_template": sandbox.worker_template(&[])});
    sandbox.write("main.py", "print(1)\n");
    sandbox.write(".audit-artifacts/session-config.json", config.to_string());
    sandbox.commit();
    let refused = sandbox.run(&[]).exits(1);
    assert_contains(&refused.stderr, &["--trust-repo"]);
    assert!(refused.launches.is_empty());
    assert_eq!(sandbox.run(&["--trust-repo"]).exits(0).paid_for(), ["main.py"]);
}

#[test]
fn a_usage_error_exits_2() {
    let sandbox = Sandbox::with_packets(1);
    for args in ["stauts", "--no-such-flag", "--parallel 0", "--max-wait soon", "--provider nobody"]
    {
        let args: Vec<_> = args.split(' ').collect();
        assert_contains(&sandbox.run(&args).exits(2).stderr, &[args[0]]);
    }
    assert!(!sandbox.artifacts.exists());
}

#[test]
fn an_unknown_key_is_only_a_warning() {
    let mut sandbox = Sandbox::with_packets(1);
    sandbox.configure(json!({"paralel_workers": 2}));
    let run = sandbox.run(&[]).exits(0);
    assert_contains(&run.stderr, &["warning: ", "paralel_workers", "parallel_workers"]);
}
