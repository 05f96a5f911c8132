//! Syntax trees, and the rules that match them through ast-grep.

use std::sync::OnceLock;

use ast_grep_config::{DeserializeEnv, RuleCore, SerializableRuleCore};
use ast_grep_core::AstGrep;
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_language::SupportLang;
use serde::Deserialize;
use serde_json::Value;

use super::invalid::InvalidRule;
use super::lazy_regex::with_ascii_classes;
use crate::source::{self, Language, MAX_PARSED_BYTES};

/// ast-grep matches by recursion, so a tree's depth must fit the stack.
pub const MAX_DEPTH: usize = 400;

pub type Tree = AstGrep<StrDoc<SupportLang>>;
pub type Node<'t> = ast_grep_core::Node<'t, StrDoc<SupportLang>>;

/// A language that can be parsed.
#[derive(Clone, Copy)]
pub struct Dialect {
    pub language: Language,
    pub parser: SupportLang,
    /// Where its rules are, in `config/rules/`.
    pub folder: &'static str,
}

/// Each parser here must be enabled in `Cargo.toml`: ast-grep panics on one that is not.
pub const DIALECTS: [Dialect; 13] = [
    Dialect::new(Language::C, SupportLang::C, "c"),
    Dialect::new(Language::Cpp, SupportLang::Cpp, "c"),
    Dialect::new(Language::CSharp, SupportLang::CSharp, "csharp"),
    Dialect::new(Language::Go, SupportLang::Go, "go"),
    Dialect::new(Language::Java, SupportLang::Java, "java"),
    Dialect::new(Language::JavaScript, SupportLang::JavaScript, "javascript"),
    Dialect::new(Language::Php, SupportLang::Php, "php"),
    Dialect::new(Language::Python, SupportLang::Python, "python"),
    Dialect::new(Language::Ruby, SupportLang::Ruby, "ruby"),
    Dialect::new(Language::Rust, SupportLang::Rust, "rust"),
    Dialect::new(Language::Shell, SupportLang::Bash, "shell"),
    Dialect::new(Language::Tsx, SupportLang::Tsx, "javascript"),
    Dialect::new(Language::TypeScript, SupportLang::TypeScript, "javascript"),
];

impl Dialect {
    const fn new(language: Language, parser: SupportLang, folder: &'static str) -> Self {
        Self { language, parser, folder }
    }

    pub fn of(language: Language) -> Option<Self> {
        DIALECTS.into_iter().find(|it| it.language == language)
    }

    pub fn parse(self, text: &str) -> Result<Tree, Skipped> {
        if text.len() > MAX_PARSED_BYTES {
            return Err(Skipped::TooLarge);
        }
        if source::overflows_scanner(self.language, text) {
            return Err(Skipped::TooDeep);
        }
        let tree = Tree::try_new(text, self.parser).map_err(Skipped::Unparsed)?;
        if is_too_deep(&tree.root()) { Err(Skipped::TooDeep) } else { Ok(tree) }
    }
}

/// ast-grep's `rule`, `constraints` and `utils`.
#[derive(Deserialize)]
#[serde(from = "SerializableRuleCore")]
pub struct Pattern {
    source: Box<SerializableRuleCore>,
    is_unicode: bool,
    compiled: Box<[OnceLock<Compiled>; DIALECTS.len()]>,
}

type Compiled = Result<Box<RuleCore>, String>;

impl From<SerializableRuleCore> for Pattern {
    fn from(source: SerializableRuleCore) -> Self {
        Self { source: Box::new(source), is_unicode: false, compiled: Box::default() }
    }
}

impl Pattern {
    /// Makes a pattern whose regexes keep ast-grep's Unicode classes.
    pub fn unicode(source: SerializableRuleCore) -> Self {
        Self { is_unicode: true, ..source.into() }
    }

    /// Whether matching one node may visit all the siblings of it, or of a node around it.
    pub fn scans_siblings(&self) -> bool {
        serde_json::to_value(&self.source).is_ok_and(|rule| scans_siblings(&rule))
    }

    fn compile(&self, dialect: Dialect) -> anyhow::Result<RuleCore> {
        let environment = DeserializeEnv::new(dialect.parser);
        if self.is_unicode {
            return Ok(self.source.get_matcher(environment)?);
        }
        let mut source = serde_json::to_value(&self.source)?;
        narrow_regexes(&mut source);
        Ok(serde_json::from_value::<SerializableRuleCore>(source)?.get_matcher(environment)?)
    }

    pub fn matcher(&self, dialect: Dialect) -> anyhow::Result<&RuleCore> {
        let compile = || self.compile(dialect).map(Box::new).map_err(|it| format!("{it:#}"));
        let slot = DIALECTS.iter().position(|it| it.language == dialect.language);
        let compiled = self.compiled[slot.unwrap_or_default()].get_or_init(compile);
        compiled.as_deref().map_err(|cause| anyhow::anyhow!("as {}: {cause}", dialect.language))
    }
}

/// ast-grep has no switch for Unicode classes, which would take most of a small run to compile.
fn narrow_regexes(rule: &mut Value) {
    match rule {
        Value::Array(items) => items.iter_mut().for_each(narrow_regexes),
        Value::Object(fields) => {
            for (key, value) in fields {
                match value {
                    Value::String(regex) if key == "regex" => *regex = with_ascii_classes(regex),
                    _ => narrow_regexes(value),
                }
            }
        }
        _ => {}
    }
}

fn scans_siblings(rule: &Value) -> bool {
    match rule {
        Value::Array(items) => items.iter().any(scans_siblings),
        Value::Object(fields) => fields.iter().any(|(key, value)| {
            let goes_far = value.get("stopBy").is_some_and(|it| it != "neighbor");
            (goes_far && matches!(key.as_str(), "follows" | "precedes")) || scans_siblings(value)
        }),
        _ => false,
    }
}

/// Why rules did not run on a file.
#[derive(Debug, thiserror::Error)]
pub enum Skipped {
    #[error("the file is too large to parse (over {} MiB)", MAX_PARSED_BYTES >> 20)]
    TooLarge,
    #[error("the syntax nests more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("the parser failed: {0}")]
    Unparsed(String),
    #[error("following its values takes too many steps")]
    TooIntricate,
    #[error(transparent)]
    InvalidRule(#[from] InvalidRule),
}

fn is_too_deep(root: &Node) -> bool {
    let mut cursor = root.get_inner_node().walk();
    let mut depth = 0;
    while depth <= MAX_DEPTH {
        // A subtree with few nodes cannot reach the limit.
        if depth + cursor.node().descendant_count() > MAX_DEPTH && cursor.goto_first_child() {
            depth += 1;
            continue;
        }
        while !cursor.goto_next_sibling() {
            if !cursor.goto_parent() {
                return false;
            }
            depth -= 1;
        }
    }
    true
}
