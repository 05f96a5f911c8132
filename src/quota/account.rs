//! The cooldown and the usage cap that all lanes of one account share.

use std::time::Duration;

use jiff::Timestamp;

use super::learned::{CooldownRecord, LONGEST_COOLDOWN};
use super::spec::AttemptId;
use super::timing::{Timing, doubled};
use crate::support::time::{IsoTime, after, between};

/// The most that is added to a wait, so that concurrent runs do not return together.
const JITTER: f64 = 0.02;
/// After this many setbacks in a row, a stated wait is evidently too short, and doubles.
const STATED_WAITS_BELIEVED: u32 = 5;
/// Windows shrink in proportion once less than this share of a usage cap is left.
const LAST_STRETCH: f64 = 0.25;
/// How long a warning holds if it names no reset.
const WARNING_LIFE: Duration = Duration::from_secs(3600);

/// A provider's word that a usage cap is near.
#[derive(Debug, Clone, Copy)]
struct Warning {
    used: f64,
    until: Timestamp,
}

/// An attempt that the provider turned away, through no fault of the job.
#[derive(Debug, Clone, Copy)]
pub struct Setback {
    pub attempt: AttemptId,
    pub stated_wait: Option<Duration>,
    /// Whether the account reopens with a single attempt after the wait.
    pub is_pause: bool,
    /// A random number between 0 and 1.
    pub jitter: f64,
}

#[derive(Debug, Clone, Copy)]
enum Reopening {
    Open,
    /// The next attempt goes alone.
    AwaitingProbe,
    Probing {
        attempt: AttemptId,
        until: Timestamp,
    },
}

#[derive(Debug)]
pub struct Account {
    /// The account's key in the state file.
    pub key: String,
    /// The account's first setback since a job, on any lane, last came closer to its end.
    pub stalled_since: Option<Timestamp>,
    warning: Option<Warning>,
    cooldown: Option<CooldownRecord>,
    /// The start and end of a wait that was chosen before any job's length was known.
    guess: Option<(Timestamp, Timestamp)>,
    streak: u32,
    reopening: Reopening,
    running: u32,
    latest_launch: Option<AttemptId>,
    /// Attempts up to this one were under way at the last setback, and share it.
    last_involved: Option<AttemptId>,
}

impl Account {
    pub fn new(key: String) -> Self {
        Self {
            key,
            stalled_since: None,
            warning: None,
            cooldown: None,
            guess: None,
            streak: 0,
            reopening: Reopening::Open,
            running: 0,
            latest_launch: None,
            last_involved: None,
        }
    }

    pub fn record(&self) -> Option<CooldownRecord> {
        self.cooldown
    }

    /// The end of the latest cooldown, which may have passed.
    pub fn cool_at(&self) -> Timestamp {
        let firm = self.cooldown.map_or(Timestamp::MIN, |cooldown| cooldown.until.0);
        self.guess.map_or(firm, |(_, until)| until.max(firm))
    }

    pub fn ready_at(&self) -> Timestamp {
        match self.reopening {
            Reopening::Probing { until, .. } => until.max(self.cool_at()),
            Reopening::Open | Reopening::AwaitingProbe => self.cool_at(),
        }
    }

    pub fn is_paused(&self, now: Timestamp) -> bool {
        matches!(self.reopening, Reopening::AwaitingProbe) && self.cool_at() > now
    }

    /// Whether the cooldown makes the account's wait longer than `max_wait`.
    pub fn is_overdue(&self, max_wait: Duration, now: Timestamp) -> bool {
        self.cool_at() > after(self.stalled_since.unwrap_or(now), max_wait)
    }

    /// When a nearby cap lets one more attempt join `running` in a window of this `size`.
    pub fn spares_at(&self, running: u32, size: u32) -> Timestamp {
        let binds = |warning: &Warning| {
            let share = (1.0 - warning.used) / LAST_STRETCH;
            f64::from(running) >= (f64::from(size) * share).round().max(1.0)
        };
        self.warning.filter(binds).map_or(Timestamp::MIN, |warning| warning.until)
    }

    /// An account may have several caps. The nearest holds until its reset.
    pub fn on_warning(&mut self, used: f64, resets_at: Option<Timestamp>, now: Timestamp) {
        let until = resets_at.unwrap_or(after(now, WARNING_LIFE)).min(after(now, LONGEST_COOLDOWN));
        let nearest = self.warning.filter(|old| old.until > now).map_or(0.0, |old| old.used);
        if used >= nearest && until > now {
            self.warning = Some(Warning { used, until });
        }
    }

    pub fn on_launch(&mut self, attempt: AttemptId, timing: &Timing, now: Timestamp) {
        self.running += 1;
        self.latest_launch = Some(attempt);
        self.reopening = match self.reopening {
            Reopening::AwaitingProbe => {
                Reopening::Probing { attempt, until: after(now, timing.admission_time()) }
            }
            Reopening::Open | Reopening::Probing { .. } => Reopening::Open,
        };
    }

    /// Call this last for every attempt. A withdrawn attempt has not `reached` the provider.
    /// A run that `has_peers` may yet learn the length of a job from them.
    pub fn on_end(&mut self, ended: AttemptId, reached: bool, has_peers: bool, now: Timestamp) {
        self.running -= 1;
        if matches!(self.reopening, Reopening::Probing { attempt, .. } if attempt == ended) {
            self.reopening = if reached { Reopening::Open } else { Reopening::AwaitingProbe };
        }
        // No attempt is left to time, so the guessed wait is final and is shared with other runs.
        if self.running == 0
            && !has_peers
            && let Some((_, until)) = self.guess.take()
        {
            self.cool_until(until, now);
        }
    }

    /// An attempt that `sat_out` a wait itself is no reason to shorten a guessed one.
    pub fn on_success(&mut self, sat_out: bool, timing: &Timing, now: Timestamp) {
        if let Some((since, guess)) = self.guess.take() {
            let measured = after(since, timing.unstated_wait(self.streak));
            self.cool_until(if sat_out { guess } else { measured }, now);
        }
        self.streak = 0;
        if let Some(cooldown) = self.cooldown.as_mut().filter(|cooldown| cooldown.streak > 0) {
            (cooldown.streak, cooldown.updated_at) = (0, IsoTime(now));
        }
    }

    /// Another run has finished a job, so a guessed wait gives way to one of that job's scale.
    pub fn on_peer_success(&mut self, timing: &Timing, now: Timestamp) {
        if let Some((since, guess)) = self.guess.take() {
            self.cool_until(guess.min(after(since, timing.unstated_wait(self.streak))), now);
        }
    }

    pub fn on_setback(&mut self, setback: Setback, timing: &Timing, now: Timestamp) {
        self.stalled_since.get_or_insert(now);
        if Some(setback.attempt) > self.last_involved {
            self.last_involved = self.latest_launch;
            self.streak = self.streak.saturating_add(1);
        }
        let wait = match setback.stated_wait {
            Some(wait) => {
                wait.max(doubled(wait, self.streak.saturating_sub(STATED_WAITS_BELIEVED)))
            }
            None => timing.unstated_wait(self.streak),
        };
        let wait = wait.min(LONGEST_COOLDOWN);
        let until =
            after(now, (wait + wait.mul_f64(JITTER * setback.jitter)).min(LONGEST_COOLDOWN));
        if setback.stated_wait.is_none() && timing.measured_job().is_none() {
            self.guess = Some((now, until));
        } else {
            self.cool_until(until, now);
        }
        if setback.is_pause {
            self.reopening = Reopening::AwaitingProbe;
        }
    }

    /// Takes in another run's cooldown.
    pub fn adopt(&mut self, other: CooldownRecord, timing: &Timing, now: Timestamp) {
        if other.until.0 > self.cool_at().max(now) {
            self.stalled_since.get_or_insert(now);
            self.streak = self.streak.max(other.streak);
            self.cooldown = Some(other);
            if timing.is_pause(between(other.updated_at.0, other.until.0)) {
                self.reopening = Reopening::AwaitingProbe;
            }
        }
    }

    /// Never shortens a cooldown.
    fn cool_until(&mut self, until: Timestamp, now: Timestamp) {
        let until = self.cooldown.map_or(IsoTime(until), |old| old.until.max(IsoTime(until)));
        self.cooldown =
            Some(CooldownRecord { until, streak: self.streak, updated_at: IsoTime(now) });
    }
}
