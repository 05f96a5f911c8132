//! `prepare-dispatch`: writes the plan and the prompts for a host's subagents.

use jiff::Timestamp;

use super::Exit;
use super::common::Common;
use super::hosting::{AuditFlags, HostCap};
use super::ids::RunIdFlags;
use crate::host::{Desk, dispatch};
use crate::support::text;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    run: RunIdFlags,
    #[command(flatten)]
    cap: HostCap,
    #[command(flatten)]
    audit: AuditFlags,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let site = args.audit.place_report(args.run.site(common)?)?;
    let is_new = !site.artifacts.checked_run_folder(args.run.id())?.review_run().exists();
    let settings = common.settings(&site, &args.audit.overrides())?;
    let audit = args.audit.survey_for_host(site, settings)?;
    let commands = args.audit.commands(common, &audit.site, Vec::new())?;
    let mut desk = Desk::open(&audit.site, Timestamp::now())?;
    let offer = desk.offer_named(&audit, args.run.id(), &commands)?;
    if is_new {
        args.audit.record_scope(&audit.site, None)?;
    }
    let prepared =
        dispatch::prepare(&audit, &offer, &commands, &args.cap.pacing_for(&audit)?, usize::MAX)?;
    common.emit(&prepared, |it| {
        format!(
            "{} to dispatch: {}",
            text::count(it.packet_count, "packet"),
            it.dispatch_plan_path.display()
        )
    })?;
    Ok(Exit::Success)
}
