//! Ignore files, layered from the outermost folder inwards.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::Match;
use ignore::gitignore::{Gitignore, GitignoreBuilder, Glob};

/// The rules in force in one folder. Its methods take absolute paths.
#[derive(Clone, Default)]
pub struct Ignores(Vec<Arc<Layer>>);

struct Layer {
    folder: PathBuf,
    rules: Gitignore,
}

impl Ignores {
    /// Adds the rules of a file in `folder`, and returns those that could not be used.
    pub fn add(&mut self, folder: &Path, text: &str) -> Vec<ignore::Error> {
        let mut builder = GitignoreBuilder::new(".");
        let mut faults: Vec<_> = text
            .lines()
            .filter_map(|line| builder.add_line(None, &with_literal_braces(line)).err())
            .collect();
        match builder.build() {
            Ok(rules) if rules.is_empty() => {}
            Ok(rules) => self.0.push(Arc::new(Layer { folder: folder.to_owned(), rules })),
            Err(fault) => faults.push(fault),
        }
        faults
    }

    /// Drops each file of rules that hides `root`, or everything in it.
    pub fn uncover(&mut self, root: &Path) {
        let any_child = root.join("\u{1}");
        self.0.retain(|layer| {
            !any_child.ancestors().any(|path| layer.matched(path, path != any_child).is_ignore())
        });
    }

    pub fn hides(&self, path: &Path, is_folder: bool) -> bool {
        self.matched(path, is_folder).is_ignore()
    }

    /// Whether the last rule that matches a file is a `!` rule.
    pub fn spares(&self, file: &Path) -> bool {
        self.matched(file, false).is_whitelist()
    }

    /// Whether a `!` rule asks for `path` by name. One with wildcards only undoes other rules.
    pub fn asks_for(&self, path: &Path, is_folder: bool) -> bool {
        matches!(self.matched(path, is_folder), Match::Whitelist(rule) if !rule.original().contains('*'))
    }

    fn matched(&self, path: &Path, is_folder: bool) -> Match<&Glob> {
        let mut verdicts = self.0.iter().rev().map(|layer| layer.matched(path, is_folder));
        verdicts.find(|verdict| !verdict.is_none()).unwrap_or(Match::None)
    }
}

impl Layer {
    fn matched(&self, path: &Path, is_folder: bool) -> Match<&Glob> {
        match path.strip_prefix(&self.folder) {
            Ok(below) if !below.as_os_str().is_empty() => self.rules.matched(below, is_folder),
            _ => Match::None,
        }
    }
}

/// To git a brace is an ordinary character; to the glob matcher it opens a list of choices.
fn with_literal_braces(line: &str) -> String {
    let mut rule = String::with_capacity(line.len());
    let mut escaped = false;
    for character in line.chars() {
        if matches!(character, '{' | '}') && !escaped {
            rule.push('\\');
        }
        escaped = character == '\\' && !escaped;
        rule.push(character);
    }
    rule
}
