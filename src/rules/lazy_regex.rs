//! A regular expression of the rule data, compiled when it is first used.

use std::sync::OnceLock;

use regex::bytes::{Regex, RegexBuilder};
use serde::Deserialize;

/// One that must match all of a name.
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

    pub fn validate<'a>(all: impl IntoIterator<Item = &'a Self>) -> Result<(), regex::Error> {
        all.into_iter().try_for_each(|regex| regex.get().map(drop))
    }
}
