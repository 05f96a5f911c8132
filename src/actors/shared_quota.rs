//! Keeps a dispatcher in step with the quota file that concurrent runs share.

use jiff::Timestamp;

use super::{Events, RunContext};
use crate::quota::{Dispatcher, Learned, StateFile};

/// Trouble with the file costs a warning, never the run.
pub struct SharedQuota {
    file: Option<StateFile>,
    saved: Learned,
    events: Events,
    warned: bool,
}

impl SharedQuota {
    pub fn new(context: &RunContext) -> Self {
        let metered = context.lanes().iter().any(|lane| lane.spec.metered);
        Self {
            file: context.quota_file.clone().filter(|_| metered),
            saved: Learned::default(),
            events: context.events.clone(),
            warned: false,
        }
    }

    pub fn load(&mut self) -> Learned {
        let loaded = self.file.as_ref().map(StateFile::load);
        loaded.and_then(|loaded| self.forgive(loaded)).unwrap_or_default()
    }

    /// Writes what `dispatcher` has learned, if that is anything new.
    pub fn save(&mut self, dispatcher: &Dispatcher, now: Timestamp) {
        let Some(file) = &self.file else { return };
        let learned = dispatcher.learned(now);
        if learned != self.saved {
            let saved = file.merge_and_save(&learned);
            self.forgive(saved);
            self.saved = learned;
        }
    }

    fn forgive<T>(&mut self, result: anyhow::Result<T>) -> Option<T> {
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
