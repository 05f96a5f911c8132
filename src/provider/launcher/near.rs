//! The near end: stands in for the worker under its keeper, and runs the launcher.
//!
//! However this process ends, the launcher's stdin closes, and the far end takes that as the order
//! to end the worker.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdin, Command, ExitCode, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, bail};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::stage::{LOG, LaunchStage};
use super::wire::{
    self, COPIES_VARIABLE, Frame, HEARTBEAT, JOB_VARIABLE, LONGEST_SILENCE, Request, VERSION,
};
use crate::process::Stream;

/// How often to look for the end of a launcher whose children hold its stdout open.
const RECHECK: Duration = Duration::from_secs(1);
/// The launcher has this long to give back an allocation before the keeper ends it.
const EXIT_GRACE: Duration = Duration::from_secs(5);
const EXIT_RECHECK: Duration = Duration::from_millis(5);

/// `arguments` are the attempt's folder and the launcher's whole command.
pub fn run(mut arguments: impl Iterator<Item = OsString>) -> anyhow::Result<ExitCode> {
    let (Some(folder), Some(program), Ok(job)) =
        (arguments.next().map(PathBuf::from), arguments.next(), env::var(JOB_VARIABLE))
    else {
        bail!("this argument is for audit-code's own use; see `audit-code --help`");
    };
    LaunchStage::Waiting.write(&folder)?;
    let request =
        Request { job: serde_json::from_str(&job)?, prompt: io::read_to_string(io::stdin())? };
    let mut log = File::options().append(true).create_new(true).open(folder.join(LOG))?;
    let mut command = Command::new(&program);
    // The run may itself be one of several tasks, which says nothing of its launcher.
    command.args(arguments).env_remove(JOB_VARIABLE).env_remove(COPIES_VARIABLE);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(log.try_clone()?);
    let stage = match command.spawn() {
        Ok(mut launcher) => {
            let stage = relay(&mut launcher, &request, &folder, &mut log)?;
            stage.write(&folder)?;
            let is_silent = log.metadata().is_ok_and(|it| it.len() == 0);
            if let Some(status) = await_exit(&mut launcher).filter(|it| is_silent && !it.success())
            {
                writeln!(log, "{status}")?;
            }
            stage
        }
        Err(error) => {
            let stage = LaunchStage::Refused(format!("cannot run {}: {error}", program.display()));
            stage.write(&folder)?;
            stage
        }
    };
    // Nothing is printed here, since any line would pass for the worker's.
    Ok(if matches!(stage, LaunchStage::Ended(_)) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Passes on the worker's output as its own. The launcher's stdin closes when this returns.
fn relay(
    launcher: &mut Child,
    request: &Request,
    folder: &Path,
    log: &mut File,
) -> anyhow::Result<LaunchStage> {
    let lines = wire::lines(launcher.stdout.take().context("the launcher has no stdout")?);
    let lifeline = hold(launcher.stdin.take().context("the launcher has no stdin")?);
    let refused = |why: &str| Ok(LaunchStage::Refused(why.to_owned()));
    let mut stage = LaunchStage::Waiting;
    loop {
        // A queue may take hours to start the far end, which is then never silent for long.
        let patience = if stage == LaunchStage::Waiting { Duration::MAX } else { LONGEST_SILENCE };
        let Some(line) = next_line(&lines, launcher, patience) else { return Ok(stage) };
        match Frame::parse(&line) {
            None => log.write_all(&line)?,
            Some(Err(_)) => return refused("it must pass on stdout unchanged, without labels"),
            Some(Ok(Frame::Hello { .. })) if stage == LaunchStage::Sent => {
                return refused("it starts several copies of its command; give srun --ntasks=1");
            }
            Some(Ok(Frame::Hello { version })) if version != VERSION => {
                return refused(&format!(
                    "the far side has audit-code {version}; install {VERSION} there"
                ));
            }
            Some(Ok(Frame::Hello { .. })) => {
                stage = LaunchStage::Sent;
                stage.write(folder)?;
                let _ = lifeline.send(serde_json::to_string(request)?);
                // The first line of output tells the run that the wait is over.
                pass_on(Stream::Stderr, b"\n")?;
            }
            Some(Ok(Frame::Alive)) => {}
            Some(Ok(Frame::Output { stream, base64 })) => {
                pass_on(stream, &STANDARD.decode(base64)?)?;
            }
            Some(Ok(Frame::Ended(exit))) => return Ok(LaunchStage::Ended(exit)),
            Some(Ok(Frame::Refused(why))) => return refused(&format!("on the far side, {why}")),
            Some(Ok(Frame::Interrupted)) => return Ok(stage),
        }
    }
}

/// Writes the one line that it is sent, and then heartbeats until the sender is dropped.
fn hold(mut stdin: ChildStdin) -> Sender<String> {
    let (sender, wanted) = mpsc::channel();
    thread::spawn(move || {
        let Ok(request) = wanted.recv() else { return };
        let mut written = writeln!(stdin, "{request}");
        while written.is_ok() && wanted.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
            written = writeln!(stdin);
        }
    });
    sender
}

/// `None` once the launcher has ended, or has been silent for longer than `patience`.
fn next_line(
    lines: &Receiver<Vec<u8>>,
    launcher: &mut Child,
    patience: Duration,
) -> Option<Vec<u8>> {
    let began = Instant::now();
    loop {
        let is_running = matches!(launcher.try_wait(), Ok(None));
        match lines.recv_timeout(RECHECK) {
            Err(RecvTimeoutError::Timeout) if is_running && began.elapsed() < patience => {}
            line => return line.ok(),
        }
    }
}

fn pass_on(stream: Stream, bytes: &[u8]) -> io::Result<()> {
    match stream {
        Stream::Stdout => io::stdout().write_all(bytes).and_then(|()| io::stdout().flush()),
        Stream::Stderr => io::stderr().write_all(bytes),
    }
}

fn await_exit(launcher: &mut Child) -> Option<ExitStatus> {
    let began = Instant::now();
    loop {
        match launcher.try_wait() {
            Ok(None) if began.elapsed() < EXIT_GRACE => thread::sleep(EXIT_RECHECK),
            status => return status.ok().flatten(),
        }
    }
}
