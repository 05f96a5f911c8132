//! The stored audit, held for the length of one command of a host.

use std::collections::HashSet;

use anyhow::ensure;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::offer::{self, Offer};
use crate::audit::{self, Closing, Layout, Scope};
use crate::contract::AuditState;
use crate::ingest::{self, Collected, FailedTask, Intake};
use crate::plan::{Packet, ReviewerKind};
use crate::report::Report;
use crate::source::{ContentHash, Inventory};
use crate::store::{Artifacts, Attempt, AttemptDir, Driver, ReviewRun, RunLock, RunNumber, Store};
use crate::support::files;

/// After this many rounds that brought nothing, what failed in the last one is set aside.
const FRUITLESS_ROUNDS: u32 = 3;

pub struct Desk {
    pub layout: Layout,
    pub(super) store: Store,
    /// All the commands from a first step to its report count as one run.
    pub(super) run: RunNumber,
    was_reported: bool,
    pub(super) now: Timestamp,
    _lock: RunLock,
}

/// `rounds.json`. A round ends when a step follows a merge that named failures.
#[derive(Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Rounds {
    open_tasks: usize,
    fruitless: u32,
}

impl Desk {
    pub fn open(layout: &Layout, now: Timestamp) -> anyhow::Result<Self> {
        layout.artifacts.create()?;
        let _lock = RunLock::acquire(&layout.artifacts, now)?;
        layout.artifacts.check_room()?;
        let mut store = Store::open_checked(&layout.artifacts)?;
        let (run, was_reported) = match store.latest_run()?.filter(|it| it.driver == Driver::Host) {
            Some(latest) => (latest.number, latest.accepted),
            None => (store.begin_run(Driver::Host, now)?, false),
        };
        Ok(Self { layout: layout.clone(), store, run, was_reported, now, _lock })
    }

    fn begin_run(&mut self) -> anyhow::Result<()> {
        (self.run, self.was_reported) = (self.store.begin_run(Driver::Host, self.now)?, false);
        Ok(())
    }

    pub fn begin_run_if_reported(&mut self) -> anyhow::Result<()> {
        if self.was_reported { self.begin_run() } else { Ok(()) }
    }

    /// Takes in every valid answer that is on disk, and gives the work that is left, if any is.
    /// A new review run is named `run_id`, if that is given.
    pub fn advance(
        &mut self,
        scope: &Scope,
        run_id: Option<&str>,
    ) -> anyhow::Result<Option<Offer>> {
        let artifacts = &scope.layout.artifacts;
        ingest::recover(&mut self.store, scope.intake(self.run), artifacts, self.now)?;
        let current = artifacts.current_review_run().filter(|_| run_id.is_none());
        let current = current.map(|(folder, run)| self.resume(folder, run)).transpose()?;
        current.iter().try_for_each(|offer| self.end_round(offer))?;

        let due = self.due(scope)?;
        let offer = match current.filter(|offer| is_still_due(&offer.open, &due)) {
            None if due.is_empty() => None,
            None => {
                let minted = Attempt::mint_id(self.now, self.store.attempt_count()? + 1);
                let offer = Offer::create(scope, due, run_id.unwrap_or(&minted), self.now)?;
                // A run of verifications alone leaves the last plan for `explain-task`.
                if !offer.open.iter().all(Packet::is_verification) {
                    scope.export_plan(&offer.open)?;
                }
                Some(offer)
            }
            current => current,
        };
        offer::close_others(artifacts, offer.as_ref().map(|it| it.run.run_id.as_str()), self.now)?;
        audit::export_run_ledger(artifacts, &self.store)?;
        Ok(offer)
    }

    /// All that a model has yet to do.
    pub(super) fn due(&mut self, scope: &Scope) -> anyhow::Result<Vec<Packet>> {
        let mut coverage = scope.coverage(&mut self.store)?;
        scope.run_rules_first(&mut self.store, self.run, self.now, || false)?;
        let mut due = scope.agenda(&self.store, &coverage, self.run)?;
        if self.was_reported && !due.is_empty() {
            self.begin_run()?;
            coverage = scope.coverage(&mut self.store)?;
            due = scope.agenda(&self.store, &coverage, self.run)?;
        }
        Ok(due)
    }

    pub fn resume(&self, folder: AttemptDir, run: ReviewRun) -> anyhow::Result<Offer> {
        let open = ingest::open_packets(&self.store, &run)?;
        Ok(Offer { folder, run, open })
    }

    /// Forgets what was set aside, so that no later step needs to be told.
    pub fn retry_failed(&mut self, scope: &Scope) -> anyhow::Result<()> {
        self.store
            .clear_failures(scope.lens_versions.kind, scope.files().map(|file| file.path.as_str()))
    }

    pub fn supersede_reviews(&mut self, scope: &Scope) -> anyhow::Result<()> {
        ingest::recover(
            &mut self.store,
            scope.intake(self.run),
            &scope.layout.artifacts,
            self.now,
        )?;
        self.store
            .supersede_reviews(&scope.lens_versions, scope.files().map(|file| file.path.as_str()))
    }

    /// Writes the reports. `waiting` says that work is still on offer.
    pub fn report(&mut self, scope: &Scope, waiting: bool) -> anyhow::Result<(Report, AuditState)> {
        let stopped_by = waiting.then(|| offer::WAITING.to_owned());
        scope.close(&mut self.store, &Closing { run: self.run, stopped_by })
    }

    /// Makes the last report the state that later ones are compared with.
    pub fn accept(&mut self, scope: &Scope) -> anyhow::Result<()> {
        scope.accept(&mut self.store, self.run)
    }

    pub(super) fn collect(
        &mut self,
        folder: &AttemptDir,
        run: &ReviewRun,
    ) -> anyhow::Result<Collected> {
        // Under a wrong root every file would seem to have changed, and its review be lost.
        let root = &self.layout.root;
        let mut paths = run.packets.iter().flat_map(Packet::paths);
        ensure!(
            *root == run.root || paths.any(|path| root.join(path).exists()),
            "{} has no file of run {}, and nothing was taken in; name the repository with --root",
            root.display(),
            run.run_id
        );
        // A result that passes the strict check names no file outside its packet.
        let inventory = Inventory::default();
        let intake = Intake { root: &self.layout.root, inventory: &inventory, run: self.run };
        let collected = ingest::collect(&mut self.store, intake, folder, run, self.now)?;
        audit::export_run_ledger(self.artifacts(), &self.store)?;
        Ok(collected)
    }

    pub(super) fn artifacts(&self) -> &Artifacts {
        &self.layout.artifacts
    }

    /// Keeps a host that cannot answer some task from being asked for ever.
    fn end_round(&mut self, offer: &Offer) -> anyhow::Result<()> {
        let Offer { folder, run, open, .. } = offer;
        let Ok(failed) = files::read_json::<Vec<FailedTask>>(&folder.failed_tasks()) else {
            return Ok(());
        };
        let first = || Rounds { open_tasks: run.tasks().len(), fruitless: 0 };
        let last = files::read_json(&folder.rounds()).unwrap_or_else(|_| first());
        let open_tasks = offer.tasks().len();
        let fruitless = if open_tasks < last.open_tasks { 0 } else { last.fruitless + 1 };
        files::write_json(&folder.rounds(), &Rounds { open_tasks, fruitless })?;
        files::remove(&folder.failed_tasks())?;
        files::remove(&folder.offered())?;
        for packet in open.iter().filter(|_| fruitless >= FRUITLESS_ROUNDS) {
            for task in packet.tasks() {
                if failed.iter().all(|it| it.task_id != task.task_id) {
                    continue;
                }
                let reason = format!("the host gave no valid answer in {FRUITLESS_ROUNDS} rounds");
                let part = packet.narrowed(|_, lens| *lens == task.lens);
                ingest::set_aside(
                    &mut self.store,
                    self.run,
                    ReviewerKind::Model,
                    &part,
                    &reason,
                    true,
                )?;
            }
        }
        Ok(())
    }
}

/// Whether there is open work, and all of it is still wanted as it was offered.
fn is_still_due(open: &[Packet], due: &[Packet]) -> bool {
    let due: HashSet<_> = due.iter().flat_map(units).collect();
    !open.is_empty() && open.iter().flat_map(units).all(|unit| due.contains(&unit))
}

/// Each version of a file in the packet, with each lens or claim that it is there for.
fn units(packet: &Packet) -> impl Iterator<Item = (&str, ContentHash, String)> {
    packet.files.iter().flat_map(|file| {
        let purposes: Vec<_> = match packet.is_verification() {
            true => packet.claims.iter().map(|claim| claim.id.clone()).collect(),
            false => file.lenses.iter().map(ToString::to_string).collect(),
        };
        purposes.into_iter().map(|it| (file.source.path.as_str(), file.source.hash, it))
    })
}
