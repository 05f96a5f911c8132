//! The groups of flags that several commands share.

pub mod common;
pub mod hosting;
pub mod ids;
pub mod run_flags;
pub mod scope;
pub mod survey;
