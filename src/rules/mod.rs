//! The built-in reviewer: rules for secrets, text, syntax and the flow of values.

mod credentials;
pub mod cycles;
mod duplicates;
mod examples;
mod excerpt;
mod files;
mod flow;
mod invalid;
mod known_secrets;
mod lazy_regex;
mod named_values;
mod plain;
mod repeated_secrets;
mod review;
mod rule;
mod rule_set;
mod scripts;
mod secret_pattern;
mod secrets;
mod structural;
mod subject;
#[cfg(test)]
mod tests;
mod text;

use crate::source::Language;

pub use files::Overlay;
pub use known_secrets::KnownSecrets;
pub use repeated_secrets::RepeatedSecrets;
pub use review::Review;
pub use rule::{Rule, lenses};
pub use rule_set::RuleSet;
pub use secrets::{MASK, mask_secrets};
pub use subject::Subject;

/// Whether files in `language` get more than the search for secrets.
pub fn has_structural_rules(language: Language) -> bool {
    structural::Dialect::of(language).is_some()
}
