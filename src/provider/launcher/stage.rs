//! How far a launch got. It is kept in the attempt's folder, so that a recovery judges it alike.

use std::path::Path;

use serde::{Deserialize, Serialize};

use crate::contract::{Ending, Outcome};
use crate::process::{CutShort, Exit};
use crate::provider::ending::last_words;
use crate::support::files;

const RECORD: &str = "launcher.json";
/// What the launcher itself printed. Apart from the worker's logs, it is never read as a throttle.
pub const LOG: &str = "launcher.log";
const MAX_LOG_BYTES: u64 = 16 << 20;

#[derive(Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum LaunchStage {
    /// The far end has not answered.
    Waiting,
    /// It was sent the job, and has not told of the worker's own end.
    Sent,
    /// Trying again would not help.
    Refused(String),
    Ended(Exit),
}

impl LaunchStage {
    /// `None` for a worker that had no launcher.
    pub fn read(folder: &Path) -> Option<Self> {
        files::read_json(&folder.join(RECORD)).ok()
    }

    pub fn write(&self, folder: &Path) -> anyhow::Result<()> {
        files::write_json(&folder.join(RECORD), self)
    }

    /// Puts a failure down to the launcher if it was the cause. `exit` is that of the near end.
    pub fn attribute_failure(&self, ending: &mut Ending, exit: &Exit, folder: &Path) {
        use Outcome::{BadOutput, ConfigError, Crash, Killed, Network, Timeout};
        if !matches!(ending.outcome, BadOutput | Crash | Killed | Timeout) {
            return;
        }
        let (outcome, what) = match (self, exit.cut_short) {
            (Self::Refused(why), _) => (ConfigError, format!("launcher: {why}")),
            (Self::Ended(_), _) | (_, Some(CutShort::Released)) => return,
            (Self::Waiting, Some(CutShort::Deadline)) => {
                (ConfigError, "the launcher started no worker within max_wait".to_owned())
            }
            (Self::Waiting, _) => (Network, "the launcher started no worker".to_owned()),
            (Self::Sent, _) => (Network, "the launcher lost its worker".to_owned()),
        };
        let log = files::read_text(&folder.join(LOG), MAX_LOG_BYTES).unwrap_or_default();
        ending.outcome = outcome;
        ending.detail = match last_words(&log).filter(|_| !matches!(self, Self::Refused(_))) {
            Some(words) => format!("{what}: {}", words.trim_end_matches('.')),
            None => what,
        };
    }
}
