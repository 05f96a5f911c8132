//! The lines of a match, and the quote that shows it.

use std::ops::Range;

use super::Subject;
use super::secrets::Secret;
use crate::contract::Location;
use crate::support::text::line_count;

const MAX_LINES: usize = 4;
const MAX_BYTES: usize = 400;
/// How much of a long line is shown before the match.
const MAX_LEAD_BYTES: usize = 120;

/// The place of `span`, with a verbatim quote of how it begins.
pub fn locate(subject: &Subject, span: &Range<usize>, secrets: &[Secret]) -> Location {
    let text = subject.text;
    let span = text.floor_char_boundary(span.start)..text.floor_char_boundary(span.end);
    let shown = avoid_cutting_secrets(window(text, &span), span.start, secrets);
    let quote = text.get(shown.clone()).unwrap_or_default().trim_end();
    let line_start = line_count(&text[..text.ceil_char_boundary(shown.start + 1)]).max(1);
    Location {
        path: subject.path.to_owned(),
        line_start: Some(line_start),
        line_end: Some(line_start.saturating_add(line_count(quote).saturating_sub(1))),
        symbol: None,
        quote: (!quote.is_empty()).then(|| quote.to_owned()),
    }
}

/// The whole lines that `span` touches, as far as the limits allow.
fn window(text: &str, span: &Range<usize>) -> Range<usize> {
    let line_start = text[..span.start].rfind('\n').map_or(0, |at| at + 1);
    let start = line_start.max(text.ceil_char_boundary(span.start.saturating_sub(MAX_LEAD_BYTES)));
    let limit = text.floor_char_boundary(start + MAX_BYTES);
    let breaks = text[start..limit].match_indices('\n').map(|(at, _)| start + at);
    let last = breaks.zip(1..).find(|&(at, lines)| at + 1 >= span.end || lines == MAX_LINES);
    start..last.map_or(limit, |(at, _)| at)
}

/// A secret that lost its end or its context would not be recognised, and so not be masked.
fn avoid_cutting_secrets(
    mut shown: Range<usize>,
    focus: usize,
    secrets: &[Secret],
) -> Range<usize> {
    for Secret { hit: whole, .. } in secrets {
        if whole.span.start < shown.start && shown.start < whole.span.end {
            shown.start = if whole.span.end <= focus { whole.span.end } else { whole.span.start };
        }
    }
    for Secret { hit: whole, value } in secrets.iter().rev() {
        if value.start < shown.end && shown.end < whole.span.end {
            shown.end = value.start;
        }
    }
    shown
}
