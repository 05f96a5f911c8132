//! Carries values through a program in the order of its statements, for one rule.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::grammar::Operator;
use super::marks::Marks;
use super::pattern::{Pattern, Style};
use super::program::{Id, Op, Program};
use super::state::{State, Taint, Value};

/// A walk may take this many steps for each expression, and a few more in a small file.
const STEPS_PER_EXPRESSION: usize = 200;
const SPARE_STEPS: usize = 200_000;
/// Calls and `else if` chains nest deeper than the syntax does, and must fit the stack.
const MAX_DEPTH: usize = 600;

pub struct Frame {
    pub call: Id,
    pub function: Id,
}

pub struct Walk<'a> {
    pub program: &'a Program<'a>,
    pub pattern: &'a Pattern,
    pub marks: Rc<Marks<'a>>,
    /// The sinks that a tainted value came to, each with that value.
    pub reached: BTreeMap<Id, (Id, Taint)>,
    pub state: State<'a>,
    /// The states of the functions around this one, from the module inward.
    pub outer: Vec<State<'a>>,
    /// The states at each `break` and `continue` of the innermost loop.
    pub jumps: Vec<State<'a>>,
    pub returned: Option<Value>,
    /// The functions that are being followed into.
    pub calls: Vec<Frame>,
    /// What a function returns when it is given nothing tainted.
    pub summaries: HashMap<Id, Value>,
    pub depth: usize,
    steps_left: usize,
}

impl<'a> Walk<'a> {
    pub fn new(program: &'a Program<'a>, pattern: &'a Pattern, marks: Marks<'a>) -> Self {
        Self {
            program,
            pattern,
            marks: Rc::new(marks),
            reached: BTreeMap::new(),
            state: State::default(),
            outer: Vec::new(),
            jumps: Vec::new(),
            returned: None,
            calls: Vec::new(),
            summaries: HashMap::new(),
            depth: 0,
            steps_left: SPARE_STEPS + STEPS_PER_EXPRESSION * program.expressions.len(),
        }
    }

    pub fn is_spent(&self) -> bool {
        self.steps_left == 0
    }

    pub fn spend(&mut self, steps: usize) {
        self.steps_left = self.steps_left.saturating_sub(steps);
    }

    pub fn value_of(&mut self, id: Id) -> Value {
        self.visit(id, true)
    }

    /// An object as a `whole` is tainted by any of its fields, but one field is not by another.
    fn visit(&mut self, id: Id, whole: bool) -> Value {
        self.spend(if self.depth < MAX_DEPTH { 1 } else { usize::MAX });
        if self.is_spent() {
            return Value::CLEAN;
        }
        self.depth += 1;
        let value = self.evaluate(id);
        self.depth -= 1;
        self.apply_marks(id, value, whole)
    }

    fn apply_marks(&mut self, id: Id, mut value: Value, whole: bool) -> Value {
        let place = self.program[id].place.as_deref();
        if let Some(known) = place.and_then(|place| self.lookup(place)) {
            value = known;
        } else if self.marks.sources.contains(&id) && value.taint().is_none() {
            value = Value::tainted(id);
        }
        if let Some(place) = place.filter(|_| whole && value.taint().is_none()) {
            let mut seen = 0;
            let mut parts =
                self.scopes().flat_map(|state| state.parts(place)).inspect(|_| seen += 1);
            value = parts.find(|(_, it)| it.taint().is_some()).map_or(value, |(_, it)| it.clone());
            drop(parts);
            self.spend(seen);
        }
        if self.marks.common.sanitizers.contains(&id) {
            value = Value::CLEAN;
        }
        if let Some((&sink, taint)) = self.marks.sinks.get(&id).zip(value.taint()) {
            let text = value.text.as_deref().unwrap_or("_");
            if self.pattern.text.as_ref().is_none_or(|regex| regex.is_match(text)) {
                self.reached.entry(self.blame(sink, taint)).or_insert((id, taint));
            }
        }
        self.state.is_dead |= self.marks.common.exits.contains(&id);
        value
    }

    /// A helper that only runs a string is not at fault: each call that hands it a built one is.
    fn blame(&self, sink: Id, taint: Taint) -> Id {
        let Some(built) = taint.built else { return sink };
        let range = |id: Id| self.program[id].node.range();
        let only_passes_on = |it: &&Frame| !range(it.function).contains(&range(built).start);
        self.calls.iter().rev().take_while(only_passes_on).last().map_or(sink, |it| it.call)
    }

    fn scopes(&self) -> impl Iterator<Item = &State<'a>> {
        self.outer.iter().chain([&self.state]).rev()
    }

    pub fn lookup(&self, place: &str) -> Option<Value> {
        self.scopes().find_map(|state| state.places.get(place)).cloned()
    }

    fn evaluate(&mut self, id: Id) -> Value {
        let program = self.program;
        match &program[id].op {
            Op::Constant => Value::CLEAN,
            Op::Literal(text) => Value::literal(text),
            Op::Name => by_convention(program.source(&program[id].node), Value::UNKNOWN),
            Op::Member { object, name } => by_convention(name, self.part_of(*object, false)),
            Op::Index { object, index } => {
                self.value_of(*index);
                self.part_of(*object, program.literal(*index).is_none())
            }
            Op::Call { callee, .. } => self.call(id, *callee),
            Op::Named { value, .. } | Op::Handler(value) => self.value_of(*value),
            Op::Assign { target, value, operator } => self.assign(id, *target, *value, *operator),
            Op::Operation { operator, operands } => self.operate(id, *operator, operands),
            Op::Group(items) => self.sequence(items, Value::or),
            Op::Block(items) => self.sequence(items, |_, last| last),
            Op::If { condition, then, otherwise } => self.branch(*condition, *then, *otherwise),
            Op::Assert(condition) => self.assert(*condition),
            Op::Loop { target, over, body } => self.repeat(*target, *over, *body),
            Op::Switch { subject, cases, has_default } => {
                self.switch(*subject, cases, *has_default)
            }
            Op::Function(function) => self.define(function, &Value::UNKNOWN),
            Op::Return(value) => self.leave(*value, true),
            Op::Throw(value) => self.leave(*value, false),
            Op::Jump => self.jump(),
        }
    }

    fn part_of(&mut self, object: Id, any_part: bool) -> Value {
        Value { origin: self.visit(object, any_part).origin, text: None }
    }

    fn operate(&mut self, id: Id, operator: Option<Operator>, operands: &[Id]) -> Value {
        match (operator, operands) {
            (Some(Operator::And), &[left, right]) => self.short_circuit(left, right, true),
            (Some(Operator::Or), &[left, right]) => self.short_circuit(left, right, false),
            (Some(Operator::Format), &[left, right]) => self.format_operation(id, left, right),
            (Some(Operator::Concat | Operator::Append), _) => {
                let parts = self.values_of(operands);
                let value = self.concat(id, parts);
                if let (Some(Operator::Append), &[left, _]) = (operator, operands) {
                    self.add_to(left, &value);
                }
                value
            }
            (Some(Operator::Keep), _) => self.sequence(operands, Value::or),
            _ => self.sequence(operands, |_, _| Value::CLEAN),
        }
    }

    fn format_operation(&mut self, id: Id, template: Id, values: Id) -> Value {
        let program = self.program;
        let template = (template, self.value_of(template));
        let values = match &program[program.unwrapped(values)].op {
            Op::Group(items) => self.values_of(items),
            _ => self.values_of(&[values]),
        };
        self.format(id, Style::Percent, template, &values)
    }

    pub fn values_of(&mut self, ids: &[Id]) -> Vec<(Id, Value)> {
        let mut values = Vec::with_capacity(ids.len());
        for &id in ids {
            values.push((id, self.value_of(id)));
        }
        values
    }

    fn assign(
        &mut self,
        id: Id,
        target: Id,
        from: Option<Id>,
        operator: Option<Operator>,
    ) -> Value {
        let Some(from) = from else {
            // The variable may be set elsewhere, but as a builder it starts empty.
            self.bind(target, &Value { text: Some("".into()), ..Value::UNKNOWN });
            return Value::CLEAN;
        };
        let program = self.program;
        if let (Op::Group(targets), Op::Group(sources)) = (&program[target].op, &program[from].op)
            && targets.len() == sources.len()
            && targets.len() > 1
            && sources.iter().all(|&it| program.keyword(it).is_none())
        {
            for (&target, (_, value)) in targets.iter().zip(self.values_of(sources)) {
                self.bind(target, &value);
            }
            return Value::CLEAN;
        }
        let value = match operator {
            Some(_) => self.operate(id, operator, &[target, from]),
            None => self.value_of(from),
        };
        self.bind(target, &value);
        value
    }

    /// Gives `value` to every variable of the pattern `target`.
    pub fn bind(&mut self, target: Id, value: &Value) {
        self.spend(1);
        let program = self.program;
        match (&program[target].op, &program[target].place) {
            (Op::Name | Op::Member { .. } | Op::Index { .. }, Some(place)) => {
                self.state.set(place, value.clone());
            }
            (Op::Member { .. } | Op::Index { .. }, None) => self.add_to(target, value),
            (Op::Named { value: part, .. } | Op::Assign { target: part, .. }, _) => {
                self.bind_part(*part, value);
            }
            (Op::Group(parts) | Op::Operation { operands: parts, .. }, _) => {
                parts.iter().for_each(|&part| self.bind_part(part, value));
            }
            _ => {}
        }
    }

    /// A parameter, or a name in a pattern, can be clean or a source itself.
    pub fn bind_part(&mut self, target: Id, value: &Value) {
        if value.taint().is_some() {
            self.bind(target, value);
        } else if self.marks.common.sanitizers.contains(&target) {
            self.bind(target, &Value::CLEAN);
        } else if self.marks.sources.contains(&target) {
            self.bind(target, &Value::tainted(target));
        } else {
            self.bind(target, value);
        }
    }

    /// Puts `value` into a container, which keeps what it had.
    pub fn add_to(&mut self, container: Id, value: &Value) {
        if let Some(place) = self.program.holder(container) {
            let merged = value.clone().or(self.lookup(place).unwrap_or_default());
            self.state.places.insert(place, merged);
        }
    }
}

/// A name in capitals is a constant, unless it is known to be tainted.
fn by_convention(name: &str, value: Value) -> Value {
    let name = name.rsplit(':').next().unwrap_or(name);
    let is_capitals = name.len() > 1 && !name.contains(|it: char| it.is_lowercase() || it == '$');
    if is_capitals && value.taint().is_none() { Value::CLEAN } else { value }
}
