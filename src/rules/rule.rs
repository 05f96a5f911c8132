//! The format of a rule, and what every kind of rule shares.

use std::ops::Range;
use std::sync::OnceLock;

use anyhow::{Context, anyhow, ensure};
use serde::Deserialize;

use super::invalid::InvalidRule;
use super::lazy_regex::LazyRegex;
use super::structural::Dialect;
use super::{flow, secret_pattern, structural, text};
use crate::contract::{Confidence, Finding, Lens, Location, Severity};
use crate::source::{Language, Patterns};
use crate::support::text::{join, squeeze};

/// One entry of a file in `config/rules/`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Rule {
    pub id: String,
    pub title: String,
    pub lens: Lens,
    pub category: String,
    pub severity: Severity,
    pub confidence: Confidence,
    #[serde(default)]
    pub cwe: Vec<u32>,
    pub summary: String,
    pub fix: String,
    /// A finding of this rule is dropped where it overlaps a finding of one of these categories.
    #[serde(default)]
    pub(super) yields_to: Vec<String>,
    /// Whether a match in test code is a finding.
    #[serde(default)]
    pub in_tests: bool,
    /// An empty list means every language. The default is the languages of the rule file's folder.
    #[serde(default)]
    pub languages: Vec<Language>,
    #[serde(default)]
    pub(super) paths: Paths,
    #[serde(default)]
    pub(super) except_paths: Paths,
    /// The rule runs on a text that holds every word of one of these, in any case.
    #[serde(default)]
    pub(super) keywords: Vec<String>,
    /// The text must also match this expression, for rules whose keywords let too many files in.
    pub(super) if_file: Option<LazyRegex>,
    #[serde(rename = "match")]
    pub(super) detector: Detector,
    #[serde(default)]
    pub(super) examples: Examples,
    /// The file that defines the rule.
    #[serde(skip)]
    pub file: String,
}

/// How a rule finds its matches.
#[derive(Deserialize, strum::IntoStaticStr)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Detector {
    Syntax(structural::Pattern),
    Flow(Box<flow::Pattern>),
    Text(Box<text::Pattern>),
    Secret(Box<secret_pattern::Pattern>),
}

impl Detector {
    pub fn needs_syntax(&self) -> bool {
        matches!(self, Self::Syntax(_) | Self::Flow(_))
    }
}

/// The lenses that the rules can judge.
pub fn lenses() -> &'static [Lens] {
    &[Lens::Security, Lens::Correctness]
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Examples {
    /// The file that the examples pose as, for a rule with `paths`.
    pub path: Option<String>,
    pub flagged: Vec<String>,
    pub clean: Vec<String>,
}

/// Patterns in the syntax of `.gitignore`.
#[derive(Default, Deserialize)]
#[serde(from = "Vec<String>")]
pub struct Paths {
    source: Vec<String>,
    compiled: OnceLock<Result<Option<Patterns>, String>>,
}

impl From<Vec<String>> for Paths {
    fn from(source: Vec<String>) -> Self {
        Self { source, compiled: OnceLock::new() }
    }
}

impl Paths {
    fn get(&self) -> anyhow::Result<Option<&Patterns>> {
        let compile = || Patterns::unless_empty(&self.source).map_err(|it| format!("{it:#}"));
        self.compiled
            .get_or_init(compile)
            .as_ref()
            .map(Option::as_ref)
            .map_err(|it| anyhow!("{it}"))
    }

    /// Returns `None` if there are no patterns.
    fn matches(&self, path: &str) -> Option<bool> {
        Some(self.get().ok()??.matches(path))
    }
}

/// Where a rule matched, in bytes.
#[derive(Clone)]
pub struct Hit<'r> {
    pub rule: &'r Rule,
    pub span: Range<usize>,
    pub trace: Option<FlowTrace>,
}

/// How a value came to a sink.
#[derive(Clone)]
pub struct FlowTrace {
    pub source: Range<usize>,
    /// What the sink is given.
    pub value: Range<usize>,
    /// If the value is a variable, where it was last assigned.
    pub assigned_at: Option<usize>,
    /// Where the value became part of a string.
    pub built: Option<Range<usize>>,
}

impl<'r> Hit<'r> {
    pub fn new(rule: &'r Rule, span: Range<usize>) -> Self {
        Self { rule, span, trace: None }
    }
}

/// A text, ready to be asked for keywords.
pub struct Haystack<'a> {
    pub text: &'a str,
    lowercase: String,
}

impl<'a> Haystack<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { text, lowercase: text.to_ascii_lowercase() }
    }

    /// Whether `rule` could match. This spares most texts the rule's compilation, and the parse.
    pub fn may_match(&self, rule: &Rule) -> bool {
        let has =
            |word: &str| memchr::memmem::find(self.lowercase.as_bytes(), word.as_bytes()).is_some();
        let has_all = |words: &String| words.split(' ').all(has);
        (rule.keywords.is_empty() || rule.keywords.iter().any(has_all))
            && rule.if_file.as_ref().is_none_or(|it| it.is_match(self.text))
    }
}

impl Rule {
    /// The key of its `match`.
    pub fn kind(&self) -> &'static str {
        (&self.detector).into()
    }

    pub fn example_count(&self) -> usize {
        self.examples.flagged.len() + self.examples.clean.len()
    }

    pub(super) fn fault(&self, cause: impl Into<anyhow::Error>) -> InvalidRule {
        InvalidRule::new(&format!("{}, rule {}", self.file, self.id), cause)
    }

    pub(super) fn covers(&self, path: &str) -> bool {
        self.paths.matches(path) != Some(false) && self.except_paths.matches(path) != Some(true)
    }

    /// Checks all that does not depend on a language's flow tables.
    pub(super) fn validate(&self) -> anyhow::Result<()> {
        let texts = [&self.id, &self.title, &self.category, &self.summary];
        ensure!(
            texts.iter().all(|it| !it.trim().is_empty()),
            "`id`, `title`, `category` and `summary` must not be blank"
        );
        let lenses = lenses();
        ensure!(lenses.contains(&self.lens), "`lens` must be {}", join(lenses, " or "));
        let is_lowercase = |words: &String| *words == words.to_ascii_lowercase();
        ensure!(self.keywords.iter().all(is_lowercase), "write `keywords` in lowercase");
        LazyRegex::validate(&self.if_file)?;
        self.paths.get()?;
        self.except_paths.get()?;
        match &self.detector {
            Detector::Text(pattern) => return Ok(pattern.validate()?),
            Detector::Secret(pattern) => return Ok(pattern.validate()?),
            Detector::Syntax(_) | Detector::Flow(_) => {}
        }
        ensure!(!self.languages.is_empty(), "name its `languages`, as in [python]");
        for &language in &self.languages {
            let dialect = Dialect::of(language)
                .with_context(|| format!("{language} is not parsed; use a `text` rule"))?;
            if let Detector::Syntax(pattern) = &self.detector {
                pattern.matcher(dialect)?;
            }
        }
        Ok(())
    }

    /// The quotes and the evidence hold text of the file, so they may show a secret.
    pub(super) fn finding(
        &self,
        location: Location,
        source: Option<Location>,
        built: Option<Location>,
    ) -> Finding {
        let place = |it: &Location| format!("{}:{}", it.path, it.line_start.unwrap_or(1));
        let mut evidence = vec![format!("Rule {} matched at {}.", self.id, place(&location))];
        evidence.extend(source.map(|source| match &source.quote {
            Some(quote) => format!("The value comes from {}: {}", place(&source), squeeze(quote)),
            None => format!("The value comes from {}.", place(&source)),
        }));
        let lines = location.line_start..=location.line_end;
        let built = built.filter(|it| !lines.contains(&it.line_start));
        evidence.extend(built.iter().map(|it| format!("The string is built at {}.", place(it))));
        Finding {
            id: self.id.clone(),
            title: self.title.clone(),
            category: self.category.clone(),
            severity: self.severity,
            confidence: self.confidence,
            lens: self.lens.clone(),
            summary: self.summary.clone(),
            evidence,
            affected_files: [location].into_iter().chain(built).collect(),
            cwe: self.cwe.iter().map(|number| format!("CWE-{number}")).collect(),
            remediation: Some(self.fix.clone()).filter(|fix| !fix.is_empty()),
            impact: None,
            likelihood: None,
            reproduction: Vec::new(),
            systemic: None,
            related_findings: Vec::new(),
            introduced: None,
        }
    }
}
