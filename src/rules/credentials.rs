//! Masks all that any rule reports as a credential, and not only what the patterns for secrets find.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::rule::{Haystack, Hit};
use super::secrets::{self, MASK};
use super::{KnownSecrets, RuleSet, Subject};
use crate::source::Language;

/// The weaknesses that mean a password, a key or another credential is written in the code.
const WEAKNESSES: [u32; 3] = [259, 321, 798];

/// A quoted string that is no key or subscript, or else what is assigned.
static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?:"(?<double>(?:[^"\\\n]|\\.)*)"|'(?<single>(?:[^'\\\n]|\\.)*)'|`(?<back>[^`]*)`)(?<key>\s*(?:\]\s*[=.)]|:[^:]|=>))?"#).ok()
});

impl RuleSet {
    /// The credentials in some files, each given by its path and its text.
    pub fn secrets_in<P: AsRef<str>, T: AsRef<str>>(
        &self,
        files: impl IntoIterator<Item = (P, T)>,
    ) -> KnownSecrets {
        let mut known = KnownSecrets::default();
        for (path, text) in files {
            let text = text.as_ref();
            self.credentials(path.as_ref(), text)
                .into_iter()
                .for_each(|(span, is_proven)| known.learn_at(text, span, is_proven));
        }
        known
    }

    /// The source with its credentials masked. Every line keeps its number.
    pub fn mask_source(&self, path: &str, text: &str) -> String {
        let (mut known, mut masked, mut copied) = (KnownSecrets::default(), String::new(), 0);
        for (span, is_proven) in self.credentials(path, text) {
            known.learn_at(text, span.clone(), is_proven);
            let (start, end) = (
                text.floor_char_boundary(span.start.max(copied)),
                text.ceil_char_boundary(span.end),
            );
            if start < end {
                masked += &text[copied..start];
                masked +=
                    &text[start..end].split('\n').map(|_| MASK).collect::<Vec<_>>().join("\n");
                copied = end;
            }
        }
        known.mask_known(&(masked + &text[copied..])).into_owned()
    }

    /// The values in their order, each with whether it looks like a credential even out of context.
    fn credentials(&self, path: &str, text: &str) -> Vec<(Range<usize>, bool)> {
        // If nothing can be checked, nothing is safe to show.
        let Ok(found) = secrets::find(&Haystack::new(text)) else {
            return vec![(0..text.len(), false)];
        };
        let mut values: Vec<_> = found.into_iter().map(|secret| (secret.value, true)).collect();
        let subject = Subject { path, language: Language::of(path, text), is_test: false, text };
        let reports_credential =
            |rule: &super::Rule| rule.cwe.iter().any(|it| WEAKNESSES.contains(it));
        let (hits, secrets) = self.hits_of(&subject, reports_credential);
        values.extend(secrets.into_iter().map(|value| (value, true)));
        values.extend(hits.iter().flat_map(|hit| values_in(hit, text)).map(|value| (value, false)));
        values.sort_by_key(|(span, _)| span.start);
        values
    }
}

fn values_in(hit: &Hit, text: &str) -> Vec<Range<usize>> {
    let span = hit.trace.as_ref().map_or(&hit.span, |trace| &trace.source);
    let code = text.get(span.clone()).unwrap_or_default();
    let strings =
        VALUE.iter().flat_map(|it| it.captures_iter(code)).filter(|it| it.name("key").is_none());
    let strings =
        strings.filter_map(|it| it.name("double").or(it.name("single")).or(it.name("back")));
    let mut values: Vec<_> = strings.map(|it| it.range()).collect();
    if !code.contains(['"', '\'', '`']) && !code.contains('(') {
        values.extend(code.rfind(['=', ' ']).map(|at| at + 1..code.len()));
    }
    values
        .into_iter()
        .filter(|it| !it.is_empty())
        .map(|it| span.start + it.start..span.start + it.end)
        .collect()
}
