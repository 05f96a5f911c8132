//! The supervisor's side: starts a keeper and follows it to its end.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex};
use std::time::Duration;
use std::{env, io};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::sync::{Notify, mpsc};

use super::protocol::{KEEPER_ARGUMENT, KEEPER_NAME, KeeperArgs, MAX_LINE_BYTES};
use super::{Exit, Progress, Status, folder, sweep};

/// A keeper that is this far past the worker's deadline is stuck, and is killed.
const KEEPER_OVERTIME: Duration = Duration::from_secs(30);

/// This has no `Debug`, since the environment may hold secrets.
#[derive(Clone)]
pub struct WorkerCommand {
    pub program: PathBuf,
    pub args: Vec<OsString>,
    pub cwd: PathBuf,
    pub inherit_env: bool,
    pub env: Vec<(OsString, OsString)>,
    /// The input is a file, so that a worker which never reads it blocks nobody.
    pub stdin: Option<PathBuf>,
}

/// This binary, by a path that on Linux holds even after the file was replaced or removed.
pub fn own_program() -> io::Result<PathBuf> {
    let path = env::current_exe()?;
    // Linux adds " (deleted)" to the path of such a file.
    if cfg!(target_os = "linux") && !path.exists() {
        return Ok(format!("/proc/{}/exe", std::process::id()).into());
    }
    Ok(path)
}

/// Starts the worker under a keeper. Needs a tokio runtime, and an `attempt_dir` that exists.
///
/// With `live`, the worker's lines are reported as they come.
pub fn spawn(
    command: &WorkerCommand,
    attempt_dir: &Path,
    deadline: Duration,
    live: bool,
) -> io::Result<Running> {
    let options = KeeperArgs {
        folder: attempt_dir.to_owned(),
        deadline,
        live,
        cwd: command.cwd.clone(),
        stdin: command.stdin.clone().unwrap_or_else(|| "/dev/null".into()),
        program: command.program.clone(),
        args: command.args.clone(),
    };
    let mut keeper = Command::new(own_program()?);
    keeper.arg0(OsStr::from_bytes(KEEPER_NAME.to_bytes()));
    keeper.arg(KEEPER_ARGUMENT).args(options.into_arguments());
    if !command.inherit_env {
        keeper.env_clear();
    }
    keeper.envs(command.env.iter().map(|(name, value)| (name, value)));
    Running::start(keeper, attempt_dir, deadline.saturating_add(KEEPER_OVERTIME))
}

/// A worker under its keeper. Dropping it releases the worker.
#[derive(Debug)]
pub struct Running {
    lifeline: Option<ChildStdin>,
    hurry: Arc<Notify>,
    progress: mpsc::Receiver<Progress>,
    exit: Option<Exit>,
}

impl Running {
    fn start(mut keeper: Command, attempt_dir: &Path, patience: Duration) -> io::Result<Self> {
        // Where a pipe is made first and marked close-on-exec after, as on macOS, a keeper that
        // started in between would hold its sibling's lifeline open.
        static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

        // A group of its own shields the keeper from Ctrl-C. `pre_exec` would cost a fork.
        keeper.process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
        let mut keeper = {
            let _turn = ONE_AT_A_TIME.lock();
            keeper.spawn()?
        };
        // Waiting for a child closes its stdin, unless that was taken.
        let lifeline = keeper.stdin.take();
        let (sender, progress) = mpsc::channel(1);
        let hurry = Arc::new(Notify::new());
        tokio::spawn(follow(keeper, attempt_dir.to_owned(), patience, sender, hurry.clone()));
        Ok(Self { hurry, lifeline, progress, exit: None })
    }

    /// Cancel-safe. `Ended` comes once the tree is gone and the logs are whole, and then repeats.
    pub async fn next(&mut self) -> Progress {
        match self.progress.recv().await {
            Some(Progress::Ended(exit)) => Progress::Ended(self.exit.insert(exit).clone()),
            Some(line) => line,
            None => Progress::Ended(self.exit.clone().unwrap_or(Status::Unknown.into())),
        }
    }

    /// Closes the lifeline: the keeper ends the tree, and `Ended` follows.
    pub fn release(&mut self) {
        self.lifeline = None;
    }

    /// Takes away the moment that a released worker has to exit by itself.
    pub fn hurry(&self) {
        self.hurry.notify_one();
    }
}

/// Outlives a dropped [`Running`], so that the keeper is always reaped, and swept if it was killed.
async fn follow(
    mut keeper: Child,
    attempt_dir: PathBuf,
    patience: Duration,
    progress: mpsc::Sender<Progress>,
    hurry: Arc<Notify>,
) {
    let frames = keeper.stdout.take();
    let until_exit = async {
        // The keeper is not reaped before this ends, so the id is still its own.
        let id = Pid::from_raw(keeper.id()?.cast_signed());
        let hurried = async {
            hurry.notified().await;
            let _ = kill(id, Signal::SIGTERM);
            std::future::pending().await
        };
        let exit = tokio::select! {
            exit = forward_lines(frames?, &progress) => exit,
            never = hurried => never,
        };
        let _ = keeper.wait().await;
        exit
    };
    let reported = tokio::time::timeout(patience, until_exit).await.ok().flatten();
    let exit = match reported {
        Some(exit) => Some(exit),
        None => {
            let _ = keeper.kill().await;
            let recover = move || {
                sweep(&attempt_dir);
                folder::read_exit(&attempt_dir)
            };
            tokio::task::spawn_blocking(recover).await.ok().flatten()
        }
    };
    let _ = progress.send(Progress::Ended(exit.unwrap_or(Status::Unknown.into()))).await;
}

/// Gives the exit that the keeper reports last, if it gets that far.
async fn forward_lines(frames: ChildStdout, progress: &mpsc::Sender<Progress>) -> Option<Exit> {
    const MAX_FRAME_BYTES: u64 = MAX_LINE_BYTES as u64 + 2;
    let mut frames = BufReader::new(frames);
    loop {
        let mut frame = Vec::new();
        (&mut frames).take(MAX_FRAME_BYTES).read_until(b'\n', &mut frame).await.ok()?;
        match Progress::parse(&frame)? {
            Progress::Ended(exit) => return Some(exit),
            // Nobody listens once `Running` is dropped, but the keeper has yet to finish.
            line => drop(progress.send(line).await),
        }
    }
}

/// A script stands in for the keeper here; `tests/keeper.rs` runs the real one.
#[cfg(test)]
mod tests {
    use super::*;
    use crate::process::Stream;

    fn start(script: &str, folder: &Path, patience: Duration) -> Running {
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", script]).current_dir(folder).env_clear().env("PATH", "/usr/bin:/bin");
        Running::start(keeper, folder, patience).unwrap()
    }

    fn ended(status: Status) -> Progress {
        Progress::Ended(status.into())
    }

    #[tokio::test]
    async fn reports_lines_and_after_a_release_the_exit() {
        let folder = tempfile::tempdir().unwrap();
        let script = r#"printf '2slow down\r\n'; cat; echo '={"status":{"exited":3}}'"#;
        let mut running = start(script, folder.path(), Duration::MAX);
        let line = Progress::Line { stream: Stream::Stderr, text: "slow down".to_owned() };
        assert_eq!(running.next().await, line);
        running.release();
        assert_eq!(running.next().await, ended(Status::Exited(3)));
        assert_eq!(running.next().await, ended(Status::Exited(3)));
    }

    #[tokio::test]
    async fn takes_the_exit_from_the_folder_when_the_report_is_cut_off() {
        let folder = tempfile::tempdir().unwrap();
        let script = r#"echo '{"status":{"exited":0}}' > exit.json; printf '1half a li'"#;
        let mut running = start(script, folder.path(), Duration::MAX);
        assert_eq!(running.next().await, ended(Status::Exited(0)));
    }

    #[tokio::test]
    async fn gives_up_on_a_keeper_that_is_stuck() {
        let folder = tempfile::tempdir().unwrap();
        let mut running = start("kill -STOP $$", folder.path(), Duration::from_millis(1));
        assert_eq!(running.next().await, ended(Status::Unknown));
    }

    #[tokio::test]
    #[cfg(target_os = "linux")]
    async fn sweeps_after_a_keeper_that_was_killed() {
        let folder = tempfile::tempdir().unwrap();
        let script = "echo killed-$$ > worker.pid; mkfifo ready
            AUDIT_CODE_KEEPER=killed-$$ sh -c 'echo $$ > ready; sleep 60; :' > /dev/null &
            echo 1$(cat ready); kill -KILL $$";
        let mut running = start(script, folder.path(), Duration::MAX);
        let Progress::Line { text: pid, .. } = running.next().await else { panic!("no pid") };
        assert_eq!(running.next().await, ended(Status::Unknown));
        let worker = crate::process::table::find(pid.parse().unwrap());
        assert!(worker.is_none_or(|worker| worker.is_zombie));
    }
}
