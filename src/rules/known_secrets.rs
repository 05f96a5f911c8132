//! Masks a credential that was found once, wherever it turns up again without its context.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::iter::repeat;
use std::ops::Range;

use super::rule::Haystack;
use super::secrets::{self, MASK, mask_secrets};

/// This many bytes in a row of a credential are masked, so a quote may start or stop anywhere.
const WINDOW_BYTES: usize = size_of::<u128>();
/// No rule finds a shorter credential. Shorter pieces are the line numbers within a key.
const MIN_BYTES: usize = 6;
/// Each of these takes a pass over the text.
const MOST_IN_CONTEXT: usize = 200;

/// What shows a value to be a credential.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Evidence {
    /// It looks like one even out of context.
    Form,
    /// A rule has seen it used as one.
    Use,
    /// It is given to a telling name, which begins at this byte.
    Name(usize),
}

#[derive(Default)]
pub struct KnownSecrets {
    /// Every window of the known credentials, grouped by its length in bytes.
    windows_by_length: BTreeMap<usize, HashSet<u128>>,
    /// Values that may be ordinary words, each with the text on either side of it.
    in_context: BTreeSet<[String; 3]>,
}

impl KnownSecrets {
    pub fn found_in(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        Self::default().and_those_in(texts)
    }

    pub fn and_those_in(mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        for text in texts {
            let text = text.as_ref();
            for secret in secrets::find(&Haystack::new(text)).unwrap_or_default() {
                self.learn(text.get(secret.value).unwrap_or_default());
            }
        }
        self
    }

    /// Learns the value at `span`. A plain word is masked only in its quotes, or after its name.
    pub(super) fn learn_at(&mut self, text: &str, span: Range<usize>, evidence: Evidence) {
        let Some(value) = text.get(span.clone()) else { return };
        let is_word = value.len() < 12 && value.chars().all(char::is_alphabetic);
        let is_unmistakable = match evidence {
            Evidence::Form => true,
            Evidence::Use => !(is_word || value.contains(' ')),
            Evidence::Name(_) => {
                !value.contains('.') && (value.len() >= 12 || secrets::is_distinctive(value))
            }
        };
        if is_unmistakable {
            self.learn(value);
        }
        let before = match evidence {
            Evidence::Name(start) => text[start..span.start].to_owned(),
            _ => text[..span.start].chars().next_back().map(String::from).unwrap_or_default(),
        };
        let after =
            text[span.end..].chars().next().filter(|it| !it.is_whitespace()).map(String::from);
        if value.contains('\n') && !value.contains("\\\n") && !value.contains("\\\r\n") {
            return;
        }
        // A string that backslashes continue is learned by the line, so that masking joins none.
        let mut lines = value.lines().zip(std::iter::once(&*before).chain(repeat("\n"))).peekable();
        while let Some((line, before)) = lines.next() {
            let after = after.clone().filter(|_| lines.peek().is_none()).unwrap_or_default();
            if !line.trim_matches([' ', '\\']).is_empty() && self.in_context.len() < MOST_IN_CONTEXT
            {
                self.in_context.insert([before.to_owned(), line.to_owned(), after]);
            }
        }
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
        let mut masked = secrets::mask_spans(text, spans);
        for [before, value, after] in &self.in_context {
            let written = format!("{before}{value}{after}");
            if masked.contains(&written) {
                masked = masked.replace(&written, &format!("{before}{MASK}{after}")).into();
            }
        }
        masked
    }
}

fn pack(window: &[u8]) -> u128 {
    let mut bytes = [0; WINDOW_BYTES];
    bytes[..window.len()].copy_from_slice(window);
    u128::from_ne_bytes(bytes)
}
