//! What the runs that are live on one account tell each other.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::support::time::IsoTime;

/// One run's lanes that have work, by the key of what is learned about each.
pub type Presence = BTreeMap<String, Load>;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Load {
    pub running: u32,
    pub has_queue: bool,
    pub last_launch: Option<IsoTime>,
    /// How long its jobs take, once one has succeeded.
    pub job_millis: Option<u32>,
}

/// The other runs on one lane.
#[derive(Debug, Default)]
pub struct Peers(pub Vec<Load>);

impl Peers {
    /// The number of runs, with this one.
    pub fn runs(&self) -> u32 {
        self.0.len() as u32 + 1
    }

    pub fn running(&self) -> u32 {
        self.0.iter().fold(0, |sum, load| sum.saturating_add(load.running))
    }

    pub fn last_launch(&self) -> Option<IsoTime> {
        self.0.iter().filter_map(|load| load.last_launch).max()
    }

    pub fn measured_job(&self) -> Option<Duration> {
        let millis = self.0.iter().filter_map(|load| load.job_millis).max()?;
        Some(Duration::from_millis(millis.into()))
    }

    /// Whether a free slot should be left to a run that has fewer than this one has.
    pub fn is_owed_a_slot(&self, own: u32) -> bool {
        self.0.iter().any(|load| load.has_queue && load.running < own)
    }
}
