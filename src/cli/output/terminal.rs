//! Writes to stdout and stderr. A reader that has gone away is no error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;

use anstream::{AutoStream, ColorChoice};
use clap::builder::styling::AnsiColor;
use jiff::Timestamp;
use serde::Serialize;
use tracing::Level;

use crate::cli::output::page;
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
    let lines: Vec<_> = match tone {
        Tone::Error => format!("error: {message}").lines().map(str::to_owned).collect(),
        Tone::Warning => vec![format!("warning: {message}")],
        Tone::Problem | Tone::Note => vec![message.to_owned()],
        Tone::Logged(level) => vec![format!("{} {level:>5} {message}", time::iso(now))],
    };
    let width = width_of(std::io::stderr());
    let lines = lines.iter().flat_map(|line| page::wrap(&text::printable(line), width));
    let shown = text::join(lines.map(|line| text::inert(&line)), "\n");
    Some(match tone {
        Tone::Error => coloured(&shown, "error:", AnsiColor::Red),
        Tone::Warning => coloured(&shown, "warning:", AnsiColor::Yellow),
        _ => shown,
    })
}

/// Prose for stdout, broken between words if that is a terminal.
pub fn fit(prose: &str) -> String {
    let width = width_of(std::io::stdout());
    text::join(prose.lines().flat_map(|line| page::wrap(line, width)), "\n")
}

fn width_of(stream: impl AsFd) -> usize {
    terminal_size::terminal_size_of(stream).map_or(usize::MAX, |(width, _)| width.0.into())
}

/// Colours the `label` by the same rules as the help, `NO_COLOR` among them.
fn coloured(line: &str, label: &str, colour: AnsiColor) -> String {
    let style = colour.on_default().bold();
    match AutoStream::choice(&std::io::stderr()) {
        ColorChoice::Never => line.to_owned(),
        _ => line.replacen(label, &format!("{style}{label}{style:#}"), 1),
    }
}

/// Whether stderr is to show a display that redraws itself.
pub fn is_interactive() -> bool {
    let Manner { is_json, is_quiet } = Manner::current();
    !(is_json || is_quiet)
        && std::io::stderr().is_terminal()
        && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}
