//! How rule data points at expressions.

use anyhow::ensure;
use ast_grep_core::Matcher;
use ast_grep_core::matcher::MatcherExt;
use serde::Deserialize;

use super::program::{Id, Op, Program};
use crate::rules::lazy_regex::{LazyRegex, WholeRegex};
use crate::rules::structural::{self, Dialect};

/// A source, a sink, a sanitizer or a guard. All that it states must hold.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selector {
    call: Option<WholeRegex>,
    name: Option<WholeRegex>,
    assign: Option<WholeRegex>,
    parameter: Option<LazyRegex>,
    /// Searched for in the header of a `parameter`'s function.
    function: Option<LazyRegex>,
    /// Its `$VALUE`, if it has one, is the value that is meant.
    syntax: Option<structural::Pattern>,
    with: Option<LazyRegex>,
    unless: Option<LazyRegex>,
    /// Which values of a `call` are meant.
    #[serde(default)]
    arguments: Vec<Position>,
    /// For a guard: the outcome that proves its value harmless.
    #[serde(default)]
    pub safe_if: Proof,
    /// For a guard: it also vouches for all else that came from the same source.
    #[serde(default)]
    pub whole: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Proof {
    #[default]
    Passes,
    Fails,
    /// It throws otherwise.
    Returns,
}

/// A number from 0, a keyword, `receiver`, or `any`.
#[derive(Deserialize)]
#[serde(untagged)]
pub enum Position {
    Number(usize),
    Word(String),
}

impl Position {
    pub fn of(&self, program: &Program, call: Id) -> Vec<Id> {
        let all = program.arguments(call).iter().copied();
        match self {
            Self::Number(place) => {
                all.filter(|&it| program.keyword(it).is_none()).nth(*place).into_iter().collect()
            }
            Self::Word(word) if word == "any" => all.collect(),
            Self::Word(word) if word == "receiver" => program.receiver(call).into_iter().collect(),
            Self::Word(word) => all.filter(|&it| program.keyword(it) == Some(word)).collect(),
        }
    }
}

/// A match: the whole expression, and the value in it that is meant.
#[derive(Clone, Copy)]
pub struct Selected {
    pub at: Id,
    pub value: Id,
}

impl Selector {
    pub fn validate(&self, dialect: Dialect) -> anyhow::Result<()> {
        let names = [&self.call, &self.name, &self.assign];
        let forms = names.into_iter().flatten().count() + self.parameter.iter().count();
        ensure!(
            forms == 1 || (forms == 0 && self.syntax.is_some()),
            "a selector needs one of `call`, `name`, `assign` and `parameter`, or `syntax` alone"
        );
        ensure!(self.arguments.is_empty() || self.call.is_some(), "`arguments` needs `call`");
        ensure!(
            self.function.is_none() || self.parameter.is_some(),
            "`function` needs `parameter`"
        );
        WholeRegex::validate(names.into_iter().flatten())?;
        let texts = [&self.parameter, &self.function, &self.with, &self.unless];
        LazyRegex::validate(texts.into_iter().flatten())?;
        self.syntax.iter().try_for_each(|pattern| pattern.matcher(dialect).map(drop))
    }

    /// As [`Selector::validate`], for one that is about a value which goes in.
    pub fn validate_input(&self, dialect: Dialect) -> anyhow::Result<()> {
        ensure!(
            self.call.is_none() || !self.arguments.is_empty(),
            "the `call` of a sink or a guard needs `arguments`, as in [0]"
        );
        self.validate(dialect)
    }

    pub fn select(&self, program: &Program) -> Vec<Selected> {
        let mut found = self.by_name(program);
        if let Some(pattern) = self.syntax.as_ref().filter(|_| !found.is_empty()) {
            let Ok(matcher) = pattern.matcher(program.dialect) else { return Vec::new() };
            let kinds = matcher.potential_kinds();
            let refine = |Selected { at, value }| {
                let node = &program[at].node;
                if kinds.as_ref().is_some_and(|kinds| !kinds.contains(node.kind_id().into()))
                    || program.by_node.get(&node.node_id()) != Some(&at)
                {
                    return None;
                }
                let value = match matcher.match_node(node.clone())?.get_env().get_match("VALUE") {
                    Some(node) => *program.by_node.get(&node.node_id())?,
                    None => value,
                };
                Some(Selected { at, value })
            };
            found = found.into_iter().filter_map(refine).collect();
        }
        found.retain(|it| {
            let text = program.source(&program[it.at].node);
            self.with.as_ref().is_none_or(|regex| regex.is_match(text))
                && !self.unless.as_ref().is_some_and(|regex| regex.is_match(text))
        });
        found
    }

    fn by_name(&self, program: &Program) -> Vec<Selected> {
        let is = |regex: &Option<WholeRegex>, id: Id| {
            regex
                .as_ref()
                .zip(program[id].name.as_ref())
                .is_some_and(|(it, name)| it.is_match(name))
        };
        let by_syntax_alone = [&self.call, &self.name, &self.assign].iter().all(|it| it.is_none())
            && self.parameter.is_none();
        let mut found = Vec::new();
        for (at, expression) in program.expressions.iter().enumerate() {
            let itself = Selected { at, value: at };
            match &expression.op {
                _ if by_syntax_alone => found.push(itself),
                Op::Call { callee, .. } if is(&self.call, *callee) => {
                    let values = self.arguments.iter().flat_map(|it| it.of(program, at));
                    found.extend(values.map(|value| Selected { at, value }));
                    found.extend(self.arguments.is_empty().then_some(itself));
                }
                Op::Name | Op::Member { .. } | Op::Index { .. } if is(&self.name, at) => {
                    found.push(itself)
                }
                Op::Assign { target, value: Some(value), .. } if is(&self.assign, *target) => {
                    found.push(Selected { at, value: *value });
                }
                Op::Function(function) => {
                    let Some(regex) = &self.parameter else { continue };
                    let header = program.text.get(function.header.clone()).unwrap_or_default();
                    if self.function.as_ref().is_none_or(|it| it.is_match(header)) {
                        let all = function.parameters.iter().map(|&at| Selected { at, value: at });
                        found.extend(
                            all.filter(|it| regex.is_match(program.source(&program[it.at].node))),
                        );
                    }
                }
                _ => {}
            }
        }
        found
    }
}
