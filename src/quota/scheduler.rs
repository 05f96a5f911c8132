//! The whole policy of a run, as a function from an event and the time to effects.
//!
//! The [`Dispatcher`] decides when a job launches. This file decides what becomes of the work in
//! it: what is left after a partial answer, what is split or set aside, and who is at fault.

use std::collections::{HashMap, HashSet, VecDeque};
use std::time::Duration;

use jiff::Timestamp;

use super::allowance::Allowance;
use super::dispatcher::{Dispatcher, Disposition};
use super::learned::Learned;
use super::peers::Presence;
use super::spec::{AttemptId, Job, JobId, LaneId, LaneSpec, Policy, Signal};
use super::status::{LaneStatus, StopReason};
use crate::contract::{Ending, Outcome, Usage};

/// What one attempt is asked to do.
pub trait Work: Clone {
    /// How the work is ranked and routed.
    fn job(&self, id: JobId) -> Job;
    /// The number of its tasks that still need an answer.
    fn open_tasks(&self) -> usize;
    fn halves(&self) -> Option<[Self; 2]>;
    /// For work that has no halves and is too long for a prompt, the parts of its one file.
    fn parts(&self) -> Option<Vec<Self>>;
}

pub enum Event<W> {
    /// An attempt has ended and is stored. It left `rest` unanswered, and calls for `follow_ups`.
    Ended {
        attempt: AttemptId,
        ending: Ending,
        rest: W,
        follow_ups: Vec<W>,
    },
    /// An attempt was not started, since only `rest` of its work is still valid.
    Withdrawn {
        attempt: AttemptId,
        rest: W,
    },
    Signal(AttemptId, Signal),
    /// A running attempt wants to send a request of about this many tokens.
    Request {
        attempt: AttemptId,
        tokens: u64,
    },
    /// Time has passed.
    Wake,
    /// Nothing more may launch.
    Halt,
}

/// The effects of an event are performed in order.
#[derive(Debug, PartialEq)]
pub enum Effect<W> {
    /// The attempt of [`Event::Ended`] is accounted for, and its work waits until `retry_at`.
    Settled {
        retry_at: Option<Timestamp>,
    },
    Split {
        work: W,
        into: Vec<W>,
    },
    /// The run gives up on the work. Later runs hold that against it only if it `counts`.
    SetAside {
        work: W,
        reason: String,
        counts: bool,
    },
    /// The lane has worked since this work was set aside on it, so the failure counts after all.
    CountFailure(W),
    /// Other runs should know this.
    Save(Learned),
    Launch {
        attempt: AttemptId,
        lane: LaneId,
        work: W,
        max_cost_usd: Option<f64>,
    },
    /// The attempt may send its request.
    Admit(AttemptId),
    /// The attempt must end now, or the budget would be exceeded.
    Stop(AttemptId),
    LaneChanged(LaneStatus),
    Backlog {
        jobs: usize,
        tasks: usize,
        time_left: Option<Duration>,
    },
    /// [`Event::Wake`] is due at this time, unless another event comes first.
    WakeAt(Timestamp),
    /// Nothing is running and nothing will launch.
    Idle(Option<StopReason>),
}

struct OpenJob<W> {
    work: W,
    /// The planned job that this one is a part of.
    packet: JobId,
}

/// Whether a failure is the fault of the work or of the provider. This is the one rule: it counts
/// against the work only if its lane has worked in this run, before the failure or after it.
enum LaneRecord<W> {
    Worked,
    /// Holds what was set aside on the lane so far.
    Unproven(Vec<W>),
}

pub struct Scheduler<W> {
    dispatcher: Dispatcher,
    /// Every job that is queued, delayed or running.
    jobs: HashMap<JobId, OpenJob<W>>,
    running: HashMap<AttemptId, (JobId, LaneId)>,
    records: Vec<LaneRecord<W>>,
    allowances: Vec<Allowance>,
    /// The running attempts that have been told to end, and may send nothing more.
    stopped: HashSet<AttemptId>,
    /// For each lane, the attempts that wait to send a request, with its tokens.
    requests: Vec<VecDeque<(AttemptId, u64)>>,
    /// For each lane, the largest job that its context is known to hold.
    room: Vec<u64>,
    open_tasks: usize,
    submitted: u64,
    is_halted: bool,
    saved: Learned,
    announced: Vec<LaneStatus>,
    effects: Vec<Effect<W>>,
}

impl<W: Work> Scheduler<W> {
    /// `spent` is what the run has spent before this scheduler was built.
    pub fn new(
        lanes: Vec<LaneSpec>,
        policy: Policy,
        learned: &Learned,
        spent: Usage,
        planned: impl IntoIterator<Item = W>,
        now: Timestamp,
    ) -> Self {
        let mut scheduler = Self {
            records: lanes.iter().map(|_| LaneRecord::Unproven(Vec::new())).collect(),
            room: vec![u64::MAX; lanes.len()],
            allowances: lanes.iter().map(|_| Allowance::default()).collect(),
            requests: vec![VecDeque::new(); lanes.len()],
            dispatcher: Dispatcher::new(lanes, policy, learned, now),
            jobs: HashMap::new(),
            running: HashMap::new(),
            open_tasks: 0,
            stopped: HashSet::new(),
            submitted: 0,
            is_halted: false,
            saved: Learned::default(),
            announced: Vec::new(),
            effects: Vec::new(),
        };
        scheduler.dispatcher.spent(spent);
        planned.into_iter().for_each(|work| scheduler.submit(work, None, None));
        scheduler
    }

    /// Takes in what other runs have recorded, and the load of those that are live.
    pub fn observe(&mut self, learned: &Learned, others: &[Presence], now: Timestamp) {
        self.dispatcher.observe(learned, others, now);
    }

    pub fn presence(&self, now: Timestamp) -> Presence {
        self.dispatcher.presence(now)
    }

    pub fn on(&mut self, event: Event<W>, now: Timestamp) -> Vec<Effect<W>> {
        match event {
            Event::Ended { attempt, ending, rest, follow_ups } => {
                if let Some(lane) = self.settle(attempt, ending, rest, now) {
                    follow_ups.into_iter().for_each(|work| self.submit(work, None, Some(lane)));
                }
            }
            Event::Withdrawn { attempt, rest } => {
                self.dispatcher.withdraw(attempt);
                if let Some((.., open)) = self.take(attempt) {
                    self.submit(rest, Some(open.packet), None);
                }
            }
            Event::Signal(attempt, Signal::Throttled(ending)) => {
                self.dispatcher.throttled(attempt, &ending, now);
            }
            Event::Signal(attempt, Signal::NearCap { used, resets_at }) => {
                self.dispatcher.near_cap(attempt, used, resets_at, now);
            }
            Event::Signal(attempt, Signal::Limits(limits)) => {
                self.dispatcher.learn_limits(attempt, limits, now);
            }
            Event::Signal(attempt, Signal::Spent(usage)) => {
                let stopped = self.dispatcher.on_spending(attempt, usage);
                self.stopped.extend(&stopped);
                self.requests
                    .iter_mut()
                    .for_each(|waiting| waiting.retain(|(it, _)| !stopped.contains(it)));
                self.effects.extend(stopped.into_iter().map(Effect::Stop));
            }
            Event::Signal(attempt, Signal::Answered { readings, is_refused }) => {
                if let Some((_, lane)) = self.running.get(&attempt) {
                    self.allowances[lane.0].on_response(attempt, readings, is_refused, now);
                }
            }
            Event::Request { attempt, tokens } => {
                if let Some((_, lane)) =
                    self.running.get(&attempt).filter(|_| !self.stopped.contains(&attempt))
                {
                    self.requests[lane.0].push_back((attempt, tokens));
                }
            }
            Event::Wake => {}
            Event::Halt => self.is_halted = true,
        }
        self.advance(now);
        std::mem::take(&mut self.effects)
    }

    /// Queues `work`, as a part of `packet` if one is given. A second opinion should `avoid` the
    /// lane that gave the first.
    fn submit(&mut self, work: W, packet: Option<JobId>, avoid: Option<LaneId>) {
        if work.open_tasks() > 0 {
            self.submitted += 1;
            let job = work.job(JobId(self.submitted));
            let packet = packet.unwrap_or(job.id);
            self.dispatcher.submit(Job { avoid: avoid.or(job.avoid), ..job }, packet);
            self.put(job.id, OpenJob { work, packet });
        }
    }

    fn put(&mut self, id: JobId, open: OpenJob<W>) {
        self.open_tasks += open.work.open_tasks();
        self.jobs.insert(id, open);
    }

    fn take(&mut self, attempt: AttemptId) -> Option<(JobId, LaneId, OpenJob<W>)> {
        let (id, lane) = self.running.remove(&attempt)?;
        let open = self.jobs.remove(&id)?;
        self.open_tasks -= open.work.open_tasks();
        Some((id, lane, open))
    }

    /// Gives the attempt's lane, or `None` if the attempt is not running.
    fn settle(
        &mut self,
        attempt: AttemptId,
        mut ending: Ending,
        rest: W,
        now: Timestamp,
    ) -> Option<LaneId> {
        use Outcome::{BadOutput, ContextTooLong, Killed, Refused, Success};
        let (id, lane, OpenJob { work, packet }) = self.take(attempt)?;
        self.stopped.remove(&attempt);
        self.requests[lane.0].retain(|(waiting, _)| *waiting != attempt);
        self.allowances[lane.0].on_response(attempt, Default::default(), false, now);
        if let Some(context) = ending.context_tokens {
            // The agent's own instructions and tools take a share of the context.
            self.room[lane.0] = self.room[lane.0].min(context / 4 * 3);
        }
        // A partial answer is progress, so the rest starts again with no failure charged to it.
        if matches!(ending.outcome, BadOutput | Refused) && rest.open_tasks() < work.open_tasks() {
            ending.outcome = Success;
        }
        // A provider that turns one packet down for its content or its length is working.
        if matches!(ending.outcome, Success | Refused | ContextTooLong) {
            self.note_lane_worked(lane);
        }
        // An attempt that the run ended itself says nothing about its work.
        let disposition = if self.is_halted && ending.outcome == Killed {
            self.dispatcher.withdraw(attempt);
            Disposition::Requeued { retry_at: None }
        } else {
            self.dispatcher.settle(attempt, &ending, now)?
        };
        let retry_at = match disposition {
            Disposition::Requeued { retry_at } => retry_at,
            Disposition::Done | Disposition::GivenUp => None,
        };
        self.effects.push(Effect::Settled { retry_at });
        match disposition {
            Disposition::Done => self.submit(rest, Some(packet), None),
            Disposition::Requeued { .. } => self.put(id, OpenJob { work: rest, packet }),
            Disposition::GivenUp => self.give_up(rest, packet, lane, &ending),
        }
        Some(lane)
    }

    fn give_up(&mut self, work: W, packet: JobId, lane: LaneId, ending: &Ending) {
        if !self.split(&work, packet, ending.outcome == Outcome::ContextTooLong) {
            let counts = match &mut self.records[lane.0] {
                LaneRecord::Worked => true,
                LaneRecord::Unproven(set_aside) => {
                    set_aside.push(work.clone());
                    false
                }
            };
            let reason = format!("{}: {}", ending.outcome, ending.detail);
            self.effects.push(Effect::SetAside { work, reason, counts });
        }
    }

    /// Queues the pieces of `work`, and says whether it has any.
    fn split(&mut self, work: &W, packet: JobId, is_too_long: bool) -> bool {
        let pieces = work.halves().map(Vec::from).or_else(|| is_too_long.then(|| work.parts())?);
        let Some(into) = pieces else { return false };
        into.iter().for_each(|piece| self.submit(piece.clone(), Some(packet), None));
        self.effects.push(Effect::Split { work: work.clone(), into });
        true
    }

    fn note_lane_worked(&mut self, lane: LaneId) {
        let record = std::mem::replace(&mut self.records[lane.0], LaneRecord::Worked);
        if let LaneRecord::Unproven(set_aside) = record {
            self.effects.extend(set_aside.into_iter().map(Effect::CountFailure));
        }
    }

    /// Lets the requests go that their lanes have room for, in order. Says when the next one fits.
    fn admit_requests(&mut self, now: Timestamp) -> Option<Timestamp> {
        let mut next = Vec::new();
        for (index, (waiting, allowance)) in
            self.requests.iter_mut().zip(&mut self.allowances).enumerate()
        {
            while let Some(&(attempt, tokens)) = waiting.front().filter(|_| !self.is_halted) {
                let ready = allowance
                    .ready_at(tokens)
                    .map(|at| at.max(self.dispatcher.resumes_at(LaneId(index))));
                if ready.is_none_or(|at| at > now) {
                    next.extend(ready);
                    break;
                }
                allowance.on_request(attempt, tokens, now);
                waiting.pop_front();
                self.effects.push(Effect::Admit(attempt));
            }
        }
        next.into_iter().min()
    }

    /// Launches what may be launched, and says what has changed and what the run waits for.
    fn advance(&mut self, now: Timestamp) {
        let learned = self.dispatcher.learned(now);
        if learned != self.saved {
            self.saved = learned.clone();
            self.effects.push(Effect::Save(learned));
        }
        while !self.is_halted
            && let Some(launch) = self.dispatcher.poll_launch(now)
        {
            let (attempt, lane) = (launch.attempt, launch.lane);
            self.running.insert(attempt, (launch.job, lane));
            let (work, packet) =
                (self.jobs[&launch.job].work.clone(), self.jobs[&launch.job].packet);
            let is_too_long = work.job(launch.job).input_tokens > self.room[lane.0];
            if is_too_long && self.split(&work, packet, true) {
                self.dispatcher.withdraw(attempt);
                self.take(attempt);
            } else {
                self.effects.push(Effect::Launch {
                    attempt,
                    lane,
                    work,
                    max_cost_usd: self.dispatcher.cost_left(),
                });
            }
        }
        let next_request = self.admit_requests(now);
        let lanes = self.dispatcher.status(now);
        let changed = lanes.iter().filter(|lane| !self.announced.contains(lane));
        self.effects.extend(changed.cloned().map(Effect::LaneChanged));
        self.announced = lanes;
        self.effects.push(Effect::Backlog {
            jobs: self.jobs.len(),
            tasks: self.open_tasks,
            time_left: self.dispatcher.time_left(now),
        });
        let stop = self.dispatcher.stop_reason(now);
        if self.running.is_empty() && (self.is_halted || self.jobs.is_empty() || stop.is_some()) {
            self.effects.push(Effect::Idle(stop));
        } else if !self.is_halted {
            self.effects.extend(
                self.dispatcher
                    .next_wake(now)
                    .into_iter()
                    .chain(next_request)
                    .min()
                    .map(Effect::WakeAt),
            );
        }
    }
}
