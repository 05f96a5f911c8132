//! The one way to hand in an answer: it is read as a [`Submission`], checked strictly, and stored.
//!
//! A reviewer holds no lock, so its results wait in the review run's folder until [`collect`].

use std::collections::HashSet;
use std::fs;
use std::path::Path;

use anyhow::ensure;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Intake, ingest};
use crate::contract::{
    AuditResult, AuditTask, Completeness, Ending, Outcome, Strictness, Validated, validate,
};
use crate::plan::Packet;
use crate::provider::{self, Reply};
use crate::store::{Attempt, AttemptDir, ReviewRun, Store};
use crate::support::files;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct FailedTask {
    pub task_id: String,
    pub errors: Vec<String>,
}

/// What became of the tasks that had not been taken in before.
#[derive(Debug, Default)]
pub struct Collected {
    pub accepted: Vec<AuditResult>,
    pub failed: Vec<FailedTask>,
}

/// An answer that a host or a script has handed in, before it is checked.
pub struct Submission(Value);

/// Why a submission was refused: one line for each error.
type Rejection = Vec<String>;

impl Submission {
    pub fn parse(text: &str) -> Result<Self, Rejection> {
        provider::answer::find(text).into_answer().map(Self).map_err(|problem| vec![problem])
    }

    pub fn read(path: &Path) -> Result<Self, Rejection> {
        let found = provider::read_results_file(path).into_answer();
        found.map(Self).map_err(|problem| match path.exists() {
            true => vec![format!("{}: {problem}", path.display())],
            false => vec![format!("missing: there is no {}", path.display())],
        })
    }

    /// The tasks that it claims to answer.
    pub fn task_ids(&self) -> impl Iterator<Item = &str> {
        self.0.as_array().into_iter().flatten().filter_map(|result| result["task_id"].as_str())
    }

    /// Gives every issue, and the results whose task has no error. The check is strict, because
    /// whoever handed the answer in is still there and can fix it cheaply.
    pub fn check(&self, tasks: &[AuditTask], completeness: Completeness) -> Validated {
        let mut answer = self.0.clone();
        for result in answer.as_array_mut().into_iter().flatten() {
            provider::answer::restore_task_fields(result, tasks);
        }
        let Validated { mut results, issues } =
            validate(&answer, tasks, Strictness::Strict, completeness);
        let faulty: HashSet<_> =
            issues.iter().filter(|it| it.is_error()).map(|it| &it.task_id).collect();
        results.retain(|result| !faulty.contains(&result.task_id));
        Validated { results, issues }
    }
}

/// Records that the answer to a single task was rejected. The next step counts it as a round.
pub fn record_rejection(
    folder: &AttemptDir,
    task_id: &str,
    errors: Rejection,
) -> anyhow::Result<()> {
    files::write_json(&folder.failed_tasks(), &[FailedTask { task_id: task_id.to_owned(), errors }])
}

/// The valid result at the path that is assigned to `task`.
pub fn result_of(folder: &AttemptDir, task: &AuditTask) -> Result<AuditResult, Rejection> {
    let path = folder.task_result(&task.task_id);
    let submission = Submission::read(&path)?;
    if let Some(other) = submission.task_ids().find(|id| *id != task.task_id) {
        return Err(vec![format!("{} holds a result for another task, {other:?}", path.display())]);
    }
    let checked = submission.check(std::slice::from_ref(task), Completeness::Distinct);
    let result = checked.all_or_nothing()?.pop();
    result.ok_or_else(|| vec![format!("{} holds no result", path.display())])
}

/// Writes each result to the path of its task.
pub fn file_results<'a>(
    folder: &AttemptDir,
    results: impl IntoIterator<Item = &'a AuditResult>,
) -> anyhow::Result<()> {
    results.into_iter().try_for_each(|it| files::write_json(&folder.task_result(&it.task_id), it))
}

/// The run's packets, without the tasks whose results are in the store.
pub fn open_packets(store: &Store, run: &ReviewRun) -> anyhow::Result<Vec<Packet>> {
    let mut open = Vec::new();
    for packet in &run.packets {
        let mut taken = Vec::new();
        for task in packet.tasks() {
            taken.extend(store.outcome_of(&run.attempt_id(&task.task_id))?.map(|_| task.lens));
        }
        open.push(packet.narrowed(|_, lens| !taken.contains(lens)));
    }
    open.retain(|packet| !packet.files.is_empty());
    Ok(open)
}

/// Stores each valid answer that is new. Doing it twice changes nothing.
pub fn collect(
    store: &mut Store,
    intake: Intake,
    folder: &AttemptDir,
    run: &ReviewRun,
    now: Timestamp,
) -> anyhow::Result<Collected> {
    // One bad result in the answer to a whole run costs none of the others.
    let whole_run = Submission::read(&folder.audit_results());
    let whole_run = whole_run.map(|it| it.check(&run.tasks(), Completeness::Distinct).results);
    let whole_run = whole_run.unwrap_or_default();
    let mut collected = Collected::default();
    for packet in open_packets(store, run)? {
        for task in packet.tasks() {
            let given = whole_run.iter().find(|result| result.task_id == task.task_id);
            file_results(folder, given)?;
            match given.cloned().map_or_else(|| result_of(folder, &task), Ok) {
                Ok(result) => {
                    take(store, intake, &run.attempt(&packet, &task), &result, now)?;
                    collected.accepted.push(result);
                }
                Err(errors) => collected.failed.push(FailedTask { task_id: task.task_id, errors }),
            }
        }
    }
    Ok(collected)
}

/// Stores one result that has passed the strict check.
pub fn take(
    store: &mut Store,
    intake: Intake,
    attempt: &Attempt,
    result: &AuditResult,
    now: Timestamp,
) -> anyhow::Result<()> {
    let answer = Some(serde_json::to_value([result])?);
    let reply = Reply { answer, ..Ending::new(Outcome::Success, "").into() };
    let ending = ingest(store, intake, attempt, reply, now)?.ending;
    ensure!(ending.outcome == Outcome::Success, "{}: {}", result.task_id, ending.detail);
    Ok(())
}

/// Whether the run was closed, and nothing has been handed in since.
pub fn is_settled(folder: &AttemptDir) -> bool {
    let modified = |path| fs::metadata(path).and_then(|it: fs::Metadata| it.modified()).ok();
    modified(folder.scrubbed_mark())
        > modified(folder.task_results()).max(modified(folder.audit_results()))
}
