//! What the project's own tests say. It stands beside the findings, and changes none of them.

mod command;
mod results;
mod runner;
mod shards;
mod suite;
mod updates;

pub(super) use results::test_evidence;
pub use results::{run_tests, update_runtime};
pub(super) use shards::adopt_test_result;
pub use updates::Updates;
