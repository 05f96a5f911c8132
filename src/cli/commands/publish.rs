//! `publish`: posts the report on a pull request or merge request.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, ensure};

use crate::audit::{self, Layout};
use crate::cli::exit::Exit;
use crate::cli::flags::common::{Common, one_of};
use crate::cli::output::terminal;
use crate::publish::{self, Choices, Forge, Options, Publication, Target};
use crate::report::Report;
use crate::support::{files, text, time};

#[derive(clap::Args)]
pub struct Args {
    /// The audit-findings.json to post [default: the one in the artifacts directory]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// Read the pull request and show what would be posted, but write nothing
    #[arg(long)]
    dry_run: bool,
    /// Where to post. The token is GITHUB_TOKEN or GITLAB_TOKEN [default: the CI job's service]
    #[arg(long, value_parser = one_of::<Forge>())]
    service: Option<Forge>,
    /// The root of the REST API [default: the CI job's]
    #[arg(long, value_name = "URL")]
    api_url: Option<String>,
    /// OWNER/NAME, or a GitLab project's path or id [default: the CI job's]
    #[arg(long, value_name = "NAME")]
    repository: Option<String>,
    /// The number of the pull request or merge request [default: the CI job's]
    #[arg(long, visible_alias = "merge-request", value_name = "N")]
    pull_request: Option<u64>,
    /// Post nothing unless this is still the pull request's head [default: the CI job's]
    #[arg(long, value_name = "SHA")]
    commit: Option<String>,
    /// The account that the token writes as, which a GitHub App must state [default: ask the API]
    #[arg(long, value_name = "LOGIN")]
    author: Option<String>,
    /// Fail rather than wait longer than this, in all, for rate limits
    #[arg(long, value_name = "TIME", value_parser = time::parse_duration, default_value = "10m")]
    max_wait: Duration,
}

pub fn execute(common: &Common, args: Args) -> anyhow::Result<Exit> {
    let choices = Choices {
        forge: args.service,
        api_url: args.api_url,
        repository: args.repository,
        number: args.pull_request,
        commit: args.commit,
        author: args.author,
    };
    let target = Target::resolve(choices, |name| std::env::var(name).ok())?;
    if target.api_url.scheme() == "http" {
        terminal::warning("the API's address is http, so the token is sent unencrypted");
    }
    let report = match &args.report {
        Some(path) => read_report(path)?,
        None => read_report(&common.layout()?.artifacts.findings())?,
    };
    let root = Layout::resolve(&common.root, None)?.root;
    let folder = audit::root_in_checkout(&root);
    let options =
        Options { folder, dry_run: args.dry_run, max_wait: args.max_wait, notify: terminal::note };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    common.emit(&runtime.block_on(publish::publish(&report, &target, &options))?, describe)?;
    Ok(Exit::Success)
}

fn read_report(path: &Path) -> anyhow::Result<Report> {
    let fix = "publish needs the audit-findings.json of an audit; run one first, or pass --report";
    let report: Report = files::read_json(path).context(fix)?;
    ensure!(
        report.contract_version == Report::VERSION,
        "{} has the format {:?}, not {:?}",
        path.display(),
        report.contract_version,
        Report::VERSION
    );
    Ok(report)
}

fn describe(Publication { dry_run, superseded_by, actions }: &Publication) -> String {
    if let Some(head) = superseded_by {
        return format!("Nothing was posted: the head is now {}.", text::printable(head));
    }
    let mut lines = Vec::new();
    for action in actions {
        let place = action.place.iter().map(|place| format!(" at {place}"));
        lines.push(format!("{}{}", action.kind, String::from_iter(place)));
        if *dry_run {
            lines.extend(action.body.lines().skip(1).map(|line| format!("  | {line}")));
        }
    }
    let count = text::count(actions.len(), "comment");
    lines.push(format!("{} {count}.", if *dry_run { "Would write" } else { "Wrote" }));
    text::join(lines.iter().map(|line| text::printable(line)), "\n")
}
