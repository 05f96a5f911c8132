//! How a worker ended.

use std::fmt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use nix::sys::signal::Signal;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
pub struct Exit {
    pub status: Status,
    pub cut_short: Option<CutShort>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Exited(i32),
    Signalled(i32),
    NotStarted(String),
    /// The keeper died, or the worker could not be killed.
    Unknown,
}

/// Why the worker's output may not be all that it had to say.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[derive(Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum CutShort {
    Deadline,
    Flood,
    /// The lifeline closed, or the keeper was told to stop by a signal.
    Released,
    /// The worker ran to its end, but its logs could not be written whole.
    DiskFull,
}

impl From<Status> for Exit {
    fn from(status: Status) -> Self {
        Self { status, cut_short: None }
    }
}

impl From<ExitStatus> for Status {
    fn from(status: ExitStatus) -> Self {
        let signalled = || status.signal().map(Self::Signalled);
        status.code().map(Self::Exited).or_else(signalled).unwrap_or(Self::Unknown)
    }
}

impl fmt::Display for Exit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.cut_short {
            Some(cause) => write!(out, "{cause} ({})", self.status),
            None => self.status.fmt(out),
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Exited(code) => write!(out, "exit code {code}"),
            Self::Signalled(number) => match Signal::try_from(*number) {
                Ok(signal) => write!(out, "killed by {signal}"),
                Err(_) => write!(out, "killed by signal {number}"),
            },
            Self::NotStarted(reason) => write!(out, "not started: {reason}"),
            Self::Unknown => out.write_str("its keeper process did not see it end"),
        }
    }
}

impl fmt::Display for CutShort {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Deadline => "stopped at its deadline",
            Self::Flood => "stopped for writing too much output",
            Self::Released => "stopped on request",
            Self::DiskFull => "its output could not be saved; free some disk space",
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_as_a_cause() {
        let shown = |status, cut_short| Exit { status, cut_short }.to_string();
        assert_eq!(shown(Status::Exited(3), None), "exit code 3");
        assert_eq!(shown(Status::Signalled(11), None), "killed by SIGSEGV");
        assert_eq!(shown(Status::Signalled(40), None), "killed by signal 40");
        assert_eq!(
            shown(Status::Signalled(15), Some(CutShort::Deadline)),
            "stopped at its deadline (killed by SIGTERM)"
        );
    }
}
