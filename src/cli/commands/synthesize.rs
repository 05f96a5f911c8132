//! `synthesize`: renders the reports again from the store. Nothing is launched.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use jiff::Timestamp;
use serde::Serialize;

use crate::audit::Closing;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::hosting::AuditFlags;
use crate::cli::output::summary;
use crate::config::{Overrides, ProviderName};
use crate::provider::Lanes;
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
    let layout = args.audit.place_report(common.layout()?)?;
    let nothing =
        format!("{} holds no audit; run audit-code first", layout.artifacts.folder().display());
    ensure!(layout.artifacts.database().exists(), nothing);
    layout.prepare()?;
    let _lock = RunLock::acquire(&layout.artifacts, Timestamp::now())?;
    let mut store = Store::open_checked(&layout.artifacts)?;
    let latest = store.latest_run()?.context(nothing)?;
    let scope = if latest.driver == Driver::Rules {
        let overrides =
            Overrides { providers: vec![ProviderName::Builtin], ..args.audit.overrides() };
        let settings = common.settings(&layout, &overrides)?;
        let lanes = Lanes::from_settings(&settings, &layout.root)?;
        args.audit.survey(layout, settings, lanes)?
    } else {
        let settings = common.settings(&layout, &args.audit.overrides())?;
        args.audit.survey_for_host(layout, settings)?
    };
    args.audit.record_scope(&scope.layout, None)?;
    scope.coverage(&mut store)?;
    let (report, _) = scope.close(&mut store, &Closing { run: latest.number, stopped_by: None })?;
    let synthesized = Synthesized {
        artifacts_dir: scope.layout.artifacts.folder().to_owned(),
        selected_executor: "synthesis_executor",
        progress_summary: report.scoped_headline(Gate::default()),
        status: report.status,
        report_path: scope.layout.report.clone(),
    };
    common.emit(&synthesized, |_| summary::text(&scope, &report, Gate::default()))?;
    Ok(if report.status == Status::Complete { Exit::Success } else { Exit::Incomplete })
}
