//! Rules that match the syntax tree, through ast-grep.

use std::sync::OnceLock;

use ast_grep_config::{DeserializeEnv, RuleCore, SerializableRuleCore};
use ast_grep_core::tree_sitter::StrDoc;
use ast_grep_core::{AstGrep, Matcher, Node};
use ast_grep_language::SupportLang;
use serde::Deserialize;

use super::Subject;
use super::rule::{Detector, Haystack, Hit, InvalidRule, Rule};
use crate::source::Language;

/// A syntax tree takes some twenty times the memory of its text.
pub const MAX_PARSED_BYTES: usize = 2 << 20;

/// ast-grep matches by recursion, so a tree's depth must fit the stack.
pub const MAX_DEPTH: usize = 400;

/// The rules of one language. They are read when a file first needs them.
pub struct RuleSet {
    pub language: Language,
    grammar: SupportLang,
    file: &'static str,
    source: &'static str,
    rules: OnceLock<Result<Vec<Rule>, InvalidRule>>,
}

macro_rules! rule_set {
    ($language:ident, $grammar:ident, $file:literal) => {
        RuleSet {
            language: Language::$language,
            grammar: SupportLang::$grammar,
            file: $file,
            source: include_str!(concat!("../../config/rules/", $file)),
            rules: OnceLock::new(),
        }
    };
}

/// Each grammar here must be enabled in `Cargo.toml`: ast-grep panics on one that is not.
pub static RULE_SETS: [RuleSet; 12] = [
    rule_set!(C, C, "c.yml"),
    rule_set!(Cpp, Cpp, "c.yml"),
    rule_set!(Go, Go, "go.yml"),
    rule_set!(Java, Java, "java.yml"),
    rule_set!(JavaScript, JavaScript, "javascript.yml"),
    rule_set!(Php, Php, "php.yml"),
    rule_set!(Python, Python, "python.yml"),
    rule_set!(Ruby, Ruby, "ruby.yml"),
    rule_set!(Rust, Rust, "rust.yml"),
    rule_set!(Shell, Bash, "shell.yml"),
    rule_set!(Tsx, Tsx, "javascript.yml"),
    rule_set!(TypeScript, TypeScript, "javascript.yml"),
];

pub fn sources() -> impl Iterator<Item = &'static str> {
    RULE_SETS.iter().map(|set| set.source)
}

impl RuleSet {
    pub fn of(language: Language) -> Option<&'static Self> {
        RULE_SETS.iter().find(|set| set.language == language)
    }

    pub fn rules(&self) -> Result<&[Rule], InvalidRule> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct File {
            rules: Vec<Rule>,
        }
        let read = || match ast_grep_config::from_str::<File>(self.source) {
            Ok(file) => Ok(file.rules),
            Err(error) => Err(InvalidRule::new(self.file, error)),
        };
        self.rules.get_or_init(read).as_deref().map_err(Clone::clone)
    }
}

/// The `syntax` form of a rule's `match`: ast-grep's `rule`, `constraints` and `utils`.
#[derive(Deserialize)]
#[serde(transparent)]
pub struct Pattern {
    source: SerializableRuleCore,
    #[serde(skip)]
    compiled: OnceLock<Result<RuleCore, InvalidRule>>,
}

impl Pattern {
    fn matcher(&self, id: &str, grammar: SupportLang) -> Result<&RuleCore, InvalidRule> {
        let compile = || {
            let matcher = self.source.get_matcher(DeserializeEnv::new(grammar));
            matcher.map_err(|error| InvalidRule::new(id, error))
        };
        self.compiled.get_or_init(compile).as_ref().map_err(Clone::clone)
    }
}

/// Why the rules did not run on a file.
#[derive(Debug, thiserror::Error)]
pub enum Skipped {
    #[error("the file is too large to parse (over {} MiB)", MAX_PARSED_BYTES >> 20)]
    TooLarge,
    #[error("the syntax nests more than {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("the parser failed: {0}")]
    Unparsed(String),
    #[error(transparent)]
    InvalidRule(#[from] InvalidRule),
}

/// Every match. The file is parsed only if it holds the keywords of some rule.
pub fn find(haystack: &Haystack, subject: &Subject) -> Result<Vec<Hit>, Skipped> {
    let Some(set) = RuleSet::of(subject.language) else { return Ok(Vec::new()) };
    let mut matchers = Vec::new();
    for rule in set.rules()? {
        if let Detector::Syntax(pattern) = &rule.detector
            && (rule.in_tests || !subject.is_test)
            && haystack.may_match(rule)
        {
            let matcher = pattern.matcher(&rule.id, set.grammar)?;
            matchers.push((rule, matcher, matcher.potential_kinds()));
        }
    }
    if matchers.is_empty() {
        return Ok(Vec::new());
    }
    if haystack.text.len() > MAX_PARSED_BYTES {
        return Err(Skipped::TooLarge);
    }
    let tree = AstGrep::try_new(haystack.text, set.grammar).map_err(Skipped::Unparsed)?;
    if is_too_deep(&tree.root()) {
        return Err(Skipped::TooDeep);
    }

    // Not ast-grep's `CombinedScan`, which lets a comment in the audited code switch rules off.
    let mut hits = Vec::new();
    for node in tree.root().dfs() {
        let kind = usize::from(node.kind_id());
        for (rule, matcher, kinds) in &matchers {
            if kinds.as_ref().is_none_or(|kinds| kinds.contains(kind)) && node.matches(*matcher) {
                hits.push(Hit { rule, span: node.range() });
            }
        }
    }
    Ok(hits)
}

fn is_too_deep(root: &Node<StrDoc<SupportLang>>) -> bool {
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
