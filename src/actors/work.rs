//! A packet as the scheduler sees it.

use std::sync::Arc;

use super::context::{RunContext, TargetId};
use crate::plan::Packet;
use crate::quota::{Job, JobId, LaneId, Work};
use crate::store::TrackRecord;

#[derive(Clone)]
pub struct PacketWork {
    context: Arc<RunContext>,
    pub target: TargetId,
    pub packet: Packet,
    /// Why the previous answer was rejected.
    pub feedback: Vec<String>,
    /// Whether a provider found the packet's one file too long.
    overflowed: bool,
    record: TrackRecord,
}

impl PacketWork {
    pub fn new(
        context: &Arc<RunContext>,
        target: TargetId,
        packet: Packet,
        record: TrackRecord,
    ) -> Self {
        let context = context.clone();
        Self { context, target, packet, feedback: Vec::new(), overflowed: false, record }
    }

    /// The part of this work that is in `packet`.
    pub fn narrowed_to(&self, packet: Packet) -> Self {
        Self { packet, context: self.context.clone(), feedback: self.feedback.clone(), ..*self }
    }

    /// Whether `lane` is sent the anchors of the packet's one file in place of its text.
    pub fn is_anchors_only(&self, lane: LaneId) -> bool {
        self.overflowed || self.context.lanes[lane.0].is_too_small_for(&self.packet)
    }
}

impl Work for PacketWork {
    fn job(&self, id: JobId) -> Job {
        let (packet, lanes) = (&self.packet, &self.context.lanes);
        let lane_of = |reviewer: &str| lanes.iter().position(|it| it.reviewer() == reviewer);
        // A file that no context holds is read only in parts.
        let room = lanes.iter().map(|lane| lane.prompt_tokens).max();
        Job {
            id,
            priority: packet.priority(),
            input_tokens: packet.estimated_tokens().min(room.unwrap_or(u64::MAX)),
            tier: packet.tier(),
            avoid: packet.task.claimant().and_then(lane_of).map(LaneId),
            origin: self.target.0,
            failed_runs: self.record.failed_runs,
            is_suspect: self.record.is_suspect,
        }
    }

    fn open_tasks(&self) -> usize {
        self.packet.lenses().len()
    }

    fn halves(&self) -> Option<[Self; 2]> {
        let halves = self.packet.halves()?;
        Some(halves.map(|half| Self::new(&self.context, self.target, half, self.record)))
    }

    fn shortened(&self, lane: LaneId) -> Option<Self> {
        (!self.is_anchors_only(lane)).then(|| Self { overflowed: true, ..self.clone() })
    }
}
