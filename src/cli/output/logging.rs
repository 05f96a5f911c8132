//! Brings all that can reach stderr into one format: our lines, `tracing`, usage errors and panics.

use std::ffi::OsString;
use std::fmt::Debug;

use tracing::field::Field;
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, SubscriberExt};
use tracing_subscriber::util::SubscriberInitExt;
use tracing_subscriber::{EnvFilter, Layer};

use crate::cli::output::terminal::{self, MessageKind, StderrMode};

#[derive(clap::Args)]
pub struct LogFlags {
    /// What stderr gets; with json, each line is one object
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,
    /// Only warnings and errors on stderr
    #[arg(short, long, global = true)]
    quiet: bool,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

impl LogFlags {
    pub fn apply(&self) {
        let is_json = self.log_format == LogFormat::Json;
        StderrMode { is_json, is_quiet: self.quiet }.adopt();
        if is_json {
            std::panic::set_hook(Box::new(|panic| {
                terminal::say(MessageKind::Error, &panic.to_string())
            }));
        }
        match std::env::var(EnvFilter::DEFAULT_ENV).map(EnvFilter::try_new) {
            Ok(Ok(filter)) => {
                let _ = tracing_subscriber::registry().with(filter).with(ToStderr).try_init();
            }
            Ok(Err(error)) => {
                terminal::warning(format!("RUST_LOG is ignored: {error}; try RUST_LOG=info"));
            }
            Err(_) => {}
        }
    }
}

/// Ends the process over a command line that was not parsed, in the format that it asks for.
pub fn refuse(error: &clap::Error, argv: &[OsString]) -> ! {
    let is_json = argv.iter().any(|word| word == "--log-format=json")
        || argv.windows(2).any(|pair| pair == ["--log-format", "json"]);
    if !(is_json && error.use_stderr()) {
        error.exit();
    }
    StderrMode { is_json, is_quiet: false }.adopt();
    terminal::say(MessageKind::Error, error.to_string().trim_start_matches("error: ").trim_end());
    std::process::exit(error.exit_code())
}

struct ToStderr;

impl<S: Subscriber> Layer<S> for ToStderr {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = format!("{}:", event.metadata().target());
        event.record(&mut |field: &Field, value: &dyn Debug| match field.name() {
            "message" => message += &format!(" {value:?}"),
            name => message += &format!(" {name}={value:?}"),
        });
        terminal::say(MessageKind::Logged(*event.metadata().level()), &message);
    }
}
