//! `run-to-completion`: plan, dispatch, ingest, report.

use std::path::PathBuf;

use anyhow::{Context, ensure};

use crate::actors::Target;
use crate::audit::{self, Closing, Layout, Request, Scope, Session, ShardRequest, read_baseline};
use crate::cli::commands::import_analyzer::AnalyzerFlags;
use crate::cli::commands::ingest_results::ResultFlags;
use crate::cli::commands::runtime::RuntimeFlags;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::flags::hosting::AuditFlags;
use crate::cli::flags::run_flags::RunFlags;
use crate::cli::headless::{self, Job};
use crate::cli::limits;
use crate::cli::output::envelope::Reporter;
use crate::cli::output::telemetry::{Telemetry, TelemetryFlags};
use crate::cli::output::terminal;
use crate::cli::signals;
use crate::contract::Event;
use crate::host;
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
        let mut session = Session::open_for_host(&scope.layout, clock.now())?;
        imported += host::import::import(&mut session, &scope, &imports)?;
    }
    let has_updated = args.runtime.gather(&scope, interrupt.clone())?;
    if let Some(signal) = args.runtime.stopped_by(&interrupt) {
        return Ok(Exit::Signalled(signal));
    }
    let mut reporter = Reporter {
        common,
        commands: args.audit.commands(common, &scope.layout, Vec::new())?,
        has_imported: imported > 0 || has_updated,
        gate: args.run.gate.gate(),
    };
    if scope.lanes.is_hosted {
        return hand_off(&scope, args, &reporter, telemetry, clock);
    }
    let (artifacts, lanes) = (scope.layout.artifacts.clone(), scope.lanes.all.clone());
    let session = Session::open(&scope, clock.now())?;
    args.audit.record_scope(&scope.layout, args.shard)?;
    let job =
        Job { targets: vec![Target::new(scope, session)], lanes, policy, fresh: args.run.fresh };
    let ended = headless::run(job, &artifacts, telemetry, clock, interrupt)?;
    let context = ended.context.clone();
    let target = context.targets.first().context("the run lost its repository")?;
    reporter.has_imported |= target.has_rules_progress();
    let finished = headless::finish(target, &ended.finish);
    let (complete, summary) = match finished.as_ref().map(|it| &it.report) {
        Ok(report) => (report.status == Status::Complete, report.scoped_headline(reporter.gate)),
        Err(error) => (false, format!("{error:#}")),
    };
    let stopped = ended.announce(Event::RunEnded { complete, summary });
    let finished = finished?;
    telemetry.tell(&target.scope, &finished.report, reporter.gate);
    let exit = reporter.tell(&target.scope, &finished.report, finished.state.clone(), None)?;
    let exit = stopped.unwrap_or(exit);
    if exit.accepts_findings() {
        target.session.accept(&finished)?;
    }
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
    scope.warnings.iter().for_each(terminal::warning);
    let mut session = Session::open_for_host(&scope.layout, clock.now())?;
    session.renew()?;
    args.audit.record_scope(&scope.layout, None)?;
    if args.run.fresh {
        session.recover(scope, clock.now())?;
        session.supersede_reviews(scope)?;
    } else if args.run.retry_failed {
        session.retry_failed(scope)?;
    }
    let pending = host::advance(&mut session, scope, None)?;
    let stopped_by = pending.as_ref().map(|_| host::WAITING.to_owned());
    let finished =
        session.finish(scope, &Closing { stopped_by, ..Closing::default() }, clock.now())?;
    pending.iter().try_for_each(|it| it.announce(scope, &reporter.commands))?;
    let state = pending.as_ref().map_or_else(|| finished.state.clone(), host::PendingRun::state);
    telemetry.tell(scope, &finished.report, reporter.gate);
    let exit = reporter.tell(scope, &finished.report, state, pending.as_ref())?;
    if pending.is_none() && exit.accepts_findings() {
        session.accept(&finished)?;
    }
    Ok(exit)
}

/// Makes every check that can refuse the run, before anything is written or launched.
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
    let policy = limits::policy(&settings);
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
    let renews_tests = args.runtime.renews_result();
    let shard = args.shard.map(|shard| ShardRequest::New { shard, renews_tests });
    let request = Request {
        baseline,
        shard,
        retry_failed: args.run.retry_failed,
        is_fresh: args.run.fresh,
        ..args.audit.request()
    };
    Ok((audit::survey(layout, settings, lanes, request)?, policy))
}

/// Removes abandoned drafts. The scan would take a draft of the report for a file of the repository.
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
