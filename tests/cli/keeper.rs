//! The keeper, through the real binary, with shell scripts for workers.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::{BINARY, wait_until};

const MIB: usize = 1 << 20;

/// How to start a keeper. The run folder is also the worker's working folder.
struct Setup {
    deadline_ms: u64,
    live: bool,
    stdin: &'static str,
    /// Shell commands that prepare the keeper's own process, in the run folder.
    before: &'static str,
}

const PLAIN: Setup = Setup { deadline_ms: 240_000, live: false, stdin: "/dev/null", before: ":" };
const LIVE: Setup = Setup { live: true, ..PLAIN };

impl Setup {
    fn script(&self, script: &str) -> Keeper {
        self.start(&["sh", "-c", script])
    }

    fn start(&self, worker: &[impl AsRef<OsStr>]) -> Keeper {
        let folder = tempfile::tempdir().unwrap();
        let mut command = Command::new("/bin/sh");
        command.args(["-c", &format!("{}; exec \"$@\"", self.before), "sh", BINARY]);
        command.args(["--keep-worker", ".", &self.deadline_ms.to_string(), &self.live.to_string()]);
        command.args([".", self.stdin]).args(worker).current_dir(&folder);
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", folder.path());
        command.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
        Keeper { process: command.spawn().unwrap(), folder }
    }
}

struct Keeper {
    process: Child,
    folder: TempDir,
}

impl Keeper {
    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Waits for the worker to print `count` pids, one a line.
    fn pids(&self, count: usize) -> Vec<Pid> {
        wait_until(|| self.read("stdout.log").matches('\n').count() >= count);
        self.read("stdout.log").lines().map(|pid| Pid::from_raw(pid.parse().unwrap())).collect()
    }

    fn release(&mut self) {
        self.process.stdin = None;
    }

    /// Waits for the keeper to end, with the lifeline as it is, and gives `exit.json`.
    fn exit(&mut self) -> Value {
        wait_until(|| self.process.try_wait().unwrap().is_some());
        assert!(self.process.wait().unwrap().success());
        serde_json::from_str(&self.read("exit.json")).unwrap_or_default()
    }

    fn frames(&mut self) -> String {
        let mut frames = String::new();
        self.process.stdout.take().unwrap().read_to_string(&mut frames).unwrap();
        frames
    }
}

fn assert_gone(pids: &[Pid]) {
    wait_until(|| pids.iter().all(|pid| kill(*pid, None).is_err()));
}

fn exited(code: i32) -> Value {
    json!({"status": {"exited": code}, "cut_short": null})
}

fn stopped(cause: &str, signal: Signal) -> Value {
    json!({"status": {"signalled": signal as i32}, "cut_short": cause})
}

#[test]
fn keeps_the_output_and_the_exit_code() {
    let mut keeper = PLAIN.script("echo answer; echo remark >&2; exit 3");
    assert_eq!(keeper.exit(), exited(3));
    assert_eq!([keeper.read("stdout.log"), keeper.read("stderr.log")], ["answer\n", "remark\n"]);
    assert_eq!(keeper.frames(), format!("={}\n", exited(3)));
}

#[test]
fn passes_stdin_odd_arguments_and_an_environment_that_it_never_saves() {
    let before = "echo prompt > input; export KEY=made-up-secret";
    let script = b"cat; printf %s \"$0\"; test \"$KEY\" = made-up-secret";
    let worker = [b"sh".as_slice(), b"-c", script, b"-\xff \n"].map(OsStr::from_bytes);
    let mut keeper = Setup { stdin: "input", before, ..PLAIN }.start(&worker);
    assert_eq!(keeper.exit(), exited(0));
    assert_eq!(fs::read(keeper.path("stdout.log")).unwrap(), b"prompt\n-\xff \n");
    for entry in fs::read_dir(&keeper.folder).unwrap() {
        let saved = fs::read(entry.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&saved).contains("made-up-secret"));
    }
}

#[test]
fn reports_the_signal_that_killed_the_worker() {
    let real_time = cfg!(target_os = "linux").then_some(40);
    for signal in [Signal::SIGKILL as i32].into_iter().chain(real_time) {
        let exit = PLAIN.script(&format!("kill -{signal} $$")).exit();
        assert_eq!(exit, json!({"status": {"signalled": signal}, "cut_short": null}));
    }
}

#[test]
fn names_a_program_that_does_not_exist() {
    let exit = PLAIN.start(&["/no/such/agent"]).exit();
    let reason = exit["status"]["not_started"].as_str().unwrap();
    assert!(reason.starts_with("cannot run /no/such/agent: No such file"), "{reason}");
}

#[test]
fn starts_nothing_for_a_supervisor_that_is_already_gone() {
    let mut keeper = Setup { before: "cat", ..PLAIN }.script("touch started");
    keeper.release();
    let exit = keeper.exit();
    assert!(exit["status"]["not_started"].is_string() && exit["cut_short"] == "released");
    assert!(!keeper.path("started").exists());
}

#[test]
fn ends_the_worker_at_its_deadline() {
    let mut keeper = Setup { deadline_ms: 50, ..PLAIN }.start(&["sleep", "300"]);
    assert_eq!(keeper.exit(), stopped("deadline", Signal::SIGTERM));
}

#[test]
fn ends_the_tree_when_it_is_signalled() {
    for signal in [Signal::SIGTERM, Signal::SIGHUP, Signal::SIGINT] {
        let mut keeper = PLAIN.script("sleep 300 & echo $!; echo $$; wait");
        let pids = keeper.pids(2);
        kill(Pid::from_raw(keeper.process.id().cast_signed()), signal).unwrap();
        assert_eq!(keeper.exit(), stopped("released", Signal::SIGTERM));
        assert_gone(&pids);
    }
}

#[test]
fn keeps_the_last_words_of_a_released_worker() {
    let mut keeper = PLAIN.script("trap 'echo bye >&2; exit 7' TERM; sleep 300 & echo $$; wait");
    keeper.pids(1);
    keeper.release();
    assert_eq!(keeper.exit(), json!({"status": {"exited": 7}, "cut_short": "released"}));
    assert_eq!(keeper.read("stderr.log"), "bye\n");
}

#[test]
#[cfg(target_os = "linux")]
fn kills_sessions_and_daemons_that_ignore_term_when_the_supervisor_dies() {
    let mut keeper = PLAIN.script(
        "trap '' TERM; stay='echo $$; exec sleep 300'
        setsid sh -c \"$stay\" &
        (env -i setsid sh -c \"$stay\" &)
        eval \"$stay\"",
    );
    let pids = keeper.pids(3);
    keeper.process.stdout = None;
    keeper.release();
    assert_eq!(keeper.exit(), stopped("released", Signal::SIGKILL));
    assert_gone(&pids);
}

#[test]
fn ends_a_child_that_is_left_holding_the_pipes() {
    let mut keeper = PLAIN.script("sleep 300 & echo $!");
    assert_eq!(keeper.exit(), exited(0));
    assert_gone(&keeper.pids(1));
}

#[test]
#[cfg(target_os = "linux")]
fn does_not_wait_for_a_pipe_that_leaked_out_of_the_tree() {
    let mut keeper = PLAIN.script("echo $$; until test -e go; do sleep 0.01; done; echo end >&2");
    let worker = keeper.pids(1)[0];
    let _leaked = File::options().write(true).open(format!("/proc/{worker}/fd/2")).unwrap();
    fs::write(keeper.path("go"), "").unwrap();
    assert_eq!(keeper.exit(), exited(0));
    assert_eq!(keeper.read("stderr.log"), "end\n");
}

#[test]
fn holds_the_folder_and_records_the_worker_under_its_own_name() {
    let mut keeper = PLAIN.script("echo $$; exec sleep 300");
    let worker = keeper.pids(1)[0];
    let folder = File::open(&keeper.folder).unwrap();
    assert!(folder.try_lock().is_err());
    assert!(keeper.read("worker.pid").contains(&format!("\n{worker} ")));
    #[cfg(target_os = "linux")]
    assert_eq!(keeper.read(&format!("/proc/{}/comm", keeper.process.id())), "audit-keeper\n");
    keeper.release();
    keeper.exit();
    assert!(folder.try_lock().is_ok());
}

#[test]
fn keeps_both_ends_of_a_long_output() {
    let long = |mib| format!("echo first; head -c {} /dev/zero; echo last", mib * MIB);
    let mut keeper = PLAIN.script(&format!("{}; ({}) >&2", long(40), long(10)));
    assert_eq!(keeper.exit(), exited(0));
    let marker = format!("\n[audit-code left out {} bytes here]\n", 8 * MIB + 11);
    for (name, end) in [("stdout.log", 16 * MIB), ("stderr.log", MIB)] {
        let log = keeper.read(name);
        assert_eq!(log.len(), 2 * end + marker.len());
        assert!(log.starts_with("first\n") && log.ends_with("last\n"));
        assert!(log[end..].starts_with(&marker));
    }
}

#[test]
fn ends_a_flood_though_nobody_reads_the_progress() {
    let mut keeper = LIVE.script("yes | head -c 1000000; echo; exec cat /dev/zero");
    assert_eq!(keeper.exit(), stopped("flood", Signal::SIGTERM));
    assert!(fs::metadata(keeper.path("stdout.log")).unwrap().len() < 33 * MIB as u64);
}

#[test]
fn relays_lines_as_they_come() {
    let mut keeper = LIVE.script("echo early >&2; printf 'one\\n\\nunfinished'; exec sleep 300");
    let frames = BufReader::new(keeper.process.stdout.take().unwrap());
    let mut frames = frames.lines().map(Result::unwrap);
    let mut early: Vec<String> = frames.by_ref().take(3).collect();
    early.sort();
    assert_eq!(early, ["1", "1one", "2early"]);
    keeper.release();
    let exit = format!("={}", keeper.exit());
    assert_eq!(frames.collect::<Vec<_>>(), ["1unfinished", &exit]);
}

#[test]
fn clips_a_line_that_is_too_long_to_relay() {
    let mut keeper = LIVE.script(&format!("head -c {} /dev/zero; echo; sleep 300", 17 * MIB));
    let mut frame = Vec::new();
    BufReader::new(keeper.process.stdout.take().unwrap()).read_until(b'\n', &mut frame).unwrap();
    assert_eq!(frame.len(), 16 * MIB + 2);
    keeper.release();
    keeper.exit();
}

#[test]
fn says_so_when_the_disk_fills() {
    let mut keeper = Setup { before: "ulimit -f 1", ..PLAIN }.script("head -c 500000 /dev/zero");
    assert_eq!(keeper.exit(), json!({"status": {"exited": 0}, "cut_short": "disk_full"}));
}

#[test]
fn spends_nothing_on_a_disk_that_is_already_full() {
    let mut keeper = Setup { before: "ulimit -f 0", ..PLAIN }.script("touch started");
    assert_eq!(keeper.exit(), Value::Null);
    assert!(keeper.frames().starts_with(r#"={"status":{"not_started":"cannot write "#));
    assert!(!keeper.path("started").exists());
}
