//! Takes in what a host has answered, and decides what it is asked next.

use std::collections::HashSet;

use anyhow::ensure;
use serde::{Deserialize, Serialize};

use super::pending::{self, PendingRun};
use crate::audit::{self, Scope, Session};
use crate::contract::AuditTask;
use crate::ingest::{self, Collected, FailedTask, Intake};
use crate::plan::Packet;
use crate::source::ContentHash;
use crate::store::{Attempt, AttemptDir, ReviewRun};
use crate::support::files;

/// After this many rounds that brought nothing, what failed in the last one is set aside.
const FRUITLESS_ROUNDS: u32 = 3;

/// `rounds.json`. A round ends when a step follows a merge that named failures.
#[derive(Default, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Rounds {
    open_tasks: usize,
    fruitless: u32,
}

/// Takes in every valid answer that is on disk, and gives the work that is left, if any is.
/// A new review run is named `run_id`, if that is given.
pub fn advance(
    session: &mut Session,
    scope: &Scope,
    run_id: Option<&str>,
) -> anyhow::Result<Option<PendingRun>> {
    let (artifacts, now) = (&scope.layout.artifacts, session.opened_at);
    session.recover(scope, now)?;
    let current = artifacts.current_review_run().filter(|_| run_id.is_none());
    let current =
        current.map(|(folder, run)| PendingRun::resume(session, folder, run)).transpose()?;
    current.iter().try_for_each(|pending| end_round(session, scope, pending))?;

    session.run_rules(scope, || false)?;
    let mut due = session.plan(scope)?;
    if session.was_reported && !due.is_empty() {
        session.renew()?;
        due = session.plan(scope)?;
    }
    let store = session.store()?;
    let pending = match current.filter(|pending| is_still_due(&pending.open, &due)) {
        None if due.is_empty() => None,
        None => {
            let minted = Attempt::mint_id(now, store.attempt_count()? + 1);
            let pending = PendingRun::create(scope, due, run_id.unwrap_or(&minted), now)?;
            session.export(scope, &pending.open)?;
            Some(pending)
        }
        current => current,
    };
    pending::close_others(artifacts, pending.as_ref().map(|it| it.run.run_id.as_str()), now)?;
    audit::export_run_ledger(artifacts, &store)?;
    Ok(pending)
}

/// Stores the valid answers to one review run.
pub(super) fn collect(
    session: &Session,
    folder: &AttemptDir,
    run: &ReviewRun,
) -> anyhow::Result<Collected> {
    // Under a wrong root every file would seem to have changed, and its review be lost.
    let root = &session.layout.root;
    let mut paths = run.packets.iter().flat_map(Packet::paths);
    ensure!(
        *root == run.root || paths.any(|path| root.join(path).exists()),
        "{} has no file of run {}, and nothing was taken in; name the repository with --root",
        root.display(),
        run.run_id
    );
    let (mut store, tree) = (session.store()?, audit::read_tree(&session.layout)?);
    let intake = Intake { tree: &tree, run: session.run };
    let collected = ingest::collect(&mut store, intake, folder, run, session.opened_at)?;
    audit::export_run_ledger(&session.layout.artifacts, &store)?;
    Ok(collected)
}

/// Keeps a host that cannot answer some task from being asked for ever.
fn end_round(session: &Session, scope: &Scope, pending: &PendingRun) -> anyhow::Result<()> {
    let PendingRun { folder, run, open, .. } = pending;
    let Ok(failed) = files::read_json::<Vec<FailedTask>>(&folder.failed_tasks()) else {
        return Ok(());
    };
    let first = || Rounds { open_tasks: run.tasks().len(), fruitless: 0 };
    let last = files::read_json(&folder.rounds()).unwrap_or_else(|_| first());
    let open_tasks = pending.tasks().len();
    let fruitless = if open_tasks < last.open_tasks { 0 } else { last.fruitless + 1 };
    files::write_json(&folder.rounds(), &Rounds { open_tasks, fruitless })?;
    files::remove(&folder.failed_tasks())?;
    files::remove(&folder.offered())?;
    let failed: HashSet<_> = failed.iter().map(|it| &it.task_id).collect();
    let reason = format!("the host gave no valid answer in {FRUITLESS_ROUNDS} rounds");
    let (mut store, intake) = (session.store()?, session.intake(scope));
    for packet in open.iter().filter(|_| fruitless >= FRUITLESS_ROUNDS) {
        let has_failed = |task: &AuditTask| failed.contains(&task.task_id);
        for task in packet.tasks().into_iter().filter(has_failed) {
            let part = packet.narrowed(|_, lens| *lens == task.lens);
            ingest::set_aside(&mut store, intake, &run.lens_versions, &part, &reason, true)?;
        }
    }
    Ok(())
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
            false => file.lenses.iter().map(|lens| format!("{:?} {lens}", packet.task)).collect(),
        };
        purposes.into_iter().map(|it| (file.source.path.as_str(), file.source.hash, it))
    })
}
