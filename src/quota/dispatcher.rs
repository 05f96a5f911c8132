//! Admits launches, and answers each way in which an attempt can end.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use super::account::{Account, Setback};
use super::budget::Reservation;
use super::lane::Lane;
use super::learned::{Learned, account_key, window_key};
use super::queue::{Entry, Queue};
use super::spec::{AttemptId, Job, JobId, LaneId, LaneSpec, Policy};
use super::status::{LaneStatus, StopReason};
use super::timing::retry_delay;
use super::window::Ticket;
use crate::contract::{Ending, Outcome};
use crate::support::time::{after, between};

/// The failures after which a job is split or set aside.
const MOST_FAILURES: u32 = 3;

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
    /// The job is gone. The caller submits its halves before it settles another attempt.
    Split,
    SetAside,
}

struct Attempt {
    id: AttemptId,
    entry: Entry,
    lane: usize,
    started: Timestamp,
    ticket: Ticket,
    reservation: Reservation,
}

/// The queue and the quota of one run.
pub struct Dispatcher {
    policy: Policy,
    lanes: Vec<Lane>,
    accounts: Vec<Account>,
    queue: Queue,
    running: BTreeMap<AttemptId, Attempt>,
    attempts_begun: u64,
    attempts_withdrawn: u64,
    /// The packet that was split last. Jobs submitted since are taken to be its parts.
    last_split: Option<JobId>,
    /// The first setback since a job last came closer to its end.
    stalled_since: Option<Timestamp>,
    dice: fastrand::Rng,
}

impl Dispatcher {
    pub fn new(specs: Vec<LaneSpec>, policy: Policy, learned: &Learned, now: Timestamp) -> Self {
        let (mut lanes, mut accounts) = (Vec::new(), Vec::<Account>::new());
        for spec in specs {
            let key = account_key(&spec.account);
            let account = accounts.iter().position(|known| known.key == key).unwrap_or_else(|| {
                accounts.push(Account::new(key));
                accounts.len() - 1
            });
            lanes.push(Lane::new(spec, account, &policy, learned, now));
        }
        let mut dispatcher = Self {
            dice: fastrand::Rng::with_seed(policy.seed),
            policy,
            lanes,
            accounts,
            queue: Queue::default(),
            running: BTreeMap::new(),
            attempts_begun: 0,
            attempts_withdrawn: 0,
            last_split: None,
            stalled_since: None,
        };
        dispatcher.observe(learned, now);
        dispatcher
    }

    pub fn submit(&mut self, job: Job) {
        let packet = self.last_split.unwrap_or(job.id);
        self.queue.push(Entry { job, packet, failures: 0, setbacks: 0 });
    }

    /// The next attempt to start, on the first lane with room. Call it until `None` after every
    /// event, and at [`Self::next_wake`].
    pub fn poll_launch(&mut self, now: Timestamp) -> Option<Launch> {
        self.queue.release_due(now);
        (0..self.lanes.len()).find_map(|lane| self.launch_on(lane, now))
    }

    /// Ends an attempt. `None` if it is unknown, or has ended before.
    pub fn settle(
        &mut self,
        id: AttemptId,
        ending: &Ending,
        now: Timestamp,
    ) -> Option<Disposition> {
        let attempt = self.running.remove(&id)?;
        let lane = &mut self.lanes[attempt.lane];
        let disposition = match ending.outcome {
            Outcome::Success => self.accept(&attempt, ending, now),
            Outcome::RateLimited | Outcome::Overloaded | Outcome::Network | Outcome::UsageCap => {
                self.cool_down(&attempt, ending, now)
            }
            Outcome::Auth | Outcome::Billing | Outcome::ConfigError => {
                lane.closed.get_or_insert_with(|| explain(ending));
                self.queue.push(attempt.entry);
                Disposition::Requeued { retry_at: None }
            }
            Outcome::ContextTooLong => {
                lane.budget.refund(attempt.reservation, ending.usage, now);
                self.give_up(attempt.entry)
            }
            Outcome::Refused => self.charge(&attempt, ending, 1, now),
            Outcome::BadOutput
            | Outcome::Crash
            | Outcome::Timeout
            | Outcome::Killed
            | Outcome::RunCap => self.charge(&attempt, ending, MOST_FAILURES, now),
        };
        self.release(&attempt, true, now);
        Some(disposition)
    }

    /// Forgets an attempt that never reached the provider, and its job. Nothing is learned.
    pub fn withdraw(&mut self, id: AttemptId) {
        let Some(attempt) = self.running.remove(&id) else { return };
        self.attempts_withdrawn += 1;
        let budget = &mut self.lanes[attempt.lane].budget;
        budget.refund(attempt.reservation, Default::default(), attempt.started);
        self.release(&attempt, false, attempt.started);
    }

    /// When time alone may next allow a launch.
    pub fn next_wake(&self, now: Timestamp) -> Option<Timestamp> {
        let lanes = self.lanes.iter().filter_map(|lane| {
            let (_, entry) = self.queue.peek(lane.health.in_doubt())?;
            self.ready_at(lane, &entry, now)
        });
        lanes.chain(self.queue.next_due()).min().map(|wake| wake.max(now))
    }

    pub fn is_finished(&self) -> bool {
        self.queue.len() == 0 && self.running.is_empty()
    }

    /// `Some` only when work remains, nothing is running, and nothing more can launch.
    pub fn stop_reason(&self, now: Timestamp) -> Option<StopReason> {
        if self.is_finished() || !self.running.is_empty() {
            return None;
        }
        let open = || self.open_lanes().map(|lane| &self.accounts[lane.account]);
        let Some(cool_at) = open().map(Account::cool_at).min() else {
            let closed = |lane: &Lane| Some((lane.spec.name.clone(), lane.closed.clone()?));
            return Some(StopReason::LanesClosed(self.lanes.iter().filter_map(closed).collect()));
        };
        if let Some(limit) = self.spent_launch_limit() {
            return Some(StopReason::MaxLaunches(limit));
        }
        open().all(|account| self.is_overdue(account, now)).then(|| StopReason::WaitTooLong {
            resumes_at: cool_at.max(now),
            max_wait: self.policy.max_wait,
        })
    }

    /// One entry for each lane, in the order of their specs.
    pub fn status(&self, now: Timestamp) -> Vec<LaneStatus> {
        let status = |lane: &Lane| LaneStatus {
            name: lane.spec.name.clone(),
            window: lane.window.size(),
            running: lane.running,
            resumes_at: Some(self.accounts[lane.account].cool_at()).filter(|&time| time > now),
            closed: lane.closed.clone(),
        };
        self.lanes.iter().map(status).collect()
    }

    /// An estimate at today's windows, once a job has been timed.
    pub fn time_left(&self, now: Timestamp) -> Option<Duration> {
        let mut lanes: Vec<(f64, f64)> = self
            .open_lanes()
            .filter_map(|lane| {
                let job = lane.timing.measured_job()?.as_secs_f64().max(f64::EPSILON);
                let wait = between(now, self.accounts[lane.account].cool_at());
                Some((wait.as_secs_f64(), f64::from(lane.window.size()) / job))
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
        for lane in self.lanes.iter().filter(|lane| lane.spec.metered) {
            let account = &self.accounts[lane.account];
            learned.lanes.extend(lane.window.record().map(|it| (window_key(&lane.spec), it)));
            learned.cooldowns.extend(account.record().map(|it| (account.key.clone(), it)));
        }
        learned.drop_implausible(now);
        learned
    }

    /// Takes in the cooldowns that other runs have recorded.
    pub fn observe(&mut self, learned: &Learned, now: Timestamp) {
        for lane in &self.lanes {
            let account = &mut self.accounts[lane.account];
            if let Some(cooldown) = learned.cooldown(&lane.spec, now)
                && account.adopt(cooldown, &lane.timing, now)
            {
                account.stalled = true;
                self.stalled_since.get_or_insert(now);
            }
        }
    }

    fn open_lanes(&self) -> impl Iterator<Item = &Lane> {
        self.lanes.iter().filter(|lane| lane.closed.is_none())
    }

    fn spent_launch_limit(&self) -> Option<u64> {
        let launches = self.attempts_begun - self.attempts_withdrawn;
        self.policy.max_launches.filter(|&limit| launches >= limit)
    }

    /// Whether waiting for this account would take the run beyond its longest wait.
    fn is_overdue(&self, account: &Account, now: Timestamp) -> bool {
        let deadline = after(self.stalled_since.unwrap_or(now), self.policy.max_wait);
        account.cool_at() > deadline.max(now) || (account.stalled && account.cool_at() > deadline)
    }

    fn ready_at(&self, lane: &Lane, entry: &Entry, now: Timestamp) -> Option<Timestamp> {
        let account = &self.accounts[lane.account];
        if self.spent_launch_limit().is_some() || self.is_overdue(account, now) {
            return None;
        }
        Some(lane.ready_at(entry.job.input_tokens)?.max(account.ready_at()))
    }

    fn launch_on(&mut self, index: usize, now: Timestamp) -> Option<Launch> {
        let lane = &self.lanes[index];
        let (rank, entry) = self.queue.peek(lane.health.in_doubt())?;
        self.ready_at(lane, &entry, now).filter(|&ready| ready <= now)?;

        let (id, lane) = (AttemptId(self.attempts_begun + 1), &mut self.lanes[index]);
        let reservation = lane.budget.reserve(id, entry.job.input_tokens, now)?;
        self.attempts_begun += 1;
        self.queue.remove(rank);
        lane.running += 1;
        lane.health.on_launch(id);
        let ticket = lane.window.on_launch(lane.running, now);
        self.accounts[lane.account].on_launch(id, &lane.timing, now);
        self.running
            .insert(id, Attempt { id, entry, lane: index, started: now, ticket, reservation });
        Some(Launch { attempt: id, job: entry.job.id, lane: LaneId(index) })
    }

    fn accept(&mut self, attempt: &Attempt, ending: &Ending, now: Timestamp) -> Disposition {
        let lane = &mut self.lanes[attempt.lane];
        lane.timing.on_success(between(attempt.started, now));
        lane.health.on_success();
        lane.budget.settle(attempt.reservation, ending.usage, now);
        lane.budget.calibrate(attempt.reservation, ending.usage);
        if lane.adaptive {
            lane.window.on_success(attempt.ticket, lane.running, &lane.timing, now);
        }
        self.accounts[lane.account].on_success(&lane.timing, now);
        self.note_progress();
        Disposition::Done
    }

    /// The provider turned the attempt away. The job is not charged.
    fn cool_down(&mut self, attempt: &Attempt, ending: &Ending, now: Timestamp) -> Disposition {
        let lane = &mut self.lanes[attempt.lane];
        let stated_wait = ending.retry_after.filter(|wait| !wait.is_zero());
        let is_throttle = matches!(ending.outcome, Outcome::RateLimited | Outcome::Overloaded);
        let is_pause = !is_throttle || stated_wait.is_some_and(|wait| lane.timing.is_pause(wait));
        lane.timing.on_refusal(between(attempt.started, now));
        lane.budget.refund(attempt.reservation, ending.usage, now);
        if lane.adaptive && is_throttle {
            let others = lane.running - 1;
            if is_pause {
                lane.window.on_pause(attempt.ticket, others, now);
            } else {
                lane.window.on_throttle(attempt.ticket, others, now);
            }
        }
        let account = &mut self.accounts[lane.account];
        let setback = Setback { attempt: attempt.id, stated_wait, is_pause, dice: self.dice.f64() };
        account.on_setback(setback, &lane.timing, now);
        account.stalled = true;
        self.stalled_since.get_or_insert(now);
        let setbacks = attempt.entry.setbacks.saturating_add(1);
        self.queue.push(Entry { setbacks, ..attempt.entry });
        Disposition::Requeued { retry_at: Some(account.cool_at()) }
    }

    /// The attempt failed, and the job may be the cause. It is given up at `most` failures.
    fn charge(
        &mut self,
        attempt: &Attempt,
        ending: &Ending,
        most: u32,
        now: Timestamp,
    ) -> Disposition {
        let lane = &mut self.lanes[attempt.lane];
        lane.budget.settle(attempt.reservation, ending.usage, now);
        lane.health.on_failure(attempt.entry.packet, &explain(ending));
        let failures = attempt.entry.failures + 1;
        if failures >= most {
            return self.give_up(attempt.entry);
        }
        self.note_progress();
        let retry_at = after(now, retry_delay(failures));
        self.queue.push_delayed(Entry { failures, ..attempt.entry }, retry_at);
        Disposition::Requeued { retry_at: Some(retry_at) }
    }

    fn give_up(&mut self, entry: Entry) -> Disposition {
        self.note_progress();
        if !entry.job.splittable {
            return Disposition::SetAside;
        }
        self.last_split = Some(entry.packet);
        Disposition::Split
    }

    /// A charged failure is progress too: a job can have only so many.
    fn note_progress(&mut self) {
        self.stalled_since = None;
        self.accounts.iter_mut().for_each(|account| account.stalled = false);
    }

    fn release(&mut self, attempt: &Attempt, reached: bool, now: Timestamp) {
        let lane = &mut self.lanes[attempt.lane];
        lane.running -= 1;
        lane.health.on_end(attempt.id);
        if lane.running == 0 && lane.closed.is_none() {
            lane.closed = lane.health.diagnosis();
        }
        self.accounts[lane.account].on_end(attempt.id, reached, now);
    }
}

fn explain(ending: &Ending) -> String {
    if ending.detail.is_empty() { ending.outcome.to_string() } else { ending.detail.clone() }
}
