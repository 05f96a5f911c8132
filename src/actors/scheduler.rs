//! The Scheduler: passes each message to [`quota::Scheduler`], and performs the effects.

use std::collections::HashMap;
use std::sync::Arc;

use jiff::Timestamp;
use ractor::concurrency::JoinHandle;
use ractor::{Actor, ActorProcessingErr, ActorRef};
use tokio::sync::{Notify, oneshot};

use super::context::{RunContext, TargetId};
use super::messages::{Assignment, IngestorMessage, SchedulerMessage, SupervisorMessage};
use super::shared_quota::SharedQuota;
use super::work::PacketWork;
use crate::contract::{Event, LaneState, Usage};
use crate::ingest::Receipt;
use crate::plan::Packet;
use crate::quota::{self, AttemptId, Budget, Effect, LaneId, LaneStatus, Policy};
use crate::store::{Attempt, TrackRecord};
use crate::support::time::{self, IsoTime};

pub struct Scheduler {
    pub context: Arc<RunContext>,
    pub supervisor: ActorRef<SupervisorMessage>,
    pub ingestor: ActorRef<IngestorMessage>,
}

pub struct Arguments {
    pub packets: Vec<(TargetId, Packet, TrackRecord)>,
    /// The context's policy, less what this run has used already.
    pub policy: Policy,
    /// How many attempts the store holds.
    pub serial: u64,
    /// What this run has spent already.
    pub spent: Usage,
}

pub struct State {
    core: quota::Scheduler<PacketWork>,
    myself: ActorRef<SchedulerMessage>,
    shared_quota: SharedQuota,
    serial: u64,
    /// What stops each running attempt.
    stops: HashMap<AttemptId, Arc<Notify>>,
    /// What lets each waiting request go.
    admissions: HashMap<AttemptId, oneshot::Sender<()>>,
    timer: Option<JoinHandle<Result<(), ractor::MessagingErr<SchedulerMessage>>>>,
}

impl Actor for Scheduler {
    type Msg = SchedulerMessage;
    type State = State;
    type Arguments = Arguments;

    async fn pre_start(
        &self,
        myself: ActorRef<SchedulerMessage>,
        Arguments { packets, policy, serial, spent }: Arguments,
    ) -> Result<State, ActorProcessingErr> {
        let context = &self.context;
        let mut shared_quota = SharedQuota::new(context);
        let lanes = context.lanes.iter().map(|lane| lane.spec.clone()).collect();
        let work = packets
            .into_iter()
            .map(|(target, packet, record)| PacketWork::new(context, target, packet, record));
        let mut work: Vec<_> = work.collect();
        if policy.budget != Budget::default() || policy.max_launches.is_some() {
            PacketWork::take_turns(&mut work);
        }
        let (learned, now) = (shared_quota.load(), context.clock.now());
        let core = quota::Scheduler::new(lanes, policy, &learned, spent, work, now);
        myself.cast(quota::Event::Wake.into())?;
        Ok(State {
            core,
            myself,
            shared_quota,
            serial,
            stops: HashMap::new(),
            admissions: HashMap::new(),
            timer: None,
        })
    }

    async fn handle(
        &self,
        _: ActorRef<SchedulerMessage>,
        message: SchedulerMessage,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        let now = self.context.clock.now();
        let (event, mut ended) = match message {
            SchedulerMessage::Event(event) => {
                if let quota::Event::Withdrawn { attempt, .. } = &*event {
                    state.stops.remove(attempt);
                }
                (*event, None)
            }
            SchedulerMessage::Request { attempt, tokens, admit } => {
                state.admissions.insert(attempt, admit);
                (quota::Event::Request { attempt, tokens }, None)
            }
            SchedulerMessage::Ended(ended) => {
                state.admissions.remove(&ended.0.id);
                fail::fail_point!("scheduler-settle");
                state.stops.remove(&ended.0.id);
                let entry = attempt_ended(&ended.0.attempt, &ended.1, now);
                (self.ending_event(ended.0, ended.1), Some(entry))
            }
        };
        state.timer.take().inspect(|timer| timer.abort());
        state.core.observe(&state.shared_quota.load(), &state.shared_quota.others(), now);
        // The Supervisor's order to halt may still be behind this message in the mailbox.
        let halt = self.context.is_cancelled().then_some(quota::Event::Halt);
        for event in halt.into_iter().chain([event]) {
            let effects = state.core.on(event, now);
            state.shared_quota.announce(&state.core.presence(now));
            for effect in effects {
                self.perform(effect, &mut ended, state, now);
            }
        }
        Ok(())
    }
}

impl Scheduler {
    fn ending_event(&self, assignment: Assignment, receipt: Receipt) -> quota::Event<PacketWork> {
        let Assignment { id, work, .. } = assignment;
        let Receipt { ending, remaining, feedback, follow_ups, .. } = receipt;
        let mut rest = work.narrowed_to(remaining);
        if !feedback.is_empty() {
            rest.feedback = feedback;
        }
        let follow_ups = follow_ups.into_iter().map(|packet| work.with_packet(packet)).collect();
        quota::Event::Ended { attempt: id, ending, rest, follow_ups }
    }

    /// `ended` is the log entry of the attempt that is being settled, if one is.
    fn perform(
        &self,
        effect: Effect<PacketWork>,
        ended: &mut Option<Event>,
        state: &mut State,
        now: Timestamp,
    ) {
        let events = &self.context.events;
        match effect {
            Effect::Settled { retry_at: time } => {
                if let Some(Event::AttemptEnded { retry_at, .. }) = ended {
                    *retry_at = time.map(IsoTime);
                }
                ended.take().into_iter().for_each(|entry| events.emit(entry));
            }
            Effect::Split { work, into } => {
                let into = into.into_iter().map(|part| part.packet.id).collect();
                events.emit(Event::PacketSplit { packet_id: work.packet.id, into });
            }
            Effect::SetAside { work: PacketWork { target, packet, .. }, reason, counts } => {
                let message = IngestorMessage::SetAside { target, packet, reason, counts };
                let _ = self.ingestor.cast(message);
            }
            Effect::CountFailure(work) => {
                let _ = self.ingestor.cast(IngestorMessage::CountFailure(work.target, work.packet));
            }
            Effect::Save(learned) => state.shared_quota.save(&learned),
            Effect::Launch { attempt, lane, work, max_cost_usd } => {
                self.launch(attempt, lane, work, max_cost_usd, state, now)
            }
            Effect::Admit(attempt) => {
                _ = state.admissions.remove(&attempt).map(|admit| admit.send(()));
            }
            Effect::Stop(attempt) => {
                state.stops.remove(&attempt).iter().for_each(|stop| stop.notify_one())
            }
            Effect::LaneChanged(LaneStatus { name, window, resumes_at, closed }) => {
                let resumes_at = resumes_at.map(IsoTime);
                events.emit(Event::LaneChanged(LaneState {
                    lane: name,
                    window,
                    resumes_at,
                    closed,
                }));
            }
            Effect::Backlog { jobs, tasks, time_left } => {
                events.emit(Event::Backlog { packets: jobs, tasks, time_left });
            }
            Effect::WakeAt(time) => {
                let wake = || quota::Event::Wake.into();
                state.timer = Some(state.myself.send_after(time::between(now, time), wake));
            }
            Effect::Idle(stop) => drop(self.supervisor.cast(SupervisorMessage::Idle(stop))),
        }
    }

    fn launch(
        &self,
        id: AttemptId,
        lane: LaneId,
        work: PacketWork,
        max_cost_usd: Option<f64>,
        state: &mut State,
        now: Timestamp,
    ) {
        let (target, on) = (work.target, &self.context.lanes[lane.0]);
        let scope = &self.context.target(target).scope;
        state.serial += 1;
        let attempt = Arc::new(Attempt {
            format: Attempt::FORMAT,
            attempt_id: Attempt::mint_id(now, state.serial),
            started_at: now,
            provider: on.provider,
            lane: on.spec.name.clone(),
            reviewer: on.reviewer(),
            lens_versions: scope.versions(scope.kind).clone(),
            packet: work.packet.clone(),
            prices: on.spec.prices,
            is_confined: on.is_confined(),
        });
        let scheduler = state.myself.clone();
        let stop = state.stops.entry(id).or_default().clone();
        let assignment =
            Assignment { id, target, lane, attempt, work, scheduler, max_cost_usd, stop };
        let _ = self.supervisor.cast(SupervisorMessage::Launch(Box::new(assignment)));
    }
}

fn attempt_ended(attempt: &Attempt, receipt: &Receipt, now: Timestamp) -> Event {
    Event::AttemptEnded {
        run_id: attempt.attempt_id.clone(),
        packet_id: attempt.packet.id.clone(),
        lane: attempt.lane.clone(),
        outcome: receipt.ending.outcome,
        detail: receipt.ending.detail.clone(),
        retry_at: None,
        seconds: time::between(attempt.started_at, now).as_millis() as f64 / 1000.0,
        findings: receipt.findings,
        usage: receipt.ending.usage,
    }
}
