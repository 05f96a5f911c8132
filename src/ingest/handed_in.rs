//! Takes in the answers that a host's reviewers have left in a review run's folder.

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
    AuditResult, AuditTask, Completeness, Ending, Issue, Outcome, Strictness, Validated, validate,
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

/// The results in `answer`, if it breaks no rule at all, or else every error.
fn check_strictly(answer: &Value, tasks: &[AuditTask]) -> Result<Vec<AuditResult>, Vec<String>> {
    let checked = validate(answer, tasks, Strictness::Strict, Completeness::Distinct);
    let errors: Vec<_> =
        checked.issues.iter().filter(|it| it.is_error()).map(Issue::to_string).collect();
    if errors.is_empty() { Ok(checked.results) } else { Err(errors) }
}

/// The results in `answer` whose task has no error there. One bad result costs none of the others.
fn sound_results(answer: &Value, tasks: &[AuditTask]) -> Vec<AuditResult> {
    let Validated { mut results, issues } =
        validate(answer, tasks, Strictness::Strict, Completeness::Distinct);
    let faulty: HashSet<_> =
        issues.iter().filter(|it| it.is_error()).map(|it| &it.task_id).collect();
    results.retain(|result| !faulty.contains(&result.task_id));
    results
}

/// Notes that the answer to a single task was rejected. The next step counts it as a round.
pub fn record_rejection(
    folder: &AttemptDir,
    task_id: &str,
    errors: Vec<String>,
) -> anyhow::Result<()> {
    files::write_json(&folder.failed_tasks(), &[FailedTask { task_id: task_id.to_owned(), errors }])
}

pub fn read_answer(path: &Path) -> Result<Value, Vec<String>> {
    let found = provider::read_results_file(path).into_answer();
    found.map_err(|problem| match path.exists() {
        true => vec![format!("{}: {problem}", path.display())],
        false => vec![format!("missing: there is no {}", path.display())],
    })
}

/// The valid result at the path that is assigned to `task`.
pub fn result_of(folder: &AttemptDir, task: &AuditTask) -> Result<AuditResult, Vec<String>> {
    let path = folder.task_result(&task.task_id);
    let answer = read_answer(&path)?;
    let mut ids = answer.as_array().into_iter().flatten().filter_map(|it| it["task_id"].as_str());
    if let Some(other) = ids.find(|id| *id != task.task_id) {
        return Err(vec![format!("{} holds a result for another task, {other:?}", path.display())]);
    }
    let result = check_strictly(&answer, std::slice::from_ref(task))?.pop();
    result.ok_or_else(|| vec![format!("{} holds no result", path.display())])
}

/// Writes each result to the path of its task.
pub fn file_results(folder: &AttemptDir, results: &[AuditResult]) -> anyhow::Result<()> {
    results.iter().try_for_each(|it| files::write_json(&folder.task_result(&it.task_id), it))
}

/// What is left of the run's packets, less the tasks that were taken in.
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
    let together = read_answer(&folder.audit_results());
    let together = together.map(|it| sound_results(&it, &run.tasks())).unwrap_or_default();
    let mut collected = Collected::default();
    for packet in open_packets(store, run)? {
        for task in packet.tasks() {
            let result = match together.iter().find(|result| result.task_id == task.task_id) {
                Some(result) => {
                    files::write_json(&folder.task_result(&task.task_id), result)?;
                    Ok(result.clone())
                }
                None => result_of(folder, &task),
            };
            match result {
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
    let reply = Reply { answer, ending: Ending::new(Outcome::Success, "") };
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
