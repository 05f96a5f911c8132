//! The default run: no config, no agent, offline rules.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use crate::harness::{Sandbox, assert_contains, column, read, write};

/// Put together here, so that this file holds nothing that looks like a key.
pub fn made_up_key() -> String {
    ["AKIA", "Q7RZ4WJN", "2XKD5VHB"].concat()
}

fn planted() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("app/settings.py", format!("DEBUG = False\nKEY = \"{}\"\n", made_up_key()));
    sandbox.write(
        "app/users.py",
        "def find(db, name):\n    return db.execute(f\"SELECT * FROM users WHERE name = '{name}'\")\n",
    );
    sandbox.write("app/sound.py", "def double(x):\n    return 2 * x\n");
    sandbox.commit();
    sandbox
}

#[test]
fn finds_a_planted_secret_and_an_injection_and_adds_only_the_report() {
    let sandbox = planted();
    sandbox.run(&[]).exits(0);
    let findings = sandbox.findings();
    let place = |it: &serde_json::Value| {
        let at = &it["affected_files"][0];
        format!("{} {}:{} {}", it["category"], at["path"], at["line_start"], it["grounding"])
            .replace('"', "")
    };
    let mut found: Vec<_> = findings["findings"].as_array().unwrap().iter().map(place).collect();
    found.sort();
    assert_eq!(
        found,
        ["hard-coded-secret app/settings.py:2 grounded", "sql-injection app/users.py:2 grounded"]
    );
    assert_eq!(findings["status"], "complete");
    assert_eq!(findings["coverage"]["reviewed"].as_array().unwrap().len(), 3);
    assert_contains(&sandbox.report(), &["app/settings.py:2", "app/users.py:2"]);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "?? audit-report.md\n");
}

#[test]
fn a_secret_is_counted_and_masked_wherever_it_stands() {
    let sandbox = Sandbox::new();
    let key = made_up_key();
    let mut dice = fastrand::Rng::with_seed(1);
    let body: Vec<String> =
        (0..20).map(|_| (0..64).map(|_| dice.alphanumeric()).collect()).collect();
    let pem = |lines: &[String], end: &str| {
        let armour = |word| format!("-----{word} PRIVATE KEY-----");
        [armour("BEGIN"), lines.join(end), armour("END")].join(end)
    };
    let files = [
        ("alone.py", format!("\"\"\"\n{key}\n\"\"\"\n")),
        ("terse.sh", format!("K={key}\r\n")),
        ("wide.py", format!("x = [{0}'{key}', {0}]\n{1}", "1, ".repeat(200), "y = 1\n".repeat(50))),
        ("one_line.py", format!("KEY = '{}'\n", pem(&body[..8], "\\n"))),
        ("short.py", format!("KEY = \"\"\"{}\"\"\"\r\n", pem(&body[..1], "\r\n"))),
        ("long.py", format!("KEY = \"\"\"{}\"\"\"\n", pem(&body, "\n"))),
    ];
    files.iter().for_each(|(path, text)| sandbox.write(path, text));
    let run = sandbox.run(&[]).exits(0);
    assert_eq!(column(&sandbox.findings()["findings"], "/grounding"), ["grounded"; 6]);
    assert_eq!(run.json()["summary"]["findings"], 6);
    for output in sandbox.artifact_files().iter().map(read).chain([sandbox.report()]) {
        assert!(body.iter().chain([&key]).all(|secret| !output.contains(&secret[..16])));
    }
}

#[test]
fn masks_the_secret_in_everything_that_it_writes() {
    let sandbox = planted();
    let run = sandbox.run(&["--ui", "visible", "--format", "text"]).exits(0);
    assert_contains(&sandbox.report(), &["[masked]"]);
    for path in sandbox.artifact_files() {
        assert!(!read(&path).contains(&made_up_key()), "{} holds the key", path.display());
    }
    for output in [sandbox.report(), run.stdout, run.stderr] {
        assert!(!output.contains(&made_up_key()), "{output}");
    }
}

#[test]
fn every_output_says_that_no_model_took_part() {
    let sandbox = planted();
    let run = sandbox.run(&[]).exits(0);
    assert_contains(&run.stderr, &["no model"]);
    for output in [
        run.events_of("run_started").to_string(),
        run.stdout,
        sandbox.report(),
        sandbox.findings().to_string(),
        sandbox.run(&["--format", "text"]).exits(0).stdout,
        sandbox.run(&["status"]).exits(0).stdout,
        sandbox.run(&["status", "--format", "text"]).exits(0).stdout,
    ] {
        assert_contains(&output, &["No model took part", "cannot judge", "architecture"]);
    }
}

#[test]
fn names_the_flag_for_an_installed_agent_and_does_not_run_it() {
    let sandbox = planted();
    assert!(!sandbox.run(&["--format", "text"]).exits(0).stdout.contains("--provider"));

    let agent = sandbox.bin.join("claude");
    write(&agent, "#!/bin/sh\n: > \"$0.ran\"\n");
    fs::set_permissions(&agent, Permissions::from_mode(0o755)).unwrap();
    let summary = sandbox.run(&["--fresh", "--format", "text"]).exits(0).stdout;
    assert_contains(&summary, &["--provider claude-code"]);
    assert_contains(&sandbox.run(&[]).exits(0).stdout, &["--provider claude-code"]);
    assert!(!agent.with_extension("ran").exists());
}

#[test]
fn an_excluded_file_has_a_reason_and_leaves_the_audit_complete() {
    let sandbox = Sandbox::new();
    sandbox.write("main.py", "print(1)\n");
    sandbox.write("logo.png", b"\x89PNG\0\0");
    sandbox.run(&[]).exits(0);
    let coverage = &sandbox.findings()["coverage"];
    assert_eq!(column(&coverage["reviewed"], "/path"), ["main.py"]);
    assert_eq!(column(&coverage["excluded"], "/path"), ["logo.png"]);
    let reason = &column(&coverage["excluded"], "/reason")[0];
    assert_contains(&sandbox.report(), &["logo.png", reason]);
}

#[test]
fn the_rules_launch_nothing_and_review_again_only_when_asked() {
    let sandbox = planted();
    for (args, progress) in [(&[][..], true), (&[], false), (&["--fresh"], true)] {
        let run = sandbox.run(args).exits(0);
        assert_eq!(run.json()["progress_made"], progress, "{args:?}");
        assert!(run.outcomes().is_empty());
        assert_eq!(sandbox.findings()["usage"]["launches"], 0);
    }
}

#[test]
fn a_file_that_the_rules_cannot_finish_is_not_reviewed_and_is_tried_again() {
    let sandbox = planted();
    sandbox.spawn_with(&[("FAILPOINTS", "rules-review=1*panic")], &[]).finish().exits(3);
    let coverage = &sandbox.findings()["coverage"];
    assert_eq!(column(&coverage["reviewed"], "/path").len(), 2);
    assert_contains(&column(&coverage["not_reviewed"], "/reason")[0], &["the rules crashed"]);
    sandbox.run(&[]).exits(0);
}

#[test]
fn the_deadline_stops_the_rules() {
    let sandbox = Sandbox::new();
    (0..200).for_each(|index| sandbox.write(&format!("m{index}.py"), format!("a = {index}\n")));
    let slow = [("FAILPOINTS", "rules-review=sleep(1000)")];
    sandbox.spawn_with(&slow, &["--max-duration", "1s"]).finish().exits(3);
    assert_contains(&sandbox.report(), &["--max-duration was reached"]);
    sandbox.run(&[]).exits(0);
}
