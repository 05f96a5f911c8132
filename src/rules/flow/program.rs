//! A file in the one small language that every grammar is lowered to.

use std::collections::HashMap;
use std::ops::{Index, Range};

use super::grammar::{Grammar, Operator};
use crate::rules::structural::{Dialect, Node};

/// An expression's place in its [`Program`].
pub type Id = usize;

pub struct Program<'t> {
    pub text: &'t str,
    pub dialect: Dialect,
    pub grammar: &'t Grammar,
    pub expressions: Vec<Expression<'t>>,
    pub root: Id,
    pub by_node: HashMap<usize, Id>,
    /// The functions by name. A name that several functions share maps to `None`.
    pub functions: HashMap<&'t str, Option<Id>>,
}

pub struct Expression<'t> {
    pub node: Node<'t>,
    pub op: Op<'t>,
    /// The name that selectors match, with imports resolved: `os.path.join`, `db.cursor().rows[]`.
    pub name: Option<String>,
    /// Where its value is kept, if it can be assigned to or tested: `user.name`.
    pub place: Option<String>,
}

pub enum Op<'t> {
    Constant,
    Literal(&'t str),
    Name,
    Member { object: Id, name: &'t str },
    Index { object: Id, index: Id },
    Call { callee: Id, arguments: Vec<Id> },
    Named { name: &'t str, value: Id },
    Assign { target: Id, value: Option<Id>, operator: Option<Operator> },
    Operation { operator: Option<Operator>, operands: Vec<Id> },
    Group(Vec<Id>),
    Block(Vec<Id>),
    If { condition: Id, then: Option<Id>, otherwise: Option<Id> },
    Assert(Id),
    Loop { target: Option<Id>, over: Option<Id>, body: Id },
    Switch { subject: Option<Id>, cases: Vec<Case>, has_default: bool },
    Handler(Id),
    Function(Function),
    Return(Id),
    Throw(Id),
    Jump,
}

pub struct Case {
    pub binding: Option<Id>,
    pub body: Id,
}

pub struct Function {
    pub is_named: bool,
    /// The header, which runs from the function's decorators to its body.
    pub header: Range<usize>,
    pub parameters: Vec<Id>,
    pub body: Id,
}

impl<'t> Index<Id> for Program<'t> {
    type Output = Expression<'t>;

    fn index(&self, id: Id) -> &Self::Output {
        &self.expressions[id]
    }
}

impl<'t> Program<'t> {
    pub fn source(&self, node: &Node) -> &'t str {
        self.text.get(node.range()).unwrap_or_default()
    }

    /// What is inside parentheses and other wrappers.
    pub fn unwrapped(&self, mut id: Id) -> Id {
        while let Op::Group(items) = &self[id].op
            && let [only] = items[..]
        {
            id = only;
        }
        id
    }

    pub fn literal(&self, id: Id) -> Option<&'t str> {
        match self[self.unwrapped(id)].op {
            Op::Literal(text) => Some(text),
            _ => None,
        }
    }

    /// The object whose method `call` calls.
    pub fn receiver(&self, call: Id) -> Option<Id> {
        let Op::Call { callee, .. } = self[call].op else { return None };
        match self[self.unwrapped(callee)].op {
            Op::Member { object, .. } => Some(object),
            _ => None,
        }
    }

    pub fn arguments(&self, call: Id) -> &[Id] {
        match &self[call].op {
            Op::Call { arguments, .. } => arguments,
            _ => &[],
        }
    }

    pub fn keyword(&self, argument: Id) -> Option<&'t str> {
        match self[argument].op {
            Op::Named { name, .. } => Some(name),
            _ => None,
        }
    }

    pub fn is_self(&self, id: Id) -> bool {
        self[id].place.as_ref().is_some_and(|place| self.grammar.self_names.contains(place))
    }

    /// The function of this file that `call` calls.
    pub fn called(&self, call: Id) -> Option<Id> {
        let Op::Call { callee, .. } = self[call].op else { return None };
        let name = match self[callee].op {
            Op::Name => self[callee].name.as_deref()?,
            Op::Member { object, name } if self.is_self(object) || is_compound(name) => name,
            _ => return None,
        };
        *self.functions.get(name)?
    }

    /// The variables that `id` is made from.
    pub fn variables(&self, id: Id) -> Vec<Id> {
        let parts = match &self[id].op {
            _ if self[id].place.is_some() => return vec![id],
            Op::Member { object, .. } | Op::Index { object, .. } => vec![*object],
            Op::Call { arguments, .. } => {
                arguments.iter().copied().chain(self.receiver(id)).collect()
            }
            Op::Named { value: part, .. } | Op::Assign { target: part, .. } => vec![*part],
            Op::Group(parts) | Op::Operation { operands: parts, .. } => parts.clone(),
            _ => Vec::new(),
        };
        parts.into_iter().flat_map(|part| self.variables(part)).collect()
    }

    pub fn name_of(&self, parameter: Id) -> Option<&str> {
        self[*self.variables(parameter).first()?].place.as_deref()
    }

    /// The place that changes when `id` does. A builder's method returns the builder.
    pub fn holder(&self, id: Id) -> Option<&str> {
        let id = self.unwrapped(id);
        match &self[id].op {
            Op::Call { .. } => self.holder(self.receiver(id)?),
            _ if self[id].place.is_some() => self[id].place.as_deref(),
            Op::Member { object, .. } | Op::Index { object, .. } => self.holder(*object),
            Op::Operation { operands, .. } => self.holder(*operands.first()?),
            _ => None,
        }
    }
}

/// Types are not known, but `find_user` is unlikely to be a library's method too, as `get` is.
fn is_compound(name: &str) -> bool {
    name.trim_matches('_').chars().skip(1).any(|it| it == '_' || it.is_ascii_uppercase())
}
