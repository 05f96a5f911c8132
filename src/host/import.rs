//! Results that were written elsewhere, for the tasks of a review run or of the exported plan.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use jiff::Timestamp;

use super::pending;
use crate::audit::{Scope, Session};
use crate::contract::{AuditTask, Completeness, Issue, Validated};
use crate::ingest::{self, Submission};
use crate::plan::{Packet, PacketFile};
use crate::store::{Attempt, ReviewRun};
use crate::support::files;

/// A file of this name is renamed once it has been taken in.
const PENDING_NAME: &str = "worker_results_pending.json";

/// Every task that may be answered, with the attempt that would store its result.
pub struct KnownTasks {
    tasks: Vec<AuditTask>,
    /// A task has no attempt if one of its files has changed since it was planned.
    attempts: HashMap<String, Attempt>,
}

impl KnownTasks {
    pub fn find(scope: &Scope, now: Timestamp) -> anyhow::Result<Self> {
        let artifacts = &scope.layout.artifacts;
        let mut tasks: Vec<AuditTask> = if artifacts.tasks().exists() {
            files::read_json(&artifacts.tasks())
                .context("the plan is damaged; run `audit-code plan` again")?
        } else {
            // A run of verifications alone exports no plan.
            ensure!(
                !artifacts.review_run_ids()?.is_empty(),
                "there is no plan to check results against; run `audit-code plan` first"
            );
            Vec::new()
        };
        let mut attempts = planned_attempts(scope, &tasks, now);
        // A review run knows the very content that it offered, so it outranks the plan.
        for id in artifacts.review_run_ids()? {
            let Ok((_, run)) = artifacts.review_run(&id) else { continue };
            for packet in &run.packets {
                let is_current = |it: &PacketFile| {
                    scope
                        .inventory
                        .file(&it.source.path)
                        .is_some_and(|now| now.hash == it.source.hash)
                };
                for task in packet.tasks() {
                    let attempt = run.attempt(packet, &task);
                    if attempt.packet.files.iter().all(is_current) {
                        attempts.insert(task.task_id.clone(), attempt);
                    }
                    tasks.push(task);
                }
            }
        }
        tasks.extend(attempts.values().flat_map(|attempt| attempt.packet.tasks()));
        // Of the tasks that share an id, the last counts.
        let by_id: BTreeMap<_, _> = tasks.into_iter().map(|it| (it.task_id.clone(), it)).collect();
        ensure!(!by_id.is_empty(), "the plan has no tasks; run `audit-code plan` again");
        Ok(Self { tasks: by_id.into_values().collect(), attempts })
    }

    pub fn check(&self, path: &Path) -> anyhow::Result<Validated> {
        let submission = Submission::read(path).map_err(|errors| anyhow!(errors.join("\n")))?;
        let mut checked = submission.check(&self.tasks, Completeness::Distinct);
        let stale = checked.results.iter().filter(|it| !self.attempts.contains_key(&it.task_id));
        let message =
            "a file of this task has changed since it was planned; plan and review it again";
        checked.issues.extend(stale.map(|result| Issue::of_payload(&result.task_id, message)));
        Ok(checked)
    }
}

/// The plan holds no hashes, so a file counts as unchanged if it is no newer than the plan.
fn planned_attempts(
    scope: &Scope,
    tasks: &[AuditTask],
    now: Timestamp,
) -> HashMap<String, Attempt> {
    let modified = |path: PathBuf| fs::metadata(path).and_then(|it| it.modified()).ok();
    let planned_at = modified(scope.layout.artifacts.tasks());
    let run = ReviewRun {
        format: ReviewRun::FORMAT,
        run_id: Attempt::mint_id(now, 0),
        started_at: now,
        root: scope.layout.root.clone(),
        reviewer: pending::reviewer(scope),
        lens_versions: scope.versions(scope.kind).clone(),
        packets: Vec::new(),
    };
    let attempt = |task: &AuditTask| {
        let file = |path: &String| {
            let source = scope.inventory.shared(path)?.clone();
            let is_unchanged = task.file_line_counts.get(path) == Some(&source.lines)
                && modified(scope.layout.root.join(path)) <= planned_at;
            is_unchanged.then(|| PacketFile::whole(source, vec![task.lens.clone()]))
        };
        let mut packet = Packet::new(task.file_paths.iter().map(file).collect::<Option<_>>()?);
        (packet.id, packet.claims) = (task.unit_id.clone(), task.claims.clone());
        (!task.is_verification()).then(|| (task.task_id.clone(), run.attempt(&packet, task)))
    };
    tasks.iter().filter_map(attempt).collect()
}

/// Every `*.json` directly in `folder`, by name.
pub fn batch(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let entries =
        fs::read_dir(folder).with_context(|| format!("cannot read {}", folder.display()))?;
    let mut paths: Vec<_> = entries.flatten().map(|entry| entry.path()).collect();
    paths.retain(|path| path.extension().is_some_and(|it| it == "json") && path.is_file());
    paths.sort();
    ensure!(!paths.is_empty(), "{} holds no .json files of results", folder.display());
    Ok(paths)
}

/// Takes in each file whole or not at all, and stops at the first bad one. Counts the results.
pub fn import(session: &mut Session, scope: &Scope, paths: &[PathBuf]) -> anyhow::Result<usize> {
    let known = KnownTasks::find(scope, session.opened_at)?;
    session.renew()?;
    let mut store = session.store()?;
    let mut count = 0;
    for path in paths {
        let results = known.check(path)?.all_or_nothing().map_err(|errors| {
            let (path, errors) = (path.display(), errors.join("\n"));
            anyhow!("{path} was rejected, and nothing in it was taken in:\n{errors}")
        })?;
        for result in &results {
            let attempt = &known.attempts[&result.task_id];
            if store.outcome_of(&attempt.attempt_id)?.is_none() {
                ingest::take(
                    &mut store,
                    session.intake(scope),
                    attempt,
                    result,
                    session.opened_at,
                )?;
                count += 1;
            }
        }
        if path.ends_with(PENDING_NAME) {
            let time = session.opened_at.strftime("%Y%m%dT%H%M%S%3fZ");
            fs::rename(path, path.with_file_name(format!("worker_results_submitted_{time}.json")))
                .with_context(|| {
                    format!("{} was taken in, but cannot be renamed", path.display())
                })?;
        }
    }
    Ok(count)
}
