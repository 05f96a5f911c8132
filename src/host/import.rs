//! Results that were written elsewhere, for the tasks of a review run or of the exported plan.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow, ensure};
use jiff::Timestamp;

use super::pending;
use crate::audit::{self, Scope, Session};
use crate::contract::{AuditTask, Completeness, Issue, Validated};
use crate::ingest::{self, Submission};
use crate::plan::{Packet, PacketFile, Task, View};
use crate::store::{Attempt, ReviewRun, Store};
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
        let mut attempts = planned_attempts(scope, &tasks, now)?;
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
) -> anyhow::Result<HashMap<String, Attempt>> {
    let due = due_changes_and_flows(scope, tasks)?;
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
        let unchanged = |path: &String| {
            let is_older = modified(scope.layout.root.join(path)) <= planned_at;
            scope.inventory.shared(path).filter(|_| is_older).cloned()
        };
        let under_review = |path: &String| {
            let source =
                unchanged(path).filter(|it| task.file_line_counts.get(path) == Some(&it.lines))?;
            let mut due = due.get(&task.unit_id).into_iter().flat_map(|packet| &packet.files);
            let view = match due.find(|file| file.source.path == *path) {
                Some(file) => file.view.clone(),
                None => stated_view(task, path),
            };
            Some(PacketFile { source, lenses: vec![task.lens.clone()], view })
        };
        let mut files: Vec<_> = task.file_paths.iter().map(under_review).collect::<Option<_>>()?;
        let others = task.other_paths.iter().filter_map(unchanged);
        files.extend(others.map(|source| PacketFile::whole(source, Vec::new())));
        let mut packet = Packet::new(files);
        (packet.id, packet.task) = (task.unit_id.clone(), kind_of(task));
        (packet.claims, packet.open_findings) = (task.claims.clone(), task.open_findings.clone());
        (!task.is_verification()).then(|| (task.task_id.clone(), run.attempt(&packet, task)))
    };
    Ok(tasks.iter().filter_map(attempt).collect())
}

/// The packets that are due, by id. They are planned again only if one of `tasks` is about a change
/// or flows, since such a task does not say which edit or flow its answer covers.
fn due_changes_and_flows(
    scope: &Scope,
    tasks: &[AuditTask],
) -> anyhow::Result<HashMap<String, Packet>> {
    if tasks.iter().all(|task| kind_of(task) == Task::Review) {
        return Ok(HashMap::new());
    }
    let store = Store::open_if_present(&scope.layout.artifacts.database())?;
    let packets = audit::preview(scope, store.as_ref())?.into_iter();
    Ok(packets.filter(|it| it.task != Task::Review).map(|it| (it.id.clone(), it)).collect())
}

fn kind_of(task: &AuditTask) -> Task {
    let is_tagged = |kind: &Task| task.tags.iter().any(|tag| kind.tags().contains(&tag.as_str()));
    [Task::Change, Task::Flows].into_iter().find(is_tagged).unwrap_or(Task::Review)
}

/// What the task itself says is under review in `path`. A change or a flow that is no longer due
/// becomes a slice, which keeps its findings and covers nothing.
fn stated_view(task: &AuditTask, path: &str) -> View {
    let ranges = task.line_ranges.iter().filter(|range| range.path == path);
    let lines: Vec<_> = ranges.map(|range| range.start..=range.end).collect();
    match (kind_of(task), &lines[..]) {
        (Task::Review, []) => View::Whole,
        (Task::Review, [part]) => View::Part { lines: part.clone(), tokens: 0 },
        _ => View::Slice { lines, tokens: 0, flow: None },
    }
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_task_about_some_lines_does_not_cover_the_whole_file() {
        let view = |tag: &str, path| {
            let task = json!({
                "task_id": "p:security", "unit_id": "p", "pass_id": "", "lens": "security",
                "file_paths": ["a.py", "b.py"], "rationale": "", "tags": [tag],
                "line_ranges": [{"path": "a.py", "start": 3, "end": 9}],
            });
            stated_view(&serde_json::from_value(task).unwrap(), path)
        };
        let slice = View::Slice { lines: vec![3..=9], tokens: 0, flow: None };
        assert_eq!(view("large_file", "a.py"), View::Part { lines: 3..=9, tokens: 0 });
        assert_eq!(view("change", "a.py"), slice);
        assert_eq!(view("flows", "a.py"), slice);
        assert_eq!(view("large_file", "b.py"), View::Whole);
        assert!(!view("change", "b.py").is_whole());
        assert!(!view("flows", "b.py").is_whole());
    }
}
