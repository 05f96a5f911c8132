//! The prompts that a host's reviewers are given.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Context;
use serde::Serialize;

use super::{Commands, Offer};
use crate::audit::Scope;
use crate::contract::{FileAnchors, Lens};
use crate::ingest::read_unchanged;
use crate::plan::Packet;
use crate::prompt::{self, Delivery};

pub(super) struct Briefed {
    pub prompt: String,
    pub anchors: Option<FileAnchors>,
}

/// `None` if a file of the packet has changed since it was planned.
pub(super) fn brief(
    scope: &Scope,
    packet: &Packet,
    feedback: &[String],
    delivery: Delivery,
) -> anyhow::Result<Option<Briefed>> {
    let root = &scope.layout.root;
    let sources = packet.files.iter().map(|file| read_unchanged(root, &file.source));
    let Some(sources) = sources.collect::<Option<Vec<_>>>() else { return Ok(None) };
    let briefing = scope.briefing(packet, &sources, scope.lanes.cannot_hold(packet));
    Ok(Some(Briefed { prompt: briefing.prompt(feedback, delivery)?, anchors: briefing.anchors }))
}

/// For the first task that is open.
pub(super) fn for_single_task(
    scope: &Scope,
    offer: &Offer,
    commands: &Commands,
) -> anyhow::Result<String> {
    let packet = offer.open.first().context("no task is open; run next-step")?;
    let task = packet.tasks().into_iter().next().context("a packet has no task")?;
    let delivery = Delivery::Checked {
        path: &offer.folder.audit_results(),
        command: &commands.worker(&offer.folder.task()).line(),
        next_step: &commands.next_step().line(),
        run_id: &offer.run.run_id,
        task_id: &task.task_id,
    };
    let briefing = brief(scope, &packet.narrowed(|_, lens| *lens == task.lens), &[], delivery)?;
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

/// For a reviewer that reads the tasks and the source by itself.
pub(super) fn for_whole_run(
    scope: &Scope,
    offer: &Offer,
    commands: &Commands,
) -> anyhow::Result<String> {
    let lenses: BTreeSet<_> = offer.open.iter().flat_map(Packet::lenses).collect();
    let define =
        |lens: &Lens| Some((lens.clone(), scope.lenses.definition(lens)?.look_for.as_str()));
    let view = WholeRun {
        root: &scope.layout.root,
        tasks_path: &offer.folder.pending_tasks(),
        results_path: &offer.folder.audit_results(),
        worker_command: commands.worker(&offer.folder.task()).line(),
        next_step: commands.next_step().line(),
        project_notes: scope.settings.project_notes.as_deref(),
        lenses: lenses.into_iter().filter_map(define).collect(),
    };
    prompt::render("steps/whole-run.md", &view)
}
