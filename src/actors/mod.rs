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

use std::sync::Arc;

use jiff::Timestamp;
use nix::sys::signal::Signal;
use tokio::sync::watch;

pub use events::Events;
pub use supervisor::{Finish, run};

use crate::audit::Audit;
use crate::provider::Lane;
use crate::quota::{AttemptId, Policy, StateFile};
use crate::store::{Attempt, RunNumber};
use crate::support::time::{self, Clock};

/// What all the actors of one run share. None of it changes.
pub struct Mission {
    pub audit: Audit,
    pub run: RunNumber,
    /// Whether stored reviews are to be bought again.
    pub fresh: bool,

    pub policy: Policy,
    pub quota_file: Option<StateFile>,
    pub clock: Clock,
    pub events: Events,
    /// The signal that asked the run to stop, once there is one.
    pub interrupt: watch::Receiver<Option<Signal>>,
}

impl Mission {
    fn lanes(&self) -> &[Lane] {
        &self.audit.roster.lanes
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
    attempt: Arc<Attempt>,
    /// Why the previous answer was rejected.
    feedback: Vec<String>,
    /// Whether the packet is one file that is too long to be sent.
    anchors_only: bool,
    lane: Lane,
    scheduler: ractor::ActorRef<scheduler::Message>,
}
