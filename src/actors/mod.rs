//! The four actors of a headless run. They carry out decisions that are made elsewhere.
//!
//! An attempt goes round one loop: the Scheduler admits it, the Supervisor starts a
//! ProviderWorker, the Ingestor judges and stores the reply, and the Scheduler settles it.

mod events;
mod ingestor;
mod provider_worker;
mod scheduler;
mod shared_quota;
mod supervisor;

use std::sync::{Arc, OnceLock};

use jiff::Timestamp;
use nix::sys::signal::Signal;
use tokio::sync::watch;

pub use events::Events;
pub use supervisor::{Finish, run};

use crate::audit::Scope;
use crate::provider::Lane;
use crate::quota::{AttemptId, Policy, StateFile};
use crate::store::{Attempt, RunNumber, Store};
use crate::support::time::{self, Clock};

/// One repository of a run.
pub struct Target {
    pub scope: Scope,
    pub run: RunNumber,
    failure: OnceLock<String>,
}

impl Target {
    pub fn new(scope: Scope, run: RunNumber) -> Self {
        Self { scope, run, failure: OnceLock::new() }
    }

    pub fn open_store(&self) -> anyhow::Result<Store> {
        let artifacts = &self.scope.layout.artifacts;
        artifacts.check_presence()?;
        Store::open(&artifacts.database())
    }

    /// Why the run went on without it.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }
}

/// The place of a target in its context.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct TargetId(usize);

/// What all the actors of one run share.
pub struct RunContext {
    pub targets: Vec<Target>,
    pub lanes: Vec<Lane>,
    /// Whether stored reviews are to be paid for again.
    pub fresh: bool,

    pub policy: Policy,
    pub quota_file: Option<StateFile>,
    pub clock: Clock,
    pub events: Events,
    /// The signal that asked the run to stop, once there is one.
    pub interrupt: watch::Receiver<Option<Signal>>,
}

impl RunContext {
    fn lanes(&self) -> &[Lane] {
        &self.lanes
    }

    fn target(&self, TargetId(index): TargetId) -> &Target {
        &self.targets[index]
    }

    /// Those that have not been given up on.
    fn live_targets(&self) -> impl Iterator<Item = TargetId> {
        (0..self.targets.len()).map(TargetId).filter(|&id| self.target(id).failure().is_none())
    }

    /// Lets the other targets go on without this one. Says whether there are any.
    fn give_up_on(&self, id: TargetId, error: &anyhow::Error) -> bool {
        let has_others = self.live_targets().any(|other| other != id);
        if has_others && self.target(id).failure.set(format!("{error:#}")).is_ok() {
            let root = self.target(id).scope.layout.root.display();
            self.events.warn(format!("going on without {root}: {error:#}"));
        }
        has_others
    }

    fn is_out_of_time(&self) -> bool {
        self.policy.budget.deadline.is_some_and(|deadline| self.clock.now() >= deadline)
    }

    /// Whether everything that runs is to be ended.
    fn is_called_off(&self) -> bool {
        self.interrupt.borrow().is_some() || self.is_out_of_time()
    }

    async fn called_off(&self) {
        tokio::select! {
            _ = self.interrupted() => {}
            () = self.sleep_until(self.policy.budget.deadline) => {}
        }
    }

    /// For ever, if there is no `time`.
    async fn sleep_until(&self, time: Option<Timestamp>) {
        match time {
            Some(time) => tokio::time::sleep(time::between(self.clock.now(), time)).await,
            None => std::future::pending().await,
        }
    }
    async fn interrupted(&self) -> Signal {
        let mut interrupt = self.interrupt.clone();
        let signal = interrupt.wait_for(Option::is_some).await.ok().and_then(|signal| *signal);
        match signal {
            Some(signal) => signal,
            None => std::future::pending().await,
        }
    }
}

/// One admitted attempt, on its way round the loop.
#[derive(Clone)]
pub struct Assignment {
    id: AttemptId,
    target: TargetId,
    attempt: Arc<Attempt>,
    /// Why the previous answer was rejected.
    feedback: Vec<String>,
    /// Whether the packet is one file that is too long to be sent.
    anchors_only: bool,
    lane: Lane,
    scheduler: ractor::ActorRef<scheduler::Message>,
}
