//! Tells whether what a `secret` rule matched is a credential.

use std::ops::Range;

use regex::bytes::Captures;
use serde::Deserialize;

use super::lazy_regex::LazyRegex;

/// Further into a long key, a placeholder word turns up by chance.
const PLACEHOLDER_REACH: usize = 80;

/// The least share of neighbouring characters that differ in class, in a value that is random.
/// Random hex and base 62 come to about 0.45, and names made of words to less than 0.2.
const MIN_CLASS_CHANGES: f64 = 0.25;

/// The `secret` form of a rule's `match`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pattern {
    /// Its group `secret` is the credential; the rest is context.
    pub regex: LazyRegex,
    /// A match that also matches this expression is rejected.
    unless: Option<LazyRegex>,
    /// The least entropy of a credential, in bits per character.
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

impl Pattern {
    pub fn validate(&self) -> Result<(), regex::Error> {
        LazyRegex::validate(self.unless.iter().chain([&self.regex]))
    }

    /// The span of the credential, if what the regex found is one.
    pub fn judge(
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
