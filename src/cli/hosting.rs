//! What the commands for a host share.

use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;

use super::common::{self, Common, one_of};
use super::survey::SurveyFlags;
use super::terminal;
use crate::audit::{Audit, Site};
use crate::config::{Overrides, Settings, Verify};
use crate::host::Commands;
use crate::host::pacing::{HostLimit, Pacing};
use crate::plan::Shard;
use crate::provider::{Lane, Roster};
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

    pub fn place_report(&self, mut site: Site) -> anyhow::Result<Site> {
        self.report.iter().try_for_each(|path| site.report_to(path))?;
        Ok(site)
    }

    pub fn survey(&self, site: Site, settings: Settings, roster: Roster) -> anyhow::Result<Audit> {
        self.survey.survey(site, settings, roster, &self.paths)
    }

    pub fn record_scope(&self, site: &Site, shard: Option<Shard>) -> anyhow::Result<()> {
        self.survey.scope.record(site, &self.paths, shard)
    }

    /// The audit as a host's models do it.
    pub fn survey_for_host(&self, site: Site, settings: Settings) -> anyhow::Result<Audit> {
        let roster = Roster::for_host(&settings, &site.root)?;
        let audit = self.survey(site, settings, roster)?;
        audit.inventory.warnings.iter().for_each(terminal::warning);
        Ok(audit)
    }

    /// Commands that go on with this same audit, and are also given `more`.
    pub fn commands(
        &self,
        common: &Common,
        site: &Site,
        more: Vec<String>,
    ) -> anyhow::Result<Commands> {
        let mut carried = [common.carried()?, self.survey.carried(), more].concat();
        carried.extend(self.verify.map(|which| format!("--verify={which}")));
        carried.extend(self.report.as_ref().map(|_| format!("--report={}", site.report.display())));
        for path in &self.paths {
            // A path is taken from the working folder if it is there, and else from the root.
            let path =
                if path.exists() { std::path::absolute(path)? } else { site.root.join(path) };
            carried.push(path.display().to_string());
        }
        Commands::new(site, carried)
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
            outlook: quota::describe(&lane.spec, &common::policy(settings), learned, now),
            host_limit: HostLimit::find(self.host_max_active_subagents, settings, variable),
            now,
        }
    }

    pub fn pacing_for<'a>(&self, audit: &'a Audit) -> anyhow::Result<Pacing<'a>> {
        let lane = audit.roster.lanes.first().context("no lane is configured")?;
        Ok(self.pacing(lane, &audit.settings, &learned_or_nothing()))
    }
}

pub fn learned_or_nothing() -> Learned {
    let learned = common::learned_quota();
    learned.inspect_err(|error| terminal::warning(format!("{error:#}"))).unwrap_or_default()
}
