//! `--run-tests`, `--updates` and `update-runtime-validation`.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use nix::sys::signal::Signal;
use serde::Serialize;
use tokio::sync::watch;

use crate::audit::{self, Scope, Updates};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::survey::SurveyFlags;
use crate::cli::output::terminal;
use crate::store::RunLock;
use crate::support::text;

#[derive(clap::Args)]
pub struct RuntimeFlags {
    /// Run the project's tests once, and report the result. This runs the repository's code
    #[arg(long)]
    run_tests: bool,
    /// Take in the result of tests that were run elsewhere
    #[arg(long, value_name = "FILE")]
    updates: Option<PathBuf>,
}

impl RuntimeFlags {
    pub fn renews_result(&self) -> bool {
        self.run_tests || self.updates.is_some()
    }

    /// Does what the flags ask, and says whether an update was taken in.
    pub fn gather(
        &self,
        scope: &Scope,
        mut interrupt: watch::Receiver<Option<Signal>>,
    ) -> anyhow::Result<bool> {
        let updates = self.updates.as_deref().map(read).transpose()?;
        if !self.renews_result() {
            return Ok(false);
        }
        let _lock = RunLock::acquire(&scope.layout.artifacts, Timestamp::now())?;
        if self.run_tests && interrupt.borrow().is_none() {
            let announce = |line: &str| terminal::note(&format!("Running the tests: {line}"));
            audit::run_tests(scope, announce, async {
                drop(interrupt.wait_for(Option::is_some).await)
            })?;
        }
        updates.iter().try_for_each(|updates| audit::update_runtime(scope, updates))?;
        Ok(updates.is_some_and(|updates| updates.count() > 0))
    }

    /// The signal that stopped the tests, if one did.
    pub fn stopped_by(&self, interrupt: &watch::Receiver<Option<Signal>>) -> Option<Signal> {
        let signal = interrupt.borrow().filter(|_| self.run_tests)?;
        terminal::problem(&format!("Stopped by {signal} before the review; no report was written"));
        Some(signal)
    }
}

fn read(path: &Path) -> anyhow::Result<Updates> {
    let updates = Updates::read(path)?;
    updates.warning().iter().for_each(terminal::warning);
    Ok(updates)
}

#[derive(clap::Args)]
pub struct Args {
    /// Results in the form of runtime_validation_report.json
    #[arg(long, value_name = "FILE")]
    updates: PathBuf,
    #[command(flatten)]
    survey: SurveyFlags,
}

#[derive(Serialize)]
struct Updated {
    artifacts_dir: PathBuf,
    selected_executor: &'static str,
    progress_summary: String,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let updates = read(&args.updates)?;
    let scope = args.survey.for_model_review(common, &[])?;
    let artifacts = &scope.layout.artifacts;
    artifacts.create()?;
    let _lock = RunLock::acquire(artifacts, Timestamp::now())?;
    audit::update_runtime(&scope, &updates)?;
    let count = text::count(updates.count(), "update");
    let updated = Updated {
        artifacts_dir: artifacts.folder().to_owned(),
        selected_executor: "runtime_validation_update_executor",
        progress_summary: format!("Took in {count}. A run or `synthesize` renews the reports."),
    };
    common.emit(&updated, |it| it.progress_summary.clone())?;
    Ok(Exit::Success)
}
