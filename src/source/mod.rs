//! The repository as read: inventory, decoding and languages.

mod language;

pub use language::Language;
