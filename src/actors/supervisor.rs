//! The Supervisor: starts, watches and stops the other actors, and decides when the run is over.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::{Context, anyhow};
use nix::sys::signal::Signal;
use ractor::{Actor, ActorId, ActorProcessingErr, ActorRef, SupervisionEvent};
use tokio::sync::oneshot;
use tokio::task::block_in_place;

use super::backlog::Backlog;
use super::context::RunContext;
use super::ingestor::Ingestor;
use super::messages::{
    Assignment, IngestorMessage, SchedulerMessage, SupervisorMessage as Message,
};
use super::provider_worker::ProviderWorker;
use super::scheduler::{self, Scheduler};
use crate::contract::{Ending, Event, Outcome};
use crate::quota::{self, Policy, StopReason};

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
            () = context.cancelled() => {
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

/// The two actors that hold state. They are built, and rebuilt, together from the store.
struct Core {
    scheduler: ActorRef<SchedulerMessage>,
    ingestor: ActorRef<IngestorMessage>,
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
                    ingestor: core.ingestor.clone(),
                };
                let (worker, _) = Actor::spawn_linked(None, worker, (), myself.get_cell()).await?;
                state.launches += 1;
                state.workers.insert(worker.get_id(), (*assignment).clone());
                let _ = worker.cast(*assignment);
            }
            (Message::Interrupt, Some(core)) => {
                drop(core.scheduler.cast(quota::Event::Halt.into()))
            }
            (Message::Idle(stop), Some(_)) => {
                stop_core(state).await;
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
        let Backlog { packets, serial, spent } = block_in_place(|| Backlog::load(context, first))?;
        // A failure that cost a target will not come back.
        let lost = context.targets.len() - context.live_targets().count();
        if let Some(last) = state.failures.get(MAX_REBUILDS as usize + lost) {
            return Err(anyhow!("{last}; what was reviewed is stored, so run again to resume"));
        }
        let max_launches =
            context.policy.max_launches.map(|max| max.saturating_sub(state.launches));

        let ingestor = Ingestor { context: context.clone() };
        let (ingestor, _) = Actor::spawn_linked(None, ingestor, (), myself.get_cell()).await?;
        let scheduler = Scheduler {
            context: context.clone(),
            supervisor: myself.clone(),
            ingestor: ingestor.clone(),
        };
        let arguments = scheduler::Arguments {
            packets,
            policy: Policy { max_launches, ..context.policy.clone() },
            serial,
            spent,
        };
        let (scheduler, _) =
            Actor::spawn_linked(None, scheduler, arguments, myself.get_cell()).await?;
        Ok(Core { scheduler, ingestor })
    }

    async fn on_failure(&self, failed: ActorId, reason: &str, state: &mut State) {
        let assignment = state.workers.remove(&failed);
        let Some(core) = &state.core else { return };
        if let Some(assignment) = assignment {
            let ending = Ending::new(Outcome::Crash, format!("the worker actor failed: {reason}"));
            let _ =
                core.ingestor.cast(IngestorMessage::Reply(Box::new((assignment, ending.into()))));
            return;
        }
        let members =
            [(core.scheduler.get_id(), "Scheduler"), (core.ingestor.get_id(), "Ingestor")];
        let Some((_, actor)) = members.into_iter().find(|(id, _)| *id == failed) else { return };
        state.failures.push(format!("the {actor} keeps failing: {reason}"));
        self.context.events.emit(Event::ActorFailed { actor: actor.into(), reason: reason.into() });
        // The workers run on: their answers are paid for, and the next core finds them on disk.
        stop_core(state).await;
    }
}

/// Stops the Scheduler, and lets the Ingestor commit what it holds.
async fn stop_core(state: &mut State) {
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
