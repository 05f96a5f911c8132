//! Finding and masking credentials in any text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Captures;
use serde::Deserialize;

use super::files::{Contents, RuleFile};
use super::lazy_regex::LazyRegex;
use super::rule::{Detector, Haystack, Hit, InvalidRule, Rule};

pub const FILE: &str = "secrets.yml";

/// What stands in the place of a secret.
pub const MASK: &str = "[masked]";

/// Further into a long key, a placeholder word turns up by chance.
const PLACEHOLDER_REACH: usize = 80;

/// The least share of neighbouring characters that differ in class, in a value that is random.
/// Random hex and base 62 come to about 0.45, and names made of words to less than 0.2.
const MIN_CLASS_CHANGES: f64 = 0.25;

/// The embedded rules, which are the ones that masking goes by.
pub fn catalog() -> Result<&'static Contents, InvalidRule> {
    static CATALOG: LazyLock<Result<Contents, InvalidRule>> = LazyLock::new(|| {
        let file = RuleFile::embedded().find(|file| file.name == FILE);
        file.ok_or_else(|| InvalidRule::new(FILE, anyhow::anyhow!("it is missing")))?.contents()
    });
    CATALOG.as_ref().map_err(Clone::clone)
}

/// The `secret` form of a rule's `match`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// Its group `secret` is the credential; the rest is context.
    regex: LazyRegex,
    /// Rejects a match in which it is found.
    unless: Option<LazyRegex>,
    /// Bits a character.
    min_entropy: f64,
    #[serde(default)]
    shape: Shape,
}

/// What a value must look like when its context alone does not prove it a credential.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Shape {
    #[default]
    Any,
    /// Letters and digits, as in a password.
    Mixed,
    /// Letters and digits that do not form words.
    Random,
}

/// A credential in a text.
pub struct Secret<'r> {
    /// The value, with the context that identifies it.
    pub hit: Hit<'r>,
    pub value: Range<usize>,
}

/// Every credential that the embedded rules recognise.
pub fn find(haystack: &Haystack) -> Result<Vec<Secret<'static>>, InvalidRule> {
    let catalog = catalog()?;
    let rules = catalog.rules.iter().filter(|rule| haystack.may_match(rule));
    find_by(rules, &catalog.placeholders, haystack.text)
}

/// Every credential, in the order of the text. Where values overlap, the earlier rule names them.
pub fn find_by<'r>(
    rules: impl Iterator<Item = &'r Rule>,
    placeholders: &[impl AsRef<str>],
    text: &str,
) -> Result<Vec<Secret<'r>>, InvalidRule> {
    let mut secrets = Vec::new();
    for rule in rules {
        let Detector::Secret(pattern) = &rule.detector else { continue };
        let invalid = |error| rule.fault(error);
        let regex = pattern.regex.get().map_err(invalid)?;
        for found in regex.captures_iter(text.as_bytes()) {
            if let Some(value) = pattern.judge(&found, placeholders).map_err(invalid)? {
                let whole = found.get_match();
                let span = whole.start()..whole.start() + whole.as_bytes().trim_ascii_end().len();
                secrets.push(Secret { hit: Hit::new(rule, span), value });
            }
        }
    }
    secrets.sort_by_key(|secret| secret.value.start);
    secrets.dedup_by(|later, kept| {
        let overlaps = later.value.start < kept.value.end;
        if overlaps {
            kept.value.end = kept.value.end.max(later.value.end);
            kept.hit.span.end = kept.hit.span.end.max(later.hit.span.end);
        }
        overlaps
    });
    Ok(secrets)
}

/// Replaces each credential that the rules recognise, keeping the text around it.
pub fn mask_secrets(text: &str) -> Cow<'_, str> {
    // If nothing can be checked, nothing is safe to show.
    let Ok(secrets) = find(&Haystack::new(text)) else { return Cow::Borrowed(MASK) };
    mask_spans(text, secrets.into_iter().map(|secret| secret.value).collect())
}

/// `spans` are in order, and do not overlap.
pub fn mask_spans(text: &str, spans: Vec<Range<usize>>) -> Cow<'_, str> {
    if spans.is_empty() {
        return Cow::Borrowed(text);
    }
    let mut masked = String::with_capacity(text.len());
    let mut copied = 0;
    for value in spans {
        masked += text.get(copied..text.floor_char_boundary(value.start)).unwrap_or_default();
        masked += MASK;
        copied = text.ceil_char_boundary(value.end);
    }
    Cow::Owned(masked + &text[copied..])
}

impl Pattern {
    pub fn validate(&self) -> Result<(), regex::Error> {
        LazyRegex::validate(self.unless.iter().chain([&self.regex]))
    }

    /// The span of the credential, if what the regex found is one.
    fn judge(
        &self,
        found: &Captures,
        placeholders: &[impl AsRef<str>],
    ) -> Result<Option<Range<usize>>, regex::Error> {
        let value = found.name("secret").unwrap_or_else(|| found.get_match());
        let bytes = value.as_bytes();
        if entropy(bytes) < self.min_entropy
            || !self.shape.fits(bytes)
            || is_placeholder(bytes, placeholders)
        {
            return Ok(None);
        }
        let unless = self.unless.as_ref().map(LazyRegex::get).transpose()?;
        let excused = unless.is_some_and(|unless| unless.is_match(found.get_match().as_bytes()));
        Ok((!excused).then(|| value.range()))
    }
}

impl Shape {
    fn fits(self, value: &[u8]) -> bool {
        let mixed =
            value.iter().any(u8::is_ascii_digit) && value.iter().any(u8::is_ascii_alphabetic);
        match self {
            Self::Any => true,
            Self::Mixed => mixed,
            Self::Random => mixed && class_changes(value) >= MIN_CLASS_CHANGES,
        }
    }
}

fn is_placeholder(value: &[u8], placeholders: &[impl AsRef<str>]) -> bool {
    let head = &value[..value.len().min(PLACEHOLDER_REACH)];
    let head = String::from_utf8_lossy(head).to_ascii_lowercase();
    placeholders.iter().any(|word| head.contains(word.as_ref()))
}

/// Shannon entropy, in bits a byte.
fn entropy(value: &[u8]) -> f64 {
    let mut counts = [0_usize; 256];
    for &byte in value {
        counts[usize::from(byte)] += 1;
    }
    let shares = counts.iter().filter(|&&count| count > 0).map(|&n| n as f64 / value.len() as f64);
    shares.map(|share| -share * share.log2()).sum()
}

/// The share of places where letters and digits meet, or a capital follows a small letter.
fn class_changes(value: &[u8]) -> f64 {
    let changes = value.array_windows().filter(|[left, right]| {
        (left.is_ascii_digit() && right.is_ascii_alphabetic())
            || (left.is_ascii_alphabetic() && right.is_ascii_digit())
            || (left.is_ascii_lowercase() && right.is_ascii_uppercase())
    });
    changes.count() as f64 / value.len() as f64
}
