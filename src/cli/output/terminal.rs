//! Writes to stdout and stderr. A reader that has gone away is no error.

use std::fmt::Display;
use std::io::{self, ErrorKind, IsTerminal, Write};
use std::os::fd::AsFd;
use std::sync::OnceLock;

use anstream::{AutoStream, ColorChoice};
use anyhow::Context;
use clap::builder::styling::AnsiColor;
use jiff::Timestamp;
use serde::Serialize;
use tracing::Level;

use crate::cli::output::page;
use crate::support::text;
use crate::support::time::{self, IsoTime};

static STDERR_MODE: OnceLock<StderrMode> = OnceLock::new();

/// How this process writes to stderr.
#[derive(Clone, Copy, Default)]
pub struct StderrMode {
    pub is_json: bool,
    pub is_quiet: bool,
}

impl StderrMode {
    pub fn adopt(self) {
        STDERR_MODE.get_or_init(|| self);
    }

    pub fn current() -> Self {
        STDERR_MODE.get().copied().unwrap_or_default()
    }
}

/// What kind of line it is.
#[derive(Clone, Copy, PartialEq)]
pub enum MessageKind {
    Error,
    Warning,
    /// A warning that needs no label.
    Problem,
    /// The only kind that `--quiet` drops.
    Note,
    /// A log record that `RUST_LOG` asked for.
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

pub fn print(output: &str) -> anyhow::Result<()> {
    print_to(io::stdout().lock(), output).context("cannot write to stdout")
}

/// Fails only for lack of space, since a file that was cut short must not pass for the whole.
fn print_to(mut stream: impl Write, output: &str) -> io::Result<()> {
    let lines = output.split('\n').map(text::inert);
    writeln!(stream, "{}", text::join(lines, "\n")).or_else(|error| match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => Err(error),
        _ => Ok(()),
    })
}

pub fn note(line: &str) {
    say(MessageKind::Note, line);
}

pub fn problem(line: &str) {
    say(MessageKind::Problem, line);
}

pub fn warning(message: impl Display) {
    say(MessageKind::Warning, &message.to_string());
}

pub fn error(error: &anyhow::Error) {
    say(MessageKind::Error, &format!("{error:#}"));
}

pub fn say(kind: MessageKind, message: &str) {
    if let Some(line) = render(kind, message, ()) {
        let _ = io::stderr().write_all((line + "\n").as_bytes());
    }
}

/// Formats `message` for stderr, with control characters escaped. Only JSON has the `details`.
pub fn render(kind: MessageKind, message: &str, details: impl Serialize) -> Option<String> {
    let (mode, now) = (StderrMode::current(), Timestamp::now());
    if mode.is_quiet && kind == MessageKind::Note {
        return None;
    }
    if mode.is_json {
        let level = match kind {
            MessageKind::Error => Level::ERROR,
            MessageKind::Warning | MessageKind::Problem => Level::WARN,
            MessageKind::Note => Level::INFO,
            MessageKind::Logged(level) => level,
        };
        let level = level.as_str().to_lowercase();
        let line = serde_json::to_string(&JsonLine { at: IsoTime(now), level, message, details });
        return line.ok().map(|line| text::printable_json(&line));
    }
    let lines: Vec<_> = match kind {
        MessageKind::Error => format!("error: {message}").lines().map(str::to_owned).collect(),
        MessageKind::Warning => vec![format!("warning: {message}")],
        MessageKind::Problem | MessageKind::Note => vec![message.to_owned()],
        MessageKind::Logged(level) => vec![format!("{} {level:>5} {message}", time::iso(now))],
    };
    let width = width_of(io::stderr());
    let lines = lines.iter().flat_map(|line| page::wrap(&text::printable(line), width));
    let shown = text::join(lines.map(|line| text::inert(&line)), "\n");
    Some(match kind {
        MessageKind::Error => coloured(&shown, "error:", AnsiColor::Red),
        MessageKind::Warning => coloured(&shown, "warning:", AnsiColor::Yellow),
        _ => shown,
    })
}

/// Prose for stdout, broken between words if that is a terminal.
pub fn fit(prose: &str) -> String {
    let width = width_of(io::stdout());
    text::join(prose.lines().flat_map(|line| page::wrap(line, width)), "\n")
}

fn width_of(stream: impl AsFd) -> usize {
    terminal_size::terminal_size_of(stream).map_or(usize::MAX, |(width, _)| width.0.into())
}

/// Colours the `label` by the same rules as the help, `NO_COLOR` among them.
fn coloured(line: &str, label: &str, colour: AnsiColor) -> String {
    let style = colour.on_default().bold();
    match AutoStream::choice(&io::stderr()) {
        ColorChoice::Never => line.to_owned(),
        _ => line.replacen(label, &format!("{style}{label}{style:#}"), 1),
    }
}

/// Whether stderr is to show a display that redraws itself.
pub fn is_interactive() -> bool {
    let StderrMode { is_json, is_quiet } = StderrMode::current();
    !(is_json || is_quiet)
        && io::stderr().is_terminal()
        && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Failing(ErrorKind);

    impl Write for Failing {
        fn write(&mut self, _: &[u8]) -> io::Result<usize> {
            Err(self.0.into())
        }

        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }

    #[test]
    fn a_full_disk_is_an_error_and_a_closed_pipe_is_not() {
        assert!(print_to(Failing(ErrorKind::StorageFull), "{}").is_err());
        assert!(print_to(Failing(ErrorKind::BrokenPipe), "{}").is_ok());
    }
}
