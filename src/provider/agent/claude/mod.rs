//! The `claude` program.

pub mod command;
pub mod stream;
