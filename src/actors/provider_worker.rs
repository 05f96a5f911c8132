//! The ProviderWorker: runs one attempt on its lane's backend.

use std::sync::Arc;

use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::task::block_in_place;

use super::context::RunContext;
use super::messages::{Assignment, IngestorMessage, SchedulerMessage};
use crate::audit;
use crate::config::UiMode;
use crate::contract::{Ending, Event, Outcome};
use crate::provider::{Reply, Request};
use crate::quota;

use crate::source::SourceText;
use crate::support::{files, text};

const MAX_ECHO_CHARS: usize = 2000;

pub struct ProviderWorker {
    pub context: Arc<RunContext>,
    pub ingestor: ActorRef<IngestorMessage>,
}

impl Actor for ProviderWorker {
    type Msg = Assignment;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Assignment>, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    /// A worker gets this one message in its life, so waiting here holds nothing up.
    async fn handle(
        &self,
        myself: ActorRef<Assignment>,
        assignment: Assignment,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        let packet = &assignment.attempt.packet;
        let root = &self.context.target(assignment.target).scope.layout.root;
        let (intact, sources): (Vec<_>, Vec<_>) = (packet.files.iter())
            .filter_map(|file| Some((&*file.source, file.source.read(root)?)))
            .unzip();
        if intact.len() == packet.files.len() {
            let reply = self.run(&assignment, &sources).await;
            let reply = reply.unwrap_or_else(|error| local_fault(&error).into());
            // If the Ingestor is gone, its successor finds the reply on disk.
            let _ = self.ingestor.cast(IngestorMessage::Reply(Box::new((assignment, reply))));
        } else {
            let rest = assignment.work.narrowed_to(packet.narrowed(|it, _| intact.contains(&it)));
            let withdrawn = quota::Event::Withdrawn { attempt: assignment.id, rest };
            let _ = assignment.scheduler.cast(withdrawn.into());
        }
        myself.stop(None);
        Ok(())
    }
}

impl ProviderWorker {
    async fn run(&self, assignment: &Assignment, sources: &[SourceText]) -> anyhow::Result<Reply> {
        let Assignment { id, target, lane, attempt, work, scheduler, max_cost_usd, stop } =
            assignment;
        let RunContext { lanes, events, clock, .. } = &*self.context;
        let scope = &self.context.target(*target).scope;
        let (artifacts, packet) = (&scope.layout.artifacts, &attempt.packet);
        events.emit(Event::AttemptStarted {
            run_id: attempt.attempt_id.clone(),
            packet_id: packet.id.clone(),
            lane: attempt.lane.clone(),
        });
        fail::fail_point!("worker-launch");
        let briefing = block_in_place(|| {
            artifacts.check_room()?;
            let folder = artifacts.attempt_dir(&attempt.attempt_id);
            folder.create(attempt)?;
            let briefing = audit::briefing(scope, packet, sources, false);
            briefing.anchors.iter().try_for_each(|it| files::write_json(&folder.anchors(), it))?;
            anyhow::Ok(briefing)
        })?;
        let is_visible = scope.settings.ui_mode == UiMode::Visible;
        let secrets = scope
            .tree
            .secrets_in(packet.files.iter().filter(|_| is_visible).map(|it| &*it.source.path));
        let echo = |line: &str| {
            let line = text::clip(&secrets.mask(line), MAX_ECHO_CHARS).into_owned();
            events.emit(Event::WorkerOutput { packet_id: packet.id.clone(), line });
        };
        let lane = &lanes[lane.0];
        let request = Request {
            root: &scope.layout.root,
            artifacts,
            settings: &scope.settings,
            attempt,
            model: lane.model.as_deref(),
            max_cost_usd: *max_cost_usd,
            clock: *clock,
            prompt: &|delivery| briefing.prompt(&work.feedback, delivery),
            on_signal: &|signal| drop(scheduler.cast(quota::Event::Signal(*id, signal).into())),
            admission: &|tokens| {
                let (admit, admitted) = tokio::sync::oneshot::channel();
                let _ = scheduler.cast(SchedulerMessage::Request { attempt: *id, tokens, admit });
                admitted
            },
            call_tool: &|name, arguments| scope.tools()?.call(name, arguments),
            on_output: is_visible.then_some(&echo),
        };
        let cancel = async {
            tokio::select! {
                () = self.context.cancelled() => {}
                () = stop.notified() => {}
            }
        };
        let mut reply = lane.run(&request, cancel).await?;
        // On a full disk a worker fails in many ways, none of which says anything about its files.
        if matches!(reply.ending.outcome, Outcome::Crash | Outcome::BadOutput | Outcome::Timeout)
            && let Err(error) = artifacts.check_room()
        {
            reply.ending = Ending { usage: reply.ending.usage, ..local_fault(&error) };
        }
        Ok(reply)
    }
}

/// A fault on this machine closes the lane, and is not charged to the packet.
fn local_fault(error: &anyhow::Error) -> Ending {
    Ending::new(Outcome::ConfigError, format!("{error:#}"))
}
