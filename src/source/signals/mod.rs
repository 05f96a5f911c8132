//! Evidence in a file's content of what can go wrong in it.

mod calls;
mod indicators;
mod line;
mod routes;
mod signal;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

use super::Language;
use indicators::Indicator;
pub use line::is_comment;
use line::line_around;
pub use routes::Route;
pub use signal::Signal;

/// From this many lines on, a signal is what a file is about and not a passing mention.
const REPEATED_LINES: u8 = 3;
/// Two sets of [`Signal`]s. Bits that this version does not know are kept and ignored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(schemars::JsonSchema)]
#[serde(default)]
pub struct Signals {
    seen: u32,
    repeated: u32,
}

static INDICATORS: LazyLock<Vec<Indicator>> = LazyLock::new(|| indicators::all().collect());

static FINDER: LazyLock<AhoCorasick> = LazyLock::new(|| {
    let texts = INDICATORS.iter().map(|indicator| indicator.text);
    let finder = AhoCorasick::builder().kind(Some(AhoCorasickKind::DFA)).build(texts);
    finder.expect("the table is a valid constant")
});

impl Signals {
    /// Finds the signals of `text` in one pass. Comment lines do not count.
    pub fn scan(language: Language, text: &str) -> Self {
        let mut signals = Self::default();
        if matches!(language, Language::Json | Language::Toml | Language::Yaml) {
            return signals;
        }
        let mut by_signal = [Matches::default(); Signal::COUNT];
        let routes = routes::Reader::new("", text);
        for found in FINDER.find_overlapping_iter(text) {
            let (start, indicator) = (found.start(), &INDICATORS[found.pattern()]);
            let matches = &mut by_signal[indicator.signal as usize];
            if matches.lines >= REPEATED_LINES
                || start < matches.judged_until
                || !indicator.holds(language, &text.as_bytes()[..start])
            {
                continue;
            }
            let (line, end) = line_around(text, start);
            matches.judged_until = end;
            let has_no_route = || routes.on(end - line.len()..end).is_empty();
            if is_comment(line) || (indicator.signal == Signal::Route && has_no_route()) {
                continue;
            }
            matches.lines += 1;
            signals.seen |= indicator.signal.bit();
            if matches.lines == REPEATED_LINES {
                signals.repeated |= indicator.signal.bit();
            }
        }
        signals
    }

    pub fn has(self, signal: Signal) -> bool {
        self.seen & signal.bit() != 0
    }

    /// Whether several lines show `signal`.
    pub fn repeats(self, signal: Signal) -> bool {
        self.repeated & signal.bit() != 0
    }

    pub fn iter(self) -> impl Iterator<Item = Signal> {
        Signal::VARIANTS.iter().copied().filter(move |&signal| self.has(signal))
    }
}

#[derive(Clone, Copy, Default)]
struct Matches {
    lines: u8,
    judged_until: usize,
}
