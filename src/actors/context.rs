//! What the actors of one run share.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use nix::sys::signal::Signal;
use tokio::sync::watch;

use super::events::Events;
use crate::audit::{Scope, Session};
use crate::provider::Lane;
use crate::quota::{Policy, StateFile};
use crate::support::time::{self, Clock};

/// One repository of a run.
pub struct Target {
    pub scope: Scope,
    pub session: Session,
    failure: OnceLock<String>,
    reviewed_by_rules: AtomicUsize,
}

impl Target {
    pub fn new(scope: Scope, session: Session) -> Self {
        Self { scope, session, failure: OnceLock::new(), reviewed_by_rules: AtomicUsize::new(0) }
    }

    /// Whether the rules, as the run's only reviewer, have reviewed a file. That takes no launch.
    pub fn has_rules_progress(&self) -> bool {
        self.reviewed_by_rules.load(Ordering::Relaxed) > 0
    }

    pub(super) fn note_rules_progress(&self, files: usize) {
        self.reviewed_by_rules.fetch_add(files, Ordering::Relaxed);
    }

    /// Why the run went on without this repository.
    pub fn failure(&self) -> Option<&str> {
        self.failure.get().map(String::as_str)
    }
}

/// An index into [`RunContext::targets`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct TargetId(pub(super) usize);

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
    pub(super) fn target(&self, TargetId(index): TargetId) -> &Target {
        &self.targets[index]
    }

    /// The targets that the run has not given up on.
    pub(super) fn live_targets(&self) -> impl Iterator<Item = TargetId> {
        (0..self.targets.len()).map(TargetId).filter(|&id| self.target(id).failure().is_none())
    }

    /// Lets the other targets go on without this one. Returns whether there are others.
    pub(super) fn give_up_on(&self, id: TargetId, error: &anyhow::Error) -> bool {
        let has_others = self.live_targets().any(|other| other != id);
        if has_others && self.target(id).failure.set(format!("{error:#}")).is_ok() {
            let root = self.target(id).scope.layout.root.display();
            self.events.warn(format!("going on without {root}: {error:#}"));
        }
        has_others
    }

    pub(super) fn is_out_of_time(&self) -> bool {
        self.policy.budget.deadline.is_some_and(|deadline| self.clock.now() >= deadline)
    }

    /// Whether everything that runs is to be ended.
    pub(super) fn is_cancelled(&self) -> bool {
        self.interrupt.borrow().is_some() || self.is_out_of_time()
    }

    pub(super) async fn cancelled(&self) {
        let deadline = self.policy.budget.deadline.map(|it| time::between(self.clock.now(), it));
        let _ = tokio::time::timeout(deadline.unwrap_or(Duration::MAX), self.interrupted()).await;
    }

    async fn interrupted(&self) {
        if self.interrupt.clone().wait_for(Option::is_some).await.is_err() {
            std::future::pending().await
        }
    }
}
