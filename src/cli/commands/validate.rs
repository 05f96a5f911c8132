//! `validate`: checks the config, the provider and the store.

use std::path::PathBuf;

use serde::Serialize;

use crate::audit::Layout;
use crate::cli::exit::Exit;
use crate::cli::flags::common::{Common, LaneFlags};
use crate::config::{Problem, ProviderName, Settings};
use crate::contract::IssueSeverity::{self, Error, Warning};
use crate::provider::Lanes;
use crate::store::Store;
use crate::support::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    lanes: LaneFlags,
}

#[derive(Serialize)]
pub struct Validation {
    artifacts_dir: PathBuf,
    session_config_path: PathBuf,
    session_config_present: bool,
    resolved_provider: Option<ProviderName>,
    /// The counts leave warnings out.
    artifact_issue_count: usize,
    session_config_issue_count: usize,
    issue_count: usize,
    issues: Vec<Issue>,
}

#[derive(Serialize)]
struct Issue {
    path: String,
    message: String,
    severity: IssueSeverity,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let validation = validate(common, &common.layout()?, args);
    common.emit(&validation, describe)?;
    Ok(if validation.issue_count == 0 { Exit::Success } else { Exit::Failure })
}

fn validate(common: &Common, layout: &Layout, args: &Args) -> Validation {
    let (settings, mut issues) = match common.load(layout, &args.lanes.overrides()) {
        Ok(loaded) => (Some(loaded.settings), config_issues(&loaded.warnings, Warning)),
        Err(invalid) => {
            let mut issues = config_issues(&invalid.errors, Error);
            issues.extend(config_issues(&invalid.warnings, Warning));
            (None, issues)
        }
    };
    let provider = settings.map(|settings| check_provider(&settings, layout)).transpose();
    let resolved_provider = provider.unwrap_or_else(|error| {
        issues.push(Issue::error("session_config.provider", format!("{error:#}")));
        None
    });
    let session_config_issue_count = issues.iter().filter(|it| it.severity == Error).count();

    let database = layout.artifacts.database();
    let checked = database.symlink_metadata().is_ok().then(|| Store::open(&database)?.check());
    let fault = checked.and_then(Result::err).map(|it| Issue::error("audit.db", format!("{it:#}")));
    let artifact_issue_count = usize::from(fault.is_some());
    issues.extend(fault);
    Validation {
        artifacts_dir: layout.artifacts.folder().to_owned(),
        session_config_path: layout.artifacts.config(),
        session_config_present: layout.artifacts.config().exists(),
        resolved_provider: resolved_provider.flatten(),
        artifact_issue_count,
        session_config_issue_count,
        issue_count: artifact_issue_count + session_config_issue_count,
        issues,
    }
}

impl Issue {
    fn error(path: &str, message: String) -> Self {
        Self { path: path.to_owned(), message, severity: Error }
    }
}

fn config_issues(problems: &[Problem], severity: IssueSeverity) -> Vec<Issue> {
    let issue = |problem: &Problem| Issue {
        path: format!(
            "session_config.{}",
            if problem.key.is_empty() { "file" } else { &problem.key }
        ),
        message: problem.to_string(),
        severity,
    };
    problems.iter().map(issue).collect()
}

fn check_provider(settings: &Settings, layout: &Layout) -> anyhow::Result<Option<ProviderName>> {
    let mut lanes = Lanes::from_settings(settings, &layout.root)?.all;
    lanes.iter_mut().try_for_each(|lane| lane.check(&layout.root, settings))?;
    Ok(lanes.first().map(|lane| lane.provider))
}

fn describe(validation: &Validation) -> String {
    let issues = validation.issues.iter();
    let lines = issues.map(|it| format!("{}: {}", it.severity, text::printable(&it.message)));
    let verdict = match validation.issue_count {
        0 => "The config, the provider and the store are sound.".to_owned(),
        errors => format!("{}.", text::count(errors, "error")),
    };
    text::join(lines.chain([verdict]), "\n")
}
