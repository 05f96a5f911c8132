//! Signals, and streams that are closed or never read.

use std::io;

use nix::sys::signal::Signal;

use crate::harness::{Act, Sandbox, Script, assert_contains, source, wait_until, write};
use crate::kills::rig::{self, Process, answered_on_disk, survivors};

/// Prints far more than a pipe and the event channel hold.
const CHATTY: &str = r#"yes 'a line of chatter from the worker' | head -n 9000; "$@""#;

#[test]
fn workers_that_ignore_term_are_killed_and_have_not_finished() {
    let mut sandbox = Sandbox::with_packets(2);
    rig::wrap_worker(&mut sandbox, &["sleep"], r#"trap '' TERM; "$@"; sleep 600"#);
    sandbox.script(Script::default().always(&source(1), Act::Hang));
    let mut run = sandbox.spawn(&["--parallel", "2"]);
    run.wait_for(|run| run.launches.len() == 2 && answered_on_disk(&sandbox) == [source(0)]);
    run.signal(Signal::SIGINT);
    run.finish().exits(130);
    assert_eq!(survivors(&sandbox), 0);
    assert_contains(&sandbox.report(), &["Audit incomplete", "SIGINT", &source(0), &source(1)]);
}

#[test]
fn a_signal_ends_a_cooldown_with_a_report() {
    // The tests may run under `nohup`. A child inherits an ignored signal, but not a caught one.
    signal_hook::flag::register(Signal::SIGHUP as i32, std::sync::Arc::default()).unwrap();
    for (signal, code) in [(Signal::SIGTERM, 143), (Signal::SIGHUP, 129)] {
        let sandbox = Sandbox::with_packets(1);
        sandbox.script(Script::default().always(&source(0), Act::throttle(3600.0)));
        let mut run = sandbox.spawn(&[]);
        run.wait_for(|run| run.outcomes() == ["rate_limited"]);
        run.signal(signal);
        run.finish().exits(code);
        assert_contains(&sandbox.report(), &["Audit incomplete", signal.as_str()]);
    }
}

/// A reviewed repository whose next scan waits, in `git`, until the file that is given is removed.
fn with_slow_scan() -> (Sandbox, std::path::PathBuf) {
    use std::os::unix::fs::PermissionsExt;

    let sandbox = Sandbox::with_packets(1);
    sandbox.commit();
    sandbox.run(&[]).exits(0);
    let (git, gate) = (sandbox.bin.join("git"), sandbox.outside.join("gate"));
    let [real, sleep] = ["git", "sleep"].map(|tool| which::which(tool).unwrap());
    std::fs::remove_file(&git).unwrap();
    let wait = format!(": > {gate:?}; while [ -e {gate:?} ]; do {sleep:?} 0.02; done");
    let once = sandbox.outside.join("once");
    write(
        &git,
        format!(
            "#!/bin/sh\n[ -e {once:?} ] || {{ : > {once:?}; {wait}; }}\nexec {real:?} \"$@\"\n"
        ),
    );
    std::fs::set_permissions(&git, PermissionsExt::from_mode(0o755)).unwrap();
    (sandbox, gate)
}

#[test]
fn a_scan_that_does_not_end_is_abandoned() {
    let (sandbox, gate) = with_slow_scan();
    let mut run = sandbox.spawn(&[]);
    run.wait_for(|_| gate.exists());
    run.signal(Signal::SIGTERM);
    assert_contains(&run.finish().exits(143).stderr, &["Stopped by SIGTERM", "run again"]);
}

#[test]
fn a_second_signal_does_not_wait() {
    let (sandbox, gate) = with_slow_scan();
    let mut run = sandbox.spawn(&[]);
    run.wait_for(|_| gate.exists());
    // Two of a kind could arrive as one.
    run.signal(Signal::SIGINT);
    run.signal(Signal::SIGTERM);
    let run = run.finish();
    assert!(matches!(run.status.unwrap().code(), Some(130 | 143)));
    assert!(!run.stderr.contains("Stopped by"), "{}", run.stderr);
}

#[test]
fn a_fresh_run_that_is_interrupted_in_its_scan_discards_no_review() {
    let (sandbox, gate) = with_slow_scan();
    let mut run = sandbox.spawn(&["--fresh"]);
    run.wait_for(|_| gate.exists());
    run.signal(Signal::SIGINT);
    std::fs::remove_file(gate).unwrap();
    run.finish().exits(130);
    assert!(sandbox.run(&[]).exits(0).launches.is_empty());
}

#[test]
fn under_nohup_a_hangup_changes_nothing() {
    let sandbox = Sandbox::with_packets(2);
    sandbox.hold();
    let mut run = Process::start(&mut rig::command(&sandbox, "trap '' HUP", &[]));
    wait_until(|| sandbox.launches().len() == 1);
    run.signal(Signal::SIGHUP);
    sandbox.release();
    assert_eq!((run.wait().code(), sandbox.launches().len()), (Some(0), 2));
}

#[test]
fn closed_streams_lose_nothing() {
    for before in [":", "exec >&- 2>&-"] {
        let sandbox = Sandbox::with_packets(2);
        let [stdout, stderr] = [(); 2].map(|()| io::pipe().unwrap().1);
        let mut command = rig::command(&sandbox, before, &["--ui", "visible"]);
        command.env("RUST_LOG", "info").stdout(stdout).stderr(stderr);
        assert_eq!(Process::start(&mut command).wait().code(), Some(0));
        assert_eq!(sandbox.findings()["status"], "complete");
    }
}

#[test]
fn a_stderr_that_nobody_reads_holds_up_neither_the_audit_nor_its_report() {
    let mut sandbox = Sandbox::with_packets(2);
    rig::wrap_worker(&mut sandbox, &["yes", "head"], CHATTY);
    sandbox.script(Script::default().always(&source(1), Act::Hang));
    let (_unread, stderr) = io::pipe().unwrap();
    let mut command = rig::command(&sandbox, ":", &["--ui", "visible"]);
    let mut run = Process::start(command.env("RUST_LOG", "info").stderr(stderr));
    wait_until(|| sandbox.launches().len() == 2);
    run.signal(Signal::SIGTERM);
    assert_eq!(run.wait().code(), Some(143));
    assert_contains(&sandbox.report(), &["Audit incomplete", "SIGTERM"]);
    assert_eq!(sandbox.events().last().unwrap()["event"], "run_ended");
}
