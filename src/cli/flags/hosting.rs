//! What the commands for a host share.

use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;

use crate::audit::{self, Layout, Request, Scope};
use crate::cli::flags::common::{Common, one_of};
use crate::cli::flags::survey::SurveyFlags;
use crate::cli::limits;
use crate::cli::output::terminal;
use crate::config::{Overrides, Settings, Verify};
use crate::host::Commands;
use crate::host::pacing::{HostLimit, Pacing};
use crate::plan::Shard;
use crate::provider::{Lane, Lanes};
use crate::quota::{self, Learned};

/// The flags that say what an audit covers, and where its report goes.
#[derive(clap::Args)]
pub struct AuditFlags {
    #[command(flatten)]
    pub survey: SurveyFlags,
    /// Only these files and folders
    pub paths: Vec<PathBuf>,
    /// Which findings a second reviewer tries to refute; `high` includes critical [default: high]
    #[arg(long, value_name = "WHICH", value_parser = one_of::<Verify>(), help_heading = "Reviewer")]
    verify: Option<Verify>,
    /// Where the Markdown report goes [default: <root>/audit-report.md]
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    report: Option<PathBuf>,
}

impl AuditFlags {
    pub fn overrides(&self) -> Overrides {
        Overrides { verify: self.verify, ..self.survey.overrides() }
    }

    pub fn place_report(&self, mut layout: Layout) -> anyhow::Result<Layout> {
        self.report.iter().try_for_each(|path| layout.report_to(path))?;
        Ok(layout)
    }

    pub fn request(&self) -> Request {
        self.survey.request(&self.paths)
    }

    pub fn record_scope(&self, layout: &Layout, shard: Option<Shard>) -> anyhow::Result<()> {
        self.survey.scope.record(layout, &self.paths, shard)
    }

    /// The audit as a host's models do it.
    pub fn survey_for_host(&self, layout: Layout, settings: Settings) -> anyhow::Result<Scope> {
        let lanes = Lanes::for_host(&settings, &layout.root)?;
        let scope = audit::survey(layout, settings, lanes, self.request())?;
        scope.warnings.iter().for_each(terminal::warning);
        Ok(scope)
    }

    /// Commands that go on with this same audit, and are also given `more`.
    pub fn commands(
        &self,
        common: &Common,
        layout: &Layout,
        more: Vec<String>,
    ) -> anyhow::Result<Commands> {
        let mut carried = [common.carried()?, self.survey.carried(), more].concat();
        carried.extend(self.verify.map(|which| format!("--verify={which}")));
        carried
            .extend(self.report.as_ref().map(|_| format!("--report={}", layout.report.display())));
        for path in &self.paths {
            // A path is taken from the working folder if it is there, and else from the root.
            let path =
                if path.exists() { std::path::absolute(path)? } else { layout.root.join(path) };
            carried.push(path.display().to_string());
        }
        Commands::new(layout, carried)
    }
}

#[derive(clap::Args)]
pub struct HostCap {
    /// The most subagents that the host runs at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub host_max_active_subagents: Option<u32>,
}

impl HostCap {
    pub fn pacing<'a>(
        &self,
        lane: &'a Lane,
        settings: &'a Settings,
        learned: &Learned,
    ) -> Pacing<'a> {
        let now = Timestamp::now();
        let variable = |name: &str| std::env::var(name).ok();
        Pacing {
            lane,
            settings,
            outlook: quota::describe(&lane.spec, &limits::policy(settings), learned, now),
            host_limit: HostLimit::find(self.host_max_active_subagents, settings, variable),
            now,
        }
    }

    pub fn pacing_for<'a>(&self, scope: &'a Scope) -> anyhow::Result<Pacing<'a>> {
        let lane = scope.lanes.all.first().context("no lane is configured")?;
        Ok(self.pacing(lane, &scope.settings, &limits::learned_or_nothing()))
    }
}
