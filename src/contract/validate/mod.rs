//! Checks an answer against the tasks it was given, and turns what is valid into typed results.

mod answer;
mod checker;
mod coverage;
mod duplicates;
mod fallbacks;
mod finding;
mod issue;
mod optional;
mod rulings;
#[cfg(test)]
mod tests;

pub use answer::{Completeness, Validated, reported_error, validate};
pub use checker::Strictness;
pub use issue::{Issue, IssueSeverity};
pub use optional::weaknesses_in;
