//! Tells a broken lane from bad packets, by the failures since the lane's last success.

use std::collections::BTreeSet;

use super::spec::{AttemptId, JobId};

/// After this many failures the lane is tried with one job at a time.
const FAILURES_FOR_DOUBT: u32 = 4;
/// The distinct packets that must fail to close a lane that has never worked, and one that has.
/// If a quarter of all tries fail, chance gives such runs once in 65,000 starts, and once in
/// 4 billion jobs.
const PACKETS_TO_CLOSE_UNPROVEN: usize = 8;
const PACKETS_TO_CLOSE_PROVEN: usize = 16;

#[derive(Debug, Default)]
pub struct Health {
    has_worked: bool,
    failures: u32,
    /// The halves of a split packet count as that packet.
    failed_packets: BTreeSet<JobId>,
    last_detail: String,
    /// The one attempt that tests a lane in doubt.
    canary: Option<AttemptId>,
}

impl Health {
    pub fn in_doubt(&self) -> bool {
        self.failures >= FAILURES_FOR_DOUBT
    }

    pub fn admits_launch(&self) -> bool {
        self.canary.is_none() && !self.looks_broken()
    }

    /// Why the lane should close, unless an attempt that is still running succeeds.
    pub fn diagnosis(&self) -> Option<String> {
        self.looks_broken().then(|| {
            let (count, detail) = (self.failed_packets.len(), &self.last_detail);
            format!("{count} packets failed with no success between them, the last with: {detail}")
        })
    }

    pub fn on_launch(&mut self, attempt: AttemptId) {
        self.canary = self.in_doubt().then_some(attempt);
    }

    pub fn on_end(&mut self, attempt: AttemptId) {
        self.canary.take_if(|canary| *canary == attempt);
    }

    pub fn on_success(&mut self) {
        *self = Self { has_worked: true, ..Self::default() };
    }

    pub fn on_failure(&mut self, packet: JobId, detail: &str) {
        self.failures = self.failures.saturating_add(1);
        self.failed_packets.insert(packet);
        detail.clone_into(&mut self.last_detail);
    }

    fn looks_broken(&self) -> bool {
        self.failed_packets.len()
            >= if self.has_worked { PACKETS_TO_CLOSE_PROVEN } else { PACKETS_TO_CLOSE_UNPROVEN }
    }
}
