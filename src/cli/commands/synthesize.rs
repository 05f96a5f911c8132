//! `synthesize`: renders the reports again from the store. Nothing is launched.

use std::path::PathBuf;

use jiff::Timestamp;
use serde::Serialize;

use crate::audit::{self, Session};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::hosting::AuditFlags;
use crate::cli::flags::scope::LastScope;
use crate::cli::output::{summary, terminal};
use crate::config::ProviderName;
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
    let mut layout = args.audit.place_report(common.layout()?)?;
    let (session, driver) = Session::open_latest(&layout, Timestamp::now())?;
    layout.prepare()?;
    let last = LastScope::read(&layout)?;
    last.restore_config(&mut layout);
    let has_own_scope =
        !(args.audit.paths.is_empty() && args.audit.survey.scope.carried().is_empty());
    let (mut overrides, request) = match has_own_scope {
        true => (args.audit.overrides(), args.audit.request()),
        false => (last.flags.over(args.audit.overrides()), last.request(&layout)),
    };
    if driver == Driver::Rules {
        overrides.providers = vec![ProviderName::Builtin];
    }
    let settings = common.settings(&layout, &overrides)?;
    let lanes = if driver == Driver::Rules { Lanes::from_settings } else { Lanes::for_host }(
        &settings,
        &layout.root,
    )?;
    let scope = audit::survey(layout, settings, lanes, request)?;
    scope.warnings.iter().for_each(terminal::warning);
    if has_own_scope {
        args.audit.record_scope(&scope.layout, None)?;
    }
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
