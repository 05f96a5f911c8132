//! The data of flow rules: a rule's own, and what the rules of a language share.

use std::collections::BTreeMap;

use anyhow::ensure;
use serde::Deserialize;

use super::grammar::Grammar;
use super::selector::{Position, Selector};
use crate::rules::invalid::InvalidRule;
use crate::rules::lazy_regex::{LazyRegex, WholeRegex};
use crate::rules::structural::Dialect;
use crate::support::text;

/// The `flow` form of a rule's `match`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Pattern {
    /// Groups of the language's sources.
    pub(super) from: Vec<String>,
    pub(super) sources: Vec<Selector>,
    /// A value that is not constant is a source where it joins a string after this text.
    pub(super) built_after: Option<LazyRegex>,
    /// A value that joins a string after this text does no harm.
    pub(super) harmless_after: Option<LazyRegex>,
    /// The known text of the string at the sink must match this expression.
    pub(super) text: Option<LazyRegex>,
    pub(super) sinks: Vec<Selector>,
    pub(super) sanitizers: Vec<Selector>,
    pub(super) guards: Vec<Selector>,
    pub(super) propagators: Vec<Propagator>,
    /// Leaves out the language's sanitizers and guards.
    pub(super) strict: bool,
    /// Every call returns what its arguments carry.
    pub(super) through_calls: bool,
    /// Any call on a value, in the condition of an early exit, is a guard.
    pub(super) trust_checks: bool,
}

/// A language's `flow.yml`.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Vocabulary {
    pub sources: BTreeMap<String, Vec<Selector>>,
    pub sanitizers: Vec<Selector>,
    pub guards: Vec<Selector>,
    pub propagators: Vec<Propagator>,
    /// Calls that do not return.
    pub exits: Vec<Selector>,
}

/// A call that passes on what its arguments carry.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Propagator {
    pub call: WholeRegex,
    pub builds: Option<Style>,
    /// The format string. The arguments after it fill it in.
    pub template: Option<Position>,
    /// The value to which the call adds its inputs.
    pub into: Option<Position>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Style {
    Concat,
    Percent,
    Braces,
}

pub struct Tables {
    pub grammar: Grammar,
    pub vocabulary: Vocabulary,
    /// The paths of the two files, for error messages.
    pub places: [String; 2],
}

impl Tables {
    pub fn validate(&self, dialect: Dialect) -> Result<(), InvalidRule> {
        let imports = self.grammar.imports.iter().try_for_each(|it| it.matcher(dialect).map(drop));
        imports.map_err(|error| InvalidRule::new(&self.places[0], error))?;
        let Vocabulary { sources, sanitizers, guards, propagators, exits } = &self.vocabulary;
        let others = sources.values().flatten().chain(sanitizers).chain(exits);
        validate_all(dialect, guards.iter(), others, propagators)
            .map_err(|error| InvalidRule::new(&self.places[1], error))
    }
}

impl Pattern {
    pub fn validate(&self, dialect: Dialect, tables: &Tables) -> anyhow::Result<()> {
        ensure!(!self.sinks.is_empty(), "it needs `sinks`");
        ensure!(
            !self.from.is_empty() || !self.sources.is_empty() || self.built_after.is_some(),
            "it needs an origin: `from: [request]`, `sources` or `built_after`"
        );
        let groups = &tables.vocabulary.sources;
        for group in &self.from {
            let known = text::join(groups.keys(), ", ");
            ensure!(
                groups.contains_key(group),
                "`from` names {group:?}, which is not one of: {known}"
            );
        }
        let texts = [&self.built_after, &self.harmless_after, &self.text];
        LazyRegex::validate(texts.into_iter().flatten())?;
        let inputs = self.sinks.iter().chain(&self.guards);
        validate_all(
            dialect,
            inputs,
            self.sources.iter().chain(&self.sanitizers),
            &self.propagators,
        )
    }
}

fn validate_all<'a>(
    dialect: Dialect,
    mut inputs: impl Iterator<Item = &'a Selector>,
    mut others: impl Iterator<Item = &'a Selector>,
    propagators: &[Propagator],
) -> anyhow::Result<()> {
    inputs.try_for_each(|it| it.validate_input(dialect))?;
    others.try_for_each(|it| it.validate(dialect))?;
    Ok(WholeRegex::validate(propagators.iter().map(|it| &it.call))?)
}
