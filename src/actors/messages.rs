//! What the actors send each other.

use std::sync::Arc;

use ractor::ActorRef;

use super::context::TargetId;
use super::work::PacketWork;
use crate::ingest::Receipt;
use crate::plan::Packet;
use crate::provider::Reply;
use crate::quota::{self, AttemptId, LaneId, StopReason};
use crate::store::Attempt;

/// One admitted attempt. It is the ProviderWorker's only message.
#[derive(Clone)]
pub struct Assignment {
    pub id: AttemptId,
    pub target: TargetId,
    pub lane: LaneId,
    pub attempt: Arc<Attempt>,
    pub work: PacketWork,
    pub max_cost_usd: Option<f64>,
    /// Notified when the budget has no room for more of this attempt.
    pub stop: Arc<tokio::sync::Notify>,
    pub scheduler: ActorRef<SchedulerMessage>,
}

pub enum SchedulerMessage {
    /// The Ingestor has stored this attempt.
    Ended(Box<(Assignment, Receipt)>),
    Event(Box<quota::Event<PacketWork>>),
    /// A running attempt waits for `admit` before it sends a request of about this many tokens.
    Request {
        attempt: AttemptId,
        tokens: u64,
        admit: tokio::sync::oneshot::Sender<()>,
    },
}

impl From<quota::Event<PacketWork>> for SchedulerMessage {
    fn from(event: quota::Event<PacketWork>) -> Self {
        Self::Event(Box::new(event))
    }
}

pub enum IngestorMessage {
    /// An attempt is over, whether it went well or badly.
    Reply(Box<(Assignment, Reply)>),
    SetAside {
        target: TargetId,
        packet: Packet,
        reason: String,
        counts: bool,
    },
    /// The lane has worked since the packet was set aside, so the failure now counts.
    CountFailure(TargetId, Packet),
}

pub enum SupervisorMessage {
    Start,
    Launch(Box<Assignment>),
    /// Nothing is running and nothing will launch.
    Idle(Option<StopReason>),
    Interrupt,
}
