//! Stderr as progress uses it: a reader that stops reading misses lines, and holds up no audit.

use std::io::{self, Write};
use std::os::fd::AsFd;

use nix::errno::Errno;
use nix::libc::PIPE_BUF;
use nix::poll::{PollFd, PollFlags, poll};

const WAIT_MS: u16 = 500;

#[derive(Default)]
pub struct LossyStderr {
    is_stalled: bool,
    is_mid_line: bool,
}

impl LossyStderr {
    /// Whether a short write would return at once. It waits for a slow reader, but not again for
    /// one that has stalled.
    pub fn is_open(&mut self) -> bool {
        let stderr = io::stderr();
        let timeout = if self.is_stalled { 0 } else { WAIT_MS };
        let ready = poll(&mut [PollFd::new(stderr.as_fd(), PollFlags::POLLOUT)], timeout);
        self.is_stalled = matches!(ready, Ok(0) | Err(Errno::EINTR));
        !self.is_stalled
    }

    /// One line, which is already safe.
    pub fn write(&mut self, line: &str) {
        let fresh_line = if self.is_mid_line { "\n" } else { "" };
        let line = format!("{fresh_line}{line}\n");
        for piece in line.as_bytes().chunks(PIPE_BUF) {
            if !self.is_open() || io::stderr().write_all(piece).is_err() {
                return;
            }
            self.is_mid_line = !piece.ends_with(b"\n");
        }
    }
}
