//! Masks a credential that was found once, wherever it turns up again without its context.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashSet};

use super::rule::Haystack;
use super::secrets::{self, mask_secrets};

/// This many bytes in a row of a credential are masked, so a quote may start or stop anywhere.
const WINDOW_BYTES: usize = size_of::<u128>();
/// No rule finds a shorter credential. Shorter pieces are the line numbers within a key.
const MIN_BYTES: usize = 6;

#[derive(Default)]
pub struct KnownSecrets {
    /// Every window of the known credentials, grouped by its length in bytes.
    windows_by_length: BTreeMap<usize, HashSet<u128>>,
}

impl KnownSecrets {
    pub fn found_in(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let mut known = Self::default();
        for text in texts {
            let text = text.as_ref();
            for secret in secrets::find(&Haystack::new(text)).unwrap_or_default() {
                known.learn(text.get(secret.value).unwrap_or_default());
            }
        }
        known
    }

    /// Leaves out what separates the lines of a key, so that masking breaks no line or JSON escape.
    fn learn(&mut self, value: &str) {
        let value =
            ["\\n", "\\r", "\\t"].iter().fold(value.to_owned(), |it, gap| it.replace(gap, " "));
        let pieces = value.split(|it: char| !it.is_ascii_graphic() || "\"'\\,|:".contains(it));
        for piece in pieces.filter(|piece| piece.len() >= MIN_BYTES) {
            let length = piece.len().min(WINDOW_BYTES);
            self.windows_by_length
                .entry(length)
                .or_default()
                .extend(piece.as_bytes().windows(length).map(pack));
        }
    }

    /// Masks the known credentials, and any other that the rules recognise.
    pub fn mask(&self, text: &str) -> String {
        self.mask_known(&mask_secrets(text)).into_owned()
    }

    pub fn mask_known<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let mut spans = Vec::new();
        for (&length, windows_by_length) in &self.windows_by_length {
            let windows = text.as_bytes().windows(length).enumerate();
            let found = windows.filter(|(_, window)| windows_by_length.contains(&pack(window)));
            spans.extend(found.map(|(start, _)| start..start + length));
        }
        spans.sort_by_key(|span| span.start);
        spans.dedup_by(|later, kept| {
            let touches = later.start <= kept.end;
            if touches {
                kept.end = kept.end.max(later.end);
            }
            touches
        });
        secrets::mask_spans(text, spans)
    }
}

fn pack(window: &[u8]) -> u128 {
    let mut bytes = [0; WINDOW_BYTES];
    bytes[..window.len()].copy_from_slice(window);
    u128::from_ne_bytes(bytes)
}
