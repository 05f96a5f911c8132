//! How rule data points at expressions.

use std::collections::HashSet;
use std::ops::Range;

use anyhow::ensure;
use ast_grep_core::Matcher;
use ast_grep_core::matcher::MatcherExt;
use serde::Deserialize;

use super::program::{Function, Id, Op, Program};
use crate::rules::lazy_regex::{LazyRegex, WholeRegex};
use crate::rules::structural::{self, Dialect};

/// In a longer list of statements or cases, no sanitizer is sought among the siblings.
const MOST_SIBLINGS: usize = 1000;

/// A source, a sink, a sanitizer or a guard. All that it states must hold.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Selector {
    call: Option<WholeRegex>,
    name: Option<WholeRegex>,
    assign: Option<WholeRegex>,
    parameter: Option<LazyRegex>,
    /// The header of a `parameter`'s function must match this. Its group `name`, if it has one,
    /// must take the parameter's name.
    function: Option<LazyRegex>,
    /// For a `parameter`: nothing in the file calls its function.
    #[serde(default)]
    uncalled: bool,
    /// What a function around the match must be.
    within: Option<structural::Pattern>,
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
    /// The guard throws unless the value is harmless.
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
            (self.function.is_none() && !self.uncalled) || self.parameter.is_some(),
            "`function` and `uncalled` need `parameter`"
        );
        WholeRegex::validate(names.into_iter().flatten())?;
        let texts = [&self.parameter, &self.function, &self.with, &self.unless];
        LazyRegex::validate(texts.into_iter().flatten())?;
        self.syntax.iter().chain(&self.within).try_for_each(|it| it.matcher(dialect).map(drop))
    }

    /// Validates a sink or a guard, which must select a value that is passed in.
    pub fn validate_input(&self, dialect: Dialect) -> anyhow::Result<()> {
        ensure!(
            self.call.is_none() || !self.arguments.is_empty(),
            "the `call` of a sink or a guard needs `arguments`, as in [0]"
        );
        self.validate(dialect)
    }

    pub fn select(&self, program: &Program) -> Vec<Selected> {
        self.refine(program, self.by_name(program))
    }

    /// Leaves out the places where a search among siblings would take quadratic time. That suits
    /// only a sanitizer: missing one may add a finding, and never hides one.
    pub fn select_sanitizers(&self, program: &Program) -> Vec<Selected> {
        let mut found = self.by_name(program);
        if self.syntax.as_ref().is_some_and(structural::Pattern::scans_siblings) {
            let nodes =
                program[program.root].node.dfs().filter(|it| it.children().len() > MOST_SIBLINGS);
            // Such a search stays within a function, so the declarations of a file do not count.
            let wide: Vec<_> =
                nodes.filter(|it| it.parent().is_some()).map(|it| it.range()).collect();
            found.retain(|it| {
                let start = program[it.at].node.range().start;
                !wide.iter().any(|range| range.contains(&start))
            });
        }
        self.refine(program, found)
    }

    fn refine(&self, program: &Program, mut found: Vec<Selected>) -> Vec<Selected> {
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
        if let Some(pattern) = &self.within {
            keep_within(pattern, program, &mut found);
        }
        found
    }

    fn parameters(&self, program: &Program, function: &Function) -> Vec<Id> {
        let Some(parameter) = &self.parameter else { return Vec::new() };
        let header = program.text.get(function.header.clone()).unwrap_or_default();
        if self.function.as_ref().is_some_and(|it| !it.is_match(header)) {
            return Vec::new();
        }
        let names = self.function.as_ref().and_then(|it| it.all_of_group("name", header));
        let is_meant = |&id: &Id| {
            let is_named = |names: &HashSet<_>| {
                program.name_of(id).is_some_and(|it| names.contains(it.as_bytes()))
            };
            parameter.is_match(program.source(&program[id].node))
                && names.as_ref().is_none_or(is_named)
        };
        function.parameters.iter().copied().filter(is_meant).collect()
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
        let calls = if self.uncalled { 0..program.expressions.len() } else { 0..0 };
        let called: HashSet<_> = calls.filter_map(|it| program.called(it)).collect();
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
                Op::Function(function) if !called.contains(&at) => {
                    let parameters = self.parameters(program, function).into_iter();
                    found.extend(parameters.map(|at| Selected { at, value: at }));
                }
                _ => {}
            }
        }
        found
    }
}

/// Tries each function once, however many of the matches it holds.
fn keep_within(pattern: &structural::Pattern, program: &Program, found: &mut Vec<Selected>) {
    let start = |it: &Selected| program[it.at].node.range().start;
    found.sort_by_key(start);
    let inside = |span: Range<usize>| {
        let place = |offset| found.partition_point(|it| start(it) < offset);
        place(span.start)..place(span.end)
    };
    let mut kept = vec![false; found.len()];
    for function in program.expressions.iter().filter(|it| matches!(it.op, Op::Function(_))) {
        let held = inside(function.node.range());
        if !held.is_empty()
            && pattern.matcher(program.dialect).is_ok_and(|it| function.node.matches(it))
        {
            kept[held].fill(true);
        }
    }
    let mut kept = kept.into_iter();
    found.retain(|_| kept.next() == Some(true));
}
