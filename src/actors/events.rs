//! The sending end of the event stream.

use std::sync::mpsc::{self, Receiver, SyncSender};

use crate::contract::{Event, EventRecord};
use crate::support::time::{Clock, IsoTime};

/// Bounds the memory that a chatty worker can take.
const CAPACITY: usize = 4096;

#[derive(Clone)]
pub struct Events {
    sender: SyncSender<EventRecord>,
    clock: Clock,
}

impl Events {
    pub fn channel(clock: Clock) -> (Self, Receiver<EventRecord>) {
        let (sender, receiver) = mpsc::sync_channel(CAPACITY);
        (Self { sender, clock }, receiver)
    }

    /// The run goes on even if nobody listens.
    pub fn emit(&self, event: Event) {
        let _ = self.sender.send(EventRecord { at: IsoTime(self.clock.now()), event });
    }

    pub fn warn(&self, message: impl Into<String>) {
        self.emit(Event::Warning { message: message.into() });
    }
}
