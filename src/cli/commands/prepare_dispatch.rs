//! `prepare-dispatch`: writes the plan and the prompts for a host's subagents.

use jiff::Timestamp;

use crate::audit::Session;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::hosting::{AuditFlags, HostCap};
use crate::cli::flags::ids::RunIdFlags;
use crate::host::{self, dispatch};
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
    let layout = args.audit.place_report(args.run.layout(common)?)?;
    let is_new = !layout.artifacts.checked_attempt_dir(args.run.id())?.review_run().exists();
    let settings = common.settings(&layout, &args.audit.overrides())?;
    let scope = args.audit.survey_for_host(layout, settings)?;
    let commands = args.audit.commands(common, &scope.layout, Vec::new())?;
    let mut session = Session::open_for_host(&scope.layout, Timestamp::now())?;
    let pending = host::named_run(&mut session, &scope, args.run.id(), &commands)?;
    if is_new {
        args.audit.record_scope(&scope.layout, None)?;
    }
    let prepared =
        dispatch::prepare(&scope, &pending, &commands, &args.cap.pacing_for(&scope)?, usize::MAX)?;
    common.emit(&prepared, |it| {
        format!(
            "{} to dispatch: {}",
            text::count(it.packet_count, "packet"),
            it.dispatch_plan_path.display()
        )
    })?;
    Ok(Exit::Success)
}
