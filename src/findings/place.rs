//! Reads and rewrites the places and the text of a finding.

use crate::contract::{Finding, Location};

/// The file that holds the faulty code.
pub fn path_of(finding: &Finding) -> &str {
    finding.affected_files.first().map_or("", |location| &location.path)
}

/// `path:line` of the faulty code.
pub fn place_of(finding: &Finding) -> String {
    let path = path_of(finding);
    line_of(finding).map_or_else(|| path.to_owned(), |line| format!("{path}:{line}"))
}

pub(super) fn line_of(finding: &Finding) -> Option<u32> {
    finding.affected_files.first().and_then(|location: &Location| location.line_start)
}

pub fn rename_in(finding: &mut Finding, old_path: &str, new_path: &str) {
    let moved = finding.affected_files.iter_mut().filter(|location| location.path == old_path);
    moved.for_each(|location| new_path.clone_into(&mut location.path));
}

/// Applies `change` to all the prose and code in a finding.
pub fn rewrite_text(finding: &mut Finding, change: impl Fn(&str) -> String) {
    let Finding { title, category, summary, evidence, reproduction, related_findings, .. } =
        finding;
    let optional = [&mut finding.remediation, &mut finding.impact, &mut finding.likelihood];
    let located = finding.affected_files.iter_mut().flat_map(|it| [&mut it.symbol, &mut it.quote]);
    let lists = [evidence, reproduction, related_findings].into_iter().flatten();
    let optional = optional.into_iter().chain(located).flatten();
    for text in [&mut finding.id, title, category, summary].into_iter().chain(lists).chain(optional)
    {
        *text = change(text);
    }
}
