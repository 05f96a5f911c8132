//! A review run that is waiting for a host's answers, and the closing of earlier runs.

use std::cmp::Reverse;
use std::fs;

use anyhow::{Context, ensure};
use jiff::{SignedDuration, Timestamp};
use strum::VariantArray;

use crate::audit::{Scope, Session};
use crate::contract::{AuditState, AuditStatus, AuditTask};
use crate::ingest;
use crate::plan::Packet;
use crate::store::{Artifacts, Attempt, AttemptDir, HostFile, ReviewRun};
use crate::support::{files, text};

pub const WAITING: &str = "a host's reviewers are to do it; run next-step";

/// Closed runs are kept for a while, as a slow reviewer may still hand something in.
const CLOSED_RUNS_KEPT: usize = 10;
/// A script may have any number of runs of its own under way, so those are kept by age.
const NAMED_RUNS_KEPT_FOR: SignedDuration = SignedDuration::from_hours(24);

pub struct PendingRun {
    pub folder: AttemptDir,
    pub run: ReviewRun,
    /// The run's packets, without the tasks whose results are in the store.
    pub open: Vec<Packet>,
}

impl PendingRun {
    pub(super) fn create(
        scope: &Scope,
        mut packets: Vec<Packet>,
        run_id: &str,
        now: Timestamp,
    ) -> anyhow::Result<Self> {
        packets.sort_by_cached_key(|it| Reverse((it.priority(), it.estimated_tokens())));
        let folder = scope.layout.artifacts.checked_attempt_dir(run_id)?;
        let is_empty = folder.path().read_dir().is_ok_and(|mut entries| entries.next().is_none());
        ensure!(
            is_empty || !folder.path().exists(),
            "{} holds files of something else; give an unused run id, or the one that next-step gave",
            folder.path().display()
        );
        fs::create_dir_all(folder.task_results())
            .with_context(|| format!("cannot create {}", folder.path().display()))?;
        let run = ReviewRun {
            format: ReviewRun::FORMAT,
            run_id: run_id.to_owned(),
            started_at: now,
            root: scope.layout.root.clone(),
            reviewer: reviewer(scope),
            lens_versions: scope.versions(scope.kind).clone(),
            packets,
        };
        files::write_json(&folder.review_run(), &run)?;
        Ok(Self { folder, open: run.packets.clone(), run })
    }

    pub(super) fn resume(
        session: &Session,
        folder: AttemptDir,
        run: ReviewRun,
    ) -> anyhow::Result<Self> {
        Ok(Self { open: ingest::open_packets(&session.store()?, &run)?, folder, run })
    }

    pub fn tasks(&self) -> Vec<AuditTask> {
        self.open.iter().flat_map(Packet::tasks).collect()
    }

    /// Notes the tasks that a step keeps for later, so that no merge counts them as failed.
    pub(super) fn hold_back(&self, tasks: impl Iterator<Item = AuditTask>) -> anyhow::Result<()> {
        let ids: Vec<_> = tasks.map(|task| task.task_id).collect();
        match ids.is_empty() {
            true => files::remove(&self.folder.held_back()),
            false => files::write_json(&self.folder.held_back(), &ids),
        }
    }

    pub fn summary(&self) -> String {
        let (tasks, packets) = (self.tasks().len(), self.open.len());
        let (tasks, packets) = (text::count(tasks, "task"), text::count(packets, "packet"));
        format!("Waiting for review: {tasks} in {packets}.")
    }

    pub fn state(&self) -> AuditState {
        AuditState::new(AuditStatus::Blocked, vec![format!("{} Run next-step.", self.summary())])
    }
}

pub(super) fn reviewer(scope: &Scope) -> String {
    let model = scope.lanes.all.first().and_then(|lane| lane.model.as_ref());
    model.map_or_else(|| "host".to_owned(), |model| format!("host/{model}"))
}

/// Closes every review run but the `current` one. Their answers must have been collected.
pub fn close_others(
    artifacts: &Artifacts,
    current: Option<&str>,
    now: Timestamp,
) -> anyhow::Result<()> {
    let mut others = artifacts.review_run_ids()?;
    others.retain(|id| Some(id.as_str()) != current);
    let is_young = |run: ReviewRun| now.duration_since(run.started_at) < NAMED_RUNS_KEPT_FOR;
    let (spared, others): (Vec<_>, Vec<_>) = others.into_iter().partition(|id| {
        !Attempt::is_id(id) && artifacts.review_run(id).is_ok_and(|(_, run)| is_young(run))
    });
    let surplus = others.len().saturating_sub(CLOSED_RUNS_KEPT);
    for (index, id) in others.iter().chain(&spared).enumerate() {
        let folder = artifacts.attempt_dir(id);
        if index < surplus {
            // A folder that stays only takes space.
            let _ = fs::remove_dir_all(folder.path());
        } else if !ingest::is_settled(&folder)
            && let Ok((folder, run)) = artifacts.review_run(id)
        {
            ingest::scrub_review_run(&folder, &run);
        }
    }
    let outdated = HostFile::VARIANTS.iter().filter(|file| current.is_none() && file.offers_work());
    outdated.into_iter().try_for_each(|&file| files::remove(&artifacts.host_file(file)))
}
