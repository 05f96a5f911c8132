//! What the nodes of one grammar mean: a language's `grammar.yml`.

use std::collections::HashMap;

use serde::{Deserialize, Deserializer};

use crate::rules::structural::{self, Node};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grammar {
    /// A node of any other kind holds the values of all its children.
    #[serde(deserialize_with = "by_kind")]
    pub nodes: HashMap<String, Role>,
    /// Any other operator gives a number or a truth value.
    pub operators: HashMap<String, Operator>,
    /// What a method calls its own object.
    #[serde(default)]
    pub self_names: Vec<String>,
    /// Each captures a local `$NAME`, its `$MODULE`, and perhaps the `$MEMBER` that it stands for.
    #[serde(default)]
    pub imports: Vec<structural::Pattern>,
    /// Functions that return the module which their argument names.
    #[serde(default)]
    pub loaders: Vec<String>,
}

/// A key may name several kinds.
fn by_kind<'de, D: Deserializer<'de>>(input: D) -> Result<HashMap<String, Role>, D::Error> {
    let mut roles = HashMap::new();
    for (kinds, role) in HashMap::<String, Role>::deserialize(input)? {
        roles.extend(kinds.split_whitespace().map(|kind| (kind.to_owned(), role.clone())));
    }
    Ok(roles)
}

#[derive(Clone, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Role {
    Name,
    Constant,
    /// A string literal. Its children, other than constants, are interpolated.
    String,
    Decorator,
    /// Has the values of these children.
    Group(NodePath),
    /// Has the value of the last of these children.
    Block(NodePath),
    /// Runs these children, and has a harmless value.
    Test(NodePath),
    Member {
        object: NodePath,
        name: NodePath,
    },
    Index {
        object: NodePath,
        index: NodePath,
    },
    /// With an `object`, the `callee` is the name of its method.
    Call {
        #[serde(default)]
        object: NodePath,
        callee: NodePath,
        arguments: NodePath,
    },
    Named {
        name: NodePath,
        value: NodePath,
    },
    Assign {
        target: NodePath,
        #[serde(default)]
        value: NodePath,
    },
    /// One or two operands, and an operator between or before them.
    Operation,
    If {
        #[serde(default)]
        setup: NodePath,
        condition: NodePath,
        then: NodePath,
        #[serde(default)]
        otherwise: NodePath,
    },
    Assert(NodePath),
    Loop {
        #[serde(default)]
        target: NodePath,
        #[serde(default)]
        over: NodePath,
        body: NodePath,
    },
    Switch {
        subject: NodePath,
        cases: NodePath,
        #[serde(default)]
        binding: NodePath,
    },
    /// Runs if the statements before it fail.
    Handler,
    Function {
        #[serde(default)]
        name: NodePath,
        parameters: NodePath,
        body: NodePath,
    },
    Return,
    Throw,
    /// `break` and `continue`.
    Jump,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    Concat,
    /// Joins its right side to its left, in place.
    Append,
    Format,
    And,
    Or,
    Not,
    Equal,
    Unequal,
    /// Has the value of any operand.
    Keep,
}

/// The way from a node to some of its descendants: paths with spaces between them, whose steps
/// have `/` between them. A step is a field, `@kind`, `*`, or a place among the named children.
#[derive(Clone, Default, Deserialize)]
#[serde(transparent)]
pub struct NodePath(String);

impl NodePath {
    pub fn all<'t>(&self, node: &Node<'t>) -> Vec<Node<'t>> {
        let follow = |path: &str| {
            path.split('/').fold(vec![node.clone()], |nodes, step| {
                nodes.iter().flat_map(|node| take_step(node, step)).collect()
            })
        };
        self.0.split_whitespace().flat_map(follow).collect()
    }

    pub fn first<'t>(&self, node: &Node<'t>) -> Option<Node<'t>> {
        self.all(node).into_iter().next()
    }
}

fn take_step<'t>(node: &Node<'t>, step: &str) -> Vec<Node<'t>> {
    if step == "*" {
        children(node)
    } else if let Some(kind) = step.strip_prefix('@') {
        node.children().filter(|child| child.kind() == kind).collect()
    } else if let Ok(place) = step.parse::<isize>() {
        let all = children(node);
        let index =
            if place < 0 { all.len().checked_add_signed(place) } else { place.try_into().ok() };
        index.and_then(|index| all.get(index)).cloned().into_iter().collect()
    } else {
        node.field_children(step).filter(Node::is_named).collect()
    }
}

/// The named children, less the comments.
pub fn children<'t>(node: &Node<'t>) -> Vec<Node<'t>> {
    node.children().filter(|child| child.is_named() && !child.kind().ends_with("comment")).collect()
}
