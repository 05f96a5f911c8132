//! A reviewer hands in one packet. It needs no lock, as no two packets share a file.

use anyhow::bail;
use schemars::JsonSchema;
use serde::Serialize;

use crate::contract::{AuditTask, Completeness, Issue, Strictness, validate};
use crate::ingest;
use crate::plan::Packet;
use crate::provider::answer;
use crate::store::{AttemptDir, ReviewRun};
use crate::support::text;

const IDS_IN_AN_ERROR: usize = 50;

/// What `submit-packet` prints.
#[derive(Serialize, JsonSchema)]
pub struct Submitted {
    run_id: String,
    pub packet_id: String,
    pub accepted_count: usize,
    pub finding_count: usize,
}

/// Checks the whole answer, and only then writes each result to the path of its task.
/// The id of a task stands for a packet of that task alone.
pub fn submit(
    folder: &AttemptDir,
    run: &ReviewRun,
    packet_id: &str,
    answer: &str,
) -> anyhow::Result<Submitted> {
    let (packet_id, mut tasks) = find(run, packet_id)?;
    let answer = match answer::find(answer).into_answer() {
        Ok(answer) => answer,
        Err(problem) => bail!("{packet_id} was rejected, and nothing was written: {problem}"),
    };
    // A task that has its answer from an earlier round, or was not offered, may be left out.
    let is_given = |task: &AuditTask| {
        answer.as_array().into_iter().flatten().any(|it| it["task_id"] == task.task_id)
    };
    let held_back = folder.read_held_back();
    if tasks.iter().any(|task| !held_back.contains(&task.task_id)) {
        tasks.retain(|task| is_given(task) || !held_back.contains(&task.task_id));
    }
    let is_owed = |task: &AuditTask| {
        !held_back.contains(&task.task_id) && ingest::result_of(folder, task).is_err()
    };
    if tasks.iter().any(is_owed) {
        tasks.retain(|task| is_given(task) || is_owed(task));
    }
    let checked = validate(&answer, &tasks, Strictness::Strict, Completeness::Exact);
    if checked.has_errors() {
        let errors: Vec<_> =
            checked.issues.iter().filter(|it| it.is_error()).map(Issue::to_string).collect();
        bail!(
            "{packet_id} was rejected, and nothing was written. Fix {} and submit the whole \
             array again:\n{}",
            text::count(errors.len(), "error"),
            errors.join("\n")
        );
    }
    ingest::file_results(folder, &checked.results)?;
    Ok(Submitted {
        run_id: run.run_id.clone(),
        packet_id,
        accepted_count: checked.results.len(),
        finding_count: checked.results.iter().map(|result| result.findings.len()).sum(),
    })
}

fn find(run: &ReviewRun, id: &str) -> anyhow::Result<(String, Vec<AuditTask>)> {
    let exact = run.packets.iter().find(|packet| packet.id == id);
    let close = || run.packets.iter().find(|it| it.id.eq_ignore_ascii_case(id.trim()));
    if let Some(packet) = exact.or_else(close) {
        return Ok((packet.id.clone(), packet.tasks()));
    }
    if let Some(task) = run.packets.iter().flat_map(Packet::tasks).find(|it| it.task_id == id) {
        return Ok((task.task_id.clone(), vec![task]));
    }
    let ids = text::join(run.packets.iter().take(IDS_IN_AN_ERROR).map(|it| &it.id), ", ");
    let more =
        if run.packets.len() > IDS_IN_AN_ERROR { ", and more in dispatch-plan.json" } else { "" };
    bail!("run {} has no packet {:?}; its packets are {ids}{more}", run.run_id, text::clip(id, 200))
}
