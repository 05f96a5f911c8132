//! `requeue`: lists each file and lens that no model has covered. Nothing is launched.

use std::path::PathBuf;

use serde::Serialize;

use crate::audit::Scope;
use crate::cli::commands::explain;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::survey::SurveyFlags;
use crate::contract::AuditTask;
use crate::plan::{Packet, PacketFile};
use crate::store::{Coverage, Failures};
use crate::support::{files, text};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    survey: SurveyFlags,
}

#[derive(Serialize)]
struct Requeued {
    artifacts_dir: PathBuf,
    task_count: usize,
    requeue_tasks_path: PathBuf,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let scope = args.survey.for_model_review(common, &[])?;
    let artifacts = &scope.layout.artifacts;
    artifacts.create()?;
    let tasks =
        missing(&scope, &explain::stored_coverage(&scope)?, &explain::stored_failures(&scope)?);
    files::write_json(&artifacts.requeue_tasks(), &tasks)?;
    let requeued = Requeued {
        artifacts_dir: artifacts.folder().to_owned(),
        task_count: tasks.len(),
        requeue_tasks_path: artifacts.requeue_tasks(),
    };
    common.emit(&requeued, |it| {
        let (count, path) = (text::count(it.task_count, "task"), it.requeue_tasks_path.display());
        format!("{count} left for a model, one for each file and lens: {path}")
    })?;
    Ok(Exit::Success)
}

/// Lists the missing reviews. Unlike a plan, the list includes the files that were set aside.
fn missing(scope: &Scope, coverage: &Coverage, failures: &Failures) -> Vec<AuditTask> {
    let tasks = scope.files().flat_map(|file| {
        let rationale = match failures.of(file) {
            Some(failure) => format!("Set aside: {}", failure.reason),
            None => "No model has reviewed this content through this lens.".to_owned(),
        };
        let lenses = coverage.missing(file, &scope.lenses_of(scope.kind, file));
        let tasks = Packet::new(vec![PacketFile::whole(file.clone(), lenses)]).tasks();
        tasks.into_iter().map(move |task| AuditTask {
            task_id: format!("requeue:{}:{}", task.lens, file.path),
            rationale: rationale.clone(),
            ..task
        })
    });
    tasks.collect()
}
