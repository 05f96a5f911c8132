//! Time scales, measured so that none has to be assumed, and growing delays.

use std::time::Duration;

use backoff::ExponentialBackoffBuilder;
use backoff::backoff::Backoff;

/// A job is assumed to take this long until one has been measured.
const ASSUMED_JOB: Duration = Duration::from_secs(60);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const SHORTEST_DELAY: Duration = Duration::from_millis(10);
const LONGEST_DELAY: Duration = Duration::from_secs(15 * 60);
/// A wait of more typical jobs than this says nothing about concurrency.
const PAUSE_IN_JOBS: u32 = 3;

/// A mean that follows its latest samples.
#[derive(Debug, Clone, Copy, Default)]
pub struct Mean {
    value: f64,
    samples: u32,
}

impl Mean {
    const MEMORY: u32 = 16;

    pub fn add(&mut self, sample: f64) {
        self.samples = (self.samples + 1).min(Self::MEMORY);
        self.value += (sample - self.value) / f64::from(self.samples);
    }

    pub fn samples(self) -> u32 {
        self.samples
    }

    pub fn get(self) -> Option<f64> {
        (self.samples > 0).then_some(self.value)
    }

    fn seconds(self) -> Option<Duration> {
        Duration::try_from_secs_f64(self.get()?).ok()
    }
}

/// How long a lane takes to finish a job, and to refuse one.
#[derive(Debug, Default)]
pub struct Timing {
    job: Mean,
    refusal: Mean,
}

impl Timing {
    pub fn on_success(&mut self, took: Duration) {
        self.job.add(took.as_secs_f64());
    }

    pub fn on_refusal(&mut self, took: Duration) {
        self.refusal.add(took.as_secs_f64());
    }

    pub fn measured_job(&self) -> Option<Duration> {
        self.job.seconds()
    }

    pub fn typical_job(&self) -> Duration {
        self.measured_job().unwrap_or(ASSUMED_JOB)
    }

    /// How long an attempt must run before it can be taken as admitted.
    pub fn admission_time(&self) -> Duration {
        let job = self.typical_job();
        self.refusal.seconds().map_or(job / 4, |took| took.saturating_add(took / 2).min(job / 2))
    }

    pub fn is_pause(&self, wait: Duration) -> bool {
        wait > self.typical_job().saturating_mul(PAUSE_IN_JOBS)
    }

    /// The wait after the `streak`-th setback in a row, when the provider states none.
    pub fn unstated_wait(&self, streak: u32) -> Duration {
        doubled(self.typical_job() / 4, streak.saturating_sub(1))
    }
}

/// The wait before a job that has failed `failures` times is tried again.
pub fn retry_delay(failures: u32) -> Duration {
    doubled(FIRST_RETRY, failures.saturating_sub(1))
}

/// `first`, doubled `times` times, up to 15 minutes. The only use of the `backoff` crate.
pub fn doubled(first: Duration, times: u32) -> Duration {
    let mut delays = ExponentialBackoffBuilder::new()
        .with_initial_interval(first.clamp(SHORTEST_DELAY, LONGEST_DELAY))
        .with_multiplier(2.0)
        .with_max_interval(LONGEST_DELAY)
        // The crate's own jitter cannot be seeded, and its own deadline reads the real clock.
        .with_randomization_factor(0.0)
        .with_max_elapsed_time(None)
        .build();
    let delay = std::iter::from_fn(|| delays.next_backoff()).nth(times.min(32) as usize);
    delay.map_or(LONGEST_DELAY, |delay| delay.min(LONGEST_DELAY))
}
