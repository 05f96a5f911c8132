//! Runs a rule on its own examples.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::rule::{Examples, Rule};
use super::{RuleSet, Subject};
use crate::source::Language;

impl RuleSet {
    /// What is wrong with `rule`. In each of its languages, a flagged example must give one
    /// finding, and a clean one none.
    pub fn check(&self, rule: &Rule) -> Vec<String> {
        if let Err(fault) = self.validate(rule) {
            return vec![fault.to_string()];
        }
        let Examples { path, flagged, clean } = &rule.examples;
        let path = path.as_deref().unwrap_or("file");
        let any = rule.languages.is_empty().then_some(Language::Other);
        let mut faults = Vec::new();
        for language in rule.languages.iter().copied().chain(any) {
            let flagged = flagged.iter().map(|example| (example, 1));
            for (example, expected) in flagged.chain(clean.iter().map(|example| (example, 0))) {
                let subject = Subject { path, language, is_test: false, text: &expand(example) };
                let review = self.apply(vec![rule], &subject, &subject);
                let found = review.findings.len();
                let miscount = || format!("expected {expected} and found {found}");
                if let Some(fault) = review.note.or_else(|| (found != expected).then(miscount)) {
                    faults.push(format!("{} as {language}: {fault} in: {example}", rule.id));
                }
            }
        }
        faults
    }
}

/// Fills in `<alnum:N>`, `<upper:N>`, `<hex:N>` and `<digits:N>`, so that no secret is committed.
pub fn expand(example: &str) -> String {
    static SLOT: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new("<(alnum|upper|hex|digits):([0-9]{1,4})>").expect("the pattern is valid")
    });
    let mut random = fastrand::Rng::with_seed(7);
    let fill = |slot: &Captures| -> String {
        let draw = |_| match &slot[1] {
            "alnum" => random.alphanumeric(),
            "upper" => random.uppercase(),
            "hex" => random.digit(16),
            _ => random.digit(10),
        };
        (0..slot[2].parse().unwrap_or(0)).map(draw).collect()
    };
    SLOT.replace_all(example, fill).into_owned()
}
