//! Declarations from tree-sitter's syntax tree.

use ast_grep_core::AstGrep;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_language::SupportLang;

use super::symbol::{MAX_NAME_CHARS, Symbol, SymbolKind, top_level_kind};
use crate::source::Language;
use crate::support::text;

/// A syntax tree takes some twenty times the memory of its text.
pub const MAX_PARSED_BYTES: usize = 2 << 20;
/// Python's scanner keeps every level of indentation in a buffer of fixed size.
const MAX_INDENTS: usize = 250;

type Node<'tree> = ast_grep_core::Node<'tree, StrDoc<SupportLang>>;

/// Each grammar here must be enabled in `Cargo.toml`: ast-grep panics on one that is not.
fn grammar(language: Language) -> Option<SupportLang> {
    Some(match language {
        Language::C => SupportLang::C,
        Language::Cpp => SupportLang::Cpp,
        Language::CSharp => SupportLang::CSharp,
        Language::Go => SupportLang::Go,
        Language::Java => SupportLang::Java,
        Language::JavaScript => SupportLang::JavaScript,
        Language::Php => SupportLang::Php,
        Language::Python => SupportLang::Python,
        Language::Ruby => SupportLang::Ruby,
        Language::Rust => SupportLang::Rust,
        Language::Tsx => SupportLang::Tsx,
        Language::TypeScript => SupportLang::TypeScript,
        _ => return None,
    })
}

/// Whether parsing `text` could abort the process.
pub fn overflows_scanner(language: Language, text: &str) -> bool {
    let indents = text.lines().map(|line| &line[..line.len() - line.trim_start().len()]);
    // A line of only a backslash carries its indentation over to the next.
    let carried = || text.lines().filter(|line| line.trim() == "\\").count();
    language == Language::Python
        && indents.collect::<std::collections::HashSet<_>>().len() + carried() > MAX_INDENTS
}

/// Returns `None` if the file has no grammar, is too large or too deep, or is mostly syntax errors.
pub fn declarations(language: Language, text: &str, lines: &[&str]) -> Option<Vec<Symbol>> {
    if text.len() > MAX_PARSED_BYTES || overflows_scanner(language, text) {
        return None;
    }
    let tree = AstGrep::try_new(text, grammar(language)?).ok()?;
    let mut found = Vec::new();
    // The declarations around the current node: where each ends, and its name.
    let mut owners: Vec<(usize, String)> = Vec::new();
    let (mut broken_bytes, mut broken_until) = (0, 0);
    // This walk does not recurse, so any depth is safe.
    for node in tree.root().dfs().filter(Node::is_named) {
        let span = node.range();
        if node.is_error() && span.start >= broken_until {
            broken_bytes += span.len();
            broken_until = span.end;
        }
        while owners.pop_if(|(end, _)| *end <= span.start).is_some() {}
        let Some(name_node) = name_of(&node, owners.is_empty()) else { continue };
        let row = name_node.start_pos().line();
        let name = plain_name(&name_node);
        let owner = receiver(&node).or_else(|| owners.last().map(|(_, name)| name.clone()));
        let (kind, full_name) = match owner {
            Some(owner) => (SymbolKind::Declaration, format!("{owner}.{name}")),
            None => (top_level_kind(language, lines.get(row).unwrap_or(&""), &name), name.clone()),
        };
        let number = |row: usize| u32::try_from((row + 1).min(lines.len())).ok();
        let (line, last_line) = (number(row)?, number(node.end_pos().line())?);
        found.push(Symbol { kind, name: full_name, line, last_line });
        owners.push((span.end, name));
    }
    (broken_bytes <= text.len() / 4).then_some(found)
}

/// The name that `node` declares, if it is worth a place in an outline. The grammars' kinds of
/// node agree wherever they overlap, so one table serves them all.
fn name_of<'tree>(node: &Node<'tree>, at_top: bool) -> Option<Node<'tree>> {
    let holds_function = |field| {
        node.field(field).is_some_and(|value| {
            matches!(&*value.kind(), "arrow_function" | "function_expression" | "class")
        })
    };
    let is_table = at_top && node.end_pos().line() > node.start_pos().line();
    match &*node.kind() {
        "function_definition" => node.field("name").or_else(|| declarator(node)),
        "impl_item" => node.field("type"),
        "class_specifier" | "struct_specifier" | "enum_specifier" | "union_specifier" => {
            node.field("body").and(node.field("name"))
        }
        "variable_declarator"
        | "public_field_definition"
        | "var_spec"
        | "const_item"
        | "static_item"
            if is_table || holds_function("value") =>
        {
            node.field("name")
        }
        "assignment" | "assignment_expression" if is_table || holds_function("right") => {
            node.field("left")
        }
        "pair" if holds_function("value") => node.field("key"),
        "abstract_class_declaration"
        | "class"
        | "class_declaration"
        | "class_definition"
        | "constructor_declaration"
        | "enum_declaration"
        | "enum_item"
        | "function_declaration"
        | "function_item"
        | "generator_function_declaration"
        | "interface_declaration"
        | "macro_definition"
        | "method"
        | "method_declaration"
        | "method_definition"
        | "module"
        | "record_declaration"
        | "singleton_method"
        | "struct_declaration"
        | "struct_item"
        | "trait_declaration"
        | "trait_item"
        | "type_alias_declaration"
        | "type_spec"
        | "union_item" => node.field("name"),
        _ => None,
    }
}

/// C and C++ wrap a function's name in its pointers and parameters.
fn declarator<'tree>(function: &Node<'tree>) -> Option<Node<'tree>> {
    let inner = |node: &Node<'tree>| match &*node.kind() {
        "reference_declarator" => node.child(1),
        _ => node.field("declarator"),
    };
    std::iter::successors(inner(function), inner).last()
}

/// The type that a method in Go belongs to.
fn receiver(method: &Node) -> Option<String> {
    let parameter = method.field("receiver")?.children().find(Node::is_named)?;
    Some(plain_name(&parameter.field("type")?))
}

/// Returns a type's name without pointers and type parameters.
fn plain_name(node: &Node) -> String {
    let written = node.text();
    let name = text::clip(written.trim_start_matches(['*', '&']), MAX_NAME_CHARS);
    let has_parameters = node.kind().ends_with("_type");
    let bare = name.split(['<', '[']).next().filter(|it| has_parameters && !it.is_empty());
    text::squeeze(bare.unwrap_or(&name))
}
