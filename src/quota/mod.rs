//! Decides when work may launch: windows, cooldowns, retries, budgets and what is learned.
//!
//! [`Dispatcher`] is handed the time and does no I/O; [`StateFile`] keeps what it learned.
//! `docs/scheduling.md` describes the method.

mod account;
mod dispatcher;
mod health;
mod lane;
mod learned;
mod legacy;
mod queue;
mod rates;
mod spec;
mod spending;
mod state_file;
mod status;
#[cfg(test)]
mod tests;
mod timing;
mod wave;
mod window;

pub use dispatcher::{Dispatcher, Disposition, Launch};
pub use learned::Learned;
pub use spec::{AttemptId, Budget, Job, JobId, LaneId, LaneSpec, Policy, RateLimits};
#[cfg(test)]
pub use state_file::Versioned;
pub use state_file::{StateFile, home_folder};
pub use status::{LaneOutlook, StopReason, describe};
pub use wave::wave;
