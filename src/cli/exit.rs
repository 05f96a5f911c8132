//! The exit codes.

use nix::sys::signal::Signal;

/// How the process ends.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Exit {
    Success,
    Failure,
    Incomplete,
    /// `--fail-on` was met.
    Findings,
    Signalled(Signal),
}

impl Exit {
    /// Whether a run that ends like this accepts its findings, so that they are no longer new.
    pub fn accepts_findings(self) -> bool {
        matches!(self, Self::Success | Self::Incomplete)
    }

    pub fn code(self) -> u8 {
        match self {
            Self::Success => 0,
            Self::Failure => 1,
            Self::Incomplete => 3,
            Self::Findings => 4,
            Self::Signalled(signal) => 128 + signal as u8,
        }
    }
}
