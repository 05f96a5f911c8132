//! One lane during a run: its window, rates, prices and health.

use std::time::Duration;

use jiff::Timestamp;

use super::congestion::Congestion;
use super::evidence::Evidence;
use super::health::Health;
use super::learned::{Learned, LimitsRecord, WindowRecord};
use super::pace::Pace;
use super::peers::Peers;
use super::rates::Rates;
use super::spec::{AttemptId, LaneSpec, Policy, RateLimits};
use super::spending::CostModel;
use super::timing::Timing;
use super::trial::Trial;
use super::window::{LaunchMark, Window};
use crate::contract::{Ending, Limit};
use crate::support::time::{IsoTime, after, between};

/// The most by which a run lengthens the gaps of a trial, so that several do not launch together.
const STAGGER: f64 = 0.2;

pub struct Lane {
    pub spec: LaneSpec,
    /// Indexes into the dispatcher's accounts: the lane's account, and its model on that account.
    pub account: usize,
    pub model_account: usize,
    /// Whether the window follows throttles and successes. If not, it stays at the ceiling.
    pub adaptive: bool,
    /// It counts the attempts of every live run, once a limit has been met.
    pub window: Window,
    ceiling: u32,
    /// Present while the refusals are put down to the rate of launches.
    pub pace: Option<Pace>,
    pace_record: Option<WindowRecord>,
    pub evidence: Evidence,
    trial: Trial,
    /// This run's factor for the gaps of a trial.
    stagger: f64,
    congestion: Congestion,
    has_refused: bool,
    pub peers: Peers,
    pub last_launch: Option<Timestamp>,
    last_tokens: u64,
    pub rates: Rates,
    /// The limits that headers have shown.
    pub discovered: Option<LimitsRecord>,
    pub costs: CostModel,
    pub health: Health,
    pub timing: Timing,
    pub running: u32,
    /// Why the lane takes no more work.
    pub closed: Option<String>,
}

/// What a lane needs to know of an attempt when it ends.
#[derive(Clone, Copy)]
pub struct Launched {
    pub id: AttemptId,
    pub at: Timestamp,
    tokens: u64,
    mark: LaunchMark,
    is_trial: bool,
}

impl Lane {
    pub fn new(
        spec: LaneSpec,
        [account, model_account]: [usize; 2],
        policy: &Policy,
        learned: &Learned,
        now: Timestamp,
    ) -> Self {
        let opening = learned.opening(&spec, policy, now);
        let ceiling = if policy.ramp_up { spec.ceiling.max(1) } else { opening.window };
        let mut lane = Self {
            discovered: learned.discovered(&spec).filter(|record| record.is_current(now)),
            rates: Rates::new(spec.has_free_cache_reads),
            costs: CostModel::new(spec.prices),
            spec,
            account,
            model_account,
            adaptive: policy.enabled,
            window: Window::new(opening, ceiling, now),
            ceiling,
            pace: None,
            pace_record: None,
            evidence: Evidence::default(),
            trial: Trial::default(),
            stagger: 1.0 + STAGGER * fastrand::Rng::with_seed(policy.seed).f64(),
            congestion: Congestion::default(),
            has_refused: opening.record.is_some_and(|it| it.at_limit),
            peers: Peers::default(),
            last_launch: None,
            last_tokens: 0,
            health: Health::default(),
            timing: Timing::default(),
            running: 0,
            closed: None,
        };
        if let Some(record) = opening.record.filter(|it| it.pace.is_some()) {
            lane.adopt(record, now);
        }
        lane.apply_limits(policy, now);
        lane
    }

    pub fn discover(&mut self, seen: RateLimits, policy: &Policy, now: Timestamp) {
        self.discovered = LimitsRecord::updated(self.discovered, seen, now);
        self.apply_limits(policy, now);
    }

    /// The most workers that this run may have.
    pub fn size(&self) -> u32 {
        self.window.size().min(self.ceiling)
    }

    pub fn record(&self) -> Option<WindowRecord> {
        self.pace_record.or(self.window.record())
    }

    /// Takes in the load of the other runs, and the `record` that they may have written.
    pub fn observe(&mut self, peers: Peers, record: Option<WindowRecord>, now: Timestamp) {
        self.peers = peers;
        if self.adaptive {
            self.window.set_ceiling(self.ceiling.saturating_mul(self.peers.runs()));
            let is_newer =
                |it: &WindowRecord| Some(it.updated_at) > self.record().map(|own| own.updated_at);
            if let Some(record) = record.filter(|it| self.peers.runs() > 1 && is_newer(it)) {
                self.adopt(record, now);
            }
        }
    }

    fn adopt(&mut self, record: WindowRecord, now: Timestamp) {
        self.pace = record.pace.map(|pace| Pace::resume(pace, now));
        self.pace_record = record.pace.map(|_| record);
        if self.pace.is_some() {
            self.trial.end();
            self.window.open_wide();
        } else {
            self.window.adopt(record);
        }
    }

    /// The attempts that fill the window.
    fn load(&self) -> u32 {
        let foreign = if self.window.is_opening() { 0 } else { self.peers.running() };
        self.running.saturating_add(foreign)
    }

    /// When the lane could take a job of this size, or `None` if an attempt must end first.
    pub fn ready_at(&self, input_tokens: u64) -> Option<Timestamp> {
        let trial = self.trial_level();
        let is_last_slot = !self.window.is_opening() && self.load() + 1 >= self.window.size();
        let yields = trial.is_none() && is_last_slot && self.peers.is_owed_a_slot(self.running);
        if self.closed.is_some()
            || !self.health.admits_launch()
            || self.running >= self.ceiling
            || yields
        {
            return None;
        }
        let (slot, gap) = match trial {
            Some(level)
                if self.running.saturating_add(self.peers.running()) > level.saturating_add(1) =>
            {
                return None;
            }
            Some(level) => {
                let gap = Trial::gap(level, self.timing.typical_job());
                (Timestamp::MIN, Some(gap.mul_f64(self.stagger)))
            }
            None => (
                self.window.ready_at(self.load(), &self.timing)?,
                self.pace.as_ref().map(|pace| pace.gap_before(input_tokens)),
            ),
        };
        let own_turn = self
            .last_launch
            .zip(gap)
            .map(|(last, gap)| after(last, gap.saturating_mul(self.peers.runs())));
        let after_peers = self.peers.last_launch().zip(gap).map(|(last, gap)| after(last.0, gap));
        [Some(slot), Some(self.rates.ready_at(input_tokens)), own_turn, after_peers]
            .into_iter()
            .flatten()
            .max()
    }

    /// The level that a trial under way must reach. It may go one beyond, since attempts keep ending.
    fn trial_level(&self) -> Option<u32> {
        self.trial.is_active().then(|| self.evidence.refused_level())?
    }

    pub fn on_launch(&mut self, id: AttemptId, tokens: u64, now: Timestamp) -> Launched {
        let trial = self.trial_level();
        trial.into_iter().for_each(|level| self.trial.on_launch(level, self.peers.runs()));
        self.running += 1;
        self.last_tokens = tokens;
        self.health.on_launch(id);
        self.evidence.on_launch(id, self.peers.running(), now);
        if let (Some(previous), Some(pace)) = (self.last_launch.replace(now), &mut self.pace) {
            pace.on_launch(tokens, previous, self.peers.runs(), now);
        }
        Launched {
            id,
            at: now,
            tokens,
            mark: self.window.on_launch(self.load(), now),
            is_trial: trial.is_some(),
        }
    }

    /// Begins to pace launches, if an admission has shown that their number is not what is limited.
    pub fn weigh_evidence(&mut self, now: Timestamp) {
        let tried = self
            .trial_level()
            .zip(self.timing.measured_job())
            .map(|(level, job)| Trial::gap(level, job));
        if let Some(gap) = self.evidence.rate_shown(tried, now).filter(|_| self.pace.is_none()) {
            self.trial.end();
            self.pace = Some(Pace::new(gap, self.last_tokens, now));
            self.window.open_wide();
            self.record_pace(now);
        }
    }

    fn record_pace(&mut self, now: Timestamp) {
        self.pace_record = self.pace.as_ref().map(|pace| WindowRecord {
            window: self.running.max(1),
            at_limit: false,
            updated_at: IsoTime(now),
            last_throttle: Some(IsoTime(now)),
            pace: Some(pace.record()),
        });
    }

    pub fn on_success(&mut self, Launched { at, tokens, mark, .. }: Launched, now: Timestamp) {
        self.timing.on_success(between(at, now));
        self.health.on_success();
        if !self.adaptive {
            return;
        }
        // A provider that refuses requests needs no guess at its queue.
        if !self.has_refused && self.window.is_current(mark) {
            self.congestion.on_success(mark.level, tokens, between(at, now));
        } else {
            self.congestion.reset();
        }
        match self.congestion.relief(self.load()) {
            Some(size) => self.hold_at(size, now),
            None if self.congestion.is_saturated() => {}
            None => self.window.on_success(mark, self.load(), &self.timing, now),
        }
    }

    pub fn on_throttle(
        &mut self,
        launched: Launched,
        ending: &Ending,
        is_pause: bool,
        now: Timestamp,
    ) {
        self.has_refused = true;
        let is_prompt = between(launched.at, now) < self.timing.typical_job() / 2;
        let tried_level = self.trial_level();
        self.evidence.on_refusal(
            launched.id,
            is_prompt && !is_pause,
            self.peers.running(),
            self.timing.measured_job(),
            now,
        );
        let others = (self.running - 1).saturating_add(self.peers.running());
        // A trial spaces launches by their number, which does not suit a limit on tokens.
        if is_prompt && !is_pause && self.pace.is_none() && ending.limit != Limit::Tokens {
            self.weigh_trial(launched, tried_level, others);
        } else {
            self.trial.end();
        }
        match (&mut self.pace, self.evidence.concurrency_shown()) {
            (Some(_), Some(limit)) => self.hold_at(limit, now),
            (Some(pace), None) => {
                if pace.on_refusal(launched.at, ending, now) {
                    self.record_pace(now);
                }
            }
            (None, _) if is_pause => self.window.on_pause(launched.mark, others, now),
            // The trial went beyond the window, so the window is not at fault.
            (None, _) if launched.is_trial && others >= self.window.size() => {
                self.hold_at(self.window.size(), now);
            }
            // Several runs took the same free slot, or this one has yet to count the others.
            (None, _)
                if self.peers.running() > 0
                    && (self.window.is_opening() || others >= self.window.size()) =>
            {
                let known = if self.window.is_opening() { others } else { self.window.size() };
                self.hold_at(known, now);
            }
            (None, _) => self.window.on_throttle(launched.mark, others, now),
        }
    }

    /// Begins a trial if the refused launch was close to another, or judges the trial that it was in.
    fn weigh_trial(&mut self, launched: Launched, tried_level: Option<u32>, others: u32) {
        let of_peers = self
            .peers
            .last_launch()
            .map(|IsoTime(last)| between(last.min(launched.at), last.max(launched.at)));
        let distance = self.evidence.distance_from(launched.at).into_iter().chain(of_peers).min();
        let close = Trial::gap(others, self.timing.typical_job()) / 2;
        let is_crowded = distance.is_some_and(|it| it < close);
        // The window itself probes soon after the opening launches of a run that is alone.
        let is_stuck = self.window.is_small() && self.timing.measured_job().is_some();
        if launched.is_trial && tried_level.is_some() {
            self.trial.on_refusal(!is_crowded && self.evidence.refused_level() >= tried_level);
        } else if is_crowded && others > 0 && (is_stuck || self.peers.runs() > 1) {
            self.trial.begin();
        }
    }

    /// Says whether the timeout is put down to the provider's queue, and if so halves the window.
    pub fn on_timeout(&mut self, Launched { mark, .. }: Launched, now: Timestamp) -> bool {
        let is_queued = self.congestion.on_timeout() && self.adaptive && mark.level > 1;
        if is_queued && self.window.is_current(mark) {
            self.hold_at(mark.level.min(self.window.size()) / 2, now);
        }
        is_queued
    }

    fn hold_at(&mut self, size: u32, now: Timestamp) {
        (self.pace, self.pace_record) = (None, None);
        self.window.hold_at(size, now);
    }

    /// The wait after a refusal that states none, if the pace gives one.
    pub fn paced_wait(&self) -> Option<Duration> {
        let is_busy = self.running > 1 || self.peers.running() > 0;
        self.pace.as_ref().filter(|_| is_busy).map(|pace| pace.typical_gap() / 4)
    }

    fn apply_limits(&mut self, policy: &Policy, now: Timestamp) {
        if self.adaptive {
            let discovered = self.discovered.map(|record| record.limits).unwrap_or_default();
            self.rates.keep_to(self.spec.limits.or(discovered), policy.safety_margin, now);
        }
    }
}
