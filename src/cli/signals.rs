//! The first signal asks a run to stop. The second ends the process at once.

use nix::sys::signal::{SigHandler, Signal};
use signal_hook::iterator::Signals;
use tokio::sync::watch;

use super::Exit;

pub fn listen() -> std::io::Result<watch::Receiver<Option<Signal>>> {
    let hangup = (!hangup_is_ignored()?).then_some(Signal::SIGHUP);
    let wanted = [Signal::SIGINT, Signal::SIGTERM].into_iter().chain(hangup);
    let mut signals = Signals::new(wanted.map(|signal| signal as i32))?;
    let (sender, receiver) = watch::channel(None);
    std::thread::Builder::new().name("signals".into()).spawn(move || {
        for signal in signals.forever().filter_map(|number| Signal::try_from(number).ok()) {
            // A closing terminal sends two hangups, and nobody is there to be impatient.
            if sender.borrow().is_some() && signal != Signal::SIGHUP {
                // The keepers end the workers, and the next run takes in what they left.
                signal_hook::low_level::exit(Exit::Signalled(signal).code().into());
            }
            sender.send_modify(|first| *first = first.or(Some(signal)));
        }
    })?;
    Ok(receiver)
}

/// Whether we run under `nohup`. It leaves the signal ignored.
fn hangup_is_ignored() -> nix::Result<bool> {
    // SAFETY: ignoring a signal installs no handler, and the previous one is never called.
    let previous = unsafe { nix::sys::signal::signal(Signal::SIGHUP, SigHandler::SigIgn) }?;
    Ok(matches!(previous, SigHandler::SigIgn))
}
