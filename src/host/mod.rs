//! What an agent host needs to drive an audit with reviewers of its own.

pub mod install;
pub mod mcp;

mod announce;
mod commands;
pub mod dispatch;
mod handoff;
pub mod import;
pub mod merge;
mod named_run;
pub mod pacing;
mod pending;
mod polling;
mod progress;
mod rounds;
mod step;
pub mod submit;

pub use commands::Commands;
pub use handoff::Handoff;
pub use named_run::named_run;
pub use pending::{PendingRun, WAITING, close_others};
pub use progress::DispatchStatus;
pub use rounds::advance;
pub use step::{Capabilities, Step, next_step};
#[cfg(test)]
pub use {polling::Offered, rounds::Rounds};
