//! A packet as the scheduler sees it.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::sync::Arc;

use super::context::{RunContext, TargetId};
use crate::plan::Packet;
use crate::quota::{Job, JobId, LaneId, Work};
use crate::store::TrackRecord;

/// Source of fewer tokens is not what makes a prompt too long.
const SMALLEST_DIVIDED: u64 = 600;

#[derive(Clone)]
pub struct PacketWork {
    context: Arc<RunContext>,
    pub target: TargetId,
    pub packet: Packet,
    /// Why the previous answer was rejected.
    pub feedback: Vec<String>,

    record: TrackRecord,
    /// See [`Job::turn`].
    pub turn: u64,
}

impl PacketWork {
    pub fn new(
        context: &Arc<RunContext>,
        target: TargetId,
        packet: Packet,
        record: TrackRecord,
    ) -> Self {
        let context = context.clone();
        Self { context, target, packet, feedback: Vec::new(), record, turn: 0 }
    }

    /// Other work that takes this work's place in line.
    pub fn with_packet(&self, packet: Packet) -> Self {
        Self { feedback: Vec::new(), ..self.narrowed_to(packet) }
    }

    /// Where a budget may cut the run short, puts the most risk for each token first, and lets the
    /// repositories take turns by what they have been given so far.
    pub fn take_turns(work: &mut [Self]) {
        work.sort_by_cached_key(|Self { packet, record, .. }| {
            (Reverse(packet.priority()), record.failed_runs, Reverse(packet.density()))
        });
        let mut given = HashMap::new();
        for work in work {
            let tokens = given.entry(work.target).or_insert(0);
            work.turn = *tokens;
            *tokens += work.packet.estimated_tokens();
        }
    }

    /// The part of this work that is in `packet`.
    pub fn narrowed_to(&self, packet: Packet) -> Self {
        Self { packet, context: self.context.clone(), feedback: self.feedback.clone(), ..*self }
    }
}

impl Work for PacketWork {
    fn job(&self, id: JobId) -> Job {
        let (packet, lanes) = (&self.packet, &self.context.lanes);
        let lane_of = |reviewer: &str| lanes.iter().position(|it| it.reviewer() == reviewer);

        Job {
            id,
            priority: packet.priority(),
            input_tokens: packet.estimated_tokens(),
            tier: packet.tier(),
            avoid: packet.task.claimant().and_then(lane_of).map(LaneId),
            origin: self.target.0,
            failed_runs: self.record.failed_runs,
            is_suspect: self.record.is_suspect,
            turn: self.turn,
        }
    }

    fn open_tasks(&self) -> usize {
        self.packet.lenses().len()
    }

    fn halves(&self) -> Option<[Self; 2]> {
        let halves = self.packet.halves()?;
        Some(halves.map(|half| self.with_packet(half)))
    }

    fn parts(&self) -> Option<Vec<Self>> {
        let ([file], tokens) = (&self.packet.files[..], self.packet.source_tokens()) else {
            return None;
        };
        let is_divisible = tokens >= SMALLEST_DIVIDED && self.packet.is_review();
        let tree = &self.context.target(self.target).scope.tree;
        let text = is_divisible.then(|| tree.content_of(&file.source))??.text;
        let parts = self.packet.in_parts(&text, file.lines(), tokens * 3 / 5);
        let work = |part| self.with_packet(part);
        (parts.len() > 1).then(|| parts.into_iter().map(work).collect())
    }
}
