//! What expressions are called, whatever their language, and however they were imported.

use std::collections::HashMap;

use ast_grep_core::Matcher;
use ast_grep_core::matcher::MatcherExt;

use super::program::{Id, Op, Program};
use crate::rules::structural::Node;

/// A longer name would cost memory at each link of a long chain.
const MAX_NAME_BYTES: usize = 200;

/// The full name of each local name that an import makes.
pub type Aliases = HashMap<String, String>;

pub fn aliases(program: &Program, root: &Node) -> Aliases {
    let matchers = program.grammar.imports.iter().filter_map(|it| it.matcher(program.dialect).ok());
    let matchers: Vec<_> = matchers.map(|it| (it, it.potential_kinds())).collect();
    let mut aliases = Aliases::new();
    for node in root.dfs().take_while(|_| !matchers.is_empty()) {
        for (matcher, kinds) in &matchers {
            if kinds.as_ref().is_none_or(|kinds| kinds.contains(node.kind_id().into()))
                && let Some(found) = matcher.match_node(node.clone())
            {
                let part = |name| found.get_env().get_match(name).map(|it| program.source(it));
                let (Some(name), Some(module)) = (part("NAME"), part("MODULE")) else { continue };
                let module = module_name(module);
                let full = part("MEMBER").map(|member| format!("{module}.{member}"));
                aliases.insert(name.to_owned(), full.unwrap_or(module));
            }
        }
    }
    aliases.retain(|_, full| full.len() <= MAX_NAME_BYTES);
    aliases
}

fn module_name(written: &str) -> String {
    dotted(written.trim_matches(['"', '\'', '`']).trim_start_matches("node:"))
}

fn dotted(path: &str) -> String {
    path.trim_start_matches([':', '\\']).replace("::", ".").replace('\\', ".")
}

pub fn name(program: &Program, aliases: &Aliases, node: &Node, op: &Op) -> Option<String> {
    let of = |id: Id| {
        program[id].name.as_deref().filter(|name| name.len() <= MAX_NAME_BYTES).unwrap_or("?")
    };
    Some(match op {
        Op::Name => {
            let path = dotted(program.source(node));
            let (first, rest) = path.split_at(path.find('.').unwrap_or(path.len()));
            format!("{}{rest}", aliases.get(first).map_or(first, String::as_str))
        }
        Op::Member { object, name } => format!("{}.{name}", of(*object)),
        Op::Index { object, .. } => format!("{}[]", of(*object)),
        Op::Call { callee, arguments } => {
            let is_loader = program.grammar.loaders.iter().any(|it| it == of(*callee));
            let module =
                arguments.first().filter(|_| is_loader).and_then(|&it| program.literal(it));
            module.map_or_else(|| format!("{}()", of(*callee)), module_name)
        }
        Op::Group(items) if items.len() == 1 => of(items[0]).to_owned(),
        _ => return None,
    })
}

pub fn place(program: &Program, node: &Node, op: &Op) -> Option<String> {
    let of = |id: Id| program[id].place.as_deref();
    let place = match op {
        Op::Name => program.source(node).to_owned(),
        Op::Member { object, name } => format!("{}.{name}", of(*object)?),
        Op::Index { object, index } => format!("{}.{}", of(*object)?, program.literal(*index)?),
        // A getter, such as `form.get("name")`, gives the same value each time.
        Op::Call { callee, arguments } if arguments.len() == 1 => {
            format!("{}({})", of(*callee)?, program.literal(arguments[0])?)
        }
        _ => return None,
    };
    (place.len() <= MAX_NAME_BYTES).then_some(place)
}
