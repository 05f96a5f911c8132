//! Tells a broken lane from bad packets, by the failures since the lane's last success.

use std::collections::{BTreeMap, BTreeSet};

use super::queue::Entry;
use super::spec::{AttemptId, JobId};

/// After this many failures the lane is tried with one job at a time.
const FAILURES_FOR_DOUBT: u32 = 4;
/// The distinct packets that must fail to close a lane that has never worked, and one that has.
/// If a quarter of all tries fail, chance gives such runs once in 65,000 starts, and once in
/// 4 billion jobs.
const PACKETS_TO_CLOSE_UNPROVEN: usize = 8;
const PACKETS_TO_CLOSE_PROVEN: usize = 16;
/// A full window may fail at once, before any work of another kind has been tried.
const CANARIES_TO_CLOSE: u32 = 2;

#[derive(Debug, Default)]
pub struct Health {
    has_worked: bool,
    failures: u32,
    /// The halves of a split packet count as that packet.
    failed_packets: BTreeSet<JobId>,
    failures_by_origin: BTreeMap<usize, u32>,
    failed_canaries: u32,
    last_detail: String,
    /// The one attempt that tests a lane in doubt.
    canary: Option<AttemptId>,
}

impl Health {
    pub fn in_doubt(&self) -> bool {
        self.failures >= FAILURES_FOR_DOUBT
    }

    /// How much `entry` is like the work that has failed. The least is the best test of the lane.
    pub fn likeness(&self, entry: &Entry) -> impl Ord + use<> {
        let nearby = self.failures_by_origin.get(&entry.job.origin).copied().unwrap_or(0);
        (nearby > 0, entry.failures > 0, entry.job.failed_runs, nearby)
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

    pub fn on_failure(&mut self, attempt: AttemptId, entry: &Entry, detail: &str) {
        self.failures = self.failures.saturating_add(1);
        self.failed_packets.insert(entry.packet);
        *self.failures_by_origin.entry(entry.job.origin).or_default() += 1;
        self.failed_canaries += u32::from(self.canary == Some(attempt));
        detail.clone_into(&mut self.last_detail);
    }

    fn looks_broken(&self) -> bool {
        let most =
            if self.has_worked { PACKETS_TO_CLOSE_PROVEN } else { PACKETS_TO_CLOSE_UNPROVEN };
        self.failed_packets.len() >= most && self.failed_canaries >= CANARIES_TO_CLOSE
    }
}
