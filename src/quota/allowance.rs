//! What is left of a lane's limits, as the headers of its responses tell it.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;

use super::spec::{AttemptId, Reading, Readings};
use crate::support::time::{after, between};

const MINUTE: Duration = Duration::from_secs(60);
/// A reset that is further off belongs to a cap, and a request must find that out.
const LONGEST_RESET: Duration = Duration::from_secs(120);
const ASSUMED_OUTPUT_TOKENS: f64 = 1000.0;

#[derive(Clone, Copy)]
struct Level {
    reading: Reading,
    read_at: Timestamp,
}

struct Sent {
    serial: u64,
    at: Timestamp,
    cost: [f64; 3],
}

#[derive(Default)]
pub struct Allowance {
    levels: [Option<Level>; 3],
    /// The requests that no reading is known to include.
    unanswered: HashMap<AttemptId, Sent>,
    sent: u64,
    latest_read: u64,
    /// Whether a limit has proved to come back all at once, and not bit by bit.
    has_windows: bool,
}

fn cost(tokens: u64) -> [f64; 3] {
    [1.0, tokens as f64, ASSUMED_OUTPUT_TOKENS]
}

impl Allowance {
    /// When a request of this size fits, or `None` if a response must come first.
    pub fn ready_at(&self, tokens: u64) -> Option<Timestamp> {
        let mut ready = Timestamp::MIN;
        for (index, Level { reading, read_at }) in
            self.levels.iter().enumerate().filter_map(|(index, it)| Some((index, (*it)?)))
        {
            let held: f64 = self.unanswered.values().map(|it| it.cost[index]).sum();
            let (needed, used) =
                (held + cost(tokens)[index].min(reading.limit), reading.limit - reading.remaining);
            if needed > reading.limit {
                return None;
            } else if needed > reading.remaining {
                let whole =
                    reading.reset.unwrap_or(MINUTE.mul_f64((used / reading.limit).clamp(0.0, 1.0)));
                let share = if self.has_windows {
                    1.0
                } else {
                    ((needed - reading.remaining) / used).min(1.0)
                };
                ready = ready.max(after(read_at, whole.min(LONGEST_RESET).mul_f64(share)));
            }
        }
        Some(ready)
    }

    pub fn on_request(&mut self, attempt: AttemptId, tokens: u64, now: Timestamp) {
        self.sent += 1;
        self.unanswered.insert(attempt, Sent { serial: self.sent, at: now, cost: cost(tokens) });
    }

    pub fn on_response(
        &mut self,
        attempt: AttemptId,
        readings: Readings,
        is_refused: bool,
        now: Timestamp,
    ) {
        let Some(sent) = self.unanswered.remove(&attempt) else { return };
        // Responses overtake each other, and the reading of a later request includes the earlier ones.
        let is_latest = sent.serial > self.latest_read;
        for ((level, reading), cost) in self.levels.iter_mut().zip(readings).zip(sent.cost) {
            let was_counted_on = level.zip(reading).is_some_and(|(old, new)| {
                let has_reset =
                    between(old.read_at, sent.at) >= old.reading.reset.unwrap_or(MINUTE);
                !has_reset && new.remaining <= old.reading.remaining && new.remaining < cost
            });
            self.has_windows |= is_refused && was_counted_on;
            match (reading, level) {
                (Some(reading), level) if is_latest => {
                    *level = Some(Level { reading, read_at: now })
                }
                (None, Some(level)) => {
                    level.reading.remaining = (level.reading.remaining - cost).max(0.0)
                }
                _ => {}
            }
        }
        self.latest_read = self.latest_read.max(sent.serial);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The share of the limit that is used in ten minutes, and the requests that are refused.
    fn against(is_windowed: bool) -> (f64, u32) {
        let (mut allowance, mut left, mut served, mut refused) =
            (Allowance::default(), 120.0_f64, 0, 0);
        for tick in 0..60_000_u32 {
            let now = after(Timestamp::UNIX_EPOCH, Duration::from_millis(10) * tick);
            left = (left
                + if !is_windowed {
                    0.02
                } else if tick % 6000 == 0 {
                    120.0
                } else {
                    0.0
                })
            .min(120.0);
            if allowance.ready_at(0).is_some_and(|at| at <= now) {
                allowance.on_request(AttemptId(0), 0, now);
                let is_refused = left < 1.0;
                if is_refused {
                    refused += 1
                } else {
                    (left, served) = (left - 1.0, served + 1)
                }
                let reset = if is_windowed {
                    f64::from(6000 - tick % 6000) / 100.0
                } else {
                    (120.0 - left) / 2.0
                };
                let reading = Reading {
                    limit: 120.0,
                    remaining: left.floor(),
                    reset: Some(Duration::from_secs_f64(reset + 0.001)),
                };
                allowance.on_response(AttemptId(0), [Some(reading), None, None], is_refused, now);
            }
        }
        (f64::from(served) / 1200.0, refused)
    }

    #[test]
    fn a_limit_is_used_up_with_few_refusals_however_it_comes_back() {
        for is_windowed in [false, true] {
            let (used, refused) = against(is_windowed);
            assert!(used >= 0.95 && refused <= 12, "{is_windowed}: {used}, {refused}");
        }
    }
}
