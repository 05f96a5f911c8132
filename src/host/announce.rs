//! The files and prompts that tell a host's reviewers what to do.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Context;
use serde::Serialize;

use super::{Commands, PendingRun};
use crate::audit::{self, Scope};
use crate::contract::{CommandMode, Lens, Outline};
use crate::plan::{Packet, ReviewerKind};
use crate::prompt::{self, Delivery};
use crate::store::HostFile;
use crate::support::files;

const SCHEMAS: [(HostFile, &str); 3] = [
    (HostFile::ResultSchema, include_str!("../../schemas/audit-result.schema.json")),
    (HostFile::ResultsSchema, include_str!("../../schemas/audit-results.schema.json")),
    (HostFile::FindingSchema, include_str!("../../schemas/finding.schema.json")),
];

impl PendingRun {
    /// Makes this the current run, and writes the files that any kind of host starts from.
    pub fn announce(&self, scope: &Scope, commands: &Commands) -> anyhow::Result<()> {
        let (artifacts, tasks) = (&scope.layout.artifacts, self.tasks());
        let task = artifacts.worker_task(
            &scope.layout.root,
            &self.run.run_id,
            &self.open,
            scope.settings.timeout,
            commands.worker(&self.folder.task()).0,
            CommandMode::Run,
        );
        let prompt = whole_run_prompt(scope, self, commands)?;
        files::write_json(&self.folder.pending_tasks(), &tasks)?;
        files::write_json(&self.folder.task(), &task)?;
        files::write_atomic(&self.folder.prompt(), prompt.as_bytes())?;
        files::remove(&self.folder.held_back())?;
        self.folder.mark_dispatched(&self.run.run_id)?;

        let single = single_task_prompt(scope, self, commands)?;
        let texts = [(HostFile::CurrentPrompt, &*prompt), (HostFile::SingleTaskPrompt, &single)];
        for (file, text) in SCHEMAS.into_iter().chain(texts) {
            artifacts.write_host_text(file, text)?;
        }
        artifacts.write_host_json(HostFile::SingleTask, &tasks.first())?;
        artifacts.write_host_json(HostFile::CurrentTasks, &tasks)?;
        artifacts.write_host_json(HostFile::CurrentTask, &task)?;
        artifacts.save_state(&self.state(), ReviewerKind::Model)
    }
}

pub(super) struct PacketPrompt {
    pub prompt: String,
    pub outline: Option<Outline>,
}

/// Renders the prompt for `packet`. Gives `None` if one of its files has changed since it was
/// planned.
pub(super) fn packet_prompt(
    scope: &Scope,
    packet: &Packet,
    feedback: &[String],
    delivery: Delivery,
) -> anyhow::Result<Option<PacketPrompt>> {
    let root = &scope.layout.root;
    let sources = packet.files.iter().map(|file| file.source.read(root));
    let Some(sources) = sources.collect::<Option<Vec<_>>>() else { return Ok(None) };
    let briefing = audit::briefing(scope, packet, &sources, scope.lanes.cannot_hold(packet));
    Ok(Some(PacketPrompt {
        prompt: briefing.prompt(feedback, delivery)?,
        outline: briefing.anchors,
    }))
}

/// Renders the prompt for the first open task.
fn single_task_prompt(
    scope: &Scope,
    pending: &PendingRun,
    commands: &Commands,
) -> anyhow::Result<String> {
    let packet = pending.open.first().context("no task is open; run next-step")?;
    let task = packet.tasks().into_iter().next().context("a packet has no task")?;
    let delivery = Delivery::Checked {
        path: &pending.folder.audit_results(),
        command: &commands.worker(&pending.folder.task()).line(),
        next_step: &commands.next_step().line(),
        run_id: &pending.run.run_id,
        task_id: &task.task_id,
    };
    let briefing =
        packet_prompt(scope, &packet.narrowed(|_, lens| *lens == task.lens), &[], delivery)?;
    Ok(briefing.context("a file has changed since it was planned; run next-step")?.prompt)
}

#[derive(Serialize)]
struct WholeRun<'a> {
    root: &'a Path,
    tasks_path: &'a Path,
    results_path: &'a Path,
    worker_command: String,
    next_step: String,
    project_notes: Option<&'a str>,
    lenses: Vec<(Lens, &'a str)>,
}

/// Renders the prompt for a reviewer that reads the tasks and the source by itself.
fn whole_run_prompt(
    scope: &Scope,
    pending: &PendingRun,
    commands: &Commands,
) -> anyhow::Result<String> {
    let lenses: BTreeSet<_> = pending.open.iter().flat_map(Packet::lenses).collect();
    let define =
        |lens: &Lens| Some((lens.clone(), scope.lenses.definition(lens)?.look_for.as_str()));
    let view = WholeRun {
        root: &scope.layout.root,
        tasks_path: &pending.folder.pending_tasks(),
        results_path: &pending.folder.audit_results(),
        worker_command: commands.worker(&pending.folder.task()).line(),
        next_step: commands.next_step().line(),
        project_notes: scope.settings.project_notes.as_deref(),
        lenses: lenses.into_iter().filter_map(define).collect(),
    };
    prompt::render("steps/whole-run.md", &view)
}
