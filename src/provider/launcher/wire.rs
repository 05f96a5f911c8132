//! What the two ends tell each other, a line at a time.
//!
//! The far end speaks first, so keys are sent only to this program. The near end answers with one
//! [`Request`], and then with empty lines for as long as the work is wanted.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::job::Job;
use crate::process::{Exit, Stream};

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// How often each end shows that it is alive.
pub const HEARTBEAT: Duration = Duration::from_secs(5);
/// After this the other end counts as gone: a broken network closes no stream.
pub const LONGEST_SILENCE: Duration = Duration::from_secs(60);

/// This carries the job to the near end. It may hold keys, so it is in no argument and no file.
pub const JOB_VARIABLE: &str = "AUDIT_CODE_JOB";
/// Where `srun` tells its command how many copies of it there are.
pub const COPIES_VARIABLE: &str = "SLURM_STEP_NUM_TASKS";

/// Sets frames apart from what a login script or the launcher prints.
const MARK: &[u8] = b"@audit-code ";
const MAX_LINE_BYTES: u64 = 256 << 20;

#[derive(Serialize, Deserialize)]
pub struct Request {
    pub job: Job,
    pub prompt: String,
}

/// From the far end.
#[derive(Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Frame {
    /// Every version must keep this shape.
    Hello {
        version: String,
    },
    Alive,
    Output {
        stream: Stream,
        base64: String,
    },
    Ended(Exit),
    /// No worker can run there, for this reason.
    Refused(String),
    /// The worker was ended from outside, as when a cluster takes its node back.
    Interrupted,
}

impl Frame {
    pub fn send(&self) -> io::Result<()> {
        let body = serde_json::to_vec(self)?;
        let line = [MARK, &body[..], &b"\n"[..]].concat();
        let mut out = io::stdout().lock();
        out.write_all(&line)?;
        out.flush()
    }

    /// `None` for a line that is someone else's.
    pub fn parse(line: &[u8]) -> Option<serde_json::Result<Self>> {
        let start = memchr::memmem::find(line, MARK)? + MARK.len();
        Some(serde_json::from_slice(&line[start..]))
    }
}

/// The whole lines of `source`, which a thread reads so that they can be awaited with a limit.
pub fn lines(source: impl Read + Send + 'static) -> Receiver<Vec<u8>> {
    let (sender, lines) = mpsc::sync_channel(16);
    thread::spawn(move || {
        let mut source = BufReader::new(source);
        loop {
            let mut line = Vec::new();
            let read = (&mut source).take(MAX_LINE_BYTES).read_until(b'\n', &mut line);
            if read.is_err() || !line.ends_with(b"\n") || sender.send(line).is_err() {
                return;
            }
        }
    });
    lines
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tells_frames_from_noise_from_damage_and_from_a_line_that_was_cut_off() {
        let text = "Welcome\n$ @audit-code \"alive\"\r\n@audit-code {\"out\n@audit-code \"ali";
        let parsed = |line: Vec<u8>| Frame::parse(&line).map(Result::ok);
        let frames: Vec<_> = lines(text.as_bytes()).into_iter().map(parsed).collect();
        assert_eq!(frames, [None, Some(Some(Frame::Alive)), Some(None)]);
    }
}
