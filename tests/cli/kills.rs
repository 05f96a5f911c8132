//! SIGKILL at any instant leaves nothing alive, loses no answer and pays for none twice.

pub mod rig;

use std::collections::BTreeMap;
use std::os::unix::process::ExitStatusExt;
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use fastrand::Rng;
use nix::sys::signal::{Signal, killpg};
use serde_json::{Value, json};

use crate::harness::{
    Act, Run, Sandbox, Script, assert_contains, assert_valid, read_json, source, wait_until, write,
};
use rig::{Process, answered_on_disk, survivors};

const PACKETS: usize = 6;
const DRAFT: &str = ".audit-code-draft-";

/// Has a child in its own session, and lingers after its answer as an agent does.
const WORKER: &str = r#"setsid sh -c 'trap "$ON_TERM" TERM; exec sleep 600' &
    "$@"; sleep 0.03; kill -KILL $!"#;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Phase {
    StartUp,
    StoreCreation,
    MidRun,
    Report,
}

#[derive(Debug, Default)]
struct Figures {
    kills: BTreeMap<Phase, u64>,
    audits: u64,
    answers_recovered: usize,
    slowest_clean_up: Duration,
}

/// Every packet has a finding, and every other one is answered on stdout.
fn repository() -> Sandbox {
    let mut sandbox = Sandbox::with_packets(PACKETS);
    let mut script = Script::default();
    for index in 0..PACKETS {
        sandbox.write(&source(index), format!("x = 1\ny = 2  # BUG(security): Flaw {index}\n"));
        if index % 2 == 1 {
            script = script.always(&source(index), Act::Print("ANSWER".into()));
        }
    }
    sandbox.script(script);
    sandbox.configure(json!({"parallel_workers": 3}));
    rig::wrap_worker(&mut sandbox, &["setsid", "sleep"], WORKER);
    sandbox
}

/// All that a finished audit says, apart from what its last run spent.
fn conclusions(sandbox: &Sandbox) -> (String, Value) {
    let mut findings = sandbox.findings();
    findings["usage"].take();
    (sandbox.report(), findings)
}

fn drafts(sandbox: &Sandbox) -> usize {
    let folders = [&sandbox.root, &sandbox.artifacts, &sandbox.home.join(".audit-code")];
    let entries = folders.into_iter().flat_map(|it| fs::read_dir(it).into_iter().flatten());
    entries
        .filter(|it| it.as_ref().unwrap().file_name().to_string_lossy().starts_with(DRAFT))
        .count()
}

/// Starts a run and kills it in `phase`. False if the run was over first.
fn kill_in(phase: Phase, sandbox: &Sandbox, dice: &mut Rng) -> bool {
    let on_term = if dice.u8(..6) == 0 { "" } else { "-" };
    let launches = sandbox.launches().len() + dice.usize(1..=3);
    let mut run = Process::start(rig::command(sandbox, ":", &[]).env("ON_TERM", on_term));
    let has_begun = || match phase {
        Phase::StartUp => true,
        Phase::StoreCreation => sandbox.artifacts.join("audit.db").exists(),
        Phase::MidRun => sandbox.launches().len() >= launches,
        Phase::Report => {
            sandbox.events().iter().filter(|it| it["outcome"] == "success").count() == PACKETS
        }
    };
    while !has_begun() {
        if run.has_ended() {
            return false;
        }
        thread::sleep(Duration::from_micros(200));
    }
    let spread = match phase {
        Phase::StartUp => 30_000,
        Phase::StoreCreation | Phase::Report => 4_000,
        Phase::MidRun => 60_000,
    };
    thread::sleep(Duration::from_micros(dice.u64(..spread)));
    if dice.bool() {
        run.signal(Signal::SIGKILL)
    } else {
        killpg(run.pid(), Signal::SIGKILL).unwrap()
    }
    run.wait().signal() == Some(Signal::SIGKILL as i32)
}

/// A worker that is killed as it logs its launch leaves half a line.
fn drop_torn_launches(sandbox: &Sandbox) {
    let path = sandbox.outside.join("stage/launches.jsonl");
    let log = fs::read(&path).unwrap_or_default();
    let lines = log.split_inclusive(|&byte| byte == b'\n');
    let whole =
        lines.filter(|it| it.ends_with(b"\n") && serde_json::from_slice::<Value>(it).is_ok());
    write(path, whole.collect::<Vec<_>>().concat());
}

fn audit_with_kills(dice: &mut Rng, expected: &(String, Value), figures: &mut Figures) {
    let sandbox = repository();
    let phases =
        [Phase::StartUp, Phase::StoreCreation, Phase::MidRun, Phase::MidRun, Phase::Report];
    let mut phases: Vec<_> = (0..dice.u8(1..=3)).map(|_| dice.choice(phases).unwrap()).collect();
    phases.sort();
    // For each kill: the finished answers that were on disk, and how many launches had been made.
    let mut paid = Vec::new();
    for &phase in &phases {
        *figures.kills.entry(phase).or_default() += u64::from(kill_in(phase, &sandbox, dice));
        let killed = Instant::now();
        wait_until(|| survivors(&sandbox) == 0);
        figures.slowest_clean_up = figures.slowest_clean_up.max(killed.elapsed());
        drop_torn_launches(&sandbox);
        // As if the keepers had been killed too. Nothing then shows that their workers finished.
        if dice.bool() {
            let exits = sandbox.artifact_files().into_iter().filter(|it| it.ends_with("exit.json"));
            exits.for_each(|exit| fs::remove_file(exit).unwrap());
        }
        paid.push((rig::finished_on_disk(&sandbox), sandbox.launches().len()));
    }
    let has_ended = sandbox.events().iter().any(|event| event["event"] == "run_ended");
    sandbox.spawn_with(&[("ON_TERM", "-")], &[]).finish().exits(0);

    let launches = sandbox.launches();
    for (answered, earlier) in paid {
        let again = launches[earlier..].iter().find(|it| answered.contains(&it.paths[0]));
        assert!(again.is_none(), "paid for twice after kills in {phases:?}: {again:?}");
    }
    let mut concluded = conclusions(&sandbox);
    // A kill may come too late, after the run has reported its findings as new.
    for finding in concluded.1["findings"].as_array_mut().unwrap().iter_mut().filter(|_| has_ended)
    {
        finding["change"] = "new".into();
    }
    assert_eq!(&concluded, expected, "after kills in {phases:?}");
    assert_eq!((survivors(&sandbox), drafts(&sandbox)), (0, 0));
    let recovered = |it: &Value| it["event"] == "attempt_recovered" && it["outcome"] == "success";
    figures.answers_recovered += sandbox.events().into_iter().filter(recovered).count();
    figures.audits += 1;
}

#[test]
fn random_kills_change_nothing_in_the_result() {
    let setting = |name, default: u64| env::var(name).map_or(default, |it| it.parse().unwrap());
    let mut dice = Rng::with_seed(setting("KILL_SEED", 1));
    let undisturbed = repository();
    undisturbed.spawn_with(&[("ON_TERM", "-")], &[]).finish().exits(0);
    let expected = conclusions(&undisturbed);
    assert_eq!(expected.1["findings"].as_array().unwrap().len(), PACKETS);

    let mut figures = Figures::default();
    while figures.kills.values().sum::<u64>() < setting("KILLS", 10) {
        audit_with_kills(&mut dice, &expected, &mut figures);
    }
    println!("{figures:#?}");
}

/// Kills a run that is held at a failpoint, once it has got as far as `reached`.
fn kill_at(sandbox: &Sandbox, failpoint: &str, reached: impl FnMut(&Run) -> bool) {
    let mut run = sandbox.spawn_with(&[("FAILPOINTS", &format!("{failpoint}=pause"))], &[]);
    run.wait_for(reached);
    drop(run);
    wait_until(|| survivors(sandbox) == 0);
}

#[test]
fn an_answer_is_taken_in_after_the_artifacts_have_moved() {
    let mut sandbox = Sandbox::with_packets(2);
    sandbox.write(&source(0), "x = 1\ny = 2\nz = 3  # BUG(security): Paid for\n");
    kill_at(&sandbox, "ingest-before-commit", |_| answered_on_disk(&sandbox) == [source(0)]);
    let moved = sandbox.outside.join("cache");
    fs::rename(&sandbox.artifacts, &moved).unwrap();
    sandbox.artifacts.clone_from(&moved);
    let resumed = sandbox.run(&["--artifacts-dir", moved.to_str().unwrap()]).exits(0);
    assert_eq!(resumed.paid_for(), [source(1)]);
    assert_contains(&sandbox.report(), &["Paid for"]);
}

#[test]
fn a_kill_before_a_set_aside_is_stored_leaves_the_file_to_be_tried() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().first(&source(0), vec![Act::crash(); 3]));
    kill_at(&sandbox, "ingest-set-aside", |run| run.outcomes().len() == 3);
    assert_contains(&sandbox.run(&["status"]).exits(0).stdout, &["run again to resume"]);
    assert_eq!(sandbox.run(&[]).exits(0).outcomes(), ["success"]);
}

#[test]
fn a_kill_before_a_cooldown_is_stored_costs_one_refused_launch() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.script(Script::default().always(&source(0), Act::throttle(7200.0)));
    kill_at(&sandbox, "scheduler-settle", |_| {
        sandbox.artifact_files().iter().any(|it| it.ends_with("exit.json"))
    });
    assert_eq!(sandbox.run(&["--max-wait", "1h"]).exits(3).outcomes(), ["rate_limited"]);
    assert!(sandbox.run(&["--max-wait", "1h"]).exits(3).launches.is_empty());
}

#[test]
fn leftover_drafts_are_removed_and_never_audited() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.run(&[]).exits(0);
    let expected = conclusions(&sandbox);
    let stillborn = sandbox.artifacts.join("runs/stillborn");
    for folder in [&sandbox.root, &sandbox.artifacts, &sandbox.home.join(".audit-code"), &stillborn]
    {
        write(folder.join(format!("{DRAFT}aB3dE9")), "# Audit rep");
    }
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
    assert_eq!(conclusions(&sandbox), expected);
    assert_eq!((drafts(&sandbox), stillborn.exists()), (0, false));
}

#[test]
fn an_answer_waits_for_a_file_that_differs_after_the_kill() {
    const PAID: &str = "x = 1  # BUG(security): Paid for\n";
    for is_overdue in [false, true] {
        let mut sandbox = Sandbox::with_packets(2);
        sandbox.configure(json!({"packet_target_lines": 2000}));
        sandbox.write(&source(0), PAID);
        kill_at(&sandbox, "ingest-before-commit", |_| !answered_on_disk(&sandbox).is_empty());
        sandbox.write(&source(0), "x = 2\n");
        assert_eq!(sandbox.run(&[]).exits(0).paid_for(), [source(0)]);
        let note = sandbox.artifact_files().into_iter().find(|it| it.ends_with("waiting.json"));
        let note = note.unwrap();
        assert_valid("waiting", [&read_json(&note)]);
        if is_overdue {
            write(
                &note,
                json!({"since": "2020-01-01T00:00:00Z", "paths": [source(0)]}).to_string(),
            );
        }
        assert!(sandbox.run(&[]).exits(0).launches.is_empty());
        assert!(!sandbox.report().contains("Paid for"));

        sandbox.write(&source(0), PAID);
        let back = sandbox.run(&[]).exits(0);
        assert_eq!(back.launches.len(), usize::from(is_overdue));
        assert_eq!(back.json()["summary"]["usage"]["launches"], back.launches.len());
        assert_eq!(sandbox.findings()["findings"].as_array().unwrap().len(), 1);
        assert!(!note.exists());
    }
}

#[test]
fn a_run_on_a_copy_of_a_live_audit_spares_its_workers() {
    let sandbox = Sandbox::with_packets(1);
    sandbox.hold();
    let mut live = sandbox.spawn(&[]);
    live.wait_for(|run| !run.launches.is_empty());
    let copy = sandbox.outside.join("copy");
    for file in sandbox.artifact_files() {
        // A draft may be gone by now.
        if let Ok(bytes) = fs::read(&file) {
            write(copy.join(file.strip_prefix(&sandbox.artifacts).unwrap()), bytes);
        }
    }
    sandbox.run(&["--artifacts-dir", "../copy", "--provider", "builtin"]).exits(0);
    sandbox.release();
    assert_eq!(live.finish().exits(0).outcomes(), ["success"]);
}
