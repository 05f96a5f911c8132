//! Reads and writes the quota file that concurrent runs share.

use super::context::RunContext;
use super::events::Events;
use crate::plan::ReviewerKind;
use crate::quota::{Learned, LiveRuns, Presence, StateFile};

/// Trouble with the file costs a warning, never the run.
pub struct SharedQuota {
    file: Option<StateFile>,
    live_runs: Option<LiveRuns>,
    events: Events,
    warned: bool,
}

impl SharedQuota {
    pub fn new(context: &RunContext) -> Self {
        let has_quota = context.lanes.iter().any(|it| it.reviewer_kind() == ReviewerKind::Model);
        let file = context.quota_file.clone().filter(|_| has_quota);
        Self {
            // A folder that cannot be written is warned of when the quota is saved.
            live_runs: file.as_ref().and_then(|file| LiveRuns::join(file.folder()).ok()),
            file,
            events: context.events.clone(),
            warned: false,
        }
    }

    pub fn load(&mut self) -> Learned {
        let loaded = self.file.as_ref().map(StateFile::load);
        loaded.and_then(|loaded| self.warn_once(loaded)).unwrap_or_default()
    }

    pub fn others(&self) -> Vec<Presence> {
        self.live_runs.as_ref().map(LiveRuns::others).unwrap_or_default()
    }

    pub fn announce(&mut self, presence: &Presence) {
        let _ = self.live_runs.as_mut().map(|runs| runs.announce(presence));
    }

    pub fn save(&mut self, learned: &Learned) {
        if let Some(file) = &self.file {
            self.warn_once(file.merge_and_save(learned));
        }
    }

    fn warn_once<T>(&mut self, result: anyhow::Result<T>) -> Option<T> {
        let error = match result {
            Ok(value) => return Some(value),
            Err(error) => error,
        };
        if !std::mem::replace(&mut self.warned, true) {
            self.events.warn(format!("{error:#}"));
        }
        None
    }
}
