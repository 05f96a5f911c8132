//! Tells whether a run set files aside because the provider was out, and not for their own fault.

use std::collections::HashSet;

use super::TargetId;
use crate::provider::agent;
use crate::store::Excuse;

/// This many files are unlikely to be bad all at once, with no sound one among them.
const FILES_FOR_AN_OUTAGE: usize = 3;

#[derive(Default)]
pub struct Outage {
    has_worked: bool,
    files_set_aside: usize,
    blames_account: bool,
    targets: HashSet<TargetId>,
}

impl Outage {
    /// The provider has answered, if only to turn a packet down.
    pub fn on_answer(&mut self) {
        self.has_worked = true;
    }

    pub fn on_set_aside(&mut self, target: TargetId, files: usize, reason: &str) {
        self.files_set_aside += files;
        self.blames_account |= agent::blames_account(reason);
        self.targets.insert(target);
    }

    /// At the run's end, the targets whose files are to be excused. Each is given once.
    pub fn take_victims(&mut self, lanes_closed: bool) -> Vec<(TargetId, Excuse)> {
        let is_likely = lanes_closed || self.files_set_aside >= FILES_FOR_AN_OUTAGE;
        let excuse = if self.blames_account {
            Some(Excuse::Stated)
        } else {
            is_likely.then_some(Excuse::Presumed)
        };
        let excuse = excuse.filter(|_| !self.has_worked);
        self.targets.drain().filter_map(|target| Some((target, excuse?))).collect()
    }
}
