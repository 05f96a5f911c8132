//! `explain-task`: one task of the latest plan, and how far it has come.

use std::path::PathBuf;

use anyhow::Context;
use serde::Serialize;

use crate::audit::Scope;
use crate::cli::commands::explain;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::survey::SurveyFlags;
use crate::contract::{AuditTask, Lens};
use crate::findings;
use crate::report::Report;
use crate::store::Coverage;
use crate::support::{files, text};

#[derive(clap::Args)]
#[group(skip)]
pub struct Args {
    /// An id from audit_tasks.json or requeue_tasks.json
    #[arg(required_unless_present = "task_id", conflicts_with = "task_id")]
    id: Option<String>,
    #[arg(long, hide = true)]
    task_id: Option<String>,
    #[command(flatten)]
    survey: SurveyFlags,
}

#[derive(Serialize)]
pub struct Explanation {
    artifacts_dir: PathBuf,
    task_id: String,
    task: AuditTask,
    file_count: usize,
    coverage_entries: Vec<CoverageEntry>,
    pending_coverage: Vec<PendingCoverage>,
    matching_result_count: usize,
    matching_finding_ids: Vec<String>,
}

#[derive(Serialize)]
struct CoverageEntry {
    path: String,
    audit_status: FileStatus,
    required_lenses: Vec<Lens>,
    completed_lenses: Vec<Lens>,
}

#[derive(Clone, Copy, Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
enum FileStatus {
    Pending,
    Partial,
    Complete,
    Excluded,
}

#[derive(Serialize)]
struct PendingCoverage {
    path: String,
    missing_lenses: Vec<Lens>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let id = args.id.as_ref().or(args.task_id.as_ref()).map_or("", String::as_str);
    let scope = args.survey.for_model_review(common, &[])?;
    common.emit(&explain_task(&scope, id)?, describe)?;
    Ok(Exit::Success)
}

fn explain_task(scope: &Scope, id: &str) -> anyhow::Result<Explanation> {
    let artifacts = &scope.layout.artifacts;
    let (list, if_absent) = match id.starts_with("requeue:") {
        true => {
            (artifacts.requeue_tasks(), "there is no such list; run `audit-code requeue` first")
        }
        false => (artifacts.tasks(), "there is no plan; run `audit-code plan` first"),
    };
    // Verifications are in a review run, and in no plan.
    let mut tasks = artifacts.current_review_run().map(|(_, run)| run.tasks()).unwrap_or_default();
    if tasks.iter().all(|task| task.task_id != id) {
        tasks = files::read_json(&list).context(if_absent)?;
    }
    let task = tasks.iter().find(|task| task.task_id == id).cloned().with_context(|| {
        let of_packet = tasks.iter().filter(|task| task.unit_id == id).map(|task| &task.task_id);
        match text::join(of_packet, ", ") {
            ids if ids.is_empty() => {
                format!("there is no task {id:?} in {}", list.display())
            }
            ids => format!("{id} is a packet; its tasks are {ids}"),
        }
    })?;
    let coverage = explain::stored_coverage(scope)?;
    let entries: Vec<_> =
        task.file_paths.iter().map(|path| entry(scope, &coverage, path, &task.lens)).collect();
    let pending = entries.iter().filter_map(|entry| {
        let missing =
            entry.required_lenses.iter().filter(|it| !entry.completed_lenses.contains(it));
        let missing_lenses: Vec<_> = missing.cloned().collect();
        (!missing_lenses.is_empty())
            .then(|| PendingCoverage { path: entry.path.clone(), missing_lenses })
    });
    let reported = files::read_json::<Report>(&artifacts.findings()).map(|it| it.findings);
    let found = reported.into_iter().flatten().map(|defect| defect.finding).filter(|finding| {
        finding.lens == task.lens
            && task.file_paths.iter().any(|path| path == findings::path_of(finding))
    });
    Ok(Explanation {
        artifacts_dir: artifacts.folder().to_owned(),
        task_id: task.task_id.clone(),
        file_count: task.file_paths.len(),
        pending_coverage: pending.collect(),
        matching_result_count: entries
            .iter()
            .all(|it| it.completed_lenses.contains(&task.lens))
            .into(),
        matching_finding_ids: found.map(|finding| finding.id).collect(),
        coverage_entries: entries,
        task,
    })
}

fn entry(scope: &Scope, coverage: &Coverage, path: &str, lens: &Lens) -> CoverageEntry {
    let file = scope.inventory.file(path);
    let mut required_lenses = file.map(|file| scope.lenses.for_file(file)).unwrap_or_default();
    required_lenses.extend(file.filter(|_| !required_lenses.contains(lens)).map(|_| lens.clone()));
    let missing = file.map(|file| coverage.missing(file, &required_lenses)).unwrap_or_default();
    let completed_lenses: Vec<_> =
        required_lenses.iter().filter(|lens| !missing.contains(lens)).cloned().collect();
    let audit_status = match completed_lenses.len() {
        _ if file.is_none() => FileStatus::Excluded,
        0 => FileStatus::Pending,
        done if done < required_lenses.len() => FileStatus::Partial,
        _ => FileStatus::Complete,
    };
    CoverageEntry { path: path.to_owned(), audit_status, required_lenses, completed_lenses }
}

fn describe(explanation: &Explanation) -> String {
    let Explanation { task, coverage_entries, matching_finding_ids, .. } = explanation;
    let mut lines =
        vec![format!("{} ({} priority): {}", task.task_id, task.priority, task.rationale)];
    lines.extend(coverage_entries.iter().map(|it| format!("  {:<9}{}", it.audit_status, it.path)));
    if !matching_finding_ids.is_empty() {
        lines.push(format!("Findings: {}", matching_finding_ids.join(", ")));
    }
    text::join(lines.iter().map(|line| text::printable(line)), "\n")
}
