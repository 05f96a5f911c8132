//! What an agent host needs to drive an audit with reviewers of its own.

pub mod install;
pub mod mcp;
