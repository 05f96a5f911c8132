//! One invocation of the binary, while it runs and once it has ended.

use std::process::{Child, Command, ExitStatus};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::Value;
use tempfile::NamedTempFile;

use super::script::Launch;
use super::{Sandbox, assert_valid, column, read, wait_until};

/// Dropping it kills the process.
pub struct Running<'a> {
    sandbox: &'a Sandbox,
    process: Child,
    stdout: NamedTempFile,
    stderr: NamedTempFile,
    earlier_events: usize,
    earlier_launches: usize,
}

impl<'a> Running<'a> {
    pub(super) fn start(sandbox: &'a Sandbox, mut command: Command) -> Self {
        let [stdout, stderr] = [(); 2].map(|()| NamedTempFile::new_in(&sandbox.outside).unwrap());
        let (earlier_events, earlier_launches) = (sandbox.events().len(), sandbox.launches().len());
        command.stdout(stdout.reopen().unwrap()).stderr(stderr.reopen().unwrap());
        let process = command.spawn().unwrap();
        Self { sandbox, process, stdout, stderr, earlier_events, earlier_launches }
    }

    /// Waits until what the run has done so far meets a condition. It fails if the run ends first.
    #[track_caller]
    pub fn wait_for(&mut self, mut holds: impl FnMut(&Run) -> bool) {
        wait_until(|| {
            let run = self.so_far();
            let held = holds(&run);
            assert!(held || run.status.is_none(), "the run ended first:\n{}", run.stderr);
            held
        });
    }

    pub fn signal(&self, signal: Signal) {
        kill(Pid::from_raw(self.process.id().cast_signed()), signal).unwrap();
    }

    /// Waits for the end, and checks the events against their schema.
    #[track_caller]
    pub fn finish(mut self) -> Run {
        wait_until(|| self.process.try_wait().unwrap().is_some());
        let run = self.so_far();
        assert_valid("event", &run.events);
        run
    }

    fn so_far(&mut self) -> Run {
        Run {
            status: self.process.try_wait().unwrap(),
            stdout: read(&self.stdout),
            stderr: read(&self.stderr),
            events: self.sandbox.events().into_iter().skip(self.earlier_events).collect(),
            launches: self.sandbox.launches().into_iter().skip(self.earlier_launches).collect(),
        }
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

/// What one invocation did. Earlier events and launches are left out.
pub struct Run {
    pub status: Option<ExitStatus>,
    pub stdout: String,
    pub stderr: String,
    pub events: Vec<Value>,
    pub launches: Vec<Launch>,
}

impl Run {
    /// Asserts the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        let actual = self.status.and_then(|status| status.code());
        assert_eq!(actual, Some(code), "stderr:\n{}\nstdout:\n{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).expect("stdout is one JSON value")
    }

    /// The array of the events of one kind.
    pub fn events_of(&self, kind: &str) -> Value {
        self.events.iter().filter(|event| event["event"] == kind).cloned().collect()
    }

    /// How each attempt ended, in order.
    pub fn outcomes(&self) -> Vec<String> {
        column(&self.events_of("attempt_ended"), "/outcome")
    }

    /// The files sent to workers, sorted, once for each time that they were sent.
    pub fn paid_for(&self) -> Vec<String> {
        let mut paths: Vec<_> = self.launches.iter().flat_map(|it| it.paths.clone()).collect();
        paths.sort();
        paths
    }
}
