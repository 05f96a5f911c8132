//! Turns a syntax tree into a [`Program`], as its grammar's table says.

use std::collections::HashMap;

use super::grammar::{Grammar, NodePath, Operator, Role, children};
use super::names::{self, Aliases};
use super::program::{Case, Expression, Function, Id, Op, Program};
use super::strings::unquoted;
use crate::rules::structural::{Dialect, Node, Tree};

pub fn lower<'t>(
    tree: &'t Tree,
    text: &'t str,
    dialect: Dialect,
    grammar: &'t Grammar,
) -> Program<'t> {
    let program = Program {
        text,
        dialect,
        grammar,
        expressions: Vec::new(),
        root: 0,
        by_node: HashMap::new(),
        functions: HashMap::new(),
    };
    let aliases = names::aliases(&program, &tree.root());
    let mut lowering = Lowering { program, aliases, decorated_from: None };
    lowering.program.root = lowering.node(&tree.root());
    lowering.program
}

struct Lowering<'t> {
    program: Program<'t>,
    aliases: Aliases,
    /// Where the decorators begin, if the last nodes were such.
    decorated_from: Option<usize>,
}

impl<'t> Lowering<'t> {
    fn node(&mut self, node: &Node<'t>) -> Id {
        // Two paths may lead to one node, and lowering it twice at each level would never end.
        if let Some(&id) = self.program.by_node.get(&node.node_id()) {
            return id;
        }
        let start = self.decorated_from.take().unwrap_or(node.range().start);
        let op = match self.role(node) {
            Some(role) => self.op(node, role, start),
            None => Op::Group(self.each(&children(node))),
        };
        let id = self.add(node, op);
        self.program.by_node.insert(node.node_id(), id);
        id
    }

    fn role(&self, node: &Node) -> Option<&'t Role> {
        self.program.grammar.nodes.get(&*node.kind())
    }

    fn add(&mut self, node: &Node<'t>, op: Op<'t>) -> Id {
        let name = names::name(&self.program, &self.aliases, node, &op);
        let place = names::place(&self.program, node, &op);
        let expression = Expression { node: node.clone(), op, name, place };
        self.program.expressions.push(expression);
        self.program.expressions.len() - 1
    }

    fn each(&mut self, nodes: &[Node<'t>]) -> Vec<Id> {
        let mut ids = Vec::with_capacity(nodes.len());
        for node in nodes {
            ids.push(self.node(node));
        }
        ids
    }

    fn optional(&mut self, node: &Node<'t>, path: &NodePath) -> Option<Id> {
        match self.each(&path.all(node))[..] {
            [] => None,
            [only] => Some(only),
            ref several => Some(self.add(node, Op::Group(several.to_vec()))),
        }
    }

    fn required(&mut self, node: &Node<'t>, path: &NodePath) -> Id {
        self.optional(node, path).unwrap_or_else(|| self.add(node, Op::Constant))
    }

    fn contents(&mut self, node: &Node<'t>) -> Id {
        let items = self.each(&children(node));
        self.add(node, Op::Group(items))
    }

    fn word(&self, node: &Node, path: &NodePath) -> Option<&'t str> {
        path.first(node).map(|it| unquoted(self.program.source(&it)))
    }

    fn op(&mut self, node: &Node<'t>, role: &Role, start: usize) -> Op<'t> {
        match role {
            Role::Name => Op::Name,
            Role::Constant => Op::Constant,
            Role::String => self.string(node),
            Role::Decorator => {
                self.decorated_from = Some(start);
                Op::Constant
            }
            Role::Group(path) => Op::Group(self.each(&path.all(node))),
            Role::Block(path) => Op::Block(self.each(&path.all(node))),
            Role::Test(path) => {
                Op::Operation { operator: None, operands: self.each(&path.all(node)) }
            }
            Role::Member { object, name } => Op::Member {
                object: self.required(node, object),
                name: self.word(node, name).unwrap_or("?"),
            },
            Role::Index { object, index } => {
                Op::Index { object: self.required(node, object), index: self.required(node, index) }
            }
            Role::Call { object, callee, arguments } => self.call(node, object, callee, arguments),
            Role::Named { name, value } => {
                match (self.word(node, name), self.required(node, value)) {
                    (Some(name), value) => Op::Named { name, value },
                    (None, value) => Op::Group(vec![value]),
                }
            }
            Role::Assign { target, value } => self.assignment(node, target, value),
            Role::Operation => {
                let operator = self.operator(node, |token| Some(token));
                Op::Operation { operator, operands: self.each(&children(node)) }
            }
            Role::If { setup, condition, then, otherwise } => {
                self.branch(node, [setup, condition, then, otherwise])
            }
            Role::Assert(path) => Op::Assert(self.required(node, path)),
            Role::Loop { target, over, body } => Op::Loop {
                target: self.optional(node, target),
                over: self.optional(node, over),
                body: self.required(node, body),
            },
            Role::Switch { subject, cases, binding } => self.switch(node, subject, cases, binding),
            Role::Handler => Op::Handler(self.contents(node)),
            Role::Function { name, parameters, body } => {
                self.function(node, start, [name, parameters, body])
            }
            Role::Return => Op::Return(self.contents(node)),
            Role::Throw => Op::Throw(self.contents(node)),
            Role::Jump => Op::Jump,
        }
    }

    fn operator(&self, node: &Node, symbol: fn(&str) -> Option<&str>) -> Option<Operator> {
        let mut tokens = node.children().filter(|child| !child.is_named());
        tokens.find_map(|it| self.program.grammar.operators.get(symbol(&it.kind())?).copied())
    }

    fn string(&mut self, node: &Node<'t>) -> Op<'t> {
        let whole = self.program.source(node);
        let inner = unquoted(whole);
        let mut from = node.range().start + (inner.as_ptr().addr() - whole.as_ptr().addr());
        let end = from + inner.len();
        let text = self.program.text;
        let mut operands = Vec::new();
        for child in children(node) {
            if !matches!(self.role(&child), Some(Role::Constant)) {
                let before = text.get(from..child.range().start).unwrap_or_default();
                operands.extend([self.add(node, Op::Literal(before)), self.node(&child)]);
                from = child.range().end;
            }
        }
        let rest = Op::Literal(text.get(from..end).unwrap_or_default());
        if operands.is_empty() {
            return rest;
        }
        operands.push(self.add(node, rest));
        Op::Operation { operator: Some(Operator::Concat), operands }
    }

    fn call(
        &mut self,
        node: &Node<'t>,
        object: &NodePath,
        callee: &NodePath,
        arguments: &NodePath,
    ) -> Op<'t> {
        let callee = match self.optional(node, object) {
            Some(object) => {
                let name = self.word(node, callee).unwrap_or("call");
                self.add(node, Op::Member { object, name })
            }
            None => self.required(node, callee),
        };
        Op::Call { callee, arguments: self.each(&arguments.all(node)) }
    }

    fn assignment(&mut self, node: &Node<'t>, target: &NodePath, value: &NodePath) -> Op<'t> {
        let target = self.required(node, target);
        let value = self.optional(node, value).filter(|&value| value != target);
        if let Some(value) = value.map(|it| self.program.unwrapped(it))
            && matches!(self.program[value].op, Op::Function(_))
        {
            self.define(self.program.source(&self.program[target].node), value);
        }
        Op::Assign { target, value, operator: self.operator(node, |token| token.strip_suffix('=')) }
    }

    fn define(&mut self, name: &'t str, function: Id) {
        self.program.functions.entry(name).and_modify(|it| *it = None).or_insert(Some(function));
    }

    fn branch(
        &mut self,
        node: &Node<'t>,
        [setup, condition, then, otherwise]: [&NodePath; 4],
    ) -> Op<'t> {
        let setup = self.optional(node, setup);
        let (condition, then) = (self.required(node, condition), self.optional(node, then));
        // Some grammars list each `else if` beside the others, where most nest them.
        let alternatives = self.each(&otherwise.all(node));
        for &[earlier, later] in alternatives.array_windows() {
            if let Op::If { otherwise, .. } = &mut self.program.expressions[earlier].op {
                *otherwise = Some(later);
            }
        }
        let branch = Op::If { condition, then, otherwise: alternatives.first().copied() };
        match setup {
            Some(setup) => Op::Block(vec![setup, self.add(node, branch)]),
            None => branch,
        }
    }

    fn switch(
        &mut self,
        node: &Node<'t>,
        subject: &NodePath,
        cases: &NodePath,
        binding: &NodePath,
    ) -> Op<'t> {
        let subject = self.optional(node, subject);
        let nodes = cases.all(node);
        let is_default = |case: &Node| {
            ["default", "else", "case _:", "_ "]
                .iter()
                .any(|it| self.program.source(case).starts_with(it))
        };
        let has_default = nodes.iter().any(is_default);
        let mut cases = Vec::new();
        for case in &nodes {
            cases.push(Case { binding: self.optional(case, binding), body: self.node(case) });
        }
        Op::Switch { subject, cases, has_default }
    }

    fn function(
        &mut self,
        node: &Node<'t>,
        start: usize,
        [name, parameters, body]: [&NodePath; 3],
    ) -> Op<'t> {
        let header = start..body.first(node).map_or(node.range().end, |it| it.range().start);
        let mut parameters = self.each(&parameters.all(node));
        parameters.retain(|&it| !self.program.is_self(it));
        self.decorated_from = None;
        let body = self.required(node, body);
        let name = self.word(node, name);
        if let Some(name) = name {
            // The function is the next expression to be added.
            self.define(name, self.program.expressions.len());
        }
        Op::Function(Function { is_named: name.is_some(), header, parameters, body })
    }
}
