//! The one life cycle of an audit: open, recover, plan, ingest, finish, accept. Headless runs,
//! batches, merges and hosts all go through it.

use std::sync::{Arc, PoisonError, RwLock};

use anyhow::Context;
use jiff::Timestamp;

use super::planner::{self, FollowUps};
use super::recheck::{self, Rechecked};
use super::reporting::{self, Closing, Conclusion};
use super::rules::RulesPass;
use super::{Layout, Scope, flows_left, outputs, packing, plan_files, rules};
use crate::contract::{AuditState, AuditStatus, Ending};
use crate::findings::{self, Snapshot, Tracked};
use crate::ingest::{self, Intake, Receipt};
use crate::plan::{Packet, ReviewerKind};
use crate::provider::Reply;
use crate::report::Report;
use crate::store::{Attempt, Driver, Failure, RunLock, RunNumber, Store};
use crate::support::files;

/// The hold on one repository's stored audit, for one run. It keeps no connection open, since a
/// batch has hundreds of sessions.
pub struct Session {
    pub layout: Layout,
    pub run: RunNumber,
    /// Whether this is a host's run that has ended with its report.
    pub was_reported: bool,
    pub opened_at: Timestamp,
    follow_ups: RwLock<Arc<FollowUps>>,
    _lock: RunLock,
}

/// The reports of a run, and the snapshot that becomes the accepted one unless the gate fails.
pub struct Finished {
    pub report: Report,
    pub state: AuditState,
    pub rechecked: Vec<Rechecked>,
    accepted: Option<Snapshot>,
}

impl Session {
    /// Begins a run that launches its own reviewers, or joins the work of shards.
    pub fn open(scope: &Scope, now: Timestamp) -> anyhow::Result<Self> {
        let artifacts = &scope.layout.artifacts;
        let begin = |store: &mut Store| Ok((store.begin_run(scope.kind.into(), now)?, false));
        let session = Self::lock(&scope.layout, now, begin)?;
        match &scope.shard {
            Some(manifest) => files::write_json(&artifacts.shard(), manifest)?,
            None => files::remove(&artifacts.shard())?,
        }
        artifacts.save_state(&AuditState::new(AuditStatus::Active, Vec::new()), scope.kind)?;
        Ok(session)
    }

    /// Goes on with a host's run. All the commands from a first step to its report are one run.
    pub fn open_for_host(layout: &Layout, now: Timestamp) -> anyhow::Result<Self> {
        Self::lock(layout, now, |store| {
            Ok(match store.latest_run()?.filter(|it| it.driver == Driver::Host) {
                Some(latest) => (latest.number, latest.accepted),
                None => (store.begin_run(Driver::Host, now)?, false),
            })
        })
    }

    /// Opens the latest run in order to report on it again, and says who reviewed in it.
    pub fn open_latest(layout: &Layout, now: Timestamp) -> anyhow::Result<(Self, Driver)> {
        let folder = layout.artifacts.folder().display();
        let nothing = || format!("{folder} holds no audit; run audit-code first");
        anyhow::ensure!(layout.artifacts.database().exists(), nothing());
        let mut driver = Driver::Models;
        let session = Self::lock(layout, now, |store| {
            let latest = store.latest_run()?.with_context(nothing)?;
            driver = latest.driver;
            Ok((latest.number, latest.accepted))
        })?;
        Ok((session, driver))
    }

    fn lock(
        layout: &Layout,
        now: Timestamp,
        choose_run: impl FnOnce(&mut Store) -> anyhow::Result<(RunNumber, bool)>,
    ) -> anyhow::Result<Self> {
        layout.artifacts.create()?;
        let _lock = RunLock::acquire(&layout.artifacts, now)?;
        layout.artifacts.check_room()?;
        let (run, was_reported) = choose_run(&mut Store::open_checked(&layout.artifacts)?)?;
        Ok(Self {
            layout: layout.clone(),
            run,
            was_reported,
            opened_at: now,
            follow_ups: RwLock::default(),
            _lock,
        })
    }

    /// Begins a host's next run, if the last has been reported.
    pub fn renew(&mut self) -> anyhow::Result<()> {
        if self.was_reported {
            (self.run, self.was_reported) =
                (self.store()?.begin_run(Driver::Host, self.opened_at)?, false);
        }
        Ok(())
    }

    pub fn store(&self) -> anyhow::Result<Store> {
        self.layout.artifacts.check_presence()?;
        Store::open(&self.layout.artifacts.database())
    }

    pub fn intake<'a>(&self, scope: &'a Scope) -> Intake<'a> {
        Intake { tree: &scope.tree, run: self.run }
    }

    /// Takes in the answers that are only on disk, and says how each attempt ended.
    pub fn recover(&self, scope: &Scope, now: Timestamp) -> anyhow::Result<Vec<(Attempt, Ending)>> {
        let mut store = self.store()?;
        if scope.change.is_some() {
            store.mark_as_branch(self.run)?;
        }
        ingest::recover(&mut store, self.intake(scope), &self.layout.artifacts, now)
    }

    /// Makes every file in scope due again, for `--fresh`.
    pub fn supersede_reviews(&self, scope: &Scope) -> anyhow::Result<()> {
        self.store()?
            .supersede_reviews(scope.versions(scope.kind), scope.files().map(Arc::as_ref))?;
        self.retry_failed(scope)
    }

    /// Forgets that files in scope were set aside.
    pub fn retry_failed(&self, scope: &Scope) -> anyhow::Result<()> {
        self.store()?.clear_failures(scope.kind, scope.files().map(|file| file.path.as_str()))
    }

    /// Runs the rules on what they have not seen, until the run `is_cancelled`.
    pub fn run_rules(
        &self,
        scope: &Scope,
        is_cancelled: impl Fn() -> bool + Sync,
    ) -> anyhow::Result<RulesPass> {
        rules::run(scope, &mut self.store()?, self.run, is_cancelled)
    }

    /// Gives all that a model has yet to do. The rules come first, since their hits are its leads.
    pub fn plan(&self, scope: &Scope) -> anyhow::Result<Vec<Packet>> {
        let store = self.store()?;
        let is_final = |it: &Failure| {
            it.last_run == self.run || (packing::is_given_up(it) && !scope.retry_failed)
        };
        let plan = planner::plan(scope, &store, is_final)?;
        *self.follow_ups.write().unwrap_or_else(PoisonError::into_inner) =
            Arc::new(plan.follow_ups);
        Ok(plan.packets)
    }

    /// Writes the plan for `explain-task` and imports. With no review to do, the last plan stays.
    pub fn export(&self, scope: &Scope, packets: &[Packet]) -> anyhow::Result<()> {
        let reviews: Vec<_> = packets.iter().filter(|it| !it.is_verification()).cloned().collect();
        if reviews.is_empty() && self.layout.artifacts.tasks().exists() {
            return Ok(());
        }
        plan_files::export_plan(scope, &reviews)
    }

    /// Stores a reply, and asks the planner what has become due.
    pub fn ingest(
        &self,
        scope: &Scope,
        store: &mut Store,
        attempt: &Attempt,
        reply: Reply,
        now: Timestamp,
    ) -> anyhow::Result<Receipt> {
        let receipt = ingest::ingest(store, self.intake(scope), attempt, reply, now)?;
        let planner = self.follow_ups.read().unwrap_or_else(PoisonError::into_inner).clone();
        let follow_ups = planner.after(scope, store, &attempt.packet, &receipt.remaining)?;
        Ok(Receipt { follow_ups, ..receipt })
    }

    /// Writes the reports from the store, and changes nothing in it.
    pub fn show(&self, scope: &Scope) -> anyhow::Result<Report> {
        let store = self.store()?;
        let Conclusion { report, .. } = reporting::conclude(
            scope,
            &store,
            self.run,
            &Closing {
                flows_left: Some(flows_left::as_reported(&self.layout.artifacts)),
                ..Closing::default()
            },
        )?;
        outputs::publish(scope, &store, &report).map(|_| report)
    }

    /// Records where the findings stand and writes the reports, however the run ended.
    /// The audit of a change adds facts and moves no pointer, and a shard leaves both to the merge.
    pub fn finish(
        &self,
        scope: &Scope,
        closing: &Closing,
        now: Timestamp,
    ) -> anyhow::Result<Finished> {
        let mut store = self.store()?;
        let Conclusion { report, parent, base, standing } =
            reporting::conclude(scope, &store, self.run, closing)?;
        let (tracking, mut accepted, mut main_line) = (&standing.tracking, None, &parent.versions);
        match &scope.change {
            _ if scope.shard.is_some() => {}
            Some(change) => {
                let changed = tracking.in_view().filter(|it| change.paths.contains(&it.path));
                let base_texts = |path: &str| change.old_text(path);
                let found = findings::branch_findings(&parent, changed, &scope.tree, base_texts);
                store.mark_as_branch(self.run)?;
                store.add_branch_findings(self.run, &found)?;
            }
            None => {
                if tracking.snapshot != parent {
                    store.set_latest(&tracking.snapshot)?;
                }
                // The rules cannot vouch for a model's finding, nor any run for a file that it left unreviewed.
                let may_accept = |it: &Tracked| {
                    let file = scope.inventory.file(&it.path);
                    file.is_none_or(|file| {
                        scope.withholds(file) || standing.reviews.is_whole(scope, scope.kind, file)
                    }) && (scope.kind == ReviewerKind::Model
                        || it.defect.is_from_tool()
                        || !it.is_open())
                };
                let next =
                    findings::accept(base.as_deref().unwrap_or_default(), tracking, may_accept);
                accepted = Some(next).filter(|next| Some(&next.findings) != base.as_ref());
                main_line = &tracking.snapshot.versions;
            }
        }
        if scope.shard.is_none() {
            store.prune(
                self.run,
                (&scope.tree, main_line),
                &self.layout.artifacts.run_ids()?,
                now,
            )?;
        }
        let rechecked = recheck::results(scope, &standing);
        // Writing the reports takes as much memory again as these hold.
        drop((parent, base, standing));
        let state = outputs::publish(scope, &store, &report)?;
        Ok(Finished { report, state, rechecked, accepted })
    }

    /// Makes the run's findings the ones that later runs are told against. Call it last of all,
    /// so that a run that is killed has not made its findings old.
    pub fn accept(&self, finished: &Finished) -> anyhow::Result<()> {
        self.store()?.accept(self.run, finished.accepted.as_ref())
    }
}
