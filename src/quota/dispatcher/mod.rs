//! Admits launches, and answers each way in which an attempt can end.

mod admission;
mod budget;
mod endings;

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::account::Account;
use super::lane::{Lane, Launched};
use super::learned::{Learned, account_key, model_key, window_key};
use super::peers::{Load, Peers, Presence};
use super::queue::{Entry, Queue};
use super::rates::Reservation;
use super::spec::{AttemptId, Job, JobId, LaneId, LaneSpec, Policy, RateLimits};
use super::spending::Amount;
use super::status::{LaneStatus, StopReason};

use crate::contract::{Outcome, Usage};
use crate::support::time::{IsoTime, between};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Launch {
    pub attempt: AttemptId,
    pub job: JobId,
    pub lane: LaneId,
}

/// What has become of a job whose attempt ended.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Disposition {
    Done,
    /// `retry_at` is the end of the job's own delay, or of its account's cooldown.
    Requeued {
        retry_at: Option<Timestamp>,
    },
    /// The job has left the queue, since another attempt at it as it stands would not help.
    GivenUp,
}

#[derive(Clone, Copy)]
struct Attempt {
    launched: Launched,
    entry: Entry,
    lane: usize,
    reservation: Reservation,
    /// The latest setback that it reported while it ran.
    setback: Option<Outcome>,
    /// Whether the window has been told of a throttle of this attempt.
    has_cut: bool,
    spent: Amount,
    largest_request: Amount,
    /// Whether it has been told to stop, for the sake of the budget.
    is_stopped: bool,
}

/// Decides which queued job launches on which lane, and when.
pub struct Dispatcher {
    policy: Policy,
    lanes: Vec<Lane>,
    accounts: Vec<Account>,
    queue: Queue,
    running: BTreeMap<AttemptId, Attempt>,
    attempts_begun: u64,
    attempts_withdrawn: u64,
    spent: Amount,
    /// The cap that running attempts were stopped for. Nothing more is launched.
    exhausted: Option<StopReason>,
    rng: fastrand::Rng,
}

impl Dispatcher {
    pub fn new(specs: Vec<LaneSpec>, policy: Policy, learned: &Learned, now: Timestamp) -> Self {
        let (mut lanes, mut accounts) = (Vec::new(), Vec::<Account>::new());
        for spec in specs {
            let account = [account_key(&spec.account), model_key(&spec)].map(|key| {
                accounts.iter().position(|known| known.key == key).unwrap_or_else(|| {
                    accounts.push(Account::new(key));
                    accounts.len() - 1
                })
            });
            lanes.push(Lane::new(spec, account, &policy, learned, now));
        }
        let mut dispatcher = Self {
            rng: fastrand::Rng::with_seed(policy.seed),
            policy,
            lanes,
            accounts,
            queue: Queue::default(),
            running: BTreeMap::new(),
            attempts_begun: 0,
            attempts_withdrawn: 0,
            spent: Amount::default(),
            exhausted: None,
        };
        dispatcher.observe(learned, &[], now);
        dispatcher
    }

    /// `packet` is the planned job that this one is a part of, or else its own id.
    pub fn submit(&mut self, job: Job, packet: JobId) {
        self.queue.push(Entry { job, packet, failures: 0, setbacks: 0 });
    }

    /// Counts what the run spent before this dispatcher was built.
    pub fn spent(&mut self, usage: Usage) {
        self.spent = self.spent + Amount::reported(usage);
    }

    /// Slows the launches of an attempt's account, which has `used` this share of a usage cap.
    pub fn near_cap(
        &mut self,
        attempt: AttemptId,
        used: f64,
        resets_at: Option<Timestamp>,
        now: Timestamp,
    ) {
        if let Some(attempt) = self.running.get(&attempt) {
            self.accounts[self.lanes[attempt.lane].account].on_warning(used, resets_at, now);
        }
    }

    /// Takes in the limits that a running attempt saw in headers. Those of the config outrank them.
    pub fn learn_limits(&mut self, attempt: AttemptId, limits: RateLimits, now: Timestamp) {
        if let Some(attempt) = self.running.get(&attempt) {
            self.lanes[attempt.lane].discover(limits, &self.policy, now);
        }
    }

    pub fn is_finished(&self) -> bool {
        self.queue.len() == 0 && self.running.is_empty()
    }

    /// One entry for each lane, in the order of their specs.
    pub fn status(&self, now: Timestamp) -> Vec<LaneStatus> {
        let status = |lane: &Lane| LaneStatus {
            name: lane.spec.name.clone(),
            window: lane.size(),
            resumes_at: Some(self.cool_at(lane)).filter(|&time| time > now),
            closed: lane.closed.clone(),
        };
        self.lanes.iter().map(status).collect()
    }

    /// Estimates the time to finish at the present windows, once a job has been timed.
    pub fn time_left(&self, now: Timestamp) -> Option<Duration> {
        let mut lanes: Vec<(f64, f64)> = self
            .open_lanes()
            .filter_map(|lane| {
                let job = lane.timing.measured_job()?.as_secs_f64().max(f64::EPSILON);
                let wait = between(now, self.cool_at(lane));
                Some((wait.as_secs_f64(), f64::from(lane.size()) / job))
            })
            .collect();
        lanes.sort_by(|a, b| a.0.total_cmp(&b.0));
        // A running job is half done on average. Each lane joins in when its cooldown ends.
        let mut jobs = self.queue.len() as f64 + self.running.len() as f64 / 2.0;
        let (mut rate, mut seconds) = (0.0, f64::INFINITY);
        for (wait, jobs_per_second) in lanes {
            jobs += wait * jobs_per_second;
            rate += jobs_per_second;
            seconds = seconds.min(jobs / rate);
        }
        Duration::try_from_secs_f64(seconds).ok()
    }

    /// What is known of this run's lanes. It compares equal until something new is learned.
    pub fn learned(&self, now: Timestamp) -> Learned {
        let mut learned = Learned::default();
        for lane in &self.lanes {
            learned.lanes.extend(lane.record().map(|it| (window_key(&lane.spec), it)));
            learned.limits.extend(lane.discovered.map(|it| (window_key(&lane.spec), it)));
        }
        learned
            .cooldowns
            .extend(self.accounts.iter().filter_map(|it| Some((it.key.clone(), it.record()?))));
        learned.drop_implausible(now);
        learned
    }

    /// Takes in what other runs have recorded, and the load of those that are live.
    pub fn observe(&mut self, learned: &Learned, others: &[Presence], now: Timestamp) {
        for lane in &mut self.lanes {
            for index in [lane.account, lane.model_account] {
                if let Some(cooldown) = learned.cooldown_of(&self.accounts[index].key, now) {
                    self.accounts[index].adopt(cooldown, &lane.timing, now);
                }
            }
            let key = window_key(&lane.spec);
            let peers = Peers(others.iter().filter_map(|run| run.get(&key).copied()).collect());
            if let (None, Some(job)) = (lane.timing.measured_job(), peers.measured_job()) {
                lane.timing.on_success(job);
                for index in [lane.account, lane.model_account] {
                    self.accounts[index].on_peer_success(&lane.timing, now);
                }
            }
            lane.observe(peers, learned.window(&lane.spec, now), now);
        }
    }

    /// What other runs should know of this one's load.
    pub fn presence(&self, now: Timestamp) -> Presence {
        let loads = self.lanes.iter().enumerate().map(|(index, lane)| {
            let has_queue = lane.running < lane.spec.ceiling && self.wants_to_launch(index, now);
            (
                lane,
                Load {
                    running: lane.running,
                    has_queue,
                    last_launch: lane.last_launch.map(IsoTime),
                    job_millis: lane
                        .timing
                        .measured_job()
                        .and_then(|it| it.as_millis().try_into().ok()),
                },
            )
        });
        let active = loads.filter(|(_, load)| load.running > 0 || load.has_queue);
        active.map(|(lane, load)| (window_key(&lane.spec), load)).collect()
    }

    fn accounts_of(&self, lane: &Lane) -> [&Account; 2] {
        [&self.accounts[lane.account], &self.accounts[lane.model_account]]
    }

    /// The end of the latest cooldown that holds for `lane`.
    pub fn resumes_at(&self, lane: LaneId) -> Timestamp {
        self.cool_at(&self.lanes[lane.0])
    }

    fn cool_at(&self, lane: &Lane) -> Timestamp {
        let [account, model] = self.accounts_of(lane);
        account.cool_at().max(model.cool_at())
    }

    fn open_lanes(&self) -> impl Iterator<Item = &Lane> {
        self.lanes.iter().filter(|lane| lane.closed.is_none())
    }
}
