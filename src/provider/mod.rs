//! Runs an attempt on a provider, and reads its output into an outcome.

pub mod agent;
mod agent_cli;
pub mod answer;
mod api;
mod backend;
pub mod builtin;
pub mod ending;
mod lane;
mod lanes;
mod launcher;

mod subprocess;
mod template;

pub use backend::Request;
pub use ending::Reply;
pub use lane::{Lane, recover};
pub use lanes::Lanes;
#[cfg(test)]
pub use launcher::LaunchStage;
pub use launcher::run_if_end as run_if_launcher_end;
pub use template::{MAX_ANSWER_BYTES, read_results_file};
