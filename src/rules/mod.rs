//! The built-in reviewer: rules for secrets, text, syntax and the flow of values.

pub mod cycles;
mod duplicates;
mod examples;
mod excerpt;
mod files;
mod flow;
mod known_secrets;
mod lazy_regex;
mod plain;
mod review;
mod rule;
mod rule_set;
mod scripts;
mod secrets;
mod structural;
#[cfg(test)]
mod tests;
mod text;

use crate::contract::{Finding, Lens};
use crate::source::Language;

pub use known_secrets::KnownSecrets;
pub use rule::Rule;
pub use rule_set::RuleSet;
pub use secrets::{MASK, mask_secrets};

/// One file to review.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub path: &'a str,
    pub language: Language,
    pub is_test: bool,
    pub text: &'a str,
}

#[derive(Debug)]
pub struct Review {
    /// In the order of the file. Quotes are verbatim: pass them through [`mask_secrets`].
    pub findings: Vec<Finding>,
    /// What was left unchecked or unlisted, and why.
    pub note: Option<String>,
}

/// The lenses that the rules can judge.
pub fn lenses() -> &'static [Lens] {
    &[Lens::Security, Lens::Correctness]
}

/// Whether files in `language` get more than the search for secrets.
pub fn has_structural_rules(language: Language) -> bool {
    structural::Dialect::of(language).is_some()
}
