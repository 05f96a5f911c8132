//! The ProviderWorker: one attempt, from the prompt to the classified reply.

use std::sync::Arc;

use anyhow::Context;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::task::block_in_place;

use super::{Assignment, Mission, ingestor, scheduler};
use crate::config::UiMode;
use crate::contract::{Ending, Event, Outcome};
use crate::ingest::read_unchanged;
use crate::process::{self, Exit, Progress, Running};
use crate::provider::{self, Order, Reply};
use crate::rules;
use crate::source::SourceText;
use crate::support::text;

const MAX_ECHO_CHARS: usize = 2000;

pub struct ProviderWorker {
    pub mission: Arc<Mission>,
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
        let root = &self.mission.audit.site.root;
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
    async fn attempt(&self, assignment: &Assignment, sources: Vec<SourceText>) -> Reply {
        let attempt = &assignment.attempt;
        self.mission.events.emit(Event::AttemptStarted {
            run_id: attempt.run_id.clone(),
            packet_id: attempt.packet.id.clone(),
            lane: attempt.lane.clone(),
        });
        fail::fail_point!("worker-launch");
        let running = match self.launch(assignment, sources) {
            Ok(running) => running,
            Err(error) => return Ending::new(Outcome::Crash, format!("{error:#}")).into(),
        };
        let exit = self.watch(running, assignment).await;
        let folder = self.mission.audit.site.artifacts.run_folder(&attempt.run_id);
        block_in_place(|| provider::read_reply(&folder, Some(exit), self.mission.clock.now()))
    }

    fn launch(&self, assignment: &Assignment, sources: Vec<SourceText>) -> anyhow::Result<Running> {
        let audit = &self.mission.audit;
        let folder = audit.site.artifacts.run_folder(&assignment.attempt.run_id);
        folder.create(&assignment.attempt)?;
        let command = assignment.lane.prepare(&Order {
            root: &audit.site.root,
            artifacts: &audit.site.artifacts,
            settings: &audit.settings,
            attempt: &assignment.attempt,
            sources: &sources,
            feedback: &assignment.feedback,
        })?;
        let visible = audit.settings.ui_mode == UiMode::Visible;
        process::spawn(&command, folder.path(), audit.settings.timeout, visible)
            .context("cannot start a worker")
    }

    async fn watch(&self, mut running: Running, assignment: &Assignment) -> Exit {
        let mut released = false;
        loop {
            tokio::select! {
                biased;
                _ = self.mission.interrupted(), if !released => {
                    running.release();
                    released = true;
                }
                progress = running.next() => match progress {
                    Progress::Ended(exit) => return exit,
                    Progress::Line { text, .. } => self.mission.events.emit(Event::WorkerOutput {
                        packet_id: assignment.attempt.packet.id.clone(),
                        line: text::clip(&rules::mask_secrets(&text), MAX_ECHO_CHARS).into_owned(),
                    }),
                },
            }
        }
    }
}
