//! `builtin`: the offline rules, run as a worker like any other.

use std::path::Path;

use anyhow::{Context, ensure};

use super::Order;
use crate::contract::{AuditResult, Finding, Lens};
use crate::findings;
use crate::plan::Packet;
use crate::process::{self, WorkerCommand};
use crate::rules::{self, RuleSet, Subject};
use crate::source::{self, FileKind, SourceFile};
use crate::store::AttemptDir;
use crate::support::{files, text};

/// The hidden command that runs [`review`].
pub const WORKER_COMMAND: &str = "builtin-worker";

pub fn default_ceiling() -> u32 {
    std::thread::available_parallelism().map_or(1, |cores| u32::try_from(cores.get()).unwrap_or(1))
}

pub fn unjudged_lenses() -> Vec<Lens> {
    Lens::BUILT_IN.iter().filter(|lens| !rules::lenses().contains(lens)).cloned().collect()
}

/// What every output of a run without a model must say.
pub fn notice() -> String {
    format!(
        "No model took part in this run. The builtin rules match known patterns for {}, and cannot \
         judge {}.",
        text::join(rules::lenses(), " and "),
        text::join(unjudged_lenses(), ", ")
    )
}

pub(super) fn prepare(order: &Order) -> anyhow::Result<WorkerCommand> {
    let mut args = vec![WORKER_COMMAND.into(), "--root".into(), order.root.into()];
    args.extend(order.settings.rules.iter().flat_map(|folder| ["--rules".into(), folder.into()]));
    args.push(order.folder().path().into());
    Ok(WorkerCommand {
        program: process::own_program().context("cannot find the audit-code program")?,
        args,
        cwd: order.root.to_owned(),
        inherit_env: false,
        env: Vec::new(),
        stdin: None,
    })
}

/// Answers the attempt in `folder`.
pub fn review(rule_set: &RuleSet, root: &Path, folder: &AttemptDir) -> anyhow::Result<()> {
    let attempt = folder
        .attempt()
        .with_context(|| format!("{} holds no attempt", folder.path().display()))?;
    files::write_json(&folder.audit_results(), &answer(rule_set, root, &attempt.packet)?)
}

/// What the rules find in the files of `packet`.
pub fn answer(
    rule_set: &RuleSet,
    root: &Path,
    packet: &Packet,
) -> anyhow::Result<Vec<AuditResult>> {
    let mut found = Vec::new();
    let mut notes = Vec::new();
    for file in &packet.files {
        let (findings, note) = review_file(rule_set, root, &file.source)?;
        found.extend(findings.into_iter().filter(|finding| file.lenses.contains(&finding.lens)));
        notes.extend(note.map(|note| format!("{}: {note}", file.source.path)));
    }
    let tasks = packet.tasks();
    let answer = tasks.iter().map(|task| {
        let findings = found.extract_if(.., |finding| finding.lens == task.lens).collect();
        AuditResult { notes: notes.clone(), ..AuditResult::covering(task, findings) }
    });
    Ok(answer.collect())
}

fn review_file(
    rule_set: &RuleSet,
    root: &Path,
    file: &SourceFile,
) -> anyhow::Result<(Vec<Finding>, Option<String>)> {
    let source =
        source::read(root, &file.path).with_context(|| format!("cannot read {}", file.path))?;
    ensure!(source.hash == file.hash, "{} changed while it was under review", file.path);
    let mut review = rule_set.review(&Subject {
        path: &file.path,
        language: file.language,
        is_test: matches!(file.kind, FileKind::Test | FileKind::Example),
        text: &source.text,
    });
    // The answer stays on disk, in a directory that build servers cache and publish.
    for finding in &mut review.findings {
        findings::rewrite_text(finding, |text| rules::mask_secrets(text).into_owned());
    }
    Ok((review.findings, review.note))
}
