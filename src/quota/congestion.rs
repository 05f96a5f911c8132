//! Notices a server that queues requests and never refuses one: its jobs only take longer.

use std::time::Duration;

use super::timing::Mean;

/// Jobs that take this many times as long as the first ones did are mostly waiting.
const QUEUED: f64 = 3.0;
/// Beyond this, more workers would bring no more completions.
const SATURATED: f64 = 2.0;
/// The lengths of single jobs vary too much to judge by.
const SAMPLES: usize = 6;

#[derive(Debug, Default)]
pub struct Congestion {
    /// The lowest level at which a job has succeeded, and what jobs took at about that level.
    least_level: Option<u32>,
    base: Mean,
    base_tokens: Mean,
    /// How many times the base each of the latest jobs above that level took.
    slowdowns: Vec<f64>,
    timeouts_in_a_row: u32,
}

impl Congestion {
    pub fn on_success(&mut self, level: u32, tokens: u64, took: Duration) {
        self.timeouts_in_a_row = 0;
        let least = *self.least_level.insert(self.least_level.map_or(level, |it| it.min(level)));
        match self.base.get().zip(self.base_tokens.get()) {
            Some((base, base_tokens)) if level > least + 2 => {
                let expected = base * (tokens as f64 / base_tokens).max(1.0);
                self.slowdowns.drain(..self.slowdowns.len().saturating_sub(SAMPLES - 1));
                self.slowdowns.push(took.as_secs_f64() / expected.max(f64::EPSILON));
            }
            _ => {
                self.base.add(took.as_secs_f64());
                self.base_tokens.add(tokens.max(1) as f64);
            }
        }
    }

    /// Forgets the slowdown, after a success that says nothing about the present window.
    pub fn reset(&mut self) {
        self.timeouts_in_a_row = 0;
        self.slowdowns.clear();
    }

    /// What even the quicker of the latest jobs show. A queue delays them all, and chance does not.
    fn slowdown(&self) -> f64 {
        let mut sorted = self.slowdowns.clone();
        sorted.sort_by(f64::total_cmp);
        sorted
            .get(1)
            .copied()
            .filter(|_| sorted.len() == SAMPLES && self.base.samples() >= 3)
            .unwrap_or(1.0)
    }

    pub fn is_saturated(&self) -> bool {
        self.slowdown() > SATURATED
    }

    /// The window that would leave a short queue, if a long one has formed at this `size`.
    pub fn relief(&mut self, size: u32) -> Option<u32> {
        let slowdown = Some(self.slowdown()).filter(|it| *it > QUEUED)?;
        self.slowdowns.clear();
        Some((f64::from(size) * SATURATED / slowdown).ceil() as u32)
    }

    /// Whether this timeout is the queue's doing: it follows two others, or jobs have been slow.
    pub fn on_timeout(&mut self) -> bool {
        self.timeouts_in_a_row += 1;
        self.timeouts_in_a_row >= 3 || self.is_saturated()
    }
}
