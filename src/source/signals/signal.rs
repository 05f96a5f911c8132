//! The kinds of evidence that a file can hold.

use strum::{EnumCount, VariantArray};

/// A variant's position is its bit in saved files: add new ones at the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, EnumCount, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    /// Declares an HTTP route.
    Route,
    RequestInput,
    Auth,
    Sql,
    Process,
    /// Runs or loads code that is chosen at run time.
    DynamicCode,
    Deserialization,
    Crypto,
    UnsafeCode,
    /// Writes HTML past the escaping.
    RawMarkup,
    FileAccess,
    Network,
    Concurrency,
    Transaction,
    /// Defines a program's main function.
    Main,
}

impl Signal {
    pub(super) fn bit(self) -> u32 {
        1 << self as u32
    }
}
