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

use std::cell::LazyCell;
use std::collections::BTreeSet;

use super::rule::{Detector, FlowTrace, Hit, Rule};
use super::structural::{Dialect, Skipped, Tree};
use marks::{Marks, Shared};
pub use pattern::{Pattern, Tables};
use program::{Op, Program};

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
    let assignments = LazyCell::new(|| assignments(&program));
    let assigned_at = |value: program::Id| {
        let place = program[value].place.as_deref()?;
        assignments.range((place, 0)..=(place, span(value).start)).next_back().map(|it| it.1)
    };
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
            trace: Some(FlowTrace {
                source: span(taint.source),
                value: span(value),
                assigned_at: assigned_at(value),
                built: taint.built.map(span),
            }),
        }));
    }
    outcome
}

/// Each variable, with where an assignment to it ends.
fn assignments<'a>(program: &'a Program) -> BTreeSet<(&'a str, usize)> {
    let assigned = program.expressions.iter().filter_map(|it| match it.op {
        Op::Assign { target, .. } => Some((program[target].place.as_deref()?, it.node.range().end)),
        _ => None,
    });
    assigned.collect()
}
