//! The Ingestor: validates, grounds and commits. It is the only writer of results.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::Arc;

use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::task::block_in_place;

use super::context::{RunContext, Target, TargetId};
use super::messages::{IngestorMessage as Message, SchedulerMessage};
use crate::contract::Event;
use crate::ingest::scrub;
use crate::store::{Pruner, Store};
use crate::tools::FileRead;

/// Each open store takes file descriptors, and a batch may have hundreds of repositories.
const MAX_OPEN_STORES: usize = 16;

pub struct Ingestor {
    pub context: Arc<RunContext>,
}

impl Actor for Ingestor {
    type Msg = Message;
    type State = Stores;
    type Arguments = ();

    async fn pre_start(&self, _: ActorRef<Message>, (): ()) -> Result<Stores, ActorProcessingErr> {
        Ok(Stores::default())
    }

    async fn handle(
        &self,
        _: ActorRef<Message>,
        message: Message,
        stores: &mut Stores,
    ) -> Result<(), ActorProcessingErr> {
        let id = match &message {
            Message::Reply(replied) => replied.0.target,
            Message::SetAside { target, .. } | Message::CountFailure(target, _) => *target,
        };
        let target = self.context.target(id);
        let taken = block_in_place(|| self.take(message, target, stores.of(id, target)?));
        taken.map_err(|error| {
            self.context.give_up_on(id, &error);
            format!("{error:#}").into()
        })
    }
}

#[derive(Default)]
pub struct Stores(HashMap<TargetId, (Store, Pruner)>);

impl Stores {
    fn of(&mut self, id: TargetId, target: &Target) -> anyhow::Result<&mut (Store, Pruner)> {
        if self.0.len() >= MAX_OPEN_STORES && !self.0.contains_key(&id) {
            self.0.clear();
        }
        Ok(match self.0.entry(id) {
            Entry::Occupied(open) => open.into_mut(),
            Entry::Vacant(place) => {
                let store = target.session.store()?;
                let pruner = Pruner::new(&target.scope.layout.artifacts, &store)?;
                place.insert((store, pruner))
            }
        })
    }
}

impl Ingestor {
    fn take(
        &self,
        message: Message,
        Target { scope, session, .. }: &Target,
        (store, pruner): &mut (Store, Pruner),
    ) -> anyhow::Result<()> {
        let RunContext { clock, events, .. } = &*self.context;
        match message {
            Message::Reply(replied) => {
                let (assignment, reply) = *replied;
                let receipt =
                    session.ingest(scope, store, &assignment.attempt, reply, clock.now())?;
                let (attempt, outcome) = (assignment.attempt.clone(), receipt.ending.outcome);
                for FileRead { path, lines } in receipt.reads.clone() {
                    let (line_start, line_end) = lines.map(|it| it.into_inner()).unzip();
                    let (run_id, packet_id) =
                        (attempt.attempt_id.clone(), attempt.packet.id.clone());
                    events.emit(Event::FileRead { run_id, packet_id, path, line_start, line_end });
                }
                // If the Scheduler is gone, its successor finds this in the store.
                let scheduler = assignment.scheduler.clone();
                let _ = scheduler.cast(SchedulerMessage::Ended(Box::new((assignment, receipt))));
                scrub(&scope.layout.artifacts.attempt_dir(&attempt.attempt_id), &scope.tree);
                pruner.add(attempt.attempt_id.clone(), outcome);
            }
            Message::SetAside { packet, reason, counts, .. } => {
                fail::fail_point!("ingest-set-aside");
                // A verification that got no answer is not recorded, so the next run asks again.
                if !packet.is_verification() {
                    store.set_aside(session.run, scope.kind, &packet, &reason, counts)?;
                }
                events.emit(Event::PacketSetAside {
                    paths: packet.paths(),
                    packet_id: packet.id,
                    reason,
                });
            }
            Message::CountFailure(_, packet) => {
                store.count_failure(session.run, scope.kind, &packet)?
            }
        }
        Ok(())
    }
}
