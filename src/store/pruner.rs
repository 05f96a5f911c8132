//! Bounds the disk that run folders take, as the run goes.

use std::collections::VecDeque;

use super::{Artifacts, Store};
use crate::contract::Outcome;

/// This many folders of successful attempts are kept, and as many of failed ones.
const KEPT: usize = 200;

/// The pruner knows only stored attempts, so it never removes an answer that is still needed.
pub struct Pruner {
    artifacts: Artifacts,
    successes: VecDeque<String>,
    failures: VecDeque<String>,
}

impl Pruner {
    pub fn new(artifacts: &Artifacts, store: &Store) -> anyhow::Result<Self> {
        let (successes, failures) = Default::default();
        let mut pruner = Self { artifacts: artifacts.clone(), successes, failures };
        for attempt_id in artifacts.run_ids()? {
            let is_needed = artifacts.attempt_dir(&attempt_id).waiting().exists();
            if !is_needed && let Some(outcome) = store.outcome_of(&attempt_id)? {
                pruner.add(attempt_id, outcome);
            }
        }
        Ok(pruner)
    }

    /// Notes a stored attempt, and removes the oldest folder of its kind if there are too many.
    pub fn add(&mut self, attempt_id: String, outcome: Outcome) {
        let kept =
            if outcome == Outcome::Success { &mut self.successes } else { &mut self.failures };
        kept.push_back(attempt_id);
        if kept.len() > KEPT
            && let Some(oldest) = kept.pop_front()
        {
            // A folder that stays only takes space, and the next run tries again.
            let _ = std::fs::remove_dir_all(self.artifacts.attempt_dir(&oldest).path());
        }
    }
}
