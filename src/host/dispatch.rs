//! Lays a review run out for a host that has subagents: a plan, a prompt for each packet, a pace.

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::announce::packet_prompt;
use super::pacing::{Backoff, Pacing, WaveSchedule};
use super::{Commands, PendingRun};
use crate::audit::Scope;
use crate::config::Confidence;
use crate::contract::{Lens, Priority};
use crate::ingest;
use crate::plan::{ModelHint, Packet};
use crate::prompt::Delivery;
use crate::store::{AttemptDir, HostFile};
use crate::support::files;
use crate::support::time::IsoTime;

/// The packet under which the result map lists tasks that have their answer already.
const PRIOR_DISPATCH: &str = "__prior_dispatch__";
const LARGE_PACKET_LINES: u64 = 2500;

/// One entry of `dispatch-plan.json`.
#[derive(Serialize, JsonSchema)]
pub struct PlanEntry {
    packet_id: String,
    description: String,
    prompt_path: PathBuf,
    complexity: Complexity,
    model_hint: ModelHint,
}

#[derive(Serialize, JsonSchema)]
struct Complexity {
    priority: Priority,
    task_count: usize,
    file_count: usize,
    total_lines: u64,
    estimated_tokens: u64,
    lenses: Vec<Lens>,
    tags: Vec<String>,
    large_file_mode: bool,
}

/// `dispatch-result-map.json`.
#[derive(Serialize, JsonSchema)]
pub struct ResultMap {
    contract_version: &'static str,
    run_id: String,
    entries: Vec<ResultEntry>,
}

#[derive(Serialize, JsonSchema)]
struct ResultEntry {
    packet_id: String,
    task_id: String,
    result_path: PathBuf,
}

/// `dispatch-quota.json`.
#[derive(Serialize, JsonSchema)]
pub struct DispatchQuota {
    contract_version: &'static str,
    run_id: String,
    #[serde(flatten)]
    schedule: WaveSchedule,
    backoff_state: Option<Backoff>,
}

/// One entry of `dispatch-warnings.json`.
#[derive(Serialize, JsonSchema)]
pub struct Warning {
    code: WarningCode,
    message: String,
}

#[derive(Serialize, JsonSchema)]
enum WarningCode {
    #[serde(rename = "large_packet")]
    Large,
    #[serde(rename = "oversized_packet")]
    Oversized,
    #[serde(rename = "stale_packet")]
    Stale,
}

/// `active-dispatch.json`.
#[derive(Serialize, Deserialize, JsonSchema)]
pub struct ActiveDispatch {
    pub run_id: String,
    pub created_at: IsoTime,
    packet_count: usize,
    task_count: usize,
    pub status: DispatchState,
}

#[derive(Clone, Copy, Serialize, Deserialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum DispatchState {
    Active,
    Merged,
}

/// What `prepare-dispatch` prints.
#[derive(Serialize, JsonSchema)]
pub struct Prepared {
    run_id: String,
    pub dispatch_plan_path: PathBuf,
    pub dispatch_quota_path: PathBuf,
    pub packet_count: usize,
    pub task_count: usize,
    skipped_task_count: usize,
    largest_packet: Option<LargestPacket>,
    warning_count: usize,
    pub dispatch_warnings_path: Option<PathBuf>,
    #[serde(skip)]
    pub(super) schedule: WaveSchedule,
    #[serde(skip)]
    pub(super) packet_ids: BTreeSet<String>,
}

#[derive(Serialize, JsonSchema)]
struct LargestPacket {
    packet_id: String,
    total_lines: u64,
    estimated_tokens: u64,
}

/// Writes the dispatch files for the packets that have no valid answer yet, or the first `most`.
pub fn prepare(
    scope: &Scope,
    pending: &PendingRun,
    commands: &Commands,
    pacing: &Pacing,
    most: usize,
) -> anyhow::Result<Prepared> {
    let (folder, run_id) = (&pending.folder, &pending.run.run_id);
    let unanswered = pending.open.iter().filter_map(|packet| unanswered_part(folder, packet));
    let unanswered: Vec<_> = unanswered.collect();
    let entries = result_entries(pending, &unanswered);
    let write = |(packet, feedback): &(Packet, Vec<String>)| {
        write_prompt(scope, pending, commands, packet, feedback)
            .map(|is_current| (is_current, packet.clone()))
    };
    let written: Vec<_> = unanswered.par_iter().take(most).map(write).collect::<Result<_, _>>()?;
    pending.hold_back(unanswered.iter().skip(most).flat_map(|(packet, _)| packet.tasks()))?;
    let (current, stale): (Vec<_>, Vec<_>) =
        written.iter().partition(|(is_current, _)| *is_current);
    let packets: Vec<_> = current.into_iter().map(|(_, packet)| packet).collect();

    let schedule =
        pacing.schedule(&packets.iter().map(|it| it.estimated_tokens()).collect::<Vec<_>>());
    let mut warnings: Vec<_> =
        packets.iter().filter_map(|it| size_warning(it, &schedule)).collect();
    warnings.extend(stale.into_iter().map(|(_, packet)| Warning {
        code: WarningCode::Stale,
        message: format!("{} is left out, as a file of it has changed; run next-step", packet.id),
    }));
    let plan: Vec<_> = packets.iter().map(|packet| plan_entry(folder, packet)).collect();
    let prepared = Prepared {
        run_id: run_id.clone(),
        dispatch_plan_path: folder.dispatch_plan(),
        dispatch_quota_path: folder.dispatch_quota(),
        packet_count: plan.len(),
        task_count: plan.iter().map(|entry| entry.complexity.task_count).sum(),
        skipped_task_count: entries.iter().filter(|it| it.packet_id == PRIOR_DISPATCH).count(),
        largest_packet: packets.iter().max_by_key(|it| it.lines()).map(|it| LargestPacket {
            packet_id: it.id.clone(),
            total_lines: it.lines(),
            estimated_tokens: it.estimated_tokens(),
        }),
        warning_count: warnings.len(),
        dispatch_warnings_path: (!warnings.is_empty()).then(|| folder.dispatch_warnings()),
        schedule: schedule.clone(),
        packet_ids: packets.iter().map(|it| it.id.clone()).collect(),
    };

    let contract_version = "audit-code-dispatch-results/v1alpha1";
    files::write_json(
        &folder.result_map(),
        &ResultMap { contract_version, run_id: run_id.clone(), entries },
    )?;
    let quota = DispatchQuota {
        contract_version: "audit-code-dispatch-quota/v1alpha2",
        run_id: run_id.clone(),
        schedule,
        backoff_state: pacing.backoff(),
    };
    files::write_json(&folder.dispatch_quota(), &quota)?;
    match &prepared.dispatch_warnings_path {
        Some(path) => files::write_json(path, &warnings)?,
        None => files::remove(&folder.dispatch_warnings())?,
    }
    files::write_json(&folder.dispatch_plan(), &plan)?;
    let active = ActiveDispatch {
        run_id: run_id.clone(),
        created_at: IsoTime(pending.run.started_at),
        packet_count: prepared.packet_count,
        task_count: prepared.task_count,
        status: DispatchState::Active,
    };
    scope.layout.artifacts.write_host_json(HostFile::ActiveDispatch, &active)?;
    Ok(prepared)
}

/// The tasks of `packet` that have no valid answer on disk, and the errors in those that have one.
fn unanswered_part(folder: &AttemptDir, packet: &Packet) -> Option<(Packet, Vec<String>)> {
    let (mut lenses, mut feedback) = (Vec::new(), Vec::new());
    for task in packet.tasks() {
        if let Err(errors) = ingest::result_of(folder, &task) {
            feedback
                .extend(errors.into_iter().filter(|_| folder.task_result(&task.task_id).exists()));
            lenses.push(task.lens);
        }
    }
    (!lenses.is_empty()).then(|| (packet.narrowed(|_, lens| lenses.contains(lens)), feedback))
}

fn result_entries(pending: &PendingRun, unanswered: &[(Packet, Vec<String>)]) -> Vec<ResultEntry> {
    let open = unanswered.iter().flat_map(|(packet, _)| {
        packet.tasks().into_iter().map(|task| (task.task_id, packet.id.as_str()))
    });
    let open: HashMap<_, _> = open.collect();
    let entries = pending.run.tasks().into_iter().map(|task| ResultEntry {
        packet_id: open.get(&task.task_id).copied().unwrap_or(PRIOR_DISPATCH).to_owned(),
        result_path: pending.folder.task_result(&task.task_id),
        task_id: task.task_id,
    });
    entries.collect()
}

/// Writes the packet's prompt. Gives `false`, and writes nothing, if one of its files has changed.
fn write_prompt(
    scope: &Scope,
    PendingRun { folder, run, .. }: &PendingRun,
    commands: &Commands,
    packet: &Packet,
    feedback: &[String],
) -> anyhow::Result<bool> {
    let command = &commands.submit(&run.run_id, &packet.id).line();
    let delivery = Delivery::Submitted { command, run_id: &run.run_id };
    let Some(rendered) = packet_prompt(scope, packet, feedback, delivery)? else {
        return Ok(false);
    };
    if let Some(outline) = &rendered.outline {
        files::write_json(&folder.packet_anchors(&packet.id), outline)?;
    }
    files::write_atomic(&folder.packet_prompt(&packet.id), rendered.prompt.as_bytes())?;
    Ok(true)
}

fn plan_entry(folder: &AttemptDir, packet: &Packet) -> PlanEntry {
    let lenses: Vec<_> = packet.lenses().into_iter().cloned().collect();
    let (files, tasks, lines) = (packet.files.len(), lenses.len(), packet.lines());
    let verb = if packet.is_verification() { "Verify findings in" } else { "Audit" };
    let mode = if packet.is_large() { " [isolated large-file mode]" } else { "" };
    PlanEntry {
        packet_id: packet.id.clone(),
        description: format!(
            "{verb} {files} file(s), {tasks} task(s), {tasks} lens(es) (~{lines} lines){mode}"
        ),
        prompt_path: folder.packet_prompt(&packet.id),
        complexity: Complexity {
            priority: packet.priority(),
            task_count: tasks,
            file_count: files,
            total_lines: lines,
            estimated_tokens: packet.estimated_tokens(),
            lenses,
            tags: packet.tags(),
            large_file_mode: packet.is_large(),
        },
        model_hint: packet.model_hint(),
    }
}

fn size_warning(packet: &Packet, schedule: &WaveSchedule) -> Option<Warning> {
    let (id, tokens, lines) = (&packet.id, packet.estimated_tokens(), packet.lines());
    let limits = &schedule.limits.resolved_limits;
    let room = limits.context_tokens.saturating_sub(limits.output_tokens);
    if tokens > room && schedule.limits.confidence != Confidence::Low {
        let message =
            format!("{id} has about {tokens} tokens, with room for {room}: it is read in parts");
        return Some(Warning { code: WarningCode::Oversized, message });
    }
    (packet.files.len() > 1 && lines > LARGE_PACKET_LINES).then(|| Warning {
        code: WarningCode::Large,
        message: format!("{id} has {lines} lines; lower packet_target_lines for closer reviews"),
    })
}
