//! Rules that follow a value from a source to a sink.
//!
//! A grammar table lowers the syntax tree into one small language. Selectors mark its sources,
//! sinks and sanitizers, and a walk in statement order carries values between them.

mod calls;
mod control;
mod grammar;
mod lower;
mod marks;
mod names;
mod pattern;
mod program;
mod selector;
mod state;
mod strings;
#[cfg(test)]
mod tests;
mod walk;

use super::rule::{Detector, Hit, Rule, Trail};
use super::structural::{Dialect, Skipped, Tree};
use marks::{Marks, Shared};
pub use pattern::{Pattern, Tables};

/// Adds the hits of the `flow` rules among `rules`. Those that were found stand even on an error.
pub fn find<'r>(
    tree: &Tree,
    text: &str,
    dialect: Dialect,
    tables: &Tables,
    rules: &[&'r Rule],
    hits: &mut Vec<Hit<'r>>,
) -> Result<(), Skipped> {
    let program = lower::lower(tree, text, dialect, &tables.grammar);
    let shared = Shared::new(&program, &tables.vocabulary);
    let span = |id: program::Id| program[id].node.range();
    let mut outcome = Ok(());
    for &rule in rules {
        let Detector::Flow(pattern) = &rule.detector else { continue };
        let Some(marks) = Marks::new(&shared, pattern) else { continue };
        let mut walk = walk::Walk::new(&program, pattern, marks);
        walk.value_of(program.root);
        if walk.is_spent() {
            outcome = Err(Skipped::TooIntricate);
        }
        hits.extend(walk.reached.into_iter().map(|(sink, (value, taint))| Hit {
            rule,
            span: span(sink),
            trail: Some(Trail {
                source: span(taint.source),
                value: span(value),
                built: taint.built.map(span),
            }),
        }));
    }
    outcome
}
