//! Finding and masking credentials in any text.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use super::files::{Contents, RuleFile};
use super::invalid::InvalidRule;
use super::rule::{Detector, Haystack, Hit, Rule};

pub const FILE: &str = "secrets.yml";

/// What stands in the place of a secret.
pub const MASK: &str = "[masked]";

/// The embedded rules, which are the ones that masking goes by.
pub fn catalog() -> Result<&'static Contents, InvalidRule> {
    static CATALOG: LazyLock<Result<Contents, InvalidRule>> = LazyLock::new(|| {
        let file = RuleFile::embedded().find(|file| file.name == FILE);
        file.ok_or_else(|| InvalidRule::new(FILE, anyhow::anyhow!("it is missing")))?.contents()
    });
    CATALOG.as_ref().map_err(Clone::clone)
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

/// Masks the `spans` of `text`, which must be in order and must not overlap.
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

/// Whether `value` is unlike any word or expression of the code, and so can be masked wherever it stands.
pub fn is_distinctive(value: &str) -> bool {
    value.len() >= 8
        && value.contains(|it: char| it.is_ascii_digit())
        && value.contains(|it: char| it.is_ascii_alphabetic())
        && !value.contains(['(', ' '])
}
