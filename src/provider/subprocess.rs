//! What the backends that start a process share: running it under a keeper, and reading its logs.

use std::sync::Mutex;

use tokio::task::block_in_place;

use super::agent::{Agent, Watchdog, WatchdogLimits};
use super::backend::Request;
use super::ending::Reply;
use super::launcher::{LaunchStage, Launcher};
use crate::contract::{Ending, Outcome};
use crate::process::{self, Exit, Progress, Running, Transcript, WorkerCommand};
use crate::quota::Signal;
use crate::store::AttemptDir;
use crate::support::time;

/// Logs are read whole, so they are read one at a time: memory must not grow with the workers.
static READING: Mutex<()> = Mutex::new(());

pub struct Subprocess<'a> {
    pub command: &'a WorkerCommand,
    /// The launcher that `command` starts, if the worker runs elsewhere.
    pub launcher: Option<&'a Launcher>,
    /// The agent whose output a watchdog follows, if the worker is one.
    pub agent: Option<Agent>,
}

impl Subprocess<'_> {
    /// Runs the worker to its end. `parse` is given its logs, and why the watchdog stopped it.
    pub async fn run(
        &self,
        request: &Request<'_>,
        cancel: impl Future<Output = ()>,
        parse: impl FnOnce(&Transcript, Option<Ending>) -> Reply,
    ) -> Reply {
        let (folder, settings) = (request.folder(), request.settings);
        let is_remote = self.launcher.is_some();
        let live = request.on_output.is_some() || self.agent.is_some() || is_remote;
        let deadline = if is_remote { Launcher::deadline(settings) } else { settings.timeout };
        let (exit, stop_cause) = match process::spawn(self.command, folder.path(), deadline, live) {
            Ok(running) => self.watch(running, request, cancel).await,
            Err(error) => {
                return Ending::new(Outcome::Crash, format!("cannot start a worker: {error}"))
                    .into();
            }
        };
        let mut reply = block_in_place(|| {
            let _turn = READING.lock();
            read(&folder, Some(exit), |transcript| parse(transcript, stop_cause))
        });
        if let Some(launcher) = self.launcher {
            launcher.close_if_unreachable(&mut reply.ending, &folder, request.clock.now());
        }
        reply
    }

    /// Follows the worker to its exit, and stops it if its watchdog or the run calls for that.
    async fn watch(
        &self,
        mut running: Running,
        request: &Request<'_>,
        cancel: impl Future<Output = ()>,
    ) -> (Exit, Option<Ending>) {
        let Request { settings, clock, .. } = request;
        let limits = WatchdogLimits {
            idle: settings.idle_timeout,
            max_steps: settings.max_steps,
            is_confined: request.attempt.is_confined,
        };
        let start_watchdog = || self.agent.map(|agent| Watchdog::new(agent, limits, clock.now()));
        // A worker is not idle while its launcher waits in a queue, which the first line ends.
        let mut awaited = self.launcher;
        let mut watchdog = if awaited.is_some() { None } else { start_watchdog() };
        let (mut released, mut stop_cause) = (false, None);
        tokio::pin!(cancel);
        loop {
            let wait = watchdog.as_ref().map(|it| time::between(clock.now(), it.next_check()));
            tokio::select! {
                            biased;
                            () = &mut cancel, if !released => released = true,
                            progress = running.next() => match progress {
                                Progress::Ended(exit) => return (exit, stop_cause),
                                Progress::Line { stream, text } => {
                                    if let Some(launcher) = awaited.take() {
                                        launcher.on_contact();
                                        watchdog = start_watchdog();
                                        continue;
                                    }
                                    if let Some(watchdog) = &mut watchdog {
                                        let signals = watchdog.on_line(stream, &text, clock.now());
                                        // A worker that is being stopped may finish, but may not spend more.
            if released && signals.iter().any(|it| matches!(it, Signal::Spent(_))) {
                running.hurry();
            }
            signals.into_iter().for_each(request.on_signal);
                                    }
                                    request.on_output.inspect(|show| show(&text));
                                }
                            },
                            () = tokio::time::sleep(wait.unwrap_or_default()), if !released && wait.is_some() => {}
                        }
            if !released {
                stop_cause = watchdog.as_ref().and_then(|it| it.stop_cause(clock.now()));
                released = stop_cause.is_some();
            }
            if released {
                running.release();
            }
        }
    }
}

/// Reads the reply from the attempt's folder, so that a live run and a recovery judge alike.
/// A live run knows the `exit` even if a full disk kept it from being saved.
pub fn read(
    folder: &AttemptDir,
    exit: Option<Exit>,
    parse: impl FnOnce(&Transcript) -> Reply,
) -> Reply {
    let mut transcript = process::read_transcript(folder.path());
    let stage = LaunchStage::read(folder.path());
    match (&stage, exit) {
        (Some(LaunchStage::Ended(far_exit)), _) => transcript.exit = far_exit.clone(),
        (_, Some(exit)) => transcript.exit = exit,
        (_, None) => {}
    }
    let mut reply = parse(&transcript);
    if let Some(stage) = stage {
        stage.attribute_failure(&mut reply.ending, &transcript.exit, folder.path());
    }
    reply
}
