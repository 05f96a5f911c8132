//! `ingest-results`: stores results that were written elsewhere.

use std::path::PathBuf;

use anyhow::ensure;
use jiff::Timestamp;
use serde::Serialize;

use crate::audit::Session;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::survey::SurveyFlags;
use crate::host::import;
use crate::host::merge::INGESTION_EXECUTOR;
use crate::support::text;

#[derive(clap::Args)]
pub struct ResultFlags {
    /// Take in this array of results for tasks of the plan, whole or not at all
    #[arg(long, value_name = "FILE", conflicts_with = "batch_results")]
    results: Option<PathBuf>,
    /// The same for each .json file in this folder, up to the first bad one
    #[arg(long, value_name = "DIR")]
    batch_results: Option<PathBuf>,
}

impl ResultFlags {
    pub fn files(&self) -> anyhow::Result<Vec<PathBuf>> {
        let batch = self.batch_results.as_deref().map(import::batch).transpose()?;
        Ok(batch.unwrap_or_else(|| self.results.iter().cloned().collect()))
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    results: ResultFlags,
    #[command(flatten)]
    survey: SurveyFlags,
}

#[derive(Serialize)]
struct Ingested {
    artifacts_dir: PathBuf,
    selected_executor: &'static str,
    progress_summary: String,
    imported_files: Vec<PathBuf>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let files = args.results.files()?;
    ensure!(!files.is_empty(), "name the results with --results FILE or --batch-results DIR");
    let scope = args.survey.for_model_review(common, &[])?;
    let mut session = Session::open_for_host(&scope.layout, Timestamp::now())?;
    let count = import::import(&mut session, &scope, &files)?;
    let ingested = Ingested {
        artifacts_dir: scope.layout.artifacts.folder().to_owned(),
        selected_executor: INGESTION_EXECUTOR,
        progress_summary: format!("Took in {}.", text::count(count, "result")),
        imported_files: files.iter().map(std::path::absolute).collect::<Result<_, _>>()?,
    };
    common.emit(&ingested, |it| it.progress_summary.clone())?;
    Ok(Exit::Success)
}
