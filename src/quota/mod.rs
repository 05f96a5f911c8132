//! Decides when work may launch: windows, cooldowns, retries, budgets and what is learned.
//!
//! [`Scheduler`] is handed the time and does no I/O; [`StateFile`] keeps what it learned.
//! `docs/internals/scheduling.md` describes the method.

mod account;
mod allowance;
mod congestion;
mod dispatcher;
mod evidence;
mod health;
mod lane;
mod learned;
mod live_runs;
mod pace;
mod peers;
mod queue;
mod rates;
mod scheduler;
mod spec;
mod spending;
mod state_file;
mod status;
#[cfg(test)]
mod tests;
mod timing;
mod trial;
mod wave;
mod window;

pub use learned::Learned;
pub use live_runs::LiveRuns;
pub use peers::Presence;
pub use scheduler::{Effect, Event, Scheduler, Work};
pub use spec::{AttemptId, Budget, Job, JobId, LaneId, LaneSpec, Policy, RateLimits, Signal};
pub use spec::{Reading, Readings};
#[cfg(test)]
pub use state_file::Versioned;
pub use state_file::{StateFile, home_folder};
pub use status::{LaneOutlook, LaneStatus, StopReason, describe};
pub use wave::wave;
