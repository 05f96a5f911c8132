//! Builds a worker command, and reads its output into an outcome.

pub mod answer;
pub mod retry_after;
pub mod throttle;
