//! Files, text and time, with no knowledge of audits.

pub mod files;
pub mod json;
pub mod jsonc;
pub mod text;
pub mod time;
