//! The Ingestor: validates, grounds and commits. It is the only writer of results.

use std::sync::Arc;

use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::task::block_in_place;

use super::{Assignment, Mission, scheduler};
use crate::contract::Event;
use crate::ingest::{ingest, scrub, set_aside};
use crate::plan::Packet;
use crate::provider::Reply;
use crate::store::{Pruner, Store};

pub struct Ingestor {
    pub mission: Arc<Mission>,
}

pub enum Message {
    /// An attempt is over, whether well or badly.
    Reply(Box<(Assignment, Reply)>),
    SetAside {
        packet: Packet,
        reason: String,
    },
}

impl Actor for Ingestor {
    type Msg = Message;
    type State = (Store, Pruner);
    type Arguments = Store;

    async fn pre_start(
        &self,
        _: ActorRef<Message>,
        store: Store,
    ) -> Result<Self::State, ActorProcessingErr> {
        let pruner = Pruner::new(&self.mission.audit.site.artifacts, &store)?;
        Ok((store, pruner))
    }

    async fn handle(
        &self,
        _: ActorRef<Message>,
        message: Message,
        (store, pruner): &mut Self::State,
    ) -> Result<(), ActorProcessingErr> {
        block_in_place(|| self.take(message, store, pruner))
            .map_err(|error| format!("{error:#}").into())
    }
}

impl Ingestor {
    fn take(&self, message: Message, store: &mut Store, pruner: &mut Pruner) -> anyhow::Result<()> {
        let Mission { audit, run, clock, events, .. } = &*self.mission;
        match message {
            Message::Reply(replied) => {
                let (assignment, reply) = *replied;
                let mut receipt =
                    ingest(store, audit.intake(*run), &assignment.attempt, reply, clock.now())?;
                receipt.follow_ups =
                    audit.follow_ups(store, &assignment.attempt.packet, &receipt.remaining)?;
                let (attempt, outcome) = (assignment.attempt.clone(), receipt.ending.outcome);
                // If the Scheduler is gone, its successor finds this in the store.
                let scheduler = assignment.scheduler.clone();
                let _ = scheduler.cast(scheduler::Message::Ended(Box::new((assignment, receipt))));
                scrub(&audit.site.artifacts.run_folder(&attempt.run_id));
                pruner.add(attempt.run_id.clone(), outcome);
            }
            Message::SetAside { packet, reason } => {
                fail::fail_point!("ingest-set-aside");
                set_aside(store, *run, audit.rubric.kind, &packet, &reason)?;
                events.emit(Event::PacketSetAside {
                    paths: packet.paths(),
                    packet_id: packet.id,
                    reason,
                });
            }
        }
        Ok(())
    }
}
