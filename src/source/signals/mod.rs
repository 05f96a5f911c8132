//! Evidence in a file's content of what can go wrong in it.

mod calls;
mod clues;
mod finder;
mod routes;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use serde::{Deserialize, Serialize};
use strum::{EnumCount, VariantArray};

use super::Language;
use clues::Clue;
use finder::Finder;
pub use routes::Route;

/// From this many lines on, a signal is what a file is about and not a passing mention.
const REPEATED_LINES: u8 = 3;
/// How far a line is read on each side of a clue, so that a huge line costs no more than others.
const REACH: usize = 240;

/// A variant's position is its bit in saved files: add new ones at the end.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(strum::Display, EnumCount, VariantArray)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    /// Declares an HTTP route.
    Route,
    RequestInput,
    Auth,
    Sql,
    Process,
    /// Runs or loads code that is chosen at run time.
    DynamicCode,
    Deserialization,
    Crypto,
    UnsafeCode,
    /// Writes HTML past the escaping.
    RawMarkup,
    FileAccess,
    Network,
    Concurrency,
    Transaction,
    /// Defines a program's main function.
    Main,
}

impl Signal {
    fn bit(self) -> u32 {
        1 << self as u32
    }
}

/// Two sets of [`Signal`]s. Bits that this version does not know are kept and ignored.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[derive(schemars::JsonSchema)]
#[serde(default)]
pub struct Signals {
    seen: u32,
    repeated: u32,
}

static CLUES: LazyLock<Vec<Clue>> = LazyLock::new(|| clues::all().collect());

static FINDER: LazyLock<Finder> = LazyLock::new(|| Finder::new(CLUES.iter().map(|clue| clue.text)));

impl Signals {
    /// One pass over the text. Lines that are comments do not count.
    pub fn scan(language: Language, text: &str) -> Self {
        let mut signals = Self::default();
        if matches!(language, Language::Json | Language::Toml | Language::Yaml) {
            return signals;
        }
        let mut tallies = [Tally::default(); Signal::COUNT];
        let routes = routes::Reader::new("", text);
        FINDER.each(text.as_bytes(), |start, number| {
            let clue = &CLUES[number];
            let tally = &mut tallies[clue.signal as usize];
            if tally.lines >= REPEATED_LINES
                || start < tally.judged_until
                || !clue.holds(language, &text.as_bytes()[..start])
            {
                return;
            }
            let (line, end) = line_around(text, start);
            tally.judged_until = end;
            let has_no_route = || routes.on(end - line.len()..end).is_empty();
            if is_comment(line) || (clue.signal == Signal::Route && has_no_route()) {
                return;
            }
            tally.lines += 1;
            signals.seen |= clue.signal.bit();
            if tally.lines == REPEATED_LINES {
                signals.repeated |= clue.signal.bit();
            }
        });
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
        let mut left = self.seen;
        std::iter::from_fn(move || {
            let signal = *Signal::VARIANTS.get(left.trailing_zeros() as usize)?;
            left ^= signal.bit();
            Some(signal)
        })
    }
}

#[derive(Clone, Copy, Default)]
struct Tally {
    lines: u8,
    judged_until: usize,
}

/// The line that holds the byte `at`, and where it ends.
fn line_around(text: &str, at: usize) -> (&str, usize) {
    let first = text.floor_char_boundary(at.saturating_sub(REACH));
    let last = text.floor_char_boundary(at + REACH);
    let start = text[first..at].rfind('\n').map_or(first, |offset| first + offset + 1);
    let end = text[at..last].find('\n').map_or(last, |offset| at + offset);
    (&text[start..end], end)
}

pub fn is_comment(line: &str) -> bool {
    let line = line.trim_start();
    ["//", "/*", "* ", "# ", "## ", "-- ", "<!--", "\"\"\"", ">>> "]
        .iter()
        .any(|mark| line.starts_with(mark))
}
