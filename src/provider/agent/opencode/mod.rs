//! The `opencode` program.

pub mod command;
pub mod stream;
