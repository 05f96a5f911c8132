//! `next-step`: tells an agent host the one thing to do next. It never launches a provider.

use std::time::Duration;

use jiff::Timestamp;

use crate::audit::{Layout, Session};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::hosting::{AuditFlags, HostCap};
use crate::cli::flags::run_flags;
use crate::cli::output::terminal;
use crate::config::{Overrides, Settings};
use crate::host::{self, Capabilities, Commands, Step};
use crate::plan::Lenses;
use crate::provider::Lanes;
use crate::support::text;

const CAN_DISPATCH: &str = "AUDIT_CODE_HOST_CAN_DISPATCH";

#[derive(clap::Args)]
pub struct Args {
    /// Whether the host can hand packets to subagents [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    host_can_dispatch_subagents: Option<bool>,
    /// Whether it can limit a subagent's tools [default: false]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    host_can_restrict_subagent_tools: Option<bool>,
    /// Whether it can choose a subagent's model [default: false]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, default_missing_value = "true")]
    host_can_select_subagent_model: Option<bool>,
    #[command(flatten)]
    cap: HostCap,
    /// How long the host waits for one reviewer: milliseconds, or a time such as 10m [default: 30m]
    #[arg(long, value_name = "MS", value_parser = run_flags::parse_timeout)]
    timeout: Option<Duration>,
    /// The most packets in one step
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_runs: Option<u64>,
    /// Offer again the files that were set aside
    #[arg(long)]
    retry_failed: bool,
    #[command(flatten)]
    audit: AuditFlags,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let layout = args.audit.place_report(common.layout()?)?;
    let commands = args.audit.commands(common, &layout, args.carried())?;
    let step = match settings(common, args, &layout) {
        Ok(settings) => step(&commands, args, layout, settings)?,
        Err(cause) => Step::blocked(&layout, &commands, &cause)?,
    };
    common.emit(&step, |step| {
        let lines = [
            format!("{}: {}", step.step_kind, step.summary),
            format!("Follow {}", step.prompt_path.display()),
        ];
        text::join(lines.iter().flat_map(|it| it.lines()).map(text::printable), "\n")
    })?;
    Ok(Exit::Success)
}

fn settings(common: &Common, args: &Args, layout: &Layout) -> anyhow::Result<Settings> {
    let overrides =
        Overrides { timeout: args.timeout, max_runs: args.max_runs, ..args.audit.overrides() };
    let settings = common.settings(layout, &overrides)?;
    Lanes::for_host(&settings, &layout.root)?;
    Lenses::new(&settings)?;
    Ok(settings)
}

fn step(
    commands: &Commands,
    args: &Args,
    layout: Layout,
    settings: Settings,
) -> anyhow::Result<Step> {
    let stated = args.host_can_dispatch_subagents.or(settings.host_can_dispatch_subagents);
    let host = Capabilities {
        dispatch: stated.or_else(dispatch_by_environment).unwrap_or(true),
        restrict_tools: args.host_can_restrict_subagent_tools.unwrap_or(false),
        select_model: args.host_can_select_subagent_model.unwrap_or(false),
    };
    let scope = args.audit.survey_for_host(layout, settings)?;
    scope.layout.prepare()?;
    let mut session = Session::open_for_host(&scope.layout, Timestamp::now())?;
    args.audit.record_scope(&scope.layout, None)?;
    if args.retry_failed {
        session.retry_failed(&scope)?;
    }
    host::next_step(&mut session, &scope, commands, host, &args.cap.pacing_for(&scope)?)
}

fn dispatch_by_environment() -> Option<bool> {
    let given = std::env::var(CAN_DISPATCH).ok()?;
    let warn =
        |_: &_| terminal::warning(format!("{CAN_DISPATCH} is ignored: expected true or false"));
    given.parse().inspect_err(warn).ok()
}

impl Args {
    fn carried(&self) -> Vec<String> {
        fn flag(name: &str, value: Option<impl std::fmt::Display>) -> Option<String> {
            value.map(|value| format!("--{name}={value}"))
        }
        let flags = [
            flag("host-can-dispatch-subagents", self.host_can_dispatch_subagents),
            flag("host-can-restrict-subagent-tools", self.host_can_restrict_subagent_tools),
            flag("host-can-select-subagent-model", self.host_can_select_subagent_model),
            flag("host-max-active-subagents", self.cap.host_max_active_subagents),
            flag("timeout", self.timeout.map(|timeout| timeout.as_millis())),
            flag("max-runs", self.max_runs),
        ];
        flags.into_iter().flatten().collect()
    }
}
