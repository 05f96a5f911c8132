//! The Scheduler: holds the queue and the quota, and is the only one that admits a launch.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use ractor::concurrency::JoinHandle;
use ractor::{Actor, ActorProcessingErr, ActorRef, MessagingErr};

use super::shared_quota::SharedQuota;
use super::{Assignment, RunContext, TargetId, ingestor, supervisor};
use crate::contract::{Ending, Event, LaneState, Outcome, Usage};
use crate::ingest::Receipt;
use crate::plan::Packet;
use crate::provider::Lane;
use crate::provider::agent::Signal;
use crate::quota::{AttemptId, Dispatcher, Disposition, Job, JobId, LaneId, Launch, Policy};
use crate::store::{Attempt, TrackRecord};
use crate::support::time::{self, IsoTime};

pub struct Scheduler;

pub enum Message {
    /// The Ingestor has stored this attempt.
    Ended(Box<(Assignment, Receipt)>),
    /// Some files of this attempt changed since they were planned, and nothing was launched.
    Outdated { id: AttemptId, unchanged: Packet },
    /// A running worker's output shows something about the quota.
    Live(AttemptId, Signal),
    /// Time has passed.
    Wake,
    /// Launch nothing more.
    Halt,
}

pub struct Arguments {
    pub context: Arc<RunContext>,
    pub supervisor: ActorRef<supervisor::Message>,
    pub ingestor: ActorRef<ingestor::Message>,
    pub packets: Vec<(TargetId, Packet, TrackRecord)>,
    /// The context's policy, less what this run has used already.
    pub policy: Policy,
    /// How many attempts the store holds.
    pub serial: u64,
    /// What this run has spent already.
    pub spent: Usage,
}

struct Work {
    target: TargetId,
    packet: Packet,
    feedback: Vec<String>,
    /// Whether a provider found its one file too long.
    overflowed: bool,
    record: TrackRecord,
}

impl Work {
    fn new(target: TargetId, packet: Packet, record: TrackRecord) -> Self {
        Self { target, packet, feedback: Vec::new(), overflowed: false, record }
    }
}

pub struct State {
    context: Arc<RunContext>,
    supervisor: ActorRef<supervisor::Message>,
    ingestor: ActorRef<ingestor::Message>,
    dispatcher: Dispatcher,
    shared_quota: SharedQuota,
    /// Every job that is queued, waiting or running.
    work: HashMap<JobId, Work>,
    open_tasks: usize,
    running: HashMap<AttemptId, JobId>,
    jobs_submitted: u64,
    serial: u64,
    announced: Vec<LaneState>,
    alarm: Option<JoinHandle<Result<(), MessagingErr<Message>>>>,
    halted: bool,
    has_worked: bool,
}

impl Actor for Scheduler {
    type Msg = Message;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<Message>,
        arguments: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let Arguments { context, supervisor, ingestor, packets, policy, serial, spent } = arguments;
        let mut shared_quota = SharedQuota::new(&context);
        let lanes = context.lanes().iter().map(|lane| lane.spec.clone()).collect();
        let mut state = State {
            dispatcher: Dispatcher::new(lanes, policy, &shared_quota.load(), context.clock.now()),
            context,
            supervisor,
            ingestor,
            shared_quota,
            work: HashMap::with_capacity(packets.len()),
            open_tasks: 0,
            running: HashMap::new(),
            jobs_submitted: 0,
            serial,
            announced: Vec::new(),
            alarm: None,
            halted: false,
            has_worked: false,
        };
        state.dispatcher.spent(spent);
        for (target, packet, record) in packets {
            state.submit(Work::new(target, packet, record));
        }
        myself.cast(Message::Wake)?;
        Ok(state)
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let now = state.context.clock.now();
        state.halted |= state.context.is_called_off();
        match message {
            Message::Ended(ended) => {
                fail::fail_point!("scheduler-settle");
                state.settle(&ended.0, ended.1, now);
            }
            Message::Outdated { id, unchanged } => {
                state.dispatcher.withdraw(id);
                if let Some(work) = state.running.remove(&id).and_then(|job| state.take_work(job)) {
                    state.submit(Work::new(work.target, unchanged, work.record));
                }
            }
            Message::Live(id, Signal::Throttled(ending)) => {
                state.dispatcher.throttled(id, &ending, now)
            }
            Message::Live(id, Signal::NearCap { used, resets_at }) => {
                state.dispatcher.near_cap(id, used, resets_at, now);
            }
            Message::Live(id, Signal::Limits(limits)) => {
                state.dispatcher.learn_limits(id, limits, now)
            }
            Message::Wake => {}
            Message::Halt => state.halted = true,
        }
        state.step(&myself, now);
        Ok(())
    }
}

impl State {
    fn submit(&mut self, work: Work) {
        let claimant = |name: &String| self.lane_where(|lane| lane.reviewer() == *name);
        let avoid = work.packet.claimant.as_ref().and_then(claimant);
        self.submit_avoiding(work, avoid);
    }

    fn lane_where(&self, fits: impl Fn(&Lane) -> bool) -> Option<LaneId> {
        self.context.lanes().iter().position(fits).map(LaneId)
    }

    fn submit_avoiding(&mut self, work: Work, avoid: Option<LaneId>) {
        let packet = &work.packet;
        if packet.files.is_empty() {
            return;
        }
        self.jobs_submitted += 1;
        let id = JobId(self.jobs_submitted);
        // Of a file that no context holds, only parts are read.
        let room = self.context.lanes().iter().map(|lane| lane.prompt_tokens).max();
        self.dispatcher.submit(Job {
            id,
            priority: packet.priority(),
            input_tokens: packet.estimated_tokens().min(room.unwrap_or(u64::MAX)),
            splittable: packet.files.len() > 1,
            tier: packet.tier(),
            avoid,
            origin: work.target.0,
            failed_runs: work.record.failed_runs,
            is_suspect: work.record.is_suspect,
        });
        self.put_work(id, work);
    }

    fn put_work(&mut self, job: JobId, work: Work) {
        self.open_tasks += work.packet.lenses().len();
        self.work.insert(job, work);
    }

    fn take_work(&mut self, job: JobId) -> Option<Work> {
        let work = self.work.remove(&job)?;
        self.open_tasks -= work.packet.lenses().len();
        Some(work)
    }

    fn settle(&mut self, assignment: &Assignment, receipt: Receipt, now: Timestamp) {
        let Some(job) = self.running.remove(&assignment.id) else { return };
        let Receipt { ending, remaining, feedback, findings, follow_ups } = receipt;
        let (attempt, target) = (&assignment.attempt, assignment.target);
        let afresh = |packet| Work::new(target, packet, TrackRecord::default());
        let mut work = match self.take_work(job) {
            Some(work) => Work { packet: remaining, ..work },
            None => afresh(remaining),
        };
        if !feedback.is_empty() {
            work.feedback = feedback;
        }
        let reason = || format!("{}: {}", ending.outcome, ending.detail);
        let partly_answered = matches!(ending.outcome, Outcome::BadOutput | Outcome::Refused)
            && work.packet != attempt.packet;
        let is_answer =
            matches!(ending.outcome, Outcome::Success | Outcome::Refused | Outcome::ContextTooLong);
        if partly_answered || is_answer {
            self.has_worked = true;
        }
        // An attempt that we ended ourselves says nothing about its packet.
        let disposition = if self.halted && ending.outcome == Outcome::Killed {
            self.dispatcher.withdraw(assignment.id);
            Some(Disposition::Requeued { retry_at: None })
        } else if partly_answered {
            // That is progress, so the rest starts afresh as a job of its own.
            self.dispatcher.settle(
                assignment.id,
                &Ending { outcome: Outcome::Success, ..ending.clone() },
                now,
            )
        } else {
            self.dispatcher.settle(assignment.id, &ending, now)
        };
        let own_lane = self.lane_where(|lane| lane.spec.name == attempt.lane);
        follow_ups.into_iter().for_each(|it| self.submit_avoiding(afresh(it), own_lane));
        self.context.events.emit(Event::AttemptEnded {
            run_id: attempt.attempt_id.clone(),
            packet_id: attempt.packet.id.clone(),
            lane: attempt.lane.clone(),
            outcome: ending.outcome,
            detail: ending.detail.clone(),
            retry_at: match disposition {
                Some(Disposition::Requeued { retry_at }) => retry_at.map(IsoTime),
                _ => None,
            },
            seconds: time::between(attempt.started_at, now).as_millis() as f64 / 1000.0,
            findings,
            usage: ending.usage,
        });
        let halves = matches!(disposition, Some(Disposition::Split)).then(|| work.packet.halves());
        match (disposition, halves.flatten()) {
            (None | Some(Disposition::Done), _) => self.submit(work),
            (Some(Disposition::Requeued { .. }), _) => self.put_work(job, work),
            (_, Some(halves)) => {
                let into = halves.iter().map(|half| half.id.clone()).collect();
                self.context.events.emit(Event::PacketSplit { packet_id: work.packet.id, into });
                halves
                    .into_iter()
                    .for_each(|half| self.submit(Work::new(target, half, work.record)));
            }
            (_, None) if ending.outcome == Outcome::ContextTooLong && !assignment.anchors_only => {
                self.submit(Work { overflowed: true, ..work });
            }
            (Some(Disposition::Split | Disposition::SetAside), None) => {
                self.set_aside(work, reason())
            }
        }
    }

    fn set_aside(&mut self, Work { target, packet, .. }: Work, reason: String) {
        let _ = self.ingestor.cast(ingestor::Message::SetAside {
            target,
            packet,
            reason,
            counts: self.has_worked,
        });
    }

    /// Launches what may be launched, then either sets the alarm or reports the end.
    fn step(&mut self, myself: &ActorRef<Message>, now: Timestamp) {
        self.shared_quota.save(&self.dispatcher, now);
        if !self.halted {
            self.dispatcher.observe(&self.shared_quota.load(), now);
            while let Some(launch) = self.dispatcher.poll_launch(now) {
                self.launch(&launch, myself, now);
            }
        }
        let stop = self.dispatcher.stop_reason(now);
        let is_idle =
            self.running.is_empty() && (self.halted || self.work.is_empty() || stop.is_some());
        self.announce(now);

        self.alarm.take().inspect(|alarm| alarm.abort());
        if is_idle {
            let _ = self.supervisor.cast(supervisor::Message::Idle(stop));
        } else if let Some(wake) = self.dispatcher.next_wake(now).filter(|_| !self.halted) {
            self.alarm = Some(myself.send_after(time::between(now, wake), || Message::Wake));
        }
    }

    fn launch(&mut self, launch: &Launch, myself: &ActorRef<Message>, now: Timestamp) {
        let lane = self.context.lanes().get(launch.lane.0);
        let Some((work, lane)) = self.work.get(&launch.job).zip(lane) else {
            return self.dispatcher.withdraw(launch.attempt);
        };
        self.serial += 1;
        self.running.insert(launch.attempt, launch.job);
        let attempt = Attempt {
            format: Attempt::FORMAT,
            attempt_id: Attempt::mint_id(now, self.serial),
            started_at: now,
            provider: lane.provider,
            lane: lane.spec.name.clone(),
            reviewer: lane.reviewer(),
            lens_versions: self.context.target(work.target).scope.lens_versions.clone(),
            packet: work.packet.clone(),
        };
        let _ = self.supervisor.cast(supervisor::Message::Launch(Box::new(Assignment {
            id: launch.attempt,
            target: work.target,
            attempt: Arc::new(attempt),
            feedback: work.feedback.clone(),
            anchors_only: work.overflowed || lane.is_too_small_for(&work.packet),
            lane: lane.clone(),
            scheduler: myself.clone(),
        })));
    }

    fn announce(&mut self, now: Timestamp) {
        let lanes = self.dispatcher.status(now).into_iter().map(|lane| LaneState {
            lane: lane.name,
            window: lane.window,
            resumes_at: lane.resumes_at.map(IsoTime),
            closed: lane.closed,
        });
        let lanes: Vec<_> = lanes.collect();
        for lane in lanes.iter().filter(|lane| !self.announced.contains(lane)) {
            self.context.events.emit(Event::LaneChanged(lane.clone()));
        }
        self.announced = lanes;
        self.context.events.emit(Event::Backlog {
            packets: self.work.len(),
            tasks: self.open_tasks,
            time_left: self.dispatcher.time_left(now),
        });
    }
}
