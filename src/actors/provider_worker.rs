//! The ProviderWorker: one attempt, from the prompt to the classified reply.

use std::sync::{Arc, Mutex};

use anyhow::Context;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::task::block_in_place;

use super::{Assignment, RunContext, TargetId, ingestor, scheduler};
use crate::audit::Scope;
use crate::config::UiMode;
use crate::contract::{Ending, Event, Outcome};
use crate::ingest::read_unchanged;

use crate::process::{self, Progress, Running};
use crate::provider::agent::{Monitor, Patience, Signal};
use crate::provider::{self, Launchable, Launcher, Order, Reply, Witnessed};
use crate::rules::KnownSecrets;
use crate::source::SourceText;
use crate::support::{files, text};

const MAX_ECHO_CHARS: usize = 2000;

/// Logs are read whole, so one at a time: memory must not grow with the number of workers.
static READING: Mutex<()> = Mutex::new(());

pub struct ProviderWorker {
    pub context: Arc<RunContext>,
    pub target: TargetId,
    pub ingestor: ActorRef<ingestor::Message>,
}

impl Actor for ProviderWorker {
    type Msg = Assignment;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Assignment>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    /// It gets this one message in its life, so waiting here holds nothing up.
    async fn handle(
        &self,
        myself: ActorRef<Assignment>,
        assignment: Assignment,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        let packet = &assignment.attempt.packet;
        let root = &self.scope().layout.root;
        let sources: Vec<_> =
            packet.files.iter().map(|it| read_unchanged(root, &it.source)).collect();
        if sources.iter().all(Option::is_some) {
            let sources: Vec<_> = sources.into_iter().flatten().collect();
            let reply = self.attempt(&assignment, sources).await;
            // If the Ingestor is gone, its successor finds the reply on disk.
            let _ = self.ingestor.cast(ingestor::Message::Reply(Box::new((assignment, reply))));
        } else {
            let intact = packet.files.iter().zip(&sources).filter(|(_, source)| source.is_some());
            let intact: Vec<_> = intact.map(|(file, _)| &*file.source).collect();
            let unchanged = packet.narrowed(|file, _| intact.contains(&file));
            let _ = assignment
                .scheduler
                .cast(scheduler::Message::Outdated { id: assignment.id, unchanged });
        }
        myself.stop(None);
        Ok(())
    }
}

impl ProviderWorker {
    fn scope(&self) -> &Scope {
        &self.context.target(self.target).scope
    }

    async fn attempt(&self, assignment: &Assignment, sources: Vec<SourceText>) -> Reply {
        let attempt = &assignment.attempt;
        self.context.events.emit(Event::AttemptStarted {
            run_id: attempt.attempt_id.clone(),
            packet_id: attempt.packet.id.clone(),
            lane: attempt.lane.clone(),
        });
        fail::fail_point!("worker-launch");
        let echoed = sources.iter().filter(|_| self.scope().settings.ui_mode == UiMode::Visible);
        let secrets = KnownSecrets::found_in(echoed.map(|source| &source.text));
        let launchable = match block_in_place(|| self.prepare(assignment, &sources)) {
            Ok(launchable) => launchable,
            Err(error) => return our_fault(&error).into(),
        };
        drop(sources);
        let running = match self.launch(assignment, &launchable) {
            Ok(running) => running,
            Err(error) => return Ending::new(Outcome::Crash, format!("{error:#}")).into(),
        };
        let witnessed = self.watch(running, assignment, &secrets).await;
        let folder = self.scope().layout.artifacts.attempt_dir(&attempt.attempt_id);
        let now = self.context.clock.now();
        let (mut reply, limits) = block_in_place(|| {
            let _turn = READING.lock();
            provider::read_reply(attempt, &folder, Some(witnessed), now)
        });
        if let Some(launcher) = assignment.lane.launcher() {
            launcher.reconsider(&mut reply.ending, &folder, now);
        }
        // On a full disk a worker fails in many ways, none of which says anything about its files.
        if matches!(reply.ending.outcome, Outcome::Crash | Outcome::BadOutput | Outcome::Timeout)
            && let Err(error) = self.scope().layout.artifacts.check_room()
        {
            reply.ending = Ending { usage: reply.ending.usage, ..our_fault(&error) };
        }
        limits.into_iter().for_each(|limits| assignment.signal(Signal::Limits(limits)));
        reply
    }

    fn prepare(
        &self,
        assignment: &Assignment,
        sources: &[SourceText],
    ) -> anyhow::Result<Launchable> {
        let scope = self.scope();
        scope.layout.artifacts.check_room()?;
        let folder = scope.layout.artifacts.attempt_dir(&assignment.attempt.attempt_id);
        folder.create(&assignment.attempt)?;
        let briefing = scope.briefing(&assignment.attempt.packet, sources, assignment.anchors_only);
        if let Some(anchors) = &briefing.anchors {
            files::write_json(&folder.anchors(), anchors)?;
        }
        assignment.lane.prepare(&Order {
            root: &scope.layout.root,
            artifacts: &scope.layout.artifacts,
            settings: &scope.settings,
            attempt: &assignment.attempt,
            brief: &|delivery| briefing.prompt(&assignment.feedback, delivery),
        })
    }

    fn launch(&self, assignment: &Assignment, launchable: &Launchable) -> anyhow::Result<Running> {
        let scope = self.scope();
        let folder = scope.layout.artifacts.attempt_dir(&assignment.attempt.attempt_id);
        let (lane, settings) = (&assignment.lane, &scope.settings);
        let is_remote = lane.launcher().is_some();
        let live = settings.ui_mode == UiMode::Visible || lane.agent().is_some() || is_remote;
        let deadline = if is_remote { Launcher::deadline(settings) } else { settings.timeout };
        process::spawn(launchable.command(), folder.path(), deadline, live)
            .context("cannot start a worker")
    }

    /// Follows the worker to its end, and brings that about if its output or the run calls for it.
    async fn watch(
        &self,
        mut running: Running,
        assignment: &Assignment,
        secrets: &KnownSecrets,
    ) -> Witnessed {
        let (scope, clock) = (self.scope(), &self.context.clock);
        let patience =
            Patience { idle: scope.settings.idle_timeout, max_steps: scope.settings.max_steps };
        let agent = assignment.lane.agent();
        let start_monitor = || agent.map(|(agent, _)| Monitor::new(agent, patience, clock.now()));
        // A worker is not idle while its launcher waits in a queue, which the first line ends.
        let mut awaited = assignment.lane.launcher();
        let mut monitor = if awaited.is_some() { None } else { start_monitor() };
        let (mut released, mut verdict) = (false, None);
        loop {
            let next_check = monitor.as_ref().map(Monitor::next_check);
            tokio::select! {
                biased;
                () = self.context.called_off(), if !released => released = true,
                progress = running.next() => match progress {
                    Progress::Ended(exit) => return Witnessed { exit, verdict },
                    Progress::Line { stream, text } => {
                        if let Some(launcher) = awaited.take() {
                            launcher.on_contact();
                            monitor = start_monitor();
                            continue;
                        }
                        let signals = monitor.iter_mut().flat_map(|it| it.on_line(stream, &text, clock.now()));
                        signals.for_each(|signal| assignment.signal(signal));
                        self.echo(assignment, &text, secrets);
                    }
                },
                () = self.context.sleep_until(next_check), if !released => {}
            }
            if !released {
                verdict = monitor.as_ref().and_then(|monitor| monitor.verdict(clock.now()));
                released = verdict.is_some();
            }
            if released {
                running.release();
            }
        }
    }

    fn echo(&self, assignment: &Assignment, line: &str, secrets: &KnownSecrets) {
        if self.scope().settings.ui_mode == UiMode::Visible {
            self.context.events.emit(Event::WorkerOutput {
                packet_id: assignment.attempt.packet.id.clone(),
                line: text::clip(&secrets.mask(line), MAX_ECHO_CHARS).into_owned(),
            });
        }
    }
}

/// Closes the lane, and charges nothing to the packet.
fn our_fault(error: &anyhow::Error) -> Ending {
    Ending::new(Outcome::ConfigError, format!("{error:#}"))
}

impl Assignment {
    fn signal(&self, signal: Signal) {
        let _ = self.scheduler.cast(scheduler::Message::Live(self.id, signal));
    }
}
