//! Patterns that a user gives for paths, in the syntax of `.gitignore`.

use anyhow::Context;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

#[derive(Debug, Clone)]
pub struct Patterns(Gitignore);

impl Patterns {
    pub fn unless_empty(patterns: &[String]) -> anyhow::Result<Option<Self>> {
        let mut builder = GitignoreBuilder::new("");
        builder.allow_unclosed_class(false);
        for pattern in patterns {
            let anchored = pattern.strip_prefix('.').filter(|rest| rest.starts_with('/'));
            builder
                .add_line(None, anchored.unwrap_or(pattern))
                .with_context(|| format!("{pattern:?} is not a pattern such as src/ or *.py"))?;
        }
        Ok(Some(Self(builder.build()?)).filter(|_| !patterns.is_empty()))
    }

    /// Whether a pattern matches `path` or a folder above it. A folder's path ends in `/`.
    pub fn matches(&self, path: &str) -> bool {
        let relative = path.trim_matches('/');
        // As in git, no `!` pattern brings back a file of a folder that matches.
        let mut folders = relative.match_indices('/').map(|(end, _)| &relative[..end]);
        folders.any(|folder| self.0.matched(folder, true).is_ignore())
            || self.0.matched(relative, path.ends_with('/')).is_ignore()
    }
}
