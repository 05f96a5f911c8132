//! The coding agents: `claude-code`, `opencode` and `codex`.

mod claude;
mod codex;
mod event;
mod job;
mod kind;
pub mod launch;
mod limits;
mod opencode;
pub mod reading;

mod stream_state;
mod watchdog;

pub(super) use job::AgentJob;
pub use kind::Agent;
pub use limits::limits_in;
pub use watchdog::{Watchdog, WatchdogLimits};
