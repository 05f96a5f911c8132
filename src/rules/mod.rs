//! The built-in reviewer: secrets detection and structural rules.

pub mod cycles;
mod excerpt;
mod known_secrets;
mod rule;
mod secrets;
mod structural;
#[cfg(test)]
mod tests;

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::contract::{Finding, Lens};
use crate::source::Language;
use rule::{Haystack, Hit};

pub use known_secrets::KnownSecrets;
pub use secrets::{MASK, mask_secrets};

/// Raise this when a change to the code alters what the same rules find.
const ENGINE_VERSION: u32 = 1;

/// More hits of one rule in one file tell its owner nothing new.
const MAX_FINDINGS_PER_RULE: usize = 20;

/// One file to review.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub path: &'a str,
    pub language: Language,
    pub is_test: bool,
    pub text: &'a str,
}

#[derive(Debug)]
pub struct Review {
    /// In the order of the file. Quotes are verbatim: pass them through [`mask_secrets`].
    pub findings: Vec<Finding>,
    /// What was left unchecked or unlisted, and why.
    pub note: Option<String>,
}

/// Runs every rule that applies to the file.
pub fn review(subject: &Subject) -> Review {
    let haystack = Haystack::new(subject.text);
    let mut notes = Vec::new();
    let secrets = secrets::find(&haystack).unwrap_or_else(|error| {
        notes.push(format!("secrets were not searched: {error}"));
        Vec::new()
    });
    let mut hits = structural::find(&haystack, subject).unwrap_or_else(|error| {
        notes.push(format!("only secrets were searched: {error}"));
        Vec::new()
    });
    hits.extend(secrets.iter().map(|secret| secret.hit.clone()));

    let tests_start = start_of_test_code(subject);
    hits.retain(|hit| hit.rule.in_tests || hit.span.start < tests_start);
    hits.sort_by_key(|hit| (hit.span.start, &hit.rule.id, hit.span.end));
    // The links of one chain of operators all start at the same byte.
    hits.dedup_by_key(|hit| (hit.span.start, &hit.rule.id));
    let unlisted = drop_repeats(&mut hits);
    if unlisted > 0 {
        notes.push(format!(
            "each rule lists its first {MAX_FINDINGS_PER_RULE} matches, leaving out {unlisted}"
        ));
    }

    let finding = |hit: &Hit| hit.rule.finding(excerpt::locate(subject, &hit.span, &secrets));
    Review {
        findings: hits.iter().map(finding).collect(),
        note: (!notes.is_empty()).then(|| notes.join("; ")),
    }
}

/// The lenses that the rules can judge.
pub fn lenses() -> &'static [Lens] {
    &[Lens::Security, Lens::Correctness]
}

/// Changes whenever the rules or the engine do.
pub fn version() -> &'static str {
    static VERSION: LazyLock<String> = LazyLock::new(|| {
        let mut hasher = blake3::Hasher::new();
        for source in structural::sources().chain([secrets::SOURCE]) {
            hasher.update(source.as_bytes());
        }
        format!("{ENGINE_VERSION}-{:.12}", hasher.finalize().to_hex().as_str())
    });
    &VERSION
}

/// Whether files in `language` get more than the search for secrets.
pub fn has_structural_rules(language: Language) -> bool {
    structural::RuleSet::of(language).is_some()
}

/// The offset from which the file is judged as test code. Manuals are, for their sample values,
/// and Rust keeps unit tests at the foot of a file.
fn start_of_test_code(subject: &Subject) -> usize {
    const MARKER: &str = "\n#[cfg(test)]";
    let opens_module = |&start: &usize| {
        let item = subject.text[start + MARKER.len()..].trim_start().lines().next();
        item.is_some_and(|item| item.starts_with("mod ") && item.ends_with('{'))
    };
    let is_manual = [".md", ".rst", ".adoc"].iter().any(|suffix| subject.path.ends_with(suffix));
    match subject.language {
        _ if subject.is_test || is_manual => 0,
        Language::Rust => {
            let mut markers = subject.text.match_indices(MARKER).map(|(start, _)| start);
            markers.find(opens_module).unwrap_or(usize::MAX)
        }
        _ => usize::MAX,
    }
}

/// Keeps the first hits of each rule, and returns how many others there were.
fn drop_repeats(hits: &mut Vec<Hit>) -> usize {
    let before = hits.len();
    let mut counts = HashMap::new();
    hits.retain(|hit| {
        let count = counts.entry(&hit.rule.id).or_insert(0);
        *count += 1;
        *count <= MAX_FINDINGS_PER_RULE
    });
    before - hits.len()
}
