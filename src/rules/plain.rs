//! A rule in ast-grep's own form.

use std::collections::HashMap;

use anyhow::anyhow;
use ast_grep_config::{SerializableRule, SerializableRuleCore, Severity as Level, Transformation};
use ast_grep_language::SupportLang;
use serde::Deserialize;

use super::invalid::InvalidRule;
use super::rule::{Detector, Examples, Rule};
use super::structural::{DIALECTS, Pattern};
use crate::contract::{Confidence, Lens, Severity};
use crate::support::text;

/// Keys that serve only ast-grep's rewriting and display are ignored.
#[derive(Deserialize)]
pub struct PlainRule {
    pub id: String,
    language: Option<String>,
    rule: Option<SerializableRule>,
    constraints: Option<HashMap<String, SerializableRule>>,
    utils: Option<HashMap<String, SerializableRule>>,
    transform: Option<HashMap<String, Transformation>>,
    message: Option<String>,
    note: Option<String>,
    #[serde(default)]
    severity: Level,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default)]
    ignores: Vec<String>,
}

impl PlainRule {
    /// Returns `None` if the rule is switched off.
    pub fn into_rule(self, file: &str) -> Result<Option<Rule>, InvalidRule> {
        let Self { id, constraints, utils, transform, .. } = self;
        let fault = |cause| InvalidRule::new(&format!("{file}, rule {id}"), cause);
        let severity = match self.severity {
            Level::Off => return Ok(None),
            Level::Hint => Severity::Info,
            Level::Info => Severity::Low,
            Level::Warning => Severity::Medium,
            Level::Error => Severity::High,
        };
        let (Some(name), Some(rule)) = (self.language, self.rule) else {
            return Err(fault(anyhow!("it needs both `language` and `rule`")));
        };
        let parser = name.parse::<SupportLang>().ok();
        let dialect = DIALECTS.iter().find(|it| Some(it.parser) == parser).ok_or_else(|| {
            let known = text::join(DIALECTS.map(|it| it.parser), ", ");
            fault(anyhow!("the language {name:?} is not supported; use one of {known}"))
        })?;
        let summary = self.message.filter(|it| !it.trim().is_empty()).unwrap_or_else(|| id.clone());
        let core = SerializableRuleCore { rule, constraints, utils, transform };
        Ok(Some(Rule {
            title: text::clip(&text::squeeze(&summary), 120).into_owned(),
            lens: Lens::Correctness,
            category: id.clone(),
            id,
            severity,
            confidence: Confidence::Medium,
            cwe: Vec::new(),
            summary,
            fix: self.note.unwrap_or_default(),
            yields_to: Vec::new(),
            in_tests: true,
            languages: vec![dialect.language],
            paths: self.files.into(),
            except_paths: self.ignores.into(),
            keywords: Vec::new(),
            if_file: None,
            detector: Detector::Syntax(Pattern::unicode(core)),
            examples: Examples::default(),
            file: file.to_owned(),
        }))
    }
}
