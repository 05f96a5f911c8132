//! The source tools, `read`, `search` and `list`: all that a reviewer can see of a repository.

mod catalog;
mod definitions;
mod server;
mod source_tools;
#[cfg(test)]
mod tests;

pub use catalog::Catalog;
pub use definitions::{Definition, NAMES, SERVER_NAME, definitions};
pub use server::{ServerCommand, logged_reads, run_if_server};
pub use source_tools::{FileRead, SourceTools};
