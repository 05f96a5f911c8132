//! Runs the scheduler against simulated providers, checking its promises at every step.

use std::collections::{BTreeMap, BTreeSet};

use super::*;
use crate::contract::Limit;
use std::ops::Range;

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
    /// Whether the bucket counts a job by its size, of which the mean is 1, and whether it says so.
    pub counts_tokens: Option<Limit>,
    /// It works on this many jobs at once, queues the rest, and its clients give up after this long.
    pub queue: Option<(usize, f64)>,
    /// It admits this many jobs in each period of this length.
    pub cap: Option<(u32, f64)>,
    /// When it throttles everything that is running.
    pub storms: Vec<f64>,
    /// The share of first tries that fail, one in eight of them by hanging for five jobs' time.
    pub flaky: f64,
    /// Every attempt ends this way.
    pub broken: Option<Outcome>,
    /// The share of answers that cover only one task.
    pub partial: f64,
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
            counts_tokens: None,
            queue: None,
            cap: None,
            storms: Vec::new(),
            flaky: 0.0,
            broken: None,
            partial: 0.0,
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
    fn refusal(&mut self, size: f64, now: f64) -> Option<Ending> {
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
            let drawn = (self.drawn.0 - rate * (now - self.drawn.1)).max(0.0)
                + provider.counts_tokens.map_or(1.0, |_| size);
            if drawn > burst {
                let wait = provider.retry_after.map(|_| (drawn - burst) / rate);
                let limit = provider.counts_tokens.unwrap_or(Limit::Unnamed);
                return Some(Ending { limit, ..ending(Outcome::RateLimited, wait) });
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
    /// A job overflows the context if it holds one of these files, unless it is shortened.
    pub long: BTreeSet<u64>,
    /// When the run is interrupted.
    pub halt_at: Option<f64>,
}

#[derive(Debug, Default)]
pub struct Report {
    pub launches: u32,
    pub refused: u32,
    pub files_done: u64,
    pub files_set_aside: u64,
    /// The files whose failures count against them.
    pub counted: BTreeSet<u64>,
    pub stop: Option<StopReason>,
    pub seconds: f64,
    pub learned: Learned,
    pub lanes: Vec<LaneStatus>,
    /// The start and end of each admitted attempt.
    spans: Vec<(f64, f64)>,
    /// When the last job was first admitted.
    drained: f64,
}

const TASKS: usize = 3;

#[derive(Debug, Clone, PartialEq)]
struct Files {
    range: Range<u64>,
    tasks: usize,
    is_shortened: bool,
    tokens: u64,
}

impl Work for Files {
    fn job(&self, id: JobId) -> Job {
        // Earlier files go first, so that the halves of a job overtake the jobs behind it.
        Job { input_tokens: self.tokens - self.range.start, ..job(id.0) }
    }

    fn open_tasks(&self) -> usize {
        self.tasks
    }

    fn halves(&self) -> Option<[Self; 2]> {
        let Range { start, end } = self.range;
        let middle = start.midpoint(end);
        (middle > start).then(|| [start..middle, middle..end].map(|range| Self { range, ..*self }))
    }

    fn parts(&self) -> Option<Vec<Self>> {
        (!self.is_shortened).then(|| vec![Self { is_shortened: true, ..self.clone() }])
    }
}

struct InFlight {
    lane: usize,
    work: Files,
    /// How it will end and how many tasks it answers, once it has reached its provider.
    end: Option<(Ending, usize)>,
}

struct Run<'a> {
    setup: &'a Simulation,
    servers: Vec<Server>,
    /// The running attempts, by the time of their arrival or their end.
    in_flight: BTreeMap<(Timestamp, AttemptId), InFlight>,
    /// The number of tasks that each file still needs. A file leaves when it is done or set aside.
    open: BTreeMap<u64, usize>,
    tried: BTreeSet<(u64, u64)>,
    /// The latest time that each account was told to wait for.
    stated: BTreeMap<&'a str, Timestamp>,
    working_lanes: BTreeSet<usize>,
    last_lane: usize,
    /// The lane on which each file was set aside.
    set_aside: BTreeMap<u64, usize>,
    rng: fastrand::Rng,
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
            long: BTreeSet::new(),
            halt_at: None,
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
        let planned = (0..self.jobs).map(|index| Files {
            range: index * self.files_per_job..(index + 1) * self.files_per_job,
            tasks: TASKS,
            is_shortened: false,
            // Sizes fall from 1.8 to 0.2 of the mean, as the largest packets go first.
            tokens: match self.lanes[0].1.counts_tokens {
                Some(_) => 1_800_000 - 1_600_000 * index / self.jobs,
                None => 1_000_000,
            },
        });
        let run = Run {
            setup: self,
            servers: self.lanes.iter().map(server).collect(),
            in_flight: BTreeMap::new(),
            open: (0..self.jobs * self.files_per_job).map(|file| (file, TASKS)).collect(),
            tried: BTreeSet::new(),
            stated: BTreeMap::new(),
            working_lanes: BTreeSet::new(),
            last_lane: 0,
            set_aside: BTreeMap::new(),
            rng: fastrand::Rng::with_seed(seed),
            report: Report::default(),
        };
        run.finish(Scheduler::new(specs, policy, &self.learned, Usage::default(), planned, at(0.0)))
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
    fn finish(mut self, mut scheduler: Scheduler<Files>) -> Report {
        let (mut now, mut event) = (at(0.0), Event::Wake);
        let mut halt = self.setup.halt_at.map(at);
        loop {
            let mut wake = None;
            for effect in scheduler.on(event, now) {
                match effect {
                    Effect::WakeAt(time) => wake = Some(time),
                    Effect::Idle(stop) => return self.conclude(stop, now),
                    Effect::Launch { .. } if halt != self.setup.halt_at.map(at) => {
                        panic!("a launch after the halt")
                    }
                    effect => self.perform(effect, now),
                }
            }
            assert!(wake.is_none_or(|wake| wake > now), "a wake-up that allows no launch");
            event = loop {
                let next = self.in_flight.first_key_value().map(|(&(time, _), _)| time);
                now = wake.into_iter().chain(next).min().expect("work remains, but nothing is due");
                if let Some(time) = halt.take_if(|time| *time < now) {
                    now = time;
                    break Event::Halt;
                }
                if next != Some(now) {
                    break Event::Wake;
                }
                let ((_, attempt), flight) = self.in_flight.pop_first().unwrap();
                match flight.end.clone() {
                    None => self.arrive(attempt, flight, now),
                    Some((ending, tasks)) => break self.end(attempt, flight, ending, tasks, now),
                }
            };
        }
    }

    fn conclude(self, stop: Option<StopReason>, now: Timestamp) -> Report {
        assert!(self.in_flight.is_empty());
        assert!(self.setup.halt_at.is_some() || self.open.is_empty() == stop.is_none());
        let at_fault = self.set_aside.iter().filter(|(_, lane)| self.working_lanes.contains(lane));
        let at_fault: BTreeSet<_> = at_fault.map(|(&file, _)| file).collect();
        assert_eq!(self.report.counted, at_fault, "a failure counts only if its lane worked");
        Report { stop, seconds: between(at(0.0), now).as_secs_f64(), ..self.report }
    }

    fn perform(&mut self, effect: Effect<Files>, now: Timestamp) {
        match effect {
            Effect::Launch { attempt, lane, work, .. } => self.start(attempt, lane.0, work, now),
            Effect::SetAside { work: Files { range, .. }, counts, .. } => {
                assert_eq!(range.end - range.start, 1, "only a single file is set aside");
                self.open.remove(&range.start).expect("a file ended twice");
                self.set_aside.insert(range.start, self.last_lane);
                self.report.files_set_aside += 1;
                self.report.counted.extend(counts.then_some(range.start));
            }
            Effect::CountFailure(work) => assert!(self.report.counted.insert(work.range.start)),
            Effect::Save(learned) => self.report.learned = learned,
            Effect::LaneChanged(status) => {
                match self.report.lanes.iter_mut().find(|it| it.name == status.name) {
                    Some(known) => *known = status,
                    None => self.report.lanes.push(status),
                }
            }
            _ => {}
        }
    }

    fn start(&mut self, attempt: AttemptId, lane: usize, work: Files, now: Timestamp) {
        let (spec, provider) = &self.setup.lanes[lane];
        let running = self.in_flight.values().filter(|other| other.lane == lane).count();
        assert!(running < spec.ceiling as usize, "above the ceiling");
        for file in work.range.clone() {
            assert_eq!(self.open.get(&file), Some(&work.tasks), "answered, or lost a task");
            assert!(self.in_flight.values().all(|it| !it.work.range.contains(&file)), "paid twice");
        }
        assert!(self.stated.get(&*spec.account).is_none_or(|&until| until <= now), "in a cooldown");
        self.report.launches += 1;
        let files = self.setup.jobs * self.setup.files_per_job;
        assert!(u64::from(self.report.launches) < 2000 + 50 * files, "the run spins");
        let (least, most) = provider.launch;
        let arrival = after(now, secs(least + self.rng.f64() * (most - least)));
        self.in_flight.insert((arrival, attempt), InFlight { lane, work, end: None });
    }

    fn arrive(&mut self, attempt: AttemptId, flight: InFlight, time: Timestamp) {
        let now = between(at(0.0), time).as_secs_f64();
        let server = &mut self.servers[flight.lane];
        if let Some(refusal) = server.refusal(flight.work.tokens as f64 / 1e6, now) {
            self.report.refused += 1;
            self.in_flight.insert((time, attempt), InFlight { end: Some((refusal, 0)), ..flight });
            return;
        }
        let (provider, rng, work) = (&server.provider, &mut self.rng, &flight.work);
        let holds = |files: &BTreeSet<u64>| files.range(work.range.clone()).next().is_some();
        let normal = (0..12).map(|_| rng.f64()).sum::<f64>() - 6.0;
        let mut end = now + provider.job * (provider.spread * normal).exp();
        let first_try = self.tried.insert((work.range.start, work.range.end));
        let (mut outcome, mut answered) = (provider.broken.unwrap_or(Outcome::Success), 0);
        if let Some(&storm) = provider.storms.iter().find(|&&storm| now < storm && storm < end) {
            (outcome, end) = (Outcome::RateLimited, storm);
        } else if holds(&self.setup.poison) {
            outcome = Outcome::Crash;
        } else if holds(&self.setup.long) && !work.is_shortened {
            outcome = Outcome::ContextTooLong;
        } else if first_try && rng.f64() < provider.flaky {
            (outcome, end) = match rng.u8(0..8) {
                0 => (Outcome::Timeout, now + 5.0 * provider.job),
                1..4 => (Outcome::BadOutput, end),
                _ => (Outcome::Crash, end),
            };
        } else if outcome == Outcome::Success {
            let is_partial = provider.partial > 0.0 && rng.f64() < provider.partial;
            (outcome, answered) =
                if is_partial { (Outcome::BadOutput, 1) } else { (outcome, work.tasks) };
        }
        if let Some((slots, timeout)) = provider.queue {
            server.busy_until.sort_by(|a, b| b.total_cmp(a));
            let start = server.busy_until.get(slots - 1).copied().unwrap_or(now);
            end += start - now;
            server.busy_until.push(end);
            if end > now + timeout {
                (outcome, answered, end) = (Outcome::Timeout, 0, now + timeout);
            }
        } else {
            server.busy_until.push(end);
        }
        self.report.spans.push((now, end));
        if first_try {
            self.report.drained = now;
        }
        let stated = provider.retry_after.filter(|_| outcome == Outcome::RateLimited);
        let flight = InFlight { end: Some((ending(outcome, stated), answered)), ..flight };
        self.in_flight.insert((at(end).max(time), attempt), flight);
    }

    fn end(
        &mut self,
        attempt: AttemptId,
        InFlight { lane, work, .. }: InFlight,
        ending: Ending,
        answered: usize,
        now: Timestamp,
    ) -> Event<Files> {
        if let Some(wait) = ending.retry_after {
            let until = self.stated.entry(&self.setup.lanes[lane].0.account).or_insert(now);
            *until = after(now, wait).max(*until);
        }
        if answered > 0 || matches!(ending.outcome, Outcome::Refused | Outcome::ContextTooLong) {
            self.working_lanes.insert(lane);
        }
        self.last_lane = lane;
        let rest = Files { tasks: work.tasks - answered, ..work };
        for file in rest.range.clone() {
            self.open.remove(&file).expect("a file ended twice");
            self.open.extend((rest.tasks > 0).then_some((file, rest.tasks)));
            self.report.files_done += u64::from(rest.tasks == 0);
        }
        Event::Ended { attempt, ending, rest, follow_ups: Vec::new() }
    }
}
