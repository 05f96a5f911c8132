//! Branches, loops and exits, and what a condition proves.

use std::collections::VecDeque;
use std::mem;

use super::grammar::Operator;
use super::program::{Case, Id, Op};
use super::selector::Proof;
use super::state::{State, Value};
use super::walk::Walk;

impl<'a> Walk<'a> {
    fn fork(&mut self) -> State<'a> {
        self.spend(self.state.places.len() / 4);
        if self.is_spent() { State::default() } else { self.state.clone() }
    }

    fn merge(&mut self, other: State<'a>) {
        if !self.is_spent() {
            self.state.merge(other, &self.outer);
        }
    }

    /// A handler may begin at any point of the statements before it.
    pub fn sequence(&mut self, items: &[Id], combine: fn(Value, Value) -> Value) -> Value {
        let program = self.program;
        let is_handler = |id: Id| matches!(program[id].op, Op::Handler(_));
        let entry = items.iter().any(|&it| is_handler(it)).then(|| self.fork());
        let mut result = Value::CLEAN;
        for &item in items {
            match entry.as_ref().filter(|_| is_handler(item) && !self.is_spent()) {
                Some(entry) => self.handle(item, entry),
                None => result = combine(result, self.value_of(item)),
            }
        }
        result
    }

    fn handle(&mut self, handler: Id, entry: &State<'a>) {
        let without_error = self.fork();
        self.merge(entry.clone());
        self.value_of(handler);
        self.merge(without_error);
    }

    pub fn branch(&mut self, condition: Id, then: Option<Id>, otherwise: Option<Id>) -> Value {
        self.value_of(condition);
        let before = self.fork();
        let first = self.take_path(condition, true, then);
        let after_first = mem::replace(&mut self.state, before);
        let second = self.take_path(condition, false, otherwise);
        let one_exits = after_first.is_dead != self.state.is_dead;
        self.merge(after_first);
        if one_exits && self.pattern.trust_checks {
            self.trust_calls(condition);
        }
        first.or(second)
    }

    fn take_path(&mut self, condition: Id, outcome: bool, body: Option<Id>) -> Value {
        self.assume(condition, outcome);
        body.map_or(Value::CLEAN, |body| self.value_of(body))
    }

    /// `right` runs only if `left` has this `outcome`.
    pub fn short_circuit(&mut self, left: Id, right: Id, outcome: bool) -> Value {
        let first = self.value_of(left);
        let before = self.fork();
        let second = self.take_path(left, outcome, Some(right));
        let after = mem::replace(&mut self.state, before);
        self.assume(left, !outcome);
        self.merge(after);
        if outcome { second } else { first.or(second) }
    }

    pub fn assert(&mut self, condition: Id) -> Value {
        self.value_of(condition);
        self.take_path(condition, true, None)
    }

    pub fn repeat(&mut self, target: Option<Id>, over: Option<Id>, body: Id) -> Value {
        let item = over.map_or(Value::UNKNOWN, |over| self.value_of(over));
        let outer_jumps = mem::take(&mut self.jumps);
        // A second round carries what the end of the body taints to its beginning.
        for _ in 0..2 {
            let before = self.fork();
            if let Some(target) = target {
                self.bind(target, &item);
            }
            let tainted = if self.is_spent() { 0 } else { self.state.tainted_count() };
            self.value_of(body);
            self.land_jumps();
            self.merge(before);
            if self.is_spent() || self.state.tainted_count() <= tainted {
                break;
            }
        }
        self.jumps = outer_jumps;
        Value::CLEAN
    }

    pub fn switch(&mut self, subject: Option<Id>, cases: &[Case], has_default: bool) -> Value {
        let subject = subject.map_or(Value::UNKNOWN, |subject| self.value_of(subject));
        let outer_jumps = mem::take(&mut self.jumps);
        let mut result = Value::CLEAN;
        for case in cases {
            let before = self.fork();
            if let Some(binding) = case.binding {
                self.bind(binding, &subject);
            }
            result = result.or(self.value_of(case.body));
            let after = mem::replace(&mut self.state, before);
            self.jumps.push(after);
        }
        self.state.is_dead |= has_default;
        self.land_jumps();
        self.jumps = outer_jumps;
        result
    }

    fn land_jumps(&mut self) {
        // Merged in pairs, since merging each into one growing state takes quadratic time.
        let mut states = VecDeque::from(mem::take(&mut self.jumps));
        while let Some(mut state) = states.pop_front().filter(|_| !self.is_spent()) {
            match states.pop_front() {
                Some(other) => {
                    state.merge(other, &self.outer);
                    states.push_back(state);
                }
                None => self.merge(state),
            }
        }
    }

    pub fn jump(&mut self) -> Value {
        let state = self.fork();
        self.jumps.push(state);
        self.state.is_dead = true;
        Value::CLEAN
    }

    pub fn leave(&mut self, value: Id, returns: bool) -> Value {
        let value = self.value_of(value);
        if returns {
            self.returned = Some(self.returned.take().unwrap_or(Value::CLEAN).or(value));
        }
        self.state.is_dead = true;
        Value::CLEAN
    }

    /// Clears the values that are harmless if `condition` has this `outcome`.
    fn assume(&mut self, condition: Id, outcome: bool) {
        self.spend(1);
        self.pass_guards(condition, if outcome { Proof::Passes } else { Proof::Fails });
        let program = self.program;
        let is_constant = |id: Id| matches!(program[id].op, Op::Literal(_));
        match &program[condition].op {
            Op::Group(items) if items.len() == 1 => self.assume(items[0], outcome),
            Op::Operation { operator: Some(operator), operands } => {
                match (operator, outcome, &operands[..]) {
                    (Operator::Not, _, &[inner]) => self.assume(inner, !outcome),
                    (Operator::And, true, _) | (Operator::Or, false, _) => {
                        operands.iter().for_each(|&it| self.assume(it, outcome));
                    }
                    (Operator::Equal, true, &[left, right])
                    | (Operator::Unequal, false, &[left, right])
                        if is_constant(right) && program[left].place.is_some() =>
                    {
                        self.clear(left, false);
                    }
                    _ => {}
                }
            }
            _ => {}
        }
    }

    pub fn pass_guards(&mut self, test: Id, proof: Proof) {
        let marks = self.marks.clone();
        for (value, guard) in marks.common.guards.get(&test).into_iter().flatten() {
            if guard.safe_if == proof {
                self.clear(*value, guard.whole);
            }
        }
    }

    fn trust_calls(&mut self, condition: Id) {
        let program = self.program;
        match &program[condition].op {
            Op::Call { .. } => {
                let inputs = program.arguments(condition).iter().copied();
                inputs.chain(program.receiver(condition)).for_each(|it| self.clear(it, false));
            }
            Op::Group(parts) | Op::Operation { operands: parts, .. } => {
                parts.iter().for_each(|&part| self.trust_calls(part));
            }
            _ => {}
        }
    }

    /// With `whole`, also clears every variable whose taint has the same source.
    fn clear(&mut self, tested: Id, whole: bool) {
        let program = self.program;
        for variable in program.variables(tested) {
            let Some(place) = &program[variable].place else { continue };
            if let Some(taint) = whole.then(|| self.value_of(variable).taint()).flatten() {
                self.spend(self.state.places.len());
                let has_same_source =
                    |it: &&mut Value| it.taint().is_some_and(|it| it.source == taint.source);
                self.state
                    .places
                    .values_mut()
                    .filter(has_same_source)
                    .for_each(|it| *it = Value::CLEAN);
            }
            self.spend(1);
            self.state.set(place, Value::CLEAN);
        }
    }
}
