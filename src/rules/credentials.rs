//! Masks all that any rule reports as a credential, and not only what the patterns for secrets find.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::known_secrets::Evidence;
use super::rule::{Haystack, Hit};
use super::secrets::{self, MASK};
use super::{KnownSecrets, RuleSet, Subject, named_values};
use crate::source::Language;

/// The weaknesses that mean a password, a key or another credential is written in the code.
const WEAKNESSES: [u32; 3] = [259, 321, 798];

/// A quoted string, in which a backslash may continue the line.
const STRING: &str = r#"(?:"(?:[^"\\\n]|\\\r?\n|\\.)*"|'(?:[^'\\\n]|\\\r?\n|\\.)*'|`[^`]*`)"#;

/// A quoted string, with what shows that it is a key or a subscript.
static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(&format!(r"(?<string>{STRING})(?<key>\s*(?:\]\s*[=.)]|:[^:]|=>))?")).ok()
});

/// A name that is given strings, or a variable of the environment with a fallback.
static DECLARATION: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let name = r"(?<name>[[:word:]$]+)\s*(?::[[:word:] |]+)?";
    let gap = r"(?:\s|//.*|/\*(?s:.*?)\*/)*";
    let operator = r"(?:\|\||\?\?|&&|\+)";
    let fallback = format!(r"process\.env(?:{STRING}|{gap}{operator}{gap}|[^;,/\n])*");
    let strings = format!(r"{STRING}(?:\s*\+\s*{STRING})*");
    Regex::new(&format!("{name}={gap}(?<value>{fallback}|{strings})")).ok()
});

/// A name that is passed as it is.
static ARGUMENT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?<name>[[:word:]$.]+)\s*[,)/]").ok());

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
                .for_each(|(span, evidence)| known.learn_at(text, span, evidence));
        }
        known
    }

    /// The source with its credentials masked. Every line keeps its number.
    pub fn mask_source(&self, path: &str, text: &str) -> String {
        let (mut known, mut masked, mut copied) = (KnownSecrets::default(), String::new(), 0);
        for (span, evidence) in self.credentials(path, text) {
            known.learn_at(text, span.clone(), evidence);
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

    /// The values in their order, each with what shows it to be a credential.
    fn credentials(&self, path: &str, text: &str) -> Vec<(Range<usize>, Evidence)> {
        // If nothing can be checked, nothing is safe to show.
        let haystack = Haystack::new(text);
        let Ok(found) = secrets::find(&haystack) else {
            return vec![(0..text.len(), Evidence::Use)];
        };
        let mut values: Vec<_> =
            found.into_iter().map(|secret| (secret.value, Evidence::Form)).collect();
        let subject = Subject { path, language: Language::of(path, text), is_test: false, text };
        let reports_credential =
            |rule: &super::Rule| rule.cwe.iter().any(|it| WEAKNESSES.contains(it));
        let (hits, secrets) = self.hits_of(&subject, &haystack, reports_credential);
        values.extend(secrets.into_iter().map(|value| (value, Evidence::Form)));
        values.extend(
            hits.iter().flat_map(|hit| values_in(hit, text)).map(|value| (value, Evidence::Use)),
        );
        values.extend(declared_values(&hits, text).into_iter().map(|value| (value, Evidence::Use)));
        values.extend(named_values::find(&subject));
        values.sort_by_key(|(span, _)| span.start);
        values
    }
}

fn values_in(hit: &Hit, text: &str) -> Vec<Range<usize>> {
    let span = hit.trace.as_ref().map_or(&hit.span, |trace| &trace.source);
    let code = text.get(span.clone()).unwrap_or_default();
    let mut values = strings_in(code, span.start);
    if !code.contains(['"', '\'', '`', '(']) {
        let assigned = code.rfind(['=', ' ']).map(|at| span.start + at + 1..span.end);
        values.extend(assigned.filter(|it| !it.is_empty()));
    }
    values
}

/// A hit may only name its credential, which is then written where that name is declared.
fn declared_values(hits: &[Hit], text: &str) -> Vec<Range<usize>> {
    let codes = hits.iter().filter(|hit| hit.trace.is_none());
    let names: HashSet<_> = codes
        .filter_map(|hit| text.get(hit.span.clone()))
        .flat_map(|code| ARGUMENT.iter().flat_map(move |it| it.captures_iter(code)))
        .filter_map(|it| Some(it.name("name")?.as_str()))
        .collect();
    if names.is_empty() {
        return Vec::new();
    }
    let declarations = DECLARATION.iter().flat_map(|it| it.captures_iter(text));
    declarations
        .filter(|it| it.name("name").is_some_and(|name| names.contains(name.as_str())))
        .filter_map(|it| it.name("value"))
        .flat_map(|value| strings_in(value.as_str(), value.start()))
        .collect()
}

/// The insides of the strings that are no keys or subscripts, in `code` that begins at `offset`.
fn strings_in(code: &str, offset: usize) -> Vec<Range<usize>> {
    let found = VALUE.iter().flat_map(|it| it.captures_iter(code));
    found
        .filter(|it| it.name("key").is_none())
        .filter_map(|it| it.name("string"))
        .filter(|it| it.len() > 2 && !code[..it.start()].ends_with("env["))
        .map(|it| offset + it.start() + 1..offset + it.end() - 1)
        .collect()
}
