//! The keeper's event loop: output, signals, the lifeline and the deadline, in one `poll`.

use std::fs::File;
use std::io::{self, PipeReader, PipeWriter, Read};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use nix::libc;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use nix::sys::signal::SigSet;
use signal_hook::consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGXFSZ};

use super::log::Log;
use super::relay::{Lines, Relay, is_temporary, set_nonblocking};
use crate::process::tree::Tree;
use crate::process::{CutShort, Exit, Status, Stream};

/// A worker that writes more than this, on both streams together, is ended.
const FLOOD_BYTES: u64 = 2 << 30;
/// A worker that is stopped may have just written its answer, which counts only if it then exits.
const LAST_MOMENT: Duration = Duration::from_millis(400);
const CHUNK_BYTES: usize = 64 << 10;
/// Draining stops after more chunks than a pipe holds, since another process could refill it.
const LAST_CHUNKS: usize = 32;
/// How long the supervisor has, once the folder is complete, to take the remaining progress.
const LINGER: Duration = Duration::from_secs(2);

/// What interrupts the keeper, each as a descriptor that becomes readable.
pub struct Alarms {
    /// Nothing is ever sent on it, so it is readable only when it has closed.
    lifeline: io::Stdin,
    told_to_stop: UnixStream,
    child_ended: UnixStream,
}

impl Alarms {
    pub fn install() -> io::Result<Self> {
        let alarms = Self {
            lifeline: io::stdin(),
            told_to_stop: signal_pipe(&[SIGTERM, SIGHUP, SIGINT, SIGQUIT])?,
            // Once caught, a limit on file size is a failed write, as a full disk is.
            child_ended: signal_pipe(&[SIGCHLD, SIGXFSZ])?,
        };
        // The mask is inherited, and may block any of those.
        SigSet::empty().thread_set_mask()?;
        Ok(alarms)
    }

    pub fn is_released(&self) -> bool {
        wait_for(self.releases(), None, Duration::ZERO)
    }

    /// Hands over the remaining progress, unless nobody wants it.
    pub fn linger(&self, relay: &mut Relay) {
        let began = Instant::now();
        relay.flush();
        while let Some(pipe) = relay.waiting_on()
            && let Some(left) = LINGER.checked_sub(began.elapsed())
            && !self.is_released()
        {
            wait_for(self.releases(), Some(pipe), left);
            relay.flush();
        }
    }

    fn releases(&self) -> [BorrowedFd<'_>; 2] {
        [self.lifeline.as_fd(), self.told_to_stop.as_fd()]
    }
}

fn signal_pipe(signals: &[i32]) -> io::Result<UnixStream> {
    let (reader, writer) = UnixStream::pair()?;
    reader.set_nonblocking(true)?;
    for &signal in signals {
        signal_hook::low_level::pipe::register(signal, writer.try_clone()?)?;
    }
    Ok(reader)
}

/// Whether a descriptor became ready within `limit`. A signal may end the wait early.
fn wait_for<'a>(
    readable: impl IntoIterator<Item = BorrowedFd<'a>>,
    writable: Option<BorrowedFd<'a>>,
    limit: Duration,
) -> bool {
    let reads = readable.into_iter().map(|fd| PollFd::new(fd, PollFlags::POLLIN));
    let writes = writable.map(|fd| PollFd::new(fd, PollFlags::POLLOUT));
    // Rounded up, or the last millisecond would be spent spinning.
    let millis = limit.as_nanos().div_ceil(1_000_000);
    let timeout = PollTimeout::try_from(millis).unwrap_or(PollTimeout::MAX);
    poll(&mut reads.chain(writes).collect::<Vec<_>>(), timeout).is_ok_and(|ready| ready > 0)
}

/// One of the worker's two streams.
pub struct Output {
    pipe: Option<PipeReader>,
    log: Log<File>,
    lines: Option<Lines>,
}

impl Output {
    /// Also gives the end that the worker writes to.
    pub fn open(stream: Stream, log: Log<File>, live: bool) -> io::Result<(Self, PipeWriter)> {
        let (reader, writer) = io::pipe()?;
        set_nonblocking(&reader)?;
        Ok((Self { pipe: Some(reader), log, lines: live.then(|| Lines::new(stream)) }, writer))
    }

    /// Moves at most one chunk, and gives its size.
    fn pump(&mut self, chunk: &mut [u8], relay: &mut Relay) -> usize {
        match self.pipe.as_mut().map(|pipe| pipe.read(chunk)) {
            Some(Ok(size @ 1..)) => {
                self.log.append(&chunk[..size]);
                if let Some(lines) = &mut self.lines {
                    lines.feed(&chunk[..size], relay);
                }
                return size;
            }
            Some(Err(error)) if is_temporary(&error) => {}
            _ => self.pipe = None,
        }
        0
    }

    fn finish(mut self, chunk: &mut [u8], relay: &mut Relay) -> io::Result<()> {
        for _ in 0..LAST_CHUNKS {
            if self.pump(chunk, relay) == 0 {
                break;
            }
        }
        if let Some(lines) = self.lines {
            lines.finish(relay);
        }
        self.log.finish()
    }
}

pub struct Watch<'a> {
    worker: i32,
    status: Option<Status>,
    has_children: bool,
    outputs: [Output; 2],
    bytes_seen: u64,
    chunk: Vec<u8>,
    alarms: &'a Alarms,
    relay: &'a mut Relay,
}

impl<'a> Watch<'a> {
    pub fn new(
        worker: i32,
        outputs: [Output; 2],
        alarms: &'a Alarms,
        relay: &'a mut Relay,
    ) -> Self {
        let chunk = vec![0; CHUNK_BYTES];
        Self {
            worker,
            status: None,
            has_children: true,
            outputs,
            bytes_seen: 0,
            chunk,
            alarms,
            relay,
        }
    }

    /// Returns when the tree is gone and the logs are written.
    pub fn run(mut self, deadline: Duration, mut tree: Tree) -> Exit {
        let mut cut_short = self.while_working(deadline);
        if matches!(cut_short, Some(CutShort::Released | CutShort::Deadline))
            && self.exits_by_itself()
        {
            cut_short = None;
        }
        tree.end(|tree, limit| self.has_ended(tree, limit));
        for output in self.outputs {
            if output.finish(&mut self.chunk, self.relay).is_err() {
                cut_short.get_or_insert(CutShort::DiskFull);
            }
        }
        Exit { status: self.status.unwrap_or(Status::Unknown), cut_short }
    }

    fn exits_by_itself(&mut self) -> bool {
        let began = Instant::now();
        let told_to_stop = [self.alarms.told_to_stop.as_fd()];
        while self.status.is_none()
            && !wait_for(told_to_stop, None, Duration::ZERO)
            && let Some(left) = LAST_MOMENT.checked_sub(began.elapsed())
        {
            self.step(&told_to_stop, left);
        }
        self.status == Some(Status::Exited(0))
    }

    fn while_working(&mut self, deadline: Duration) -> Option<CutShort> {
        let began = Instant::now();
        loop {
            self.step(&self.alarms.releases(), deadline.saturating_sub(began.elapsed()));
            if self.status.is_some() {
                return None;
            } else if self.alarms.is_released() {
                return Some(CutShort::Released);
            } else if self.bytes_seen > FLOOD_BYTES {
                return Some(CutShort::Flood);
            } else if began.elapsed() >= deadline {
                return Some(CutShort::Deadline);
            }
        }
    }

    /// Goes on pumping, so that a process with something left to say is not blocked from exiting.
    fn has_ended(&mut self, tree: &mut Tree, limit: Duration) -> bool {
        let began = Instant::now();
        loop {
            self.step(&[], limit.saturating_sub(began.elapsed()));
            // A subreaper with no children has no descendants, and need not read the table.
            if !self.has_children && tree.adopter.is_some() {
                return true;
            } else if began.elapsed() >= limit {
                return !self.has_children && tree.is_gone();
            }
        }
    }

    /// Waits at most `limit` for something to do, or for one of `also`, and does it.
    fn step(&mut self, also: &[BorrowedFd<'_>], limit: Duration) {
        let mut child_ended = &self.alarms.child_ended;
        let pipes = self.outputs.iter().filter_map(|output| Some(output.pipe.as_ref()?.as_fd()));
        let readable = pipes.chain([child_ended.as_fd()]).chain(also.iter().copied());
        wait_for(readable, self.relay.waiting_on(), limit);
        for output in &mut self.outputs {
            self.bytes_seen += output.pump(&mut self.chunk, self.relay) as u64;
        }
        self.relay.flush();
        if child_ended.read(&mut self.chunk).is_ok() {
            self.reap();
        }
    }

    fn reap(&mut self) {
        loop {
            let mut raw = 0;
            // SAFETY: `raw` is a valid place for the status. The wrapper in nix would lose the
            // status of a child that a real-time signal killed.
            match unsafe { libc::waitpid(-1, &mut raw, libc::WNOHANG) } {
                0 => return,
                ..0 => {
                    self.has_children = false;
                    return;
                }
                pid if pid == self.worker => {
                    self.status.get_or_insert(ExitStatus::from_raw(raw).into());
                }
                _adopted => {}
            }
        }
    }
}
