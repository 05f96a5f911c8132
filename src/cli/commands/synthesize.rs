//! `synthesize`: renders the reports again from the store. Nothing is launched.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::audit::{self, Session};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::hosting::AuditFlags;
use crate::cli::output::summary;
use crate::config::{Overrides, ProviderName};
use crate::provider::Lanes;
use crate::report::{Gate, Status};
use crate::store::Driver;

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
    let (session, driver) = Session::open_latest(&layout, Timestamp::now())?;
    layout.prepare()?;
    let scope = if driver == Driver::Rules {
        let overrides =
            Overrides { providers: vec![ProviderName::Builtin], ..args.audit.overrides() };
        let settings = common.settings(&layout, &overrides)?;
        let lanes = Lanes::from_settings(&settings, &layout.root)?;
        audit::survey(layout, settings, lanes, args.audit.request())?
    } else {
        let settings = common.settings(&layout, &args.audit.overrides())?;
        args.audit.survey_for_host(layout, settings)?
    };
    args.audit.record_scope(&scope.layout, None)?;
    let report = session.show(&scope)?;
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
