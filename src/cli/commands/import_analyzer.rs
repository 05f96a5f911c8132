//! `import-external-analyzer`: stores what other analyzers have found, as leads.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::analyzer::{self, Analysis};
use crate::audit::Scope;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::survey::SurveyFlags;
use crate::ingest::{self, Imported};
use crate::store::{RunLock, Store};
use crate::support::text;

const DEFAULT_NAME: &str = "external_analyzer_results.json";

#[derive(clap::Args)]
pub struct AnalyzerFlags {
    /// Take leads from this SARIF 2.1.0 file, or plain list, of another analyzer (repeatable)
    #[arg(long, value_name = "FILE")]
    external_analyzer_results: Vec<PathBuf>,
}

impl AnalyzerFlags {
    /// `None` if no file is named.
    pub fn import(&self, scope: &Scope) -> anyhow::Result<Option<Imported>> {
        let paths = &self.external_analyzer_results;
        (!paths.is_empty()).then(|| import(scope, paths)).transpose()
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    analyzers: AnalyzerFlags,
    #[command(flatten)]
    survey: SurveyFlags,
}

#[derive(Serialize)]
struct Output {
    artifacts_dir: PathBuf,
    tool: String,
    #[serde(flatten)]
    imported: Imported,
    selected_executor: &'static str,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let scope = args.survey.for_model_review(common, &[])?;
    let artifacts_dir = scope.layout.artifacts.folder().to_owned();
    let imported = match args.analyzers.import(&scope)? {
        Some(imported) => imported,
        None => import(&scope, &[artifacts_dir.join(DEFAULT_NAME)])?,
    };
    let (tool, selected_executor) =
        (text::join(&imported.tools, ", "), "external_analyzer_import_executor");
    common.emit(&Output { artifacts_dir, tool, imported, selected_executor }, |it| {
        it.imported.summary()
    })?;
    Ok(Exit::Success)
}

/// Reads every file before it stores any.
fn import(scope: &Scope, paths: &[PathBuf]) -> anyhow::Result<Imported> {
    let analyses: Vec<Vec<Analysis>> =
        paths.iter().map(|path| analyzer::read(path)).collect::<Result<_, _>>()?;
    let analyses: Vec<_> = analyses.into_iter().flatten().collect();
    let artifacts = &scope.layout.artifacts;
    artifacts.create()?;
    let _lock = RunLock::acquire(artifacts, Timestamp::now())?;
    let mut store = Store::open_checked(artifacts)?;
    ingest::import_analyses(&mut store, &scope.layout.root, &scope.inventory, &analyses)
}
