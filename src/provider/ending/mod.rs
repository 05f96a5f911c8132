//! How an attempt ended. Backends gather the evidence, and [`judge`] alone decides what it means.

mod classify;
mod exit;
mod judge;
mod log;
#[cfg(test)]
mod log_tests;
pub mod reset_time;
pub mod retry_after;

pub use classify::{Fault, is_throttle, one_line, with_advice};
pub use exit::{failure_of, last_words};
pub use judge::{Judgement, PromptCheck, Reply, judge};
pub use log::{fault_in_logs, opens_as_error};
