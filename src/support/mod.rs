//! Files, text, time and HTTP, with no knowledge of audits.

pub mod files;
pub mod http;
pub mod json;
pub mod jsonc;
pub mod text;
pub mod time;
