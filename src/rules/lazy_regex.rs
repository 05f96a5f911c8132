//! A regular expression of the rule data, compiled when it is first used.

use std::collections::HashSet;
use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

/// An expression that must match the whole of a name.
pub type WholeRegex = LazyRegex<true>;

#[derive(Deserialize)]
#[serde(transparent)]
pub struct LazyRegex<const WHOLE: bool = false> {
    source: String,
    #[serde(skip)]
    compiled: OnceLock<Result<Regex, regex::Error>>,
}

impl<const WHOLE: bool> LazyRegex<WHOLE> {
    pub fn get(&self) -> Result<&Regex, regex::Error> {
        let compile = || {
            let source = if WHOLE { &format!("^(?:{})$", self.source) } else { &self.source };
            // Unicode classes make compilation about a hundred times slower.
            RegexBuilder::new(source).unicode(false).build()
        };
        self.compiled.get_or_init(compile).as_ref().map_err(Clone::clone)
    }

    /// An invalid expression matches nothing. Rules are validated before they run.
    pub fn is_match(&self, text: &str) -> bool {
        self.get().is_ok_and(|regex| regex.is_match(text.as_bytes()))
    }

    /// Returns what `group` captures in each match, or `None` if the expression has no such group.
    pub fn all_of_group<'t>(&self, group: &str, text: &'t str) -> Option<HashSet<&'t [u8]>> {
        let regex = self.get().ok()?;
        let index = regex.capture_names().position(|it| it == Some(group))?;
        let matches = regex.captures_iter(text.as_bytes());
        Some(matches.filter_map(|it| Some(it.get(index)?.as_bytes())).collect())
    }

    pub fn validate<'a>(all: impl IntoIterator<Item = &'a Self>) -> Result<(), regex::Error> {
        all.into_iter().try_for_each(|regex| regex.get().map(drop))
    }
}

/// The same expression for an engine in Unicode mode, with words and digits in ASCII alone.
pub fn with_ascii_classes(source: &str) -> String {
    let mut narrowed = String::with_capacity(source.len());
    let mut rest = source.chars();
    while let Some(next) = rest.next() {
        let escaped = if next == '\\' { rest.next() } else { None };
        match escaped {
            Some('w') => narrowed += "[[:word:]]",
            Some('W') => narrowed += "[[:^word:]]",
            Some('d') => narrowed += "[0-9]",
            Some('b') if !rest.as_str().starts_with('{') => narrowed += r"(?-u:\b)",
            _ => narrowed.extend([next].into_iter().chain(escaped)),
        }
    }
    narrowed
}
