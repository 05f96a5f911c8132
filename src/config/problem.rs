//! What is wrong with a config, as the user is told.

use std::fmt;
use std::path::{Path, PathBuf};

use crate::support::text;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    pub file: Option<PathBuf>,
    /// Such as `claude_code.extra_args[1]`. Empty when the whole file is at fault.
    pub key: String,
    /// The cause and the fix.
    pub message: String,
}

impl Problem {
    pub(super) fn new(file: &Path, key: impl Into<String>, message: impl Into<String>) -> Self {
        Self { file: Some(file.to_owned()), key: key.into(), message: message.into() }
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let file = self.file.as_deref().map(Path::to_string_lossy).unwrap_or_default();
        let parts = [&*file, &self.key, &self.message].into_iter().filter(|part| !part.is_empty());
        out.write_str(&text::printable(&text::join(parts, ": ")))
    }
}

/// Settings that cannot be used. It displays every error, one a line.
#[derive(Debug, Clone)]
pub struct Invalid {
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl fmt::Display for Invalid {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.errors.as_slice() {
            [only] => only.fmt(out),
            all => {
                write!(
                    out,
                    "the settings have {} errors:\n  {}",
                    all.len(),
                    text::join(all, "\n  ")
                )
            }
        }
    }
}

impl std::error::Error for Invalid {}

/// The problems found so far.
#[derive(Debug, Default)]
pub struct Problems {
    pub errors: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

/// The known name that `word` most resembles, if any is close. Case and separators do not count.
pub fn nearest<'a>(word: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const CLOSE: f64 = 0.8;
    let letters = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    let word = letters(word);
    known
        .into_iter()
        .map(|name| (strsim::jaro_winkler(&word, &letters(name)), name))
        .filter(|(likeness, _)| *likeness >= CLOSE)
        .max_by(|a, b| a.0.total_cmp(&b.0))
        .map(|(_, name)| name)
}

/// Returns `value` as JSON, cut short for a message.
pub fn quote(value: &serde_json::Value) -> String {
    text::clip(&value.to_string(), 60).into_owned()
}
