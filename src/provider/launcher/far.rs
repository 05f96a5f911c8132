//! The far end: runs one worker under a keeper, for as long as its stdin stays open and alive.

use std::fs::{self, File, Permissions};
use std::io::{self, IsTerminal, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, TryRecvError};
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Context, bail, ensure};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

use super::wire::{self, COPIES_VARIABLE, Frame, HEARTBEAT, LONGEST_SILENCE, Request, VERSION};
use crate::process::{self, CutShort, Exit, Progress, Status, Stream, WorkerCommand};

use crate::store::AttemptDir;

const TICK: Duration = Duration::from_millis(50);
const CHUNK_BYTES: usize = 48 << 10;

pub fn run() -> anyhow::Result<()> {
    serve().or_else(|error| Ok(Frame::Refused(format!("{error:#}")).send()?))
}

/// An error means that no worker was started.
fn serve() -> anyhow::Result<()> {
    // A terminal would echo the request, with its keys.
    ensure!(!io::stdin().is_terminal(), "stdin is a terminal; remove -t or --pty");
    // Each copy would be sent the job and pay for it, and one may finish before another speaks.
    let copies = env::var(COPIES_VARIABLE).ok().and_then(|it| it.parse().ok()).unwrap_or(1_u32);
    ensure!(copies <= 1, "srun starts {copies} copies of each worker; give it --ntasks=1");
    Frame::Hello { version: VERSION.to_owned() }.send()?;
    let lines = wire::lines(io::stdin());
    let request = match lines.recv_timeout(LONGEST_SILENCE) {
        Ok(request) => request,
        Err(RecvTimeoutError::Timeout) => return Ok(Frame::Interrupted.send()?),
        Err(RecvTimeoutError::Disconnected) => {
            bail!("stdin is closed; give a container -i, and ssh no -n")
        }
    };
    // The parser's own message might quote a key.
    let request = serde_json::from_slice(&request).ok();
    let Request { job, prompt } =
        request.context("the job is unreadable; install the same build of audit-code there")?;
    let mut lifeline = Lifeline { lines, last_heard: Instant::now(), is_cut: false };
    let signalled = Arc::new(AtomicBool::new(false));
    for signal in [SIGHUP, SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, Arc::clone(&signalled))?;
    }

    let scratch = tempfile::Builder::new()
        .prefix("audit-code-")
        .permissions(Permissions::from_mode(0o700))
        .tempdir()
        .context("cannot make a temporary folder")?;
    let prompt_path = scratch.path().join("prompt.md");
    fs::write(&prompt_path, prompt).context("cannot save the prompt")?;
    let timeout = job.timeout;
    let prepared = job.prepare(scratch.path(), &prompt_path)?;

    // On a thread, since a write to a broken network blocks, and the worker must end all the same.
    let (last_frame, end) = mpsc::channel();
    let logs = scratch.path().to_owned();
    let forwarder = thread::spawn(move || forward(&logs, &end));
    let is_signalled = || signalled.load(Ordering::Relaxed);
    let is_wanted = || lifeline.holds() && !is_signalled();
    let exit = work(&prepared.command, scratch.path(), timeout, is_wanted)?;
    forward_reads(scratch.path());
    // A cluster signals each process of a job, and may get to the worker first.
    if exit.status != Status::Exited(0) {
        thread::sleep(TICK);
    }
    let _ = last_frame.send(conclude(exit, is_signalled()));
    while !forwarder.is_finished() && lifeline.holds() {
        thread::sleep(TICK / 10);
    }
    Ok(())
}

/// Appends the log of the source tools to the worker's stderr, which goes to the near end.
fn forward_reads(folder: &Path) {
    let stderr = File::options()
        .append(true)
        .create(true)
        .open(folder.join(process::log_name(Stream::Stderr)));
    if let (Ok(mut reads), Ok(mut stderr)) =
        (File::open(AttemptDir::at(folder.to_owned()).reads()), stderr)
    {
        let _ = io::copy(&mut b"\n".chain(&mut reads), &mut stderr);
    }
}

struct Lifeline {
    lines: Receiver<Vec<u8>>,
    last_heard: Instant,
    is_cut: bool,
}

impl Lifeline {
    fn holds(&mut self) -> bool {
        match self.lines.try_recv() {
            Ok(_) => self.last_heard = Instant::now(),
            Err(TryRecvError::Empty) => self.is_cut |= self.last_heard.elapsed() > LONGEST_SILENCE,
            Err(TryRecvError::Disconnected) => self.is_cut = true,
        }
        !self.is_cut
    }
}

fn work(
    command: &WorkerCommand,
    folder: &Path,
    deadline: Duration,
    mut is_wanted: impl FnMut() -> bool,
) -> anyhow::Result<Exit> {
    if !is_wanted() {
        return Ok(Exit { status: Status::Unknown, cut_short: Some(CutShort::Released) });
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut running = process::spawn(command, folder, deadline, false)?;
        loop {
            if let Ok(Progress::Ended(exit)) = tokio::time::timeout(TICK, running.next()).await {
                return Ok(exit);
            }
            if !is_wanted() {
                running.release();
            }
        }
    })
}

fn conclude(exit: Exit, was_signalled: bool) -> Frame {
    match (&exit.status, exit.cut_short) {
        (_, Some(CutShort::Released)) | (Status::Unknown, None) => Frame::Interrupted,
        (Status::NotStarted(why), _) => Frame::Refused(why.clone()),
        _ if was_signalled => Frame::Interrupted,
        _ => Frame::Ended(exit),
    }
}

/// Sends the keeper's logs as they grow, and after them the frame that comes on `end`.
fn forward(folder: &Path, end: &Receiver<Frame>) -> io::Result<()> {
    let mut logs = [(Stream::Stdout, None), (Stream::Stderr, None)];
    let mut chunk = vec![0; CHUNK_BYTES];
    let mut last_beat = Instant::now();
    loop {
        let last = end.recv_timeout(TICK);
        for (stream, log) in &mut logs {
            if log.is_none() {
                *log = File::open(folder.join(process::log_name(*stream))).ok();
            }
            let Some(log) = log else { continue };
            while let size @ 1.. = log.read(&mut chunk)? {
                Frame::Output { stream: *stream, base64: STANDARD.encode(&chunk[..size]) }
                    .send()?;
            }
        }
        match last {
            Ok(frame) => return frame.send(),
            Err(RecvTimeoutError::Disconnected) => return Ok(()),
            Err(RecvTimeoutError::Timeout) if last_beat.elapsed() < HEARTBEAT => {}
            Err(RecvTimeoutError::Timeout) => {
                Frame::Alive.send()?;
                last_beat = Instant::now();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lifeline_that_falls_silent_is_cut_for_good() {
        let (near, lines) = mpsc::channel();
        let mut lifeline = Lifeline { lines, last_heard: Instant::now(), is_cut: false };
        assert!(lifeline.holds());
        lifeline.last_heard -= LONGEST_SILENCE + TICK;
        assert!(!lifeline.holds());
        near.send(Vec::new()).unwrap();
        assert!(!lifeline.holds());
    }

    #[test]
    fn a_worker_that_was_signalled_with_its_job_has_not_failed() {
        let exit = || Exit::from(Status::Signalled(SIGTERM));
        assert_eq!(conclude(exit(), true), Frame::Interrupted);
        assert_eq!(conclude(exit(), false), Frame::Ended(exit()));
    }
}
