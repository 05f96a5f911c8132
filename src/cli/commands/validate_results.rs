//! `validate-results`: checks a file of results against the plan, and stores nothing.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::survey::SurveyFlags;
use crate::contract::Issue;
use crate::host::import::KnownTasks;
use crate::support::text;

#[derive(clap::Args)]
pub struct Args {
    /// An array of results
    #[arg(long, value_name = "FILE")]
    results: PathBuf,
    #[command(flatten)]
    survey: SurveyFlags,
}

#[derive(Serialize)]
struct Checked {
    artifacts_dir: PathBuf,
    results_path: PathBuf,
    warning_count: usize,
    error_count: usize,
    issues: Vec<Issue>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let scope = args.survey.for_model_review(common, &[])?;
    let issues = KnownTasks::find(&scope, Timestamp::now())?.check(&args.results)?.issues;
    let error_count = issues.iter().filter(|issue| issue.is_error()).count();
    let checked = Checked {
        artifacts_dir: scope.layout.artifacts.folder().to_owned(),
        results_path: std::path::absolute(&args.results)?,
        warning_count: issues.len() - error_count,
        error_count,
        issues,
    };
    common.emit(&checked, |it| {
        let verdict = format!("{}.", text::count(it.error_count, "error"));
        text::join(it.issues.iter().map(Issue::to_string).chain([verdict]), "\n")
    })?;
    Ok(if error_count == 0 { Exit::Success } else { Exit::Failure })
}
