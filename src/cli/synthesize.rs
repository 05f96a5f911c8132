//! `synthesize`: renders the reports again from the store. Nothing is launched.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use serde::Serialize;

use super::common::Common;
use super::hosting::AuditFlags;
use super::{Exit, summary};
use crate::audit::Closing;
use crate::config::{Overrides, ProviderName};
use crate::provider::Roster;
use crate::report::{Gate, Status};
use crate::store::{Driver, RunLock, Store};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    audit: AuditFlags,
}

#[derive(Serialize)]
struct Synthesized {
    artifacts_dir: PathBuf,
    selected_executor: &'static str,
    progress_summary: String,
    status: Status,
    report_path: PathBuf,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let site = args.audit.place_report(common.site()?)?;
    let nothing =
        format!("{} holds no audit; run audit-code first", site.artifacts.folder().display());
    ensure!(site.artifacts.database().exists(), nothing);
    site.prepare()?;
    let _lock = RunLock::acquire(&site.artifacts, Timestamp::now())?;
    let mut store = Store::open_checked(&site.artifacts)?;
    let latest = store.latest_run()?.context(nothing)?;
    let audit = if latest.driver == Driver::Rules {
        let overrides =
            Overrides { providers: vec![ProviderName::Builtin], ..args.audit.overrides() };
        let settings = common.settings(&site, &overrides)?;
        let roster = Roster::from_settings(&settings, &site.root)?;
        args.audit.survey(site, settings, roster)?
    } else {
        let settings = common.settings(&site, &args.audit.overrides())?;
        args.audit.survey_for_host(site, settings)?
    };
    args.audit.record_scope(&audit.site, None)?;
    audit.coverage(&mut store)?;
    let (report, _) = audit.close(&mut store, &Closing { run: latest.number, stopped_by: None })?;
    let synthesized = Synthesized {
        artifacts_dir: audit.site.artifacts.folder().to_owned(),
        selected_executor: "synthesis_executor",
        progress_summary: report.scoped_headline(Gate::default()),
        status: report.status,
        report_path: audit.site.report.clone(),
    };
    common.emit(&synthesized, |_| summary::text(&audit, &report, Gate::default()))?;
    Ok(if report.status == Status::Complete { Exit::Success } else { Exit::Incomplete })
}
