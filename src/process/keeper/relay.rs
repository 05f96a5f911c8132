//! Sends progress to the supervisor, and never waits for it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, BorrowedFd};

use nix::fcntl::{FcntlArg, OFlag, fcntl};

use crate::process::protocol::{EXIT_TAG, MAX_LINE_BYTES};
use crate::process::{Exit, Stream};

/// While this much is waiting for the reader, further lines are dropped whole.
const MAX_BACKLOG_BYTES: usize = 4 << 20;

pub struct Relay {
    pipe: File,
    backlog: VecDeque<u8>,
}

impl Relay {
    pub fn open() -> io::Result<Self> {
        let pipe = File::from(io::stdout().as_fd().try_clone_to_owned()?);
        set_nonblocking(&pipe)?;
        Ok(Self { pipe, backlog: VecDeque::new() })
    }

    pub fn send_exit(&mut self, exit: &Exit) {
        if let Ok(body) = serde_json::to_vec(exit) {
            self.queue(EXIT_TAG, &body);
        }
    }

    /// The pipe, while something is waiting for room in it.
    pub fn waiting_on(&self) -> Option<BorrowedFd<'_>> {
        (!self.backlog.is_empty()).then(|| self.pipe.as_fd())
    }

    /// Writes as much as the pipe takes at once.
    pub fn flush(&mut self) {
        while !self.backlog.is_empty() {
            match self.pipe.write(self.backlog.as_slices().0) {
                Ok(written @ 1..) => drop(self.backlog.drain(..written)),
                Err(error) if is_temporary(&error) => return,
                // The reader is gone.
                _ => self.backlog.clear(),
            }
        }
    }

    fn is_full(&self) -> bool {
        self.backlog.len() >= MAX_BACKLOG_BYTES
    }

    fn queue(&mut self, tag: u8, body: &[u8]) {
        self.backlog.push_back(tag);
        self.backlog.extend(body);
        self.backlog.push_back(b'\n');
    }
}

/// Cuts one stream into lines for the relay.
pub struct Lines {
    stream: Stream,
    unfinished: Vec<u8>,
}

impl Lines {
    pub fn new(stream: Stream) -> Self {
        Self { stream, unfinished: Vec::new() }
    }

    pub fn feed(&mut self, mut bytes: &[u8], relay: &mut Relay) {
        loop {
            // Lines that would be dropped are skipped in one step, which keeps a flood cheap.
            let find = if relay.is_full() { memchr::memrchr } else { memchr::memchr };
            let Some(end) = find(b'\n', bytes) else { return self.extend(bytes) };
            self.extend(&bytes[..end]);
            self.send(relay);
            bytes = &bytes[end + 1..];
        }
    }

    pub fn finish(mut self, relay: &mut Relay) {
        if !self.unfinished.is_empty() {
            self.send(relay);
        }
    }

    fn extend(&mut self, bytes: &[u8]) {
        let room = MAX_LINE_BYTES - self.unfinished.len();
        self.unfinished.extend_from_slice(bytes.get(..room).unwrap_or(bytes));
    }

    fn send(&mut self, relay: &mut Relay) {
        if !relay.is_full() {
            relay.queue(self.stream.tag(), &self.unfinished);
        }
        self.unfinished.clear();
    }
}

pub fn set_nonblocking(pipe: impl AsFd) -> io::Result<()> {
    fcntl(pipe, FcntlArg::F_SETFL(OFlag::O_NONBLOCK))?;
    Ok(())
}

pub fn is_temporary(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted)
}
