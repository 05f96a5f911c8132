//! Writes to stdout and stderr. A reader that has gone away is no error.

use std::fmt::Display;
use std::io::{IsTerminal, Write};

use tracing_subscriber::EnvFilter;

use crate::support::text;

pub fn print(output: &str) {
    let _ = writeln!(std::io::stdout().lock(), "{output}");
}

/// One line on stderr, which nothing in it can steer.
pub fn note(line: &str) {
    let _ = std::io::stderr().write_all(format!("{}\n", text::printable(line)).as_bytes());
}

pub fn warning(message: impl Display) {
    note(&format!("warning: {message}"));
}

pub fn error(error: &anyhow::Error) {
    format!("error: {error:#}").lines().for_each(note);
}

/// Logs to stderr if `RUST_LOG` asks for it.
pub fn start_logging() {
    if let Ok(filter) = EnvFilter::try_from_default_env() {
        let logger = tracing_subscriber::fmt().with_env_filter(filter).with_writer(std::io::stderr);
        let _ = logger.log_internal_errors(false).try_init();
    }
}

/// Whether stderr can show a display that redraws itself.
pub fn is_interactive() -> bool {
    std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb")
}
