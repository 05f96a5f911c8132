//! Runs a dispatcher against simulated providers, checking its promises at every launch.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::quota::status::LaneStatus;

/// A provider with limits that the dispatcher is not told. Times are in seconds.
#[derive(Debug, Clone)]
pub struct Provider {
    /// The median job, and the deviation of its logarithm.
    pub job: f64,
    pub spread: f64,
    /// The range of the time that a launch takes to arrive.
    pub launch: (f64, f64),
    /// From when it admits how many at once. With 0, it states when that ends.
    pub slots: Vec<(f64, u32)>,
    /// What it states when it is full.
    pub retry_after: Option<f64>,
    /// Launches a second, and their burst.
    pub bucket: Option<(f64, f64)>,
    /// It admits this many jobs in each period of this length.
    pub cap: Option<(u32, f64)>,
    /// When it throttles everything that is running.
    pub storms: Vec<f64>,
    /// The share of first tries that fail, one in eight of them by hanging for five jobs' time.
    pub flaky: f64,
    /// Every attempt ends this way.
    pub broken: Option<Outcome>,
}

impl Provider {
    pub fn with_jobs_of(job: f64) -> Self {
        Self {
            job,
            spread: 0.5,
            launch: (0.03 * job, 0.15 * job),
            slots: vec![(0.0, u32::MAX)],
            retry_after: Some(job / 4.0),
            bucket: None,
            cap: None,
            storms: Vec::new(),
            flaky: 0.0,
            broken: None,
        }
    }

    pub fn admitting(self, slots: u32) -> Self {
        Self { slots: vec![(0.0, slots)], ..self }
    }

    fn slots_at(&self, now: f64) -> u32 {
        self.slots.iter().rfind(|(since, _)| *since <= now).map_or(0, |&(_, slots)| slots)
    }
}

/// A provider with what it has admitted so far.
struct Server {
    provider: Provider,
    busy_until: Vec<f64>,
    /// The bucket's missing tokens, and when they were counted.
    drawn: (f64, f64),
    admitted_by_period: BTreeMap<u64, u32>,
}

impl Server {
    fn refusal(&mut self, now: f64) -> Option<Ending> {
        let provider = &self.provider;
        self.busy_until.retain(|&end| end > now);
        let slots = provider.slots_at(now);
        if slots == 0 {
            let reset = provider.slots.iter().find(|(since, _)| *since > now);
            return Some(ending(Outcome::RateLimited, reset.map(|(since, _)| since - now)));
        }
        if self.busy_until.len() >= slots as usize {
            return Some(ending(Outcome::RateLimited, provider.retry_after));
        }
        if let Some((rate, burst)) = provider.bucket {
            let drawn = (self.drawn.0 - rate * (now - self.drawn.1)).max(0.0) + 1.0;
            if drawn > burst {
                return Some(ending(Outcome::RateLimited, Some((drawn - burst) / rate)));
            }
            self.drawn = (drawn, now);
        }
        let (jobs, period) = provider.cap?;
        let admitted = self.admitted_by_period.entry((now / period) as u64).or_default();
        *admitted += 1;
        (*admitted > jobs).then(|| ending(Outcome::UsageCap, Some(period - now % period)))
    }
}

#[derive(Debug, Clone)]
pub struct Simulation {
    pub lanes: Vec<(LaneSpec, Provider)>,
    pub policy: Policy,
    pub learned: Learned,
    pub jobs: u64,
    pub files_per_job: u64,
    /// A job crashes if it holds one of these files.
    pub poison: BTreeSet<u64>,
}

#[derive(Debug, Default)]
pub struct Report {
    pub launches: u32,
    pub refused: u32,
    pub files_done: u64,
    pub files_set_aside: u64,
    pub stop: Option<StopReason>,
    pub seconds: f64,
    pub learned: Learned,
    pub lanes: Vec<LaneStatus>,
    /// The start and end of each admitted attempt.
    spans: Vec<(f64, f64)>,
    /// When the last job was first admitted.
    drained: f64,
}

enum Event {
    Arrives,
    Ends(Ending),
}

struct Run<'a> {
    setup: &'a Simulation,
    dispatcher: Dispatcher,
    servers: Vec<Server>,
    events: BTreeMap<(Timestamp, AttemptId), (Launch, Event)>,
    /// The files of each job that has not ended.
    files: BTreeMap<JobId, std::ops::Range<u64>>,
    submitted: u64,
    tried: BTreeSet<JobId>,
    /// The latest time that each account was told to wait for.
    stated: BTreeMap<&'a str, Timestamp>,
    dice: fastrand::Rng,
    report: Report,
}

impl Simulation {
    pub fn new(provider: Provider, ceiling: u32, jobs: u64) -> Self {
        Self {
            lanes: vec![(lane("a", 3, ceiling), provider)],
            policy: policy(),
            learned: Learned::default(),
            jobs,
            files_per_job: 1,
            poison: BTreeSet::new(),
        }
    }

    pub fn run(&self, seed: u64) -> Report {
        let specs = self.lanes.iter().map(|(spec, _)| spec.clone()).collect();
        let server = |(_, provider): &(LaneSpec, Provider)| Server {
            provider: provider.clone(),
            busy_until: Vec::new(),
            drawn: (0.0, 0.0),
            admitted_by_period: BTreeMap::new(),
        };
        let policy = Policy { seed, ..self.policy.clone() };
        let mut run = Run {
            setup: self,
            dispatcher: Dispatcher::new(specs, policy, &self.learned, at(0.0)),
            servers: self.lanes.iter().map(server).collect(),
            events: BTreeMap::new(),
            files: BTreeMap::new(),
            submitted: 0,
            tried: BTreeSet::new(),
            stated: BTreeMap::new(),
            dice: fastrand::Rng::with_seed(seed),
            report: Report::default(),
        };
        for first in (0..self.jobs).map(|index| index * self.files_per_job) {
            run.submit(first..first + self.files_per_job);
        }
        run.finish()
    }

    /// The share of the first provider's capacity in use, until every job had been started.
    pub fn capacity_use(&self, report: &Report) -> f64 {
        let (spec, provider) = &self.lanes[0];
        let begin = report.spans[0].0;
        if let Some((rate, burst)) = provider.bucket {
            return report.spans.len() as f64 / (burst + rate * (report.drained - begin));
        }
        let (mut used, mut offered) = (0.0, 0.0);
        let mut changes: Vec<_> =
            report.spans.iter().flat_map(|&(start, end)| [(start, 1), (end, -1)]).collect();
        changes.extend(provider.slots.iter().map(|&(since, _)| (since.max(begin), 0)));
        changes.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (mut busy, mut since) = (0, begin);
        for (time, change) in changes.into_iter().take_while(|(time, _)| *time <= report.drained) {
            let slots = f64::from(provider.slots_at(since).min(spec.ceiling));
            used += f64::from(busy).min(slots) * (time - since);
            offered += slots * (time - since);
            (busy, since) = (busy + change, time);
        }
        used / offered
    }
}

impl Run<'_> {
    fn submit(&mut self, files: std::ops::Range<u64>) {
        self.submitted += 1;
        // Earlier files go first, so that the halves of a job overtake the jobs behind it.
        let (input_tokens, splittable) = (1_000_000 - files.start, files.end - files.start > 1);
        self.dispatcher.submit(Job { input_tokens, splittable, ..job(self.submitted) });
        self.files.insert(JobId(self.submitted), files);
    }

    fn finish(mut self) -> Report {
        let mut now = at(0.0);
        loop {
            while let Some(launch) = self.dispatcher.poll_launch(now) {
                self.start(launch, now);
            }
            self.report.stop = self.dispatcher.stop_reason(now);
            if self.dispatcher.is_finished() || self.report.stop.is_some() {
                assert!(self.events.is_empty());
                assert_eq!(self.files.is_empty(), self.report.stop.is_none());
                return Report {
                    seconds: between(at(0.0), now).as_secs_f64(),
                    learned: self.dispatcher.learned(now),
                    lanes: self.dispatcher.status(now),
                    ..self.report
                };
            }
            let wake = self.dispatcher.next_wake(now);
            assert!(wake.is_none_or(|wake| wake > now), "a wake-up that allows no launch");
            let event = self.events.first_key_value().map(|(&(time, _), _)| time);
            now = wake.into_iter().chain(event).min().expect("work remains, but nothing is due");
            if event == Some(now) {
                match self.events.pop_first().unwrap().1 {
                    (launch, Event::Arrives) => self.arrive(launch, now),
                    (launch, Event::Ends(ending)) => self.end(launch, &ending, now),
                }
            }
        }
    }

    fn start(&mut self, launch: Launch, now: Timestamp) {
        let (spec, provider) = &self.setup.lanes[launch.lane.0];
        let running = self.events.values().filter(|(other, _)| other.lane == launch.lane).count();
        assert!(running < spec.ceiling as usize, "above the ceiling");
        assert!(self.events.values().all(|(other, _)| other.job != launch.job), "bought twice");
        assert!(self.stated.get(&*spec.account).is_none_or(|&until| until <= now), "in a cooldown");
        self.report.launches += 1;
        assert!(u64::from(self.report.launches) < 2000 + 50 * self.submitted, "the run spins");
        let (least, most) = provider.launch;
        let arrival = after(now, secs(least + self.dice.f64() * (most - least)));
        self.events.insert((arrival, launch.attempt), (launch, Event::Arrives));
    }

    fn arrive(&mut self, launch: Launch, time: Timestamp) {
        let now = between(at(0.0), time).as_secs_f64();
        let server = &mut self.servers[launch.lane.0];
        if let Some(refusal) = server.refusal(now) {
            self.report.refused += 1;
            return self.end(launch, &refusal, time);
        }
        let (provider, dice) = (&server.provider, &mut self.dice);
        let normal = (0..12).map(|_| dice.f64()).sum::<f64>() - 6.0;
        let mut end = now + provider.job * (provider.spread * normal).exp();
        let first_try = self.tried.insert(launch.job);
        let mut outcome = provider.broken.unwrap_or(Outcome::Success);
        if let Some(&storm) = provider.storms.iter().find(|&&storm| now < storm && storm < end) {
            (outcome, end) = (Outcome::RateLimited, storm);
        } else if self.setup.poison.range(self.files[&launch.job].clone()).next().is_some() {
            outcome = Outcome::Crash;
        } else if first_try && dice.f64() < provider.flaky {
            (outcome, end) = match dice.u8(0..8) {
                0 => (Outcome::Timeout, now + 5.0 * provider.job),
                1..4 => (Outcome::BadOutput, end),
                _ => (Outcome::Crash, end),
            };
        }
        server.busy_until.push(end);
        self.report.spans.push((now, end));
        if first_try {
            self.report.drained = now;
        }
        let stated = provider.retry_after.filter(|_| outcome == Outcome::RateLimited);
        let event = Event::Ends(ending(outcome, stated));
        self.events.insert((at(end).max(time), launch.attempt), (launch, event));
    }

    fn end(&mut self, launch: Launch, ending: &Ending, now: Timestamp) {
        if let Some(wait) = ending.retry_after {
            let account = &self.setup.lanes[launch.lane.0].0.account;
            let until = self.stated.entry(account).or_insert(now);
            *until = after(now, wait).max(*until);
        }
        let disposition = self.dispatcher.settle(launch.attempt, ending, now).unwrap();
        if matches!(disposition, Disposition::Requeued { .. }) {
            return;
        }
        let files = self.files.remove(&launch.job).expect("a job ended twice");
        match disposition {
            Disposition::Split => {
                let middle = files.start.midpoint(files.end);
                self.submit(files.start..middle);
                self.submit(middle..files.end);
            }
            Disposition::SetAside => self.report.files_set_aside += files.end - files.start,
            _ => self.report.files_done += files.end - files.start,
        }
    }
}
