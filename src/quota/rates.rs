//! Keeps a lane within the requests and tokens per minute that it is known to have.

use std::collections::BTreeMap;
use std::time::Duration;

use governor::clock::{Clock, FakeRelativeClock};
use governor::middleware::NoOpMiddleware;
use governor::nanos::Nanos;
use governor::state::{InMemoryState, NotKeyed};
use governor::{Quota, RateLimiter};
use jiff::Timestamp;

use super::spec::{AttemptId, RateLimits};
use super::timing::Mean;
use crate::contract::Usage;
use crate::support::time::{after, between};

const MINUTE: Duration = Duration::from_secs(60);
/// These tokens are reserved for an answer until the lane has reported the size of one.
const ASSUMED_OUTPUT_TOKENS: f64 = 4096.0;

/// The tokens set aside for one attempt.
#[derive(Debug, Clone, Copy)]
pub struct Reservation {
    entry: Entry,
    estimate: u64,
    input: u64,
    output: u64,
}

/// When tokens were charged, and for which attempt.
type Entry = (Timestamp, AttemptId);

#[derive(Default)]
pub struct Rates {
    pacer: Option<Pacer>,
    input: TokenLog,
    output: TokenLog,
    /// Reported input over estimated input: an agent reads much more than its prompt.
    input_ratio: Mean,
    output_tokens: Mean,
    /// The requests a minute that may be made, and how many of them an attempt makes.
    request_limit: Option<u64>,
    requests: Mean,
    has_free_cache_reads: bool,
}

impl Rates {
    pub fn new(has_free_cache_reads: bool) -> Self {
        Self { has_free_cache_reads, ..Self::default() }
    }

    /// Keeps to the share `margin` of `limits` from now on.
    pub fn keep_to(&mut self, limits: RateLimits, margin: f64, now: Timestamp) {
        let margin = if margin > 0.0 { margin.min(1.0) } else { 1.0 };
        let usable = |limit: Option<u64>| {
            limit.filter(|&limit| limit > 0).map(|limit| ((limit as f64 * margin) as u64).max(1))
        };
        self.request_limit = usable(limits.requests_per_minute);
        self.set_pacer(now);
        self.input.limit = usable(limits.input_tokens_per_minute);
        self.output.limit = usable(limits.output_tokens_per_minute);
    }

    fn set_pacer(&mut self, now: Timestamp) {
        // In quarters, so that the limiter is not rebuilt after every attempt.
        let requests = (self.requests.get().unwrap_or(1.0) * 4.0).ceil() / 4.0;
        let gap = self.request_limit.map(|limit| {
            Duration::from_nanos((MINUTE.as_nanos() as f64 * requests / limit as f64).ceil() as u64)
        });
        if gap != self.pacer.as_ref().map(|pacer| pacer.gap) {
            let old = std::mem::replace(&mut self.pacer, gap.and_then(|gap| Pacer::new(gap, now)));
            // A new limiter would grant a launch at once.
            if let (Some(_), Some(pacer)) = (old, &mut self.pacer) {
                pacer.admit(now);
            }
        }
    }

    /// The input that counts against the limit.
    fn counted_input(&self, usage: Usage) -> Option<u64> {
        let free = if self.has_free_cache_reads { usage.cache_read_tokens } else { 0 };
        Some(usage.input_tokens?.saturating_sub(free))
    }

    /// When a job with this estimate of its input fits.
    pub fn ready_at(&self, estimate: u64) -> Timestamp {
        let (input, output) = self.expected(estimate);
        let paced = self.pacer.as_ref().map_or(Timestamp::MIN, |pacer| pacer.refused_until);
        paced.max(self.input.fits_at(input)).max(self.output.fits_at(output))
    }

    /// Call this last, once `ready_at` has passed: the pacer cannot be asked without spending.
    pub fn reserve(&mut self, id: AttemptId, estimate: u64, now: Timestamp) -> Option<Reservation> {
        if self.pacer.as_mut().is_some_and(|pacer| !pacer.admit(now)) {
            return None;
        }
        let (entry, (input, output)) = ((now, id), self.expected(estimate));
        self.input.charge(entry, input);
        self.output.charge(entry, output);
        Some(Reservation { entry, estimate, input, output })
    }

    /// Replaces a reservation with the reported use. Where none is reported, it stands.
    pub fn settle(&mut self, held: Reservation, usage: Usage, now: Timestamp) {
        let input = self.counted_input(usage).unwrap_or(held.input);
        self.input.correct(held.entry, held.input, input, now);
        let output = usage.output_tokens.unwrap_or(held.output);
        self.output.correct(held.entry, held.output, output, now);
    }

    /// Settles an attempt that was turned away: it spent only what it reports.
    pub fn refund(&mut self, held: Reservation, mut usage: Usage, now: Timestamp) {
        usage += Usage {
            input_tokens: Some(0),
            output_tokens: Some(0),
            cost_usd: None,
            ..Usage::default()
        };
        self.settle(held, usage, now);
    }

    /// Improves later reservations with the use of an attempt that ran to its end.
    pub fn calibrate(&mut self, held: Reservation, usage: Usage, now: Timestamp) {
        self.requests.add(usage.requests.clamp(1, 1000) as f64);
        self.set_pacer(now);
        if let Some(input) = self.counted_input(usage).filter(|_| held.estimate > 0) {
            self.input_ratio.add(input as f64 / held.estimate as f64);
        }
        if let Some(output) = usage.output_tokens {
            self.output_tokens.add(output as f64);
        }
    }

    fn expected(&self, estimate: u64) -> (u64, u64) {
        let input = estimate as f64 * self.input_ratio.get().unwrap_or(1.0);
        (input as u64, self.output_tokens.get().unwrap_or(ASSUMED_OUTPUT_TOKENS) as u64)
    }
}

/// The tokens charged in the last minute.
#[derive(Default)]
struct TokenLog {
    limit: Option<u64>,
    charges: BTreeMap<Entry, u64>,
    total: u128,
}

impl TokenLog {
    /// A job above the limit for a whole minute fits once the log is empty, so that it can run.
    fn fits_at(&self, tokens: u64) -> Timestamp {
        let room = u128::from(self.limit.unwrap_or(u64::MAX).saturating_sub(tokens));
        let (mut total, mut time) = (self.total, Timestamp::MIN);
        for (&(charged_at, _), &charge) in &self.charges {
            if total <= room {
                break;
            }
            total -= u128::from(charge);
            time = after(charged_at, MINUTE);
        }
        time
    }

    fn charge(&mut self, entry: Entry, tokens: u64) {
        if self.limit.is_none() {
            return;
        }
        while let Some(oldest) = self.charges.first_entry()
            && after(oldest.key().0, MINUTE) <= entry.0
        {
            self.total -= u128::from(oldest.remove());
        }
        let charge = self.charges.entry(entry).or_default();
        let tokens = tokens.min(u64::MAX - *charge);
        *charge += tokens;
        self.total += u128::from(tokens);
    }

    /// An excess is charged now, since the reservation's minute may be over.
    fn correct(&mut self, entry: Entry, reserved: u64, used: u64, now: Timestamp) {
        if used > reserved {
            self.charge((now, entry.1), used - reserved);
        } else if let Some(charge) = self.charges.get_mut(&entry) {
            let unused = (reserved - used).min(*charge);
            *charge -= unused;
            self.total -= u128::from(unused);
        }
    }
}

/// Spaces launches evenly. With a burst of one, no minute holds more than the limit.
struct Pacer {
    gap: Duration,
    limiter: RateLimiter<NotKeyed, InMemoryState, FakeRelativeClock, NoOpMiddleware<Nanos>>,
    /// The time at which the limiter's clock, which is moved by hand, read zero.
    origin: Timestamp,
    refused_until: Timestamp,
}

impl Pacer {
    /// The limiter counts nanoseconds in 64 bits.
    const CLOCK_RANGE: Duration = Duration::from_nanos(u64::MAX / 2);

    fn new(gap: Duration, now: Timestamp) -> Option<Self> {
        let limiter =
            RateLimiter::direct_with_clock(Quota::with_period(gap)?, FakeRelativeClock::default());
        Some(Self { gap, limiter, origin: now, refused_until: Timestamp::MIN })
    }

    fn admit(&mut self, now: Timestamp) -> bool {
        let clock = self.limiter.clock();
        let elapsed = between(self.origin, now).min(Self::CLOCK_RANGE);
        clock.advance(elapsed.saturating_sub(clock.now().into()));
        let Err(refusal) = self.limiter.check() else { return true };
        self.refused_until = after(now, refusal.wait_time_from(clock.now()));
        false
    }
}
