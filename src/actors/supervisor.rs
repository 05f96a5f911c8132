//! The Supervisor: starts, watches and stops the other actors, and decides when the run is over.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use nix::sys::signal::Signal;
use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio::sync::oneshot;
use tokio::task::block_in_place;

use super::ingestor::{self, Ingestor};
use super::provider_worker::ProviderWorker;
use super::scheduler::{self, Scheduler};
use super::{Assignment, RunContext, Target, TargetId};
use crate::contract::{Ending, Event, Outcome, Usage};
use crate::ingest;
use crate::plan::Packet;
use crate::quota::{Policy, StopReason};
use crate::store::{Coverage, TrackRecord};
use crate::support::memory;

/// A fault that comes back this often will not go away.
const MAX_REBUILDS: u32 = 5;

/// How a run ended.
#[derive(Debug)]
pub enum Finish {
    /// Every packet was accepted or set aside.
    Drained,
    Stopped(StopReason),
    Interrupted(Signal),
    /// `--max-duration` was reached.
    OutOfTime,
    Failed(anyhow::Error),
}

impl Finish {
    /// Why work is left, for the report.
    pub fn cause(&self) -> Option<String> {
        match self {
            Self::Drained => None,
            Self::Stopped(reason) => Some(reason.to_string()),
            Self::Interrupted(signal) => {
                Some(format!("interrupted by {signal}; run again to resume"))
            }
            Self::OutOfTime => {
                Some("--max-duration was reached; run again to go on, or raise it".to_owned())
            }
            Self::Failed(error) => Some(format!("{error:#}")),
        }
    }
}

/// Runs the audit until nothing more can be done. No worker is alive when it returns.
pub async fn run(context: Arc<RunContext>) -> Finish {
    let (done, finished) = oneshot::channel();
    let supervise = async {
        let supervisor = Supervisor { context: context.clone() };
        let (supervisor, ended) = Actor::spawn(None, supervisor, done).await?;
        tokio::pin!(ended);
        tokio::select! {
            ended = &mut ended => ended?,
            () = context.called_off() => {
                let _ = supervisor.cast(Message::Interrupt);
                ended.await?;
            }
        }
        finished.await.context("the Supervisor failed; run again to resume")
    };
    supervise.await.unwrap_or_else(Finish::Failed)
}

struct Supervisor {
    context: Arc<RunContext>,
}

pub(super) enum Message {
    Start,
    Launch(Box<Assignment>),
    /// Nothing is running and nothing will launch.
    Idle(Option<StopReason>),
    Interrupt,
}

/// The two actors that hold state. They are built, and rebuilt, together from the store.
struct Core {
    scheduler: ActorRef<scheduler::Message>,
    ingestor: ActorRef<ingestor::Message>,
}

/// What a core starts from.
#[derive(Default)]
struct Stock {
    packets: Vec<(TargetId, Packet, TrackRecord)>,
    /// The most attempts that any store holds.
    serial: u64,
    spent: Usage,
}

struct State {
    /// Absent from a failure until the workers have finished.
    core: Option<Core>,
    workers: HashMap<ActorId, Assignment>,
    launches: u64,
    failures: Vec<String>,
    done: Option<oneshot::Sender<Finish>>,
}

impl Actor for Supervisor {
    type Msg = Message;
    type State = State;
    type Arguments = oneshot::Sender<Finish>;

    async fn pre_start(
        &self,
        myself: ActorRef<Message>,
        done: Self::Arguments,
    ) -> Result<State, ActorProcessingErr> {
        myself.cast(Message::Start)?;
        let (workers, failures) = Default::default();
        Ok(State { core: None, workers, launches: 0, failures, done: Some(done) })
    }

    async fn handle(
        &self,
        myself: ActorRef<Message>,
        message: Message,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match (message, &state.core) {
            (Message::Start, None) if state.workers.is_empty() => {
                match self.build(&myself, state).await {
                    Ok(core) => state.core = Some(core),
                    Err(error) => finish(&myself, state, Finish::Failed(error)),
                }
            }
            (Message::Launch(assignment), Some(core))
                if assignment.scheduler.get_id() == core.scheduler.get_id() =>
            {
                let worker = ProviderWorker {
                    context: self.context.clone(),
                    target: assignment.target,
                    ingestor: core.ingestor.clone(),
                };
                let (worker, _) = Actor::spawn_linked(None, worker, (), myself.get_cell()).await?;
                state.launches += 1;
                state.workers.insert(worker.get_id(), (*assignment).clone());
                let _ = worker.cast(*assignment);
            }
            (Message::Interrupt, Some(core)) => drop(core.scheduler.cast(scheduler::Message::Halt)),
            (Message::Idle(stop), Some(_)) => {
                dismantle(state).await;
                let interrupt = self.context.interrupt.borrow().map(Finish::Interrupted);
                let interrupt =
                    interrupt.or(self.context.is_out_of_time().then_some(Finish::OutOfTime));
                finish(
                    &myself,
                    state,
                    interrupt.or(stop.map(Finish::Stopped)).unwrap_or(Finish::Drained),
                );
            }
            // The rest is meant for a core that has failed since.
            _ => {}
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<Message>,
        event: SupervisionEvent,
        state: &mut State,
    ) -> Result<(), ActorProcessingErr> {
        match event {
            SupervisionEvent::ActorTerminated(actor, ..) => {
                drop(state.workers.remove(&actor.get_id()))
            }
            SupervisionEvent::ActorFailed(actor, error) => {
                self.on_failure(actor.get_id(), &error.to_string(), state).await;
            }
            _ => return Ok(()),
        }
        if state.core.is_none() && state.workers.is_empty() && state.done.is_some() {
            myself.cast(Message::Start)?;
        }
        Ok(())
    }
}

impl Supervisor {
    async fn build(&self, myself: &ActorRef<Message>, state: &State) -> anyhow::Result<Core> {
        let context = &self.context;
        let first = state.failures.is_empty();
        let Stock { packets, serial, spent } = block_in_place(|| self.take_stock(first))?;
        // A failure that cost a target will not come back.
        let lost = context.targets.len() - context.live_targets().count();
        if let Some(last) = state.failures.get(MAX_REBUILDS as usize + lost) {
            return Err(anyhow!("{last}; what was reviewed is stored, so run again to resume"));
        }
        let max_launches =
            context.policy.max_launches.map(|max| max.saturating_sub(state.launches));

        let ingestor = Ingestor { context: context.clone() };
        let (ingestor, _) = Actor::spawn_linked(None, ingestor, (), myself.get_cell()).await?;
        let arguments = scheduler::Arguments {
            context: context.clone(),
            supervisor: myself.clone(),
            ingestor: ingestor.clone(),
            packets,
            policy: Policy { max_launches, ..context.policy.clone() },
            serial,
            spent,
        };
        let (scheduler, _) =
            Actor::spawn_linked(None, Scheduler, arguments, myself.get_cell()).await?;
        Ok(Core { scheduler, ingestor })
    }

    fn take_stock(&self, first: bool) -> anyhow::Result<Stock> {
        let context = &self.context;
        let mut stock = Stock::default();
        // What a lost target has spent still counts against the budget.
        for target in context.targets.iter().filter(|it| it.failure().is_some()) {
            let spending = target.open_store().and_then(|store| store.spending(target.run));
            stock.spent += spending.unwrap_or_default().usage;
        }
        for id in context.live_targets().collect::<Vec<_>>() {
            match self.take_stock_of(id, first, &mut stock) {
                Err(error) if !context.give_up_on(id, &error) => return Err(error),
                _ => {}
            }
        }
        memory::give_back();
        let reviews = stock.packets.iter().map(|it| &it.1).filter(|it| !it.is_verification());
        context.events.emit(Event::Planned {
            files_in_scope: context.targets.iter().map(|it| it.scope.files().count()).sum(),
            files_to_review: reviews.map(|packet| packet.files.len()).sum(),
            packets: stock.packets.len(),
        });
        Ok(stock)
    }

    /// Takes in the answers that are only on disk, and plans what is left.
    fn take_stock_of(&self, id: TargetId, first: bool, stock: &mut Stock) -> anyhow::Result<()> {
        let RunContext { clock, events, fresh, .. } = &*self.context;
        let target @ Target { scope, run, .. } = self.context.target(id);
        let artifacts = &scope.layout.artifacts;
        let mut store = target.open_store()?;
        memory::give_back();
        for (attempt, ending) in
            ingest::recover(&mut store, scope.intake(*run), artifacts, clock.now())?
        {
            let (run_id, packet_id) = (attempt.attempt_id, attempt.packet.id);
            events.emit(Event::AttemptRecovered { run_id, packet_id, outcome: ending.outcome });
        }
        // Each reads every review, so each gets a core and a connection. The second may read before
        // or after the first follows renames, which never adds to what is due.
        let (coverage, are_rules_due) = rayon::join(
            || scope.coverage(&mut store),
            || anyhow::Ok(!scope.due_for_rules(&target.open_store()?)?.is_empty()),
        );
        let mut coverage = coverage?;
        // Whoever interrupts `--fresh` before it has begun wants to keep the reviews.
        if first && *fresh && !self.context.is_called_off() {
            store.supersede_reviews(
                &scope.lens_versions,
                scope.files().map(|file| file.path.as_str()),
            )?;
            coverage = Coverage::default();
        }
        if are_rules_due? {
            scope
                .run_rules_first(&mut store, *run, clock.now(), || self.context.is_called_off())?;
        }
        let packets = scope.agenda(&store, &coverage, *run)?;
        let reviews = &packets[..packets.partition_point(|packet| !packet.is_verification())];
        // A run with nothing to do leaves the last plan for `explain-task`.
        if first && !(reviews.is_empty() && artifacts.tasks().exists()) {
            scope.export_plan(reviews)?;
        }
        stock.serial = stock.serial.max(store.attempt_count()?);
        stock.spent += store.spending(*run)?.usage;
        let failures = store.failures(scope.lens_versions.kind)?;
        stock.packets.extend(packets.into_iter().map(|packet| {
            let files = packet.files.iter().filter(|_| !packet.is_verification());
            let worst = files.map(|file| failures.track_record(&file.source)).max();
            (id, packet, worst.unwrap_or_default())
        }));
        Ok(())
    }

    async fn on_failure(&self, failed: ActorId, reason: &str, state: &mut State) {
        let assignment = state.workers.remove(&failed);
        let Some(core) = &state.core else { return };
        if let Some(assignment) = assignment {
            let ending = Ending::new(Outcome::Crash, format!("the worker actor failed: {reason}"));
            let _ =
                core.ingestor.cast(ingestor::Message::Reply(Box::new((assignment, ending.into()))));
            return;
        }
        let members =
            [(core.scheduler.get_id(), "Scheduler"), (core.ingestor.get_id(), "Ingestor")];
        let Some((_, actor)) = members.into_iter().find(|(id, _)| *id == failed) else { return };
        state.failures.push(format!("the {actor} keeps failing: {reason}"));
        self.context.events.emit(Event::ActorFailed { actor: actor.into(), reason: reason.into() });
        // The workers run on: their answers are paid for, and the next core finds them on disk.
        dismantle(state).await;
    }
}

/// Stops the Scheduler, and lets the Ingestor commit what it holds.
async fn dismantle(state: &mut State) {
    if let Some(core) = state.core.take() {
        let _ = core.scheduler.stop_and_wait(None, None).await;
        let _ = core.ingestor.drain_and_wait(None).await;
    }
}

fn finish(myself: &ActorRef<Message>, state: &mut State, finish: Finish) {
    if let Some(done) = state.done.take() {
        let _ = done.send(finish);
    }
    myself.stop(None);
}
