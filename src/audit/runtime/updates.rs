//! Results of tests that were run elsewhere.

use std::path::Path;

use anyhow::Context;

use crate::contract::{RuntimeReport, RuntimeResult, RuntimeTask};
use crate::rules::KnownSecrets;
use crate::support::{files, text};

const MAX_ITEMS: usize = 100;
const MAX_ITEM_CHARS: usize = 1000;

/// A file given to `--updates`, read whole before anything is changed.
pub struct Updates {
    pub(super) known: Vec<RuntimeResult>,
    unknown_ids: Vec<String>,
}

impl Updates {
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let RuntimeReport { results } = files::read_json(path)
            .context(r#"--updates takes {"results": [{"task_id", "status", "summary"}]}"#)?;
        let (known, unknown): (Vec<_>, Vec<_>) =
            results.into_iter().partition(|result| result.task_id == RuntimeTask::SUITE);
        Ok(Self {
            known: known.into_iter().map(made_safe_to_show).collect(),
            unknown_ids: unknown.into_iter().map(|result| result.task_id).collect(),
        })
    }

    pub fn count(&self) -> usize {
        self.known.len()
    }

    pub fn warning(&self) -> Option<String> {
        let first = text::clip(self.unknown_ids.first()?, 80);
        Some(format!(
            "--updates: dropped {} for unknown tasks, such as {first:?}; the suite's task is {:?}",
            text::count(self.unknown_ids.len(), "result"),
            RuntimeTask::SUITE
        ))
    }
}

fn made_safe_to_show(mut result: RuntimeResult) -> RuntimeResult {
    // Joined, as a key may be spread over several lines of evidence.
    let whole = [result.summary.clone(), result.evidence.join("\n"), result.notes.join("\n")];
    let secrets = KnownSecrets::found_in(whole);
    for item in result.evidence.iter_mut().chain(&mut result.notes).chain([&mut result.summary]) {
        *item = text::clip(&secrets.mask(item), MAX_ITEM_CHARS).into_owned();
    }
    result
}

/// The update's status and summary, with the evidence and notes of both if they are about the same code.
pub(super) fn merge(
    stored: Option<RuntimeResult>,
    update: &RuntimeResult,
    present_state: &str,
) -> RuntimeResult {
    let source_state = update.source_state.clone().or_else(|| Some(present_state.to_owned()));
    let stored = stored.filter(|stored| stored.source_state == source_state);
    let (evidence, notes) = stored.map(|it| (it.evidence, it.notes)).unwrap_or_default();
    RuntimeResult {
        evidence: union(evidence, &update.evidence),
        notes: union(notes, &update.notes),
        imported: true,
        source_state,
        ..update.clone()
    }
}

/// The latest items, if there are too many.
fn union(mut kept: Vec<String>, more: &[String]) -> Vec<String> {
    for item in &more[more.len().saturating_sub(MAX_ITEMS)..] {
        if !kept.contains(item) {
            kept.push(item.clone());
        }
    }
    kept.split_off(kept.len().saturating_sub(MAX_ITEMS))
}
