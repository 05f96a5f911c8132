//! What a released binary stored gives the results that it gave then. See `tests/fixtures/`.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::time::Instant;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use nix::sys::signal::Signal;
use serde_json::{Value, json};

use crate::harness::host::{Host, command_in};
use crate::harness::{BINARY, Run, Sandbox, column, read, read_json, write};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/1aa3aa9");
/// The folder in which the fixtures were made. The sandbox stands in for it.
const ORIGIN: &str = "/tmp/fixture";

struct Fixture {
    sandbox: Sandbox,
    /// Named lists of steps, each step with the result that the released binary gave.
    sequels: Value,
}

impl Fixture {
    fn open(name: &str) -> Self {
        let folder = Path::new(FIXTURES).join(name);
        let stored = read_json(folder.join("fixture.json"));
        let mut sandbox = Sandbox::with_packets(0);
        sandbox.configure(stored["config"].clone());
        sandbox.root = sandbox.outside.join("repo");
        sandbox.artifacts = sandbox.root.join(".audit-artifacts");
        symlink(BINARY, sandbox.bin.join("audit-code")).unwrap();
        let fixture = Self { sandbox, sequels: stored["sequels"].clone() };
        fixture.write_files(&stored["files"]);
        fixture.sandbox.commit();

        let entries = ignore::WalkBuilder::new(&folder).standard_filters(false).build();
        for entry in entries.map(Result::unwrap).filter(|it| it.path().is_file()) {
            let relative = entry.path().strip_prefix(&folder).unwrap();
            let target = match relative.strip_prefix("artifacts") {
                Ok(inner) => fixture.sandbox.artifacts.join(inner),
                Err(_) => fixture.sandbox.outside.join(relative),
            };
            match String::from_utf8(fs::read(entry.path()).unwrap()) {
                Ok(text) => write(target, fixture.relocate(&text)),
                Err(binary) => write(target, binary.as_bytes()),
            }
        }
        fixture
    }

    fn relocate(&self, text: &str) -> String {
        // The commands that a host is given name the artifacts directory in base64.
        let then = URL_SAFE_NO_PAD.encode(format!("{ORIGIN}/repo/.audit-artifacts"));
        let now = URL_SAFE_NO_PAD.encode(self.sandbox.artifacts.to_str().unwrap());
        text.replace(ORIGIN, self.sandbox.outside.to_str().unwrap()).replace(&then, &now)
    }

    fn write_files(&self, files: &Value) {
        for (path, text) in files.as_object().unwrap() {
            self.sandbox.write(path, text.as_str().unwrap());
        }
    }

    fn args(&self, step: &Value) -> Vec<String> {
        column(&step["args"], "").iter().map(|arg| self.relocate(arg)).collect()
    }

    /// Takes a step. The sources hold no marks, so the reviewer is silent.
    fn take(&self, step: &Value) -> Value {
        self.write_files(&step["write"]);
        if step["empty_store"] == true {
            fs::remove_dir_all(&self.sandbox.artifacts).unwrap();
        }
        self.result(&self.sandbox.run(&borrowed(&self.args(step))))
    }

    fn result(&self, run: &Run) -> Value {
        let exit = run.status.unwrap().code();
        assert!(matches!(exit, Some(0 | 3 | 4)), "{}", run.stderr);
        let report = self.sandbox.findings();
        let mut findings: Vec<_> = report["findings"].as_array().unwrap().iter().map(row).collect();
        let mut resolved = column(&report["resolved"], "/id");
        findings.sort();
        resolved.sort();
        json!({"exit": exit, "paid_for": run.paid_for(), "findings": findings, "resolved": resolved})
    }

    #[track_caller]
    fn replay(&self, sequel: &str) {
        for (index, step) in self.sequels[sequel].as_array().unwrap().iter().enumerate() {
            let (mut now, then) = (self.take(step), &step["result"]);
            // A review of the whole file does not stand for one of its change.
            if self.args(step).iter().any(|it| it == "--since") {
                now["paid_for"] = then["paid_for"].clone();
            }
            assert!(now == *then, "step {index} of {sequel:?} gave {now:#}\ninstead of {then:#}");
        }
    }
}

fn borrowed(args: &[String]) -> Vec<&str> {
    args.iter().map(String::as_str).collect()
}

/// The id, places, change and verdict of a finding, as `make.py` writes them.
fn row(finding: &Value) -> String {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let place =
        |it: &Value| format!("{}:{}", text(&it["path"]), it["line_start"].as_u64().unwrap_or(0));
    let mut words = vec![text(&finding["id"])];
    words.extend(finding["affected_files"].as_array().unwrap().iter().map(place));
    words.extend([text(&finding["change"]), text(&finding["verdict"])]);
    words.extend(finding.get("dismissed").map(|_| "dismissed".to_owned()));
    words.join(" ")
}

#[test]
fn every_kind_of_finding_keeps_its_id_change_and_verdict() {
    Fixture::open("nights").replay("next");
}

#[test]
fn a_resolved_finding_regresses_under_its_old_id() {
    Fixture::open("nights").replay("revert");
}

#[test]
fn an_old_report_is_a_baseline_with_or_without_the_store() {
    for sequel in ["baseline", "baseline without a store"] {
        Fixture::open("nights").replay(sequel);
    }
}

#[test]
fn a_branchs_finding_stays_with_the_branch_until_it_is_merged() {
    for sequel in ["next", "edit", "merge"] {
        Fixture::open("branch").replay(sequel);
    }
}

#[test]
fn a_file_that_was_set_aside_waits_for_retry_failed() {
    Fixture::open("set_aside").replay("next");
}

#[test]
fn an_interrupted_fresh_run_goes_on_where_it_stopped() {
    Fixture::open("fresh").replay("next");
}

#[test]
fn the_answers_that_a_killed_run_left_on_disk_are_taken_in() {
    Fixture::open("killed").replay("next");
}

#[test]
fn shard_folders_merge() {
    Fixture::open("shards").replay("next");
}

#[test]
fn a_headless_run_takes_in_what_a_host_handed_in() {
    Fixture::open("host").replay("next");
}

#[test]
fn a_host_finishes_its_open_review_run_with_the_commands_that_it_was_given() {
    let fixture = Fixture::open("host");
    let step = read_json(fixture.sandbox.artifacts.join("steps/current-step.json"));
    let mut host = Host::new(&fixture.sandbox);
    let prompts = host.prompts(&step);
    host.submit(prompts.iter().find(|it| it.contains("waiting_count")).unwrap());
    let prompt = read(step["prompt_path"].as_str().unwrap());
    host.json(&command_in(&prompt, "merge-and-ingest"), "");
    assert_eq!(host.json(&command_in(&prompt, "next-step"), "")["step_kind"], "present_report");
    let findings = fixture.sandbox.findings();
    let rows: Value = findings["findings"].as_array().unwrap().iter().map(row).collect();
    assert_eq!(rows, fixture.sequels["next"][0]["result"]["findings"]);
    assert_eq!(findings["status"], "complete");
}

#[test]
fn a_kill_at_any_moment_of_the_first_run_loses_nothing() {
    let unharmed = Fixture::open("nights");
    let (step, rerun) = (&unharmed.sequels["next"][0], &unharmed.sequels["next"][1]);
    assert_eq!(step, rerun, "the result must not depend on whether the killed run finished");
    let began = Instant::now();
    unharmed.sandbox.run(&borrowed(&unharmed.args(step))).exits(4);
    let duration = began.elapsed();

    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..6 {
        let fixture = Fixture::open("nights");
        // The store opens early in a run, so early moments are the more likely.
        let delay = duration.mul_f64(random.f64().powi(2));
        let running = fixture.sandbox.spawn(&borrowed(&fixture.args(step)));
        std::thread::sleep(delay);
        running.signal(Signal::SIGKILL);
        drop(running);
        assert_eq!(fixture.take(step), step["result"], "after a kill at {delay:?}");
        assert!(fixture.sandbox.launches().is_empty());
    }
}

#[test]
fn a_migration_that_dies_before_its_commit_leaves_the_old_store_whole() {
    for name in ["nights", "branch", "killed"] {
        let fixture = Fixture::open(name);
        let before = fixture.sandbox.store_contents();
        let failpoint = [("FAILPOINTS", "migrate-before-commit=panic")];
        let died = fixture.sandbox.spawn_with(&failpoint, &[]).finish();
        assert!(died.stderr.contains("migrate-before-commit"), "{}", died.stderr);
        assert!(!died.status.unwrap().success() && died.launches.is_empty());
        assert_eq!(fixture.sandbox.store_contents(), before);
        fixture.replay("next");
    }
}
