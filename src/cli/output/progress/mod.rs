//! The receiving end of the event stream: the display, the metrics, `events.jsonl` and `progress.json`.

mod display;
mod event_log;
mod stderr;
mod tally;

use std::path::PathBuf;
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::Context;

pub use display::Display;
pub use stderr::LossyStderr;
pub use tally::Tally;

use crate::contract::{Event, EventRecord};
use crate::store::Artifacts;
use crate::support::files;
use crate::support::time::Clock;
use event_log::EventLog;

const TICK: Duration = Duration::from_millis(250);
const METRICS_INTERVAL: Duration = Duration::from_secs(1);

/// Keeps figures of its own about a run.
pub trait Meter: Send {
    fn count(&self, event: &Event);
    fn refresh(&self, tally: &Tally);
}

/// A thread that follows a run until its `run_ended` event.
pub struct Observer(JoinHandle<()>);

impl Observer {
    pub fn start(
        stream: Receiver<EventRecord>,
        artifacts: &Artifacts,
        metrics: Option<Box<dyn Meter>>,
        clock: Clock,
    ) -> anyhow::Result<Self> {
        let outputs = Outputs {
            event_log: Some(EventLog::open(&artifacts.events())?),
            display: Display::new(clock.now()),
            tally: Tally::default(),
            metrics,
            saved: None,
            progress_path: artifacts.progress(),
            clock,
        };
        let thread = std::thread::Builder::new().name("events".into());
        thread.spawn(move || outputs.follow(&stream)).map(Self).context("cannot start a thread")
    }

    pub fn join(self) {
        let _ = self.0.join();
    }
}

struct Outputs {
    /// The log is dropped after its first failed write.
    event_log: Option<EventLog>,
    display: Display,
    tally: Tally,
    metrics: Option<Box<dyn Meter>>,
    saved: Option<Tally>,
    progress_path: PathBuf,
    clock: Clock,
}

impl Outputs {
    fn follow(mut self, stream: &Receiver<EventRecord>) {
        let (mut next_tick, mut next_metrics) = (Instant::now(), Instant::now());
        while self.tally.result.is_none() {
            match stream.recv_timeout(next_tick.saturating_duration_since(Instant::now())) {
                Ok(record) => self.take(&record),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if Instant::now() >= next_tick {
                self.display.refresh(&self.tally, self.clock.now());
                self.save();
                next_tick = Instant::now() + TICK;
            }
            if Instant::now() >= next_metrics {
                self.metrics.iter().for_each(|file| file.refresh(&self.tally));
                next_metrics = Instant::now() + METRICS_INTERVAL;
            }
        }
        self.save();
        self.metrics.iter().for_each(|file| file.refresh(&self.tally));
    }

    fn take(&mut self, record: &EventRecord) {
        if record.event.is_logged()
            && let Some(Err(error)) =
                self.event_log.as_mut().map(|event_log| event_log.append(record))
        {
            self.event_log = None;
            let message = format!("{error:#}; later events are not logged");
            self.display.show(&Event::Warning { message }, record.at.0);
        }
        self.tally.count(record);
        self.metrics.iter().for_each(|file| file.count(&record.event));
        self.display.show(&record.event, record.at.0);
    }

    /// The file only serves `status`, so a failure to write it is not reported.
    fn save(&mut self) {
        if self.saved.as_ref() != Some(&self.tally) {
            let _ = files::write_json(&self.progress_path, &self.tally);
            self.saved = Some(self.tally.clone());
        }
    }
}
