//! For tests that need the process itself: its id, its streams, and what it leaves alive.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde_json::{Value, json};

use crate::harness::{BINARY, Sandbox, column, wait_until};

/// Runs the scripted worker as `"$@"` in a shell script, which has `tools` on its PATH.
pub fn wrap_worker(sandbox: &mut Sandbox, tools: &[&str], script: &str) {
    for tool in tools {
        std::os::unix::fs::symlink(which::which(tool).unwrap(), sandbox.bin.join(tool)).unwrap();
    }
    let mut template = sandbox.worker_template(&[]);
    let shell = ["sh", "-c", script, "{taskPath}"].map(String::from);
    template["command_template"] =
        json!([&shell[..], &column(&template["command_template"], "")].concat());
    sandbox.configure(json!({"subprocess_template": template}));
}

/// The binary in a process group of its own, after the shell command `before`. Its output is dropped.
pub fn command(sandbox: &Sandbox, before: &str, args: &[&str]) -> Command {
    let mut command = sandbox.command("sh");
    command.args(["-c", &format!("{before}; exec \"$@\""), "sh", BINARY, "--config"]);
    command.arg(sandbox.config_path()).args(args).process_group(0);
    command.stdout(Stdio::null()).stderr(Stdio::null());
    command
}

/// Dropping it kills the process.
pub struct Process(pub Child);

impl Process {
    pub fn start(command: &mut Command) -> Self {
        Self(command.spawn().unwrap())
    }

    pub fn pid(&self) -> Pid {
        Pid::from_raw(self.0.id().cast_signed())
    }

    pub fn signal(&self, signal: Signal) {
        kill(self.pid(), signal).unwrap();
    }

    pub fn has_ended(&mut self) -> bool {
        self.0.try_wait().unwrap().is_some()
    }

    pub fn wait(&mut self) -> ExitStatus {
        wait_until(|| self.has_ended());
        self.0.wait().unwrap()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// How many living processes have the sandbox's HOME, whatever their parent or session.
pub fn survivors(sandbox: &Sandbox) -> usize {
    let home = format!("HOME={}", sandbox.home.display());
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let environments = processes.filter_map(|it| fs::read(it.path().join("environ")).ok());
    environments.filter(|it| it.split(|&byte| byte == 0).any(|it| it == home.as_bytes())).count()
}

/// The files whose packet has a whole answer in a run folder.
pub fn answered_on_disk(sandbox: &Sandbox) -> Vec<String> {
    answered(sandbox, |_| true)
}

/// Those of them whose worker is known to have exited by itself.
pub fn finished_on_disk(sandbox: &Sandbox) -> Vec<String> {
    answered(sandbox, |exit| *exit == json!({"status": {"exited": 0}, "cut_short": null}))
}

fn answered(sandbox: &Sandbox, has_ended_well: impl Fn(&Value) -> bool) -> Vec<String> {
    let folders = fs::read_dir(sandbox.artifacts.join("runs")).into_iter().flatten().flatten();
    let answered = folders.filter_map(|folder| {
        let json = |name: &str| {
            serde_json::from_slice::<Value>(&fs::read(folder.path().join(name)).ok()?).ok()
        };
        json("audit-results.json")
            .or_else(|| json("stdout.log"))
            .filter(|_| has_ended_well(&json("exit.json").unwrap_or_default()))?;
        Some(column(&json("task.json")?["access"]["read_paths"], ""))
    });
    let mut paths: Vec<_> = answered.flatten().collect();
    paths.sort();
    paths
}
