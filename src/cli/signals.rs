//! The first signal asks a run to stop. The second, or a stop that takes too long, ends the process.

use std::sync::Arc;
use std::thread;
use std::time::Duration;

use nix::sys::signal::{SigHandler, Signal};
use signal_hook::iterator::Signals;
use tokio::sync::watch;

use crate::cli::exit::Exit;
use crate::cli::output::terminal;

/// This is long enough to end the workers and write a report, unless a scan or a stream blocks.
const TIME_TO_STOP: Duration = Duration::from_millis(4500);
const TIME_TO_PRINT: Duration = Duration::from_millis(100);

pub fn listen() -> std::io::Result<watch::Receiver<Option<Signal>>> {
    // Once caught, a limit on file size is a failed write, as a full disk is.
    signal_hook::flag::register(Signal::SIGXFSZ as i32, Arc::default())?;
    let hangup = (!hangup_is_ignored()?).then_some(Signal::SIGHUP);
    let wanted = [Signal::SIGINT, Signal::SIGTERM].into_iter().chain(hangup);
    let mut signals = Signals::new(wanted.map(|signal| signal as i32))?;
    let (sender, receiver) = watch::channel(None);
    thread::Builder::new().name("signals".into()).spawn(move || {
        let mut signals = signals.forever().filter_map(|number| Signal::try_from(number).ok());
        let Some(first) = signals.next() else { return };
        sender.send_replace(Some(first));
        let _ = thread::Builder::new().spawn(move || exit_when_overdue(first));
        // A closing terminal sends two hangups, so a second hangup does not force the exit.
        if let Some(second) = signals.find(|signal| *signal != Signal::SIGHUP) {
            exit(second);
        }
    })?;
    Ok(receiver)
}

fn exit_when_overdue(signal: Signal) {
    thread::sleep(TIME_TO_STOP);
    // The message gets its own thread, since stderr may be what is blocked.
    let _ = thread::Builder::new().spawn(move || {
        terminal::problem(&format!(
            "Stopped by {signal}. The report may be an earlier run's; run again to resume"
        ));
    });
    thread::sleep(TIME_TO_PRINT);
    exit(signal);
}

/// Exiting at once is safe: the keepers end the workers, and the next run ingests their output.
fn exit(signal: Signal) -> ! {
    signal_hook::low_level::exit(Exit::Signalled(signal).code().into())
}

/// Whether we run under `nohup`. It leaves the signal ignored.
fn hangup_is_ignored() -> nix::Result<bool> {
    // SAFETY: ignoring a signal installs no handler, and the previous one is never called.
    let previous = unsafe { nix::sys::signal::signal(Signal::SIGHUP, SigHandler::SigIgn) }?;
    Ok(matches!(previous, SigHandler::SigIgn))
}
