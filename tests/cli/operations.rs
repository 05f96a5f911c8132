//! Logs, metrics, watching a run, and GitHub Actions.

use std::fs;

use serde_json::Value;

use crate::harness::{Act, Run, Sandbox, Script, assert_contains, read, source, wait_until, write};

/// Two files, one with a severe finding, whose first attempt crashes.
fn eventful() -> Sandbox {
    let sandbox = Sandbox::with_packets(2);
    sandbox.write(&source(0), "a = 1  # BUG(security): Open door\n");
    sandbox.script(Script::default().first(&source(0), [Act::crash()]));
    sandbox
}

#[track_caller]
fn log(run: &Run) -> Vec<Value> {
    let lines = run.stderr.lines().map(|line| serde_json::from_str::<Value>(line).expect(line));
    let has_basics =
        |line: &Value| ["at", "level", "message"].iter().all(|it| line[it].is_string());
    lines.inspect(|line| assert!(has_basics(line), "{line}")).collect()
}

/// The sum of the series whose line has this `label`.
fn metric(text: &str, name: &str, label: &str) -> Option<f64> {
    let prefix = format!("audit_code_{name}{{");
    let lines = text.lines().filter(|line| line.starts_with(&prefix) && line.contains(label));
    lines.map(|line| line.rsplit(' ').next().unwrap().parse::<f64>().unwrap()).reduce(|a, b| a + b)
}

fn in_actions(sandbox: &Sandbox, args: &[&str]) -> Run {
    let summary = sandbox.outside.join("summary.md").display().to_string();
    let env = [("GITHUB_ACTIONS", "true"), ("GITHUB_STEP_SUMMARY", summary.as_str())];
    sandbox.spawn_with(&env, args).finish()
}

#[test]
fn a_json_log_has_nothing_but_objects() {
    let sandbox = eventful();
    let args = ["--log-format", "json", "--ui", "visible", "--agent-batch-size", "1"];
    let env = [("RUST_LOG", "trace"), ("GITHUB_ACTIONS", "true")];
    let run = sandbox.spawn_with(&env, &args).finish().exits(0);
    let lines = log(&run);
    let count = |key: &str, value: &str| lines.iter().filter(|line| line[key] == value).count();
    assert_eq!([count("outcome", "crash"), count("outcome", "success")], [1, 2]);
    assert_eq!([count("level", "warn"), count("event", "run_ended")], [1, 1]);
    assert!(count("event", "worker_output") > 0);
    assert_eq!(run.json()["summary"]["findings"], 1);
    for (mistake, code) in [("--root=nowhere", 1), ("--no-such-flag", 2)] {
        let lines = log(&sandbox.run(&[mistake, "--log-format=json"]).exits(code));
        assert_eq!((lines.len(), &lines[0]["level"]), (1, &"error".into()));
    }
}

#[test]
fn quiet_leaves_only_what_went_wrong() {
    let sandbox = eventful();
    assert_contains(&sandbox.run(&["-q", "--max-runs=1"]).exits(3).stderr, &["Audit incomplete"]);
    let run = sandbox.run(&["--quiet"]).exits(0);
    assert_eq!((&*run.stderr, &run.json()["summary"]["findings"]), ("", &1.into()));
    let logged = sandbox.spawn_with(&[("RUST_LOG", "info")], &["-q"]).finish().exits(0);
    assert_contains(&logged.stderr, &["INFO", r#""event":"run_ended""#]);
}

#[test]
fn no_color_outranks_a_demand_for_colour() {
    let sandbox = Sandbox::new();
    for mistake in ["--root=nowhere", "--no-such-flag"] {
        let is_coloured = |no_color| {
            let env = [("CLICOLOR_FORCE", "1"), ("NO_COLOR", no_color)];
            sandbox.spawn_with(&env, &[mistake]).finish().stderr.contains('\x1b')
        };
        assert_eq!(["", "1"].map(is_coloured), [true, false]);
    }
}

#[test]
fn metrics_follow_a_run_to_its_end() {
    let sandbox = eventful();
    let (path, flag) = (sandbox.root.join("out/night.prom"), "--metrics-file=out/night.prom");
    sandbox.hold();
    let running = sandbox.spawn(&[flag, "--fail-on=info"]);
    let live = |name| metric(&fs::read_to_string(&path).unwrap_or_default(), name, "");
    wait_until(|| live("workers") == Some(1.0));
    assert_eq!(["running", "window", "exit_code"].map(live), [Some(1.0), Some(1.0), None]);
    sandbox.release();
    running.finish().exits(4);
    let text = read(&path);
    for (name, label, value) in [
        ("running", "audit=\"night\"", 0.0),
        ("exit_code", "", 4.0),
        ("attempts_total", "success", 2.0),
        ("attempts_total", "crash", 1.0),
        ("findings", "Ann's repo", 1.0),
        ("files", "\"reviewed", 2.0),
    ] {
        assert_eq!(metric(&text, name, label), Some(value), "{name} in {text}");
    }
    assert!(sandbox.run(&[flag]).exits(0).launches.is_empty(), "the file is not audited");
    sandbox.run(&[flag, "--lens=none-such"]).exits(1);
    assert_eq!(["exit_code", "findings"].map(live), [Some(1.0), None]);
}

#[test]
fn metrics_replace_nothing_of_the_users_and_fail_before_any_launch() {
    let sandbox = eventful();
    for path in ["src/m1.py", "src", "src/m1.py/a.prom", ".audit-artifacts/audit.db"] {
        let run = sandbox.run(&["--metrics-file", path]).exits(1);
        assert_contains(&run.stderr, &["--metrics-file"]);
    }
    assert!(sandbox.launches().is_empty());
    assert_contains(&read(sandbox.root.join(source(1))), &["return 1"]);
}

#[test]
fn a_batch_and_a_merge_are_measured_and_summed_up_too() {
    let sandbox = eventful();
    let (path, flag) = (sandbox.outside.join("a.prom"), "--metrics-file=../a.prom");
    sandbox.run(&["--shard=1/1", "--artifacts-dir=../shard"]).exits(0);
    in_actions(&sandbox, &["merge", "../shard", flag]).exits(0);
    assert_eq!(metric(&read(&path), "findings", ""), Some(1.0));
    write(sandbox.outside.join("list"), "Ann's repo\nnowhere\n");
    in_actions(&sandbox, &["batch", "../list", flag]).exits(3);
    let complete = ["Ann", "nowhere"].map(|name| metric(&read(&path), "complete", name));
    assert_eq!(complete, [Some(1.0), Some(0.0)]);
    let status = sandbox.run(&["status", "--artifacts-dir=.audit-batch", "--format=text"]);
    assert_contains(&status.exits(0).stdout, &["Batch incomplete: 1 of 2"]);
    let summary = read(sandbox.outside.join("summary.md"));
    assert_contains(&summary, &["Open door", "Batch incomplete", "`nowhere`: Not audited"]);
}

#[test]
fn a_watch_follows_a_live_run_and_ends_with_it() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.hold();
    let mut running = sandbox.spawn(&[]);
    running.wait_for(|run| run.launches.len() == 1);
    let mut watch = sandbox.spawn(&["status", "--watch"]);
    watch.wait_for(|run| run.stderr.contains("0/2 packets"));
    sandbox.release();
    running.finish().exits(0);
    assert_eq!(watch.finish().exits(0).json()["status"], "complete");
}

#[test]
fn actions_gets_annotations_and_a_summary_within_its_limit() {
    let sandbox = eventful();
    sandbox.commit();
    let summary = sandbox.outside.join("summary.md");
    write(&summary, "Earlier\n");
    let run = in_actions(&sandbox, &["--root=src", "--fail-on=info"]).exits(4);
    assert_eq!(run.json()["summary"]["failing"], 1);
    assert_contains(&run.stderr, &["\n::error title=", "Open door,file=src/m0.py,line=1"]);
    assert_contains(&read(&summary), &["Earlier\n", "Audit complete", "`m0.py:1`: Open door"]);
    assert_contains(&in_actions(&sandbox, &["--root=no"]).exits(1).stderr, &["::error title="]);
    write(&summary, "x".repeat((1 << 20) - 20));
    assert_contains(&in_actions(&sandbox, &["--root=src"]).exits(0).stderr, &["it is full"]);
    assert!(read(&summary).len() <= 1 << 20);
}

#[test]
fn no_text_from_outside_issues_a_workflow_command() {
    let sandbox = Sandbox::with_packets(0);
    let command = "::add-mask::x ##[add-mask]x";
    let failing = format!("{command}\n{command}.py");
    sandbox.write(&failing, "a = 1\n");
    sandbox.write(&format!("{command}.py"), format!("a = 1  # BUG(security): {command}\n"));
    sandbox.script(Script::default().always(&failing, Act::Fail(format!("{command}\r{command}"))));
    for format in ["--format=json", "--format=text", "--log-format=json"] {
        let args = [format, "--ui=visible", "--max-runs=2", "--fresh", "--retry-failed"];
        let run = in_actions(&sandbox, &args).exits(3);
        let listed = in_actions(&sandbox, &["findings", format]).exits(0);
        assert_contains(&run.stderr, &["add-mask"]);
        for line in [run.stdout, run.stderr, listed.stdout].join("\n").split(['\n', '\r']) {
            let is_ours = line.starts_with("::warning title=");
            assert!(is_ours || !line.trim_start().starts_with("::"), "{line}");
            assert!(!line.contains("##["), "{line}");
        }
    }
}
