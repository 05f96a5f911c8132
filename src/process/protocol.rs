//! What the supervisor and a keeper tell each other: arguments in argv, and progress on stdout.
//!
//! The worker's environment may hold secrets, so it is no part of the arguments. It is the keeper's
//! own environment, which the worker inherits.

use std::ffi::{CStr, OsString};
use std::path::PathBuf;
use std::time::Duration;

use super::Exit;

pub const KEEPER_ARGUMENT: &str = "--keep-worker";
/// A keeper has its own name, so that it survives to clean up when the run is killed by name.
pub const KEEPER_NAME: &CStr = c"audit-keeper";
/// The rest of a longer line is left out of the progress, though not out of the log.
pub const MAX_LINE_BYTES: usize = 16 << 20;

pub struct KeeperArgs {
    pub folder: PathBuf,
    pub deadline: Duration,
    pub live: bool,
    pub cwd: PathBuf,
    pub stdin: PathBuf,
    pub program: PathBuf,
    pub args: Vec<OsString>,
}

impl KeeperArgs {
    /// The arguments that follow [`KEEPER_ARGUMENT`].
    pub fn into_arguments(self) -> impl Iterator<Item = OsString> {
        let millis = u64::try_from(self.deadline.as_millis()).unwrap_or(u64::MAX);
        let fixed: [OsString; 6] = [
            self.folder.into(),
            millis.to_string().into(),
            self.live.to_string().into(),
            self.cwd.into(),
            self.stdin.into(),
            self.program.into(),
        ];
        fixed.into_iter().chain(self.args)
    }

    pub fn parse(mut arguments: impl Iterator<Item = OsString>) -> Option<Self> {
        Some(Self {
            folder: arguments.next()?.into(),
            deadline: Duration::from_millis(arguments.next()?.to_str()?.parse().ok()?),
            live: arguments.next()?.to_str()?.parse().ok()?,
            cwd: arguments.next()?.into(),
            stdin: arguments.next()?.into(),
            program: arguments.next()?.into(),
            args: arguments.collect(),
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    Stdout,
    Stderr,
}

impl Stream {
    /// The bytes that a log keeps of its head, and again of its tail.
    pub(super) fn kept_at_each_end(self) -> usize {
        match self {
            Self::Stdout => 16 << 20,
            Self::Stderr => 1 << 20,
        }
    }

    pub(super) fn tag(self) -> u8 {
        match self {
            Self::Stdout => STDOUT_TAG,
            Self::Stderr => STDERR_TAG,
        }
    }
}

const STDOUT_TAG: u8 = b'1';
const STDERR_TAG: u8 = b'2';
pub const EXIT_TAG: u8 = b'=';

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Progress {
    /// A reader that falls megabytes behind misses lines; the logs do not.
    Line {
        stream: Stream,
        text: String,
    },
    Ended(Exit),
}

impl Progress {
    /// A frame is a tag, a body and a line break.
    pub(super) fn parse(frame: &[u8]) -> Option<Self> {
        let (tag, body) = frame.strip_suffix(b"\n")?.split_first()?;
        let stream = match *tag {
            STDOUT_TAG => Stream::Stdout,
            STDERR_TAG => Stream::Stderr,
            EXIT_TAG => return serde_json::from_slice(body).ok().map(Self::Ended),
            _ => return None,
        };
        let text = String::from_utf8_lossy(body.strip_suffix(b"\r").unwrap_or(body)).into_owned();
        Some(Self::Line { stream, text })
    }
}
