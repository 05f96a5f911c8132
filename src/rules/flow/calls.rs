//! Calls, and the functions of the same file that they lead into.

use std::mem;

use super::pattern::{Propagator, Style};
use super::program::{Function, Id, Op};
use super::selector::{Position, Proof};
use super::state::Value;
use super::walk::{Frame, Walk};

const MAX_NESTED_CALLS: usize = 3;
/// A call that is nested deeper in the syntax is not followed, to spare the stack.
const MAX_CALL_DEPTH: usize = 120;

type Inputs = [(Id, Value)];

impl<'a> Walk<'a> {
    pub fn call(&mut self, id: Id, callee: Id) -> Value {
        let program = self.program;
        let object = program.receiver(id);
        let mut receiver = match object {
            Some(object) if program.is_self(object) => Value::UNKNOWN,
            Some(object) => self.value_of(object),
            None => Value::UNKNOWN.or(self.value_of(callee)),
        };
        if self.marks.sources.contains(&callee) {
            receiver = receiver.or(Value::tainted(callee));
        }
        let mut arguments = Vec::new();
        for &argument in program.arguments(id) {
            let value = match &program[program.unwrapped(argument)].op {
                // A callback, as of `forEach`, is handed what its receiver holds.
                Op::Function(function) => {
                    self.define(function, &Value::UNKNOWN.or(receiver.clone()))
                }
                _ => self.value_of(argument),
            };
            arguments.push((argument, value));
        }
        self.result(id, object, receiver, &arguments)
    }

    fn result(&mut self, id: Id, object: Option<Id>, receiver: Value, arguments: &Inputs) -> Value {
        let marks = self.marks.clone();
        for &filled in marks.filled.get(&id).into_iter().flatten() {
            self.add_to(filled, &Value::tainted(id));
        }
        self.pass_guards(id, Proof::Returns);
        if let Some(propagator) = marks.common.propagators.get(&id) {
            let receiver = object.map(|object| (object, receiver));
            self.propagate(id, propagator, receiver.into_iter().chain(arguments.to_vec()).collect())
        } else if let Some(value) = self.follow(id, arguments) {
            if receiver.taint().is_some() { value.or(receiver) } else { value }
        } else if self.pattern.through_calls {
            arguments.iter().fold(receiver, |all, (_, value)| all.or(value.clone()))
        } else {
            receiver
        }
    }

    fn propagate(&mut self, id: Id, propagator: &Propagator, inputs: Vec<(Id, Value)>) -> Value {
        let program = self.program;
        let find =
            |position: &Option<Position>| position.as_ref()?.of(program, id).first().copied();
        let template =
            find(&propagator.template).and_then(|id| inputs.iter().position(|it| it.0 == id));
        let value = match (propagator.builds, template) {
            (Some(style @ (Style::Percent | Style::Braces)), Some(at)) => {
                self.format(id, style, inputs[at].clone(), &inputs[at + 1..])
            }
            (Some(_), _) => self.concat(id, inputs),
            (None, _) => inputs.into_iter().fold(Value::CLEAN, |all, (_, value)| all.or(value)),
        };
        if let Some(container) = find(&propagator.into) {
            self.add_to(container, &value);
        }
        value
    }

    /// Walks a function where it is written, so that it sees the variables around it.
    pub fn define(&mut self, function: &'a Function, argument: &Value) -> Value {
        let returned = self.enter(function, |_, _| argument.clone());
        if function.is_named || returned.taint().is_none() { Value::CLEAN } else { returned }
    }

    fn enter(&mut self, function: &'a Function, argument: impl Fn(usize, Id) -> Value) -> Value {
        self.outer.push(mem::take(&mut self.state));
        let saved = (self.returned.take(), mem::take(&mut self.jumps));
        for (index, &parameter) in function.parameters.iter().enumerate() {
            self.bind_part(parameter, &argument(index, parameter));
        }
        let parameters: Vec<_> = self.state.places.keys().copied().collect();
        let last = self.value_of(function.body);
        // A body that is a mere group of statements has no value of its own.
        let last = if matches!(self.program[function.body].op, Op::Group(_)) {
            Value::CLEAN
        } else {
            last
        };
        let returned = self.returned.take().unwrap_or(Value::CLEAN).or(last);
        (self.returned, self.jumps) = saved;
        let inner = mem::replace(&mut self.state, self.outer.pop().unwrap_or_default());
        // A closure may write to the variables that it captures.
        for (place, value) in inner.places.into_iter().filter(|_| !function.is_named) {
            if value.taint().is_some()
                && parameters.binary_search(&place).is_err()
                && let Some(captured) = self.state.places.get_mut(place)
            {
                *captured = value;
            }
        }
        returned
    }

    /// What a function of this file returns for these arguments.
    fn follow(&mut self, call: Id, arguments: &Inputs) -> Option<Value> {
        let program = self.program;
        let id = program.called(call)?;
        let Op::Function(function) = &program[id].op else { return None };
        let is_tainted = arguments.iter().any(|(_, value)| value.taint().is_some());
        if let Some(summary) = self.summaries.get(&id).filter(|_| !is_tainted) {
            return Some(summary.clone());
        }
        if self.calls.len() >= MAX_NESTED_CALLS
            || self.calls.iter().any(|it| it.function == id)
            || self.depth > MAX_CALL_DEPTH
        {
            return None;
        }
        self.spend(function.parameters.len() * arguments.len());
        if self.is_spent() {
            return None;
        }
        let argument = |index: usize, parameter: Id| {
            let name = program.name_of(parameter);
            let by_name =
                arguments.iter().find(|it| name.is_some() && program.keyword(it.0) == name);
            let by_place = || arguments.get(index).filter(|it| program.keyword(it.0).is_none());
            by_name
                .or_else(by_place)
                .filter(|_| is_tainted)
                .map_or(Value::UNKNOWN, |it| it.1.clone())
        };

        // The function sees the module's variables, and not its caller's.
        self.outer.push(mem::take(&mut self.state));
        let callers = self.outer.split_off(1);
        self.calls.push(Frame { call, function: id });
        let returned = self.enter(function, argument);
        self.calls.pop();
        self.outer.extend(callers);
        self.state = self.outer.pop().unwrap_or_default();
        if !is_tainted {
            self.summaries.insert(id, returned.clone());
        }
        Some(returned)
    }
}
