//! What an agent host needs to drive an audit with reviewers of its own.

pub mod install;
pub mod mcp;

mod briefing;
mod commands;
mod desk;
pub mod dispatch;
mod handoff;
pub mod import;
pub mod merge;
mod named_run;
mod offer;
pub mod pacing;
mod progress;
mod repeats;
mod step;
pub mod submit;

pub use commands::Commands;
pub use desk::Desk;
pub use handoff::Handoff;
pub use offer::{Offer, close_others};
pub use progress::DispatchStatus;
pub use step::{Capabilities, Step};
#[cfg(test)]
pub use {desk::Rounds, repeats::Offered};
