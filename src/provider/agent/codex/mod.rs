//! The `codex` program.

pub mod command;
pub mod stream;
