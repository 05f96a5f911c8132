//! What `.gitattributes` declares to be generated or vendored, as GitHub's Linguist reads it.

use std::path::Path;

use super::Reason;
use super::ignores::Ignores;

const ATTRIBUTES: [(&str, Reason); 2] =
    [("linguist-generated", Reason::Generated), ("linguist-vendored", Reason::Vendored)];

/// The declarations in force in one folder. Its methods take absolute paths.
#[derive(Clone, Default)]
pub struct Attributes([Ignores; ATTRIBUTES.len()]);

impl Attributes {
    /// Adds the `.gitattributes` of `folder`. Its last matching line wins, as in an ignore file.
    pub fn add(&mut self, folder: &Path, text: &str) {
        for ((attribute, _), rules) in ATTRIBUTES.iter().zip(&mut self.0) {
            let lines: Vec<_> = text.lines().filter_map(|line| as_rule(line, attribute)).collect();
            rules.add(folder, &lines.join("\n"));
        }
    }

    /// Why a file is declared not to be worth a review.
    pub fn reason(&self, file: &Path) -> Option<Reason> {
        let mut declared =
            ATTRIBUTES.iter().zip(&self.0).filter(|(_, rules)| rules.hides(file, false));
        declared.next().map(|((_, reason), _)| *reason)
    }

    /// Whether a file is declared not to be what `reason` says.
    pub fn denies(&self, file: &Path, reason: Reason) -> bool {
        ATTRIBUTES.iter().zip(&self.0).any(|((_, it), rules)| *it == reason && rules.spares(file))
    }
}

/// The line as an ignore rule, if it sets or unsets `attribute`.
fn as_rule(line: &str, attribute: &str) -> Option<String> {
    let line = line.trim_start();
    let (pattern, states) = match line.strip_prefix('"') {
        Some(quoted) => quoted.split_once('"')?,
        None => line.split_once([' ', '\t'])?,
    };
    let is_set = states.split_whitespace().rev().find_map(|state| match state.split_once('=') {
        Some((name, value)) => (name == attribute).then_some(value != "false"),
        None => (state.trim_start_matches(['-', '!']) == attribute).then_some(state == attribute),
    })?;
    let rule = format!("{}{pattern}", if is_set { "" } else { "!" });
    (!pattern.starts_with(['#', '!'])).then_some(rule)
}
