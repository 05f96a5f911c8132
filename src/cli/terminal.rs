//! Writes to stdout and stderr. A reader that has gone away is no error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::sync::OnceLock;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::AnsiColor;
use jiff::Timestamp;
use serde::Serialize;
use tracing::Level;

use crate::support::text;
use crate::support::time::{self, IsoTime};

static MANNER: OnceLock<Manner> = OnceLock::new();

/// How this process writes to stderr.
#[derive(Clone, Copy, Default)]
pub struct Manner {
    pub is_json: bool,
    pub is_quiet: bool,
}

impl Manner {
    pub fn adopt(self) {
        MANNER.get_or_init(|| self);
    }

    pub fn current() -> Self {
        MANNER.get().copied().unwrap_or_default()
    }
}

/// What kind of line it is.
#[derive(Clone, Copy, PartialEq)]
pub enum Tone {
    Error,
    Warning,
    /// A warning that needs no label.
    Problem,
    /// The only kind that `--quiet` drops.
    Note,
    /// Asked for by `RUST_LOG`.
    Logged(Level),
}

#[derive(Serialize)]
struct JsonLine<'a, T> {
    at: IsoTime,
    level: String,
    message: &'a str,
    #[serde(flatten)]
    details: T,
}

pub fn print(output: &str) {
    let lines = output.split('\n').map(text::inert);
    let _ = writeln!(std::io::stdout().lock(), "{}", text::join(lines, "\n"));
}

pub fn note(line: &str) {
    say(Tone::Note, line);
}

pub fn problem(line: &str) {
    say(Tone::Problem, line);
}

pub fn warning(message: impl Display) {
    say(Tone::Warning, &message.to_string());
}

pub fn error(error: &anyhow::Error) {
    say(Tone::Error, &format!("{error:#}"));
}

pub fn say(tone: Tone, message: &str) {
    render(tone, message, ()).iter().for_each(|line| write_verbatim(line));
}

/// For a line that is already safe.
pub fn write_verbatim(line: &str) {
    let _ = std::io::stderr().write_all(format!("{line}\n").as_bytes());
}

/// What stderr gets, which nothing in `message` can steer. Only JSON has the `details`.
pub fn render(tone: Tone, message: &str, details: impl Serialize) -> Option<String> {
    let (manner, now) = (Manner::current(), Timestamp::now());
    if manner.is_quiet && tone == Tone::Note {
        return None;
    }
    if manner.is_json {
        let level = match tone {
            Tone::Error => Level::ERROR,
            Tone::Warning | Tone::Problem => Level::WARN,
            Tone::Note => Level::INFO,
            Tone::Logged(level) => level,
        };
        let level = level.as_str().to_lowercase();
        let line = serde_json::to_string(&JsonLine { at: IsoTime(now), level, message, details });
        return line.ok().map(|line| text::printable_json(&line));
    }
    let safe = |line: &str| text::inert(&text::printable(line));
    Some(match tone {
        Tone::Error => {
            let lines = text::join(message.lines().map(safe), "\n");
            format!("{} {lines}", label("error:", AnsiColor::Red))
        }
        Tone::Warning => format!("{} {}", label("warning:", AnsiColor::Yellow), safe(message)),
        Tone::Problem | Tone::Note => safe(message),
        Tone::Logged(level) => format!("{} {level:>5} {}", time::iso(now), safe(message)),
    })
}

/// Coloured by the same rules as the help, `NO_COLOR` among them.
fn label(word: &str, colour: AnsiColor) -> String {
    let style = colour.on_default().bold();
    match AutoStream::choice(&std::io::stderr()) {
        ColorChoice::Never => word.to_owned(),
        _ => format!("{style}{word}{style:#}"),
    }
}

/// Whether stderr is to show a display that redraws itself.
pub fn is_interactive() -> bool {
    let Manner { is_json, is_quiet } = Manner::current();
    !(is_json || is_quiet)
        && std::io::stderr().is_terminal()
        && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}
