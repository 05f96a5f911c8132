//! How many attempts a lane may run at once.
//!
//! Everything here is counted in successes or measured in the lane's own job lengths, so it
//! behaves alike whether a job takes a second or ten minutes.

use jiff::Timestamp;

use super::learned::{Opening, WindowRecord};
use super::timing::Timing;
use crate::support::time::{IsoTime, after};

/// Until the first throttle, a success in a full window multiplies it by this.
const OPENING_GROWTH: u32 = 6;
/// New slots are filled at this many windows per typical job, so that the first refusal comes
/// back before many more are on their way: until the first throttle, and after it.
const OPENING_FILL_RATE: u32 = 3;
const LATER_FILL_RATE: u32 = 2;
/// A round is a window's worth of successes. Below this, probes would be too large a share.
const SHORTEST_ROUND: u32 = 5;
/// In a larger window, launches overlap often enough to show a limit on their rate.
const SMALL: u32 = 5;
/// The longest wait between probes of a limit.
const MAX_ROUNDS: u32 = 32;

/// What a window needs to know of an attempt when it ends.
#[derive(Debug, Clone, Copy)]
pub struct LaunchMark {
    /// The number of overloads and pauses before its launch.
    episode: u64,
    /// The attempts running at its launch, itself included.
    pub level: u32,
}

#[derive(Debug, Clone, Copy)]
enum Phase {
    /// No limit has been met.
    Opening,
    /// Waiting for `left` more successes before trying a larger size.
    Holding { left: u32 },
    /// Trying a size that was last raised by `step`, and has seen `successes` since.
    Probing { step: u32, successes: u32 },
}

#[derive(Debug)]
pub struct Window {
    size: u32,
    ceiling: u32,
    phase: Phase,
    /// The size that the last cut left, or a larger one that has held since.
    safe: u32,
    /// The highest level at which an attempt succeeded with no throttle during its life.
    best: u32,
    /// The slots that have been in use since the last cut, and when the last was first used.
    filled: u32,
    filled_at: Timestamp,
    last_launch: Timestamp,

    episode: u64,
    /// The least that the current overload may leave. `None` if the episode is a pause.
    floor: Option<u32>,
    /// Probes that have lately failed near `best`, and far below it.
    failed_at_limit: u32,
    failed_in_dip: u32,
    /// Successes since the last pause, if there has been one.
    since_pause: Option<u32>,
    record: Option<WindowRecord>,
}

impl Window {
    pub fn new(opening: Opening, ceiling: u32, now: Timestamp) -> Self {
        let size = opening.window;
        let patience =
            opening.trust_in_limit.map(|trust| f64::from(rounds(size, MAX_ROUNDS)) * trust);
        Self {
            size,
            ceiling,
            phase: patience.map_or(Phase::Opening, |left| Phase::Holding { left: left as u32 }),
            safe: size,
            best: 0,
            filled: size,
            filled_at: now,
            last_launch: Timestamp::MIN,

            episode: 0,
            floor: None,
            failed_at_limit: if patience.is_some() { MAX_ROUNDS.ilog2() } else { 0 },
            failed_in_dip: 0,
            since_pause: None,
            record: opening.record,
        }
    }

    pub fn size(&self) -> u32 {
        self.size
    }

    pub fn record(&self) -> Option<WindowRecord> {
        self.record
    }

    /// When one more attempt may join `running`, or `None` while the window is full.
    pub fn ready_at(&self, running: u32, timing: &Timing) -> Option<Timestamp> {
        let (job, opening) = (timing.typical_job(), self.is_opening());
        if running >= self.size {
            None
        } else if running >= self.filled {
            let rate = if opening { OPENING_FILL_RATE } else { LATER_FILL_RATE };
            let since = if opening || self.size > 4 { self.filled_at } else { self.last_launch };
            Some(after(since, job / running.max(1).saturating_mul(rate)))
        } else if opening || timing.measured_job().is_none() {
            Some(Timestamp::MIN)
        } else {
            // Launches that came together might be refused for their rate, and keep a small window small.
            Some(after(self.last_launch, job / self.size.saturating_pow(2).saturating_mul(2)))
        }
    }

    pub fn is_opening(&self) -> bool {
        matches!(self.phase, Phase::Opening)
    }

    /// Whether it is small, and not merely in a dip.
    pub fn is_small(&self) -> bool {
        self.size.max(self.best) <= SMALL
    }

    pub fn set_ceiling(&mut self, ceiling: u32) {
        (self.ceiling, self.size) = (ceiling, self.size.min(ceiling));
    }

    /// Lifts the limit, since something else has turned out to cause the refusals.
    pub fn open_wide(&mut self) {
        (self.size, self.filled, self.phase) = (self.ceiling, self.ceiling, Phase::Opening);
    }

    /// Holds at a size that other evidence has shown to be the limit.
    pub fn hold_at(&mut self, size: u32, now: Timestamp) {
        let size = size.clamp(1, self.ceiling);
        (self.size, self.safe, self.filled, self.best) = (size, size, size, size);
        (self.episode, self.floor) = (self.episode + 1, None);
        self.failed_at_limit = self.failed_at_limit.saturating_add(2);
        self.phase = Phase::Holding { left: self.patience() };
        let at = IsoTime(now);
        self.record = Some(WindowRecord {
            window: size,
            at_limit: true,
            updated_at: at,
            last_throttle: Some(at),
            pace: None,
        });
    }

    /// Takes over what another live run has learned since.
    pub fn adopt(&mut self, record: WindowRecord) {
        let failures = self.failed_at_limit;
        if record.at_limit {
            self.hold_at(record.window, record.updated_at.0);
        } else if !self.is_opening() {
            self.grow_to(record.window);
            (self.safe, self.filled, self.failed_at_limit) =
                (self.size, self.size, failures.saturating_sub(1));
        }
        self.record = Some(record);
    }

    /// Whether the window has not been cut since the launch.
    pub fn is_current(&self, mark: LaunchMark) -> bool {
        mark.episode == self.episode
    }

    /// `running` includes the new attempt.
    pub fn on_launch(&mut self, running: u32, now: Timestamp) -> LaunchMark {
        self.last_launch = now;
        if running > self.filled {
            (self.filled, self.filled_at) = (running, now);
        }
        LaunchMark { episode: self.episode, level: running }
    }

    /// `running` includes the attempt that succeeded.
    pub fn on_success(&mut self, mark: LaunchMark, running: u32, timing: &Timing, now: Timestamp) {
        let undisturbed = mark.episode == self.episode;
        self.since_pause = self.since_pause.map(|count| count.saturating_add(1));
        if undisturbed {
            self.best = self.best.max(mark.level);
            if matches!(self.phase, Phase::Opening) {
                self.confirm(mark.level, now);
            }
        }
        if running < self.size {
            return;
        }
        match self.phase {
            Phase::Opening => self.grow_to(self.size.saturating_mul(OPENING_GROWTH)),
            Phase::Holding { .. } if self.in_dip() && self.failed_in_dip == 0 => {
                // Most sudden drops in capacity are brief, so the first new success restores the size.
                if undisturbed {
                    self.recover();
                }
            }
            Phase::Holding { left: 0 | 1 } => self.probe(1),
            Phase::Holding { left } => self.phase = Phase::Holding { left: left - 1 },
            Phase::Probing { .. } if now < after(self.filled_at, timing.admission_time()) => {}
            Phase::Probing { .. } if self.in_dip() => self.recover(),
            Phase::Probing { step, successes } if successes < self.size => {
                self.phase = Phase::Probing { step, successes: successes + 1 };
            }
            Phase::Probing { step, .. } => {
                self.failed_at_limit = self.failed_at_limit.saturating_sub(1);
                self.failed_in_dip = 0;
                self.confirm(self.size, now);
                self.probe(step.saturating_mul(2).min(self.size.div_ceil(2)));
            }
        }
    }

    /// Cuts toward `others`, the attempts that are still running. The later victims of one
    /// overload only correct that count; together they never take more than half.
    pub fn on_throttle(&mut self, mark: LaunchMark, others: u32, now: Timestamp) {
        if mark.episode == self.episode {
            let was_probe = self.filled > self.safe;

            let floor = self.filled.min(self.size).div_ceil(2);
            self.episode += 1;
            self.floor = Some(floor);
            self.size = others.min(self.size - 1).max(floor);
            if was_probe {
                let failures =
                    if self.in_dip() { &mut self.failed_in_dip } else { &mut self.failed_at_limit };
                *failures = failures.saturating_add(1 + u32::from(self.size <= 2));
            }
        } else if let (Some(floor), Phase::Holding { .. }) = (self.floor, self.phase) {
            self.size = (self.size - 1).max(floor);
        } else {
            return;
        }
        (self.safe, self.filled) = (self.size, self.size);
        self.phase = Phase::Holding { left: self.patience() };
        self.record = Some(WindowRecord {
            window: self.size,
            // An outage, or a drop that has not been tested, is no limit on concurrency.
            at_limit: others > 0 && (!self.in_dip() || self.failed_in_dip > 0),
            updated_at: IsoTime(now),
            last_throttle: Some(IsoTime(now)),
            pace: None,
        });
    }

    /// A throttle with a long wait keeps the window, unless it comes back as soon as the window
    /// fills: then it is a limit on concurrency after all.
    pub fn on_pause(&mut self, mark: LaunchMark, others: u32, now: Timestamp) {
        if mark.episode == self.episode {
            let since_last = self.since_pause.replace(0);
            if others == 0 || since_last.is_none_or(|count| count / 3 >= self.size) {
                self.episode += 1;
                self.floor = None;
                return;
            }
        }
        self.on_throttle(mark, others, now);
    }

    /// Whether the size is well below one that has worked. Just below does not count: a launch
    /// takes time to arrive, so a window slightly above a limit works now and then.
    fn in_dip(&self) -> bool {
        (u64::from(self.size) + 1) * 8 < u64::from(self.best) * 7
    }

    /// The successes to wait for before the next probe.
    fn patience(&self) -> u32 {
        let patience = if self.best == 0 && self.failed_at_limit == 0 {
            // Only the opening launches were refused, and those came all at once.
            1
        } else if self.in_dip() {
            // Much capacity may be lying idle, so probes stay frequent.
            self.size.saturating_add(self.failed_in_dip / 2)
        } else {
            rounds(self.size, 2u32.saturating_pow(self.failed_at_limit))
        };
        patience.min(rounds(self.size, MAX_ROUNDS))
    }

    fn probe(&mut self, step: u32) {
        self.grow_to(self.size.saturating_add(step));
        self.phase = Phase::Probing { step, successes: 0 };
    }

    fn recover(&mut self) {
        self.grow_to(self.best);
        self.phase = Phase::Probing { step: 1, successes: 0 };
    }

    fn grow_to(&mut self, size: u32) {
        self.size = size.min(self.ceiling);
    }

    /// Notes that `level` works. A run with a low ceiling does not unlearn a larger window.
    fn confirm(&mut self, level: u32, now: Timestamp) {
        self.safe = self.safe.max(level);
        if level >= self.safe && self.record.is_none_or(|record| record.is_outdone_by(level, now)) {
            self.record = Some(WindowRecord {
                window: level,
                at_limit: false,
                updated_at: IsoTime(now),
                last_throttle: self.record.and_then(|record| record.last_throttle),
                pace: None,
            });
        }
    }
}

fn rounds(size: u32, count: u32) -> u32 {
    size.max(SHORTEST_ROUND).saturating_mul(count)
}
