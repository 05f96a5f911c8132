//! `run-to-completion`: plan, dispatch, ingest, report.

use anyhow::{Context, ensure};
use std::path::PathBuf;

use crate::audit::{Layout, Scope, read_baseline};
use crate::cli::commands::import_analyzer::AnalyzerFlags;
use crate::cli::commands::ingest_results::ResultFlags;
use crate::cli::commands::runtime::RuntimeFlags;
use crate::cli::exit::Exit;
use crate::cli::flags::common::{self, Common};
use crate::cli::flags::hosting::AuditFlags;
use crate::cli::flags::run_flags::RunFlags;
use crate::cli::headless::{self, Orders, Seat};
use crate::cli::output::envelope::Reporter;
use crate::cli::output::telemetry::{Telemetry, TelemetryFlags};
use crate::cli::output::terminal;
use crate::cli::signals;
use crate::contract::Event;
use crate::host::Desk;
use crate::plan::{ReviewerKind, Shard};
use crate::provider::Lanes;
use crate::quota::{self, Policy};
use crate::report::Status;
use crate::store::{self, RunLock};
use crate::support::time::Clock;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    audit: AuditFlags,
    #[command(flatten)]
    run: RunFlags,
    #[command(flatten)]
    telemetry: TelemetryFlags,
    /// Only this part of N, for a CI matrix; `merge` joins the parts
    #[arg(long, value_name = "I/N", help_heading = "Scope")]
    shard: Option<Shard>,
    /// Tell what is new against this earlier audit-findings.json
    #[arg(long, value_name = "FILE", help_heading = "Results")]
    baseline: Option<PathBuf>,
    #[command(flatten, next_help_heading = "Other evidence")]
    analyzers: AnalyzerFlags,
    #[command(flatten, next_help_heading = "Other evidence")]
    results: ResultFlags,
    #[command(flatten, next_help_heading = "Other evidence")]
    runtime: RuntimeFlags,
    /// Launch nothing: take in what there is, then report or hand the rest to a host
    #[arg(long, help_heading = "Reviewer")]
    single_step: bool,
    #[arg(long, hide = true)]
    agent_batch_size: Option<String>,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    args.telemetry.around(common, |telemetry| run(common, args, telemetry))
}

fn run(common: &Common, args: &Args, telemetry: &Telemetry) -> anyhow::Result<Exit> {
    let clock = Clock::start();
    let interrupt = signals::listen().context("cannot listen for signals")?;
    let imports = args.results.files()?;
    let (scope, policy) = survey(common, args, telemetry, !imports.is_empty())?;
    scope.layout.prepare()?;
    telemetry.begin()?;
    let leads = args.analyzers.import(&scope)?.inspect(|leads| terminal::note(&leads.summary()));
    let mut imported = leads.map_or(0, |leads| leads.imported_count);
    if !imports.is_empty() {
        imported += Desk::open(&scope.layout, clock.now())?.import(&scope, &imports)?;
    }
    let has_updated = args.runtime.gather(&scope, interrupt.clone())?;
    if let Some(signal) = args.runtime.stopped_by(&interrupt) {
        return Ok(Exit::Signalled(signal));
    }
    let reporter = Reporter {
        common,
        commands: args.audit.commands(common, &scope.layout, Vec::new())?,
        has_imported: imported > 0 || has_updated,
        gate: args.run.gate.gate(),
    };
    if scope.lanes.is_hosted {
        return hand_off(&scope, args, &reporter, telemetry, clock);
    }
    let (artifacts, lanes) = (scope.layout.artifacts.clone(), scope.lanes.all.clone());
    let (target, seat) = Seat::take(scope, clock)?;
    args.audit.record_scope(&target.scope.layout, args.shard)?;
    let orders = Orders { targets: vec![target], lanes, policy, fresh: args.run.fresh };
    let ended = headless::carry_out(orders, &artifacts, telemetry, clock, interrupt)?;
    let context = ended.context.clone();
    let target = context.targets.first().context("the run lost its repository")?;
    let concluded = seat.close(target, &ended.finish);
    let (complete, summary) = match &concluded {
        Ok((report, _)) => {
            (report.status == Status::Complete, report.scoped_headline(reporter.gate))
        }
        Err(error) => (false, format!("{error:#}")),
    };
    let stopped = ended.announce(Event::RunEnded { complete, summary });
    let (report, state) = concluded?;
    telemetry.tell(&target.scope, &report, reporter.gate);
    let exit = reporter.tell(&target.scope, &report, state, None)?;
    let exit = stopped.unwrap_or(exit);
    seat.leave(target, exit)?;
    // The process ends here, which frees it far sooner than dropping it file by file.
    std::mem::forget(context);
    Ok(exit)
}

/// A run that launches nothing: it offers what is left to a host, and stops.
fn hand_off(
    scope: &Scope,
    args: &Args,
    reporter: &Reporter,
    telemetry: &Telemetry,
    clock: Clock,
) -> anyhow::Result<Exit> {
    scope.inventory.warnings.iter().for_each(terminal::warning);
    let mut desk = Desk::open(&scope.layout, clock.now())?;
    desk.begin_run_if_reported()?;
    args.audit.record_scope(&scope.layout, None)?;
    if args.run.fresh {
        desk.supersede_reviews(scope)?;
    } else if scope.retry_failed {
        desk.retry_failed(scope)?;
    }
    let offer = desk.advance(scope, None)?;
    let (report, mut state) = desk.report(scope, offer.is_some())?;
    if let Some(offer) = &offer {
        offer.announce(scope, &reporter.commands)?;
        state = offer.state();
    }
    telemetry.tell(scope, &report, reporter.gate);
    let exit = reporter.tell(scope, &report, state, offer.as_ref())?;
    if offer.is_none() && exit != Exit::Findings {
        desk.accept(scope)?;
    }
    Ok(exit)
}

/// Everything that can be refused before anything is written or launched.
fn survey(
    common: &Common,
    args: &Args,
    telemetry: &Telemetry,
    imports: bool,
) -> anyhow::Result<(Scope, Policy)> {
    if args.agent_batch_size.is_some() {
        terminal::warning("--agent-batch-size has no effect; packet_target_lines sizes the work");
    }
    let mut layout = args.audit.place_report(common.layout()?)?;
    telemetry.exempt_from(&mut layout);
    let overrides = args.run.overrides(args.audit.overrides());
    let settings = common.settings(&layout, &overrides)?;
    let policy = common::policy(&settings);
    let mut lanes = Lanes::from_settings(&settings, &layout.root)?;
    // Whoever brings a model's results is not asking for the rules.
    if args.single_step || (imports && lanes.kind() == ReviewerKind::Rules) {
        lanes = Lanes::for_host(&settings, &layout.root)?;
    }
    lanes.note.iter().for_each(|note| terminal::note(note));
    if overrides.model.is_some() && lanes.all.len() > 1 {
        terminal::warning("--model applies to every lane; the config can give each its own");
    }
    ensure!(
        !(lanes.is_hosted && args.shard.is_some()),
        "--shard needs a provider that launches workers; name one with --provider"
    );
    if !lanes.is_hosted {
        lanes.all.iter_mut().try_for_each(|lane| lane.check(&layout.root, &settings))?;
    }
    clear_drafts(&layout);
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let own = layout.artifacts.findings().canonicalize().ok();
    if args.baseline.as_ref().is_some_and(|baseline| baseline.canonicalize().ok() == own) {
        terminal::warning(
            "this run overwrites its --baseline, so a rerun will find nothing new; name a copy, \
             or leave the flag out to compare with the last accepted run",
        );
    }
    let mut scope = args.audit.survey(layout, settings, lanes)?;
    scope.retry_failed = args.run.retry_failed;
    args.shard
        .into_iter()
        .for_each(|shard| scope.limit_to_shard(shard, args.runtime.renews_result()));
    scope.references.baseline = baseline;
    Ok((scope, policy))
}

/// Before the scan, which would take a draft of the report for a file of the repository.
fn clear_drafts(layout: &Layout) {
    if RunLock::holder(&layout.artifacts).is_none() {
        let home = quota::home_folder();
        let folders = [
            Some(&*layout.root),
            layout.report.parent(),
            Some(layout.artifacts.folder()),
            home.as_deref(),
        ];
        store::remove_abandoned_drafts(folders.into_iter().flatten());
    }
}
