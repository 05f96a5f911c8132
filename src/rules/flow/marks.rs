//! What each expression of a file is to one rule.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use super::pattern::{Pattern, Propagator, Vocabulary};
use super::program::{Id, Op, Program};
use super::selector::{Selected, Selector};

/// What the language's vocabulary selects. It is worked out once, if a rule finds a sink.
pub struct Shared<'a> {
    program: &'a Program<'a>,
    vocabulary: &'a Vocabulary,
    sources: BTreeMap<&'a str, OnceCell<Vec<Selected>>>,
    common: OnceCell<Common<'a>>,
}

#[derive(Clone, Default)]
pub struct Common<'a> {
    pub sanitizers: HashSet<Id>,
    /// Maps each guard to the value that it examines.
    pub guards: HashMap<Id, Vec<(Id, &'a Selector)>>,
    pub propagators: HashMap<Id, &'a Propagator>,
    pub exits: HashSet<Id>,
}

pub struct Marks<'a> {
    /// Maps each value to the sink that consumes it.
    pub sinks: HashMap<Id, Id>,
    pub sources: HashSet<Id>,
    /// Maps each call to the arguments that it reads outside data into.
    pub filled: HashMap<Id, Vec<Id>>,
    pub common: Common<'a>,
}

fn select(program: &Program, selectors: &[Selector]) -> Vec<Selected> {
    selectors.iter().flat_map(|it| it.select(program)).collect()
}

impl<'a> Shared<'a> {
    pub fn new(program: &'a Program<'a>, vocabulary: &'a Vocabulary) -> Self {
        let sources = vocabulary.sources.keys().map(|it| (it.as_str(), OnceCell::new())).collect();
        Self { program, vocabulary, sources, common: OnceCell::new() }
    }

    fn sources(&self, group: &str) -> &[Selected] {
        let Some(cell) = self.sources.get(group) else { return &[] };
        cell.get_or_init(|| select(self.program, &self.vocabulary.sources[group]))
    }

    fn common(&self) -> &Common<'a> {
        self.common.get_or_init(|| {
            let Vocabulary { sanitizers, guards, propagators, exits, .. } = self.vocabulary;
            let exits = select(self.program, exits).iter().map(|it| it.at).collect();
            let mut common = Common { exits, ..Common::default() };
            common.add(self.program, sanitizers, guards, propagators);
            common
        })
    }
}

impl<'a> Common<'a> {
    fn add(
        &mut self,
        program: &Program,
        sanitizers: &[Selector],
        guards: &'a [Selector],
        propagators: &'a [Propagator],
    ) {
        let sanitized = sanitizers.iter().flat_map(|it| it.select_sanitizers(program));
        self.sanitizers.extend(sanitized.map(|it| it.value));
        for guard in guards {
            for Selected { at, value } in guard.select(program) {
                self.guards.entry(at).or_default().push((value, guard));
            }
        }
        for (id, expression) in program.expressions.iter().enumerate() {
            if let Op::Call { callee, .. } = expression.op
                && let Some(name) = &program[callee].name
                && let Some(propagator) = propagators.iter().find(|it| it.call.is_match(name))
            {
                self.propagators.insert(id, propagator);
            }
        }
    }
}

impl<'a> Marks<'a> {
    /// Returns `None` if the file lacks the rule's sinks or its sources.
    pub fn new(shared: &Shared<'a>, pattern: &'a Pattern) -> Option<Self> {
        let program = shared.program;
        let sinks = select(program, &pattern.sinks);
        if sinks.is_empty() {
            return None;
        }
        let mut origins = select(program, &pattern.sources);
        origins.extend(pattern.from.iter().flat_map(|group| shared.sources(group)));
        if origins.is_empty() && pattern.built_after.is_none() {
            return None;
        }
        let (mut sources, mut filled) = (HashSet::new(), HashMap::<_, Vec<_>>::new());
        for Selected { at, value } in origins {
            if program.arguments(at).contains(&value) {
                filled.entry(at).or_default().push(value);
            } else {
                sources.insert(value);
            }
        }
        let mut common = shared.common().clone();
        if pattern.strict {
            common.sanitizers.clear();
            common.guards.clear();
        }
        common.add(program, &pattern.sanitizers, &pattern.guards, &pattern.propagators);
        let sinks = sinks.iter().map(|it| (it.value, it.at)).collect();
        Some(Self { sinks, sources, filled, common })
    }
}
