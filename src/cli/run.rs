//! `run-to-completion`: plan, dispatch, ingest, report.

use anyhow::{Context, ensure};
use std::path::PathBuf;

use super::common::{self, Common};
use super::envelope::Outlet;
use super::hosting::AuditFlags;
use super::import_analyzer::AnalyzerFlags;
use super::ingest_results::ResultFlags;
use super::mission::{self, Orders, Seat};
use super::monitor::{Monitor, MonitorFlags};
use super::run_flags::RunFlags;
use super::runtime::RuntimeFlags;
use super::{Exit, signals, terminal};
use crate::audit::{Audit, Site, read_baseline};
use crate::contract::Event;
use crate::host::Desk;
use crate::plan::{ReviewerKind, Shard};
use crate::provider::Roster;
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
    monitor: MonitorFlags,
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
    args.monitor.around(common, |monitor| run(common, args, monitor))
}

fn run(common: &Common, args: &Args, monitor: &Monitor) -> anyhow::Result<Exit> {
    let clock = Clock::start();
    let interrupt = signals::listen().context("cannot listen for signals")?;
    let imports = args.results.files()?;
    let (audit, policy) = survey(common, args, monitor, !imports.is_empty())?;
    audit.site.prepare()?;
    monitor.begin()?;
    let leads = args.analyzers.import(&audit)?.inspect(|leads| terminal::note(&leads.summary()));
    let mut imported = leads.map_or(0, |leads| leads.imported_count);
    if !imports.is_empty() {
        imported += Desk::open(&audit.site, clock.now())?.import(&audit, &imports)?;
    }
    let has_updated = args.runtime.gather(&audit, interrupt.clone())?;
    if let Some(signal) = args.runtime.stopped_by(&interrupt) {
        return Ok(Exit::Signalled(signal));
    }
    let outlet = Outlet {
        common,
        commands: args.audit.commands(common, &audit.site, Vec::new())?,
        has_imported: imported > 0 || has_updated,
        gate: args.run.gate.gate(),
    };
    if audit.roster.is_hosted {
        return hand_off(&audit, args, &outlet, monitor, clock);
    }
    let (artifacts, lanes) = (audit.site.artifacts.clone(), audit.roster.lanes.clone());
    let (target, seat) = Seat::take(audit, clock)?;
    args.audit.record_scope(&target.audit.site, args.shard)?;
    let orders = Orders { targets: vec![target], lanes, policy, fresh: args.run.fresh };
    let ended = mission::carry_out(orders, &artifacts, monitor, clock, interrupt)?;
    let mission = ended.mission.clone();
    let target = mission.targets.first().context("the run lost its repository")?;
    let concluded = seat.close(target, &ended.finish);
    let (complete, summary) = match &concluded {
        Ok((report, _)) => (report.status == Status::Complete, report.scoped_headline(outlet.gate)),
        Err(error) => (false, format!("{error:#}")),
    };
    let stopped = ended.announce(Event::RunEnded { complete, summary });
    let (report, state) = concluded?;
    monitor.tell(&target.audit, &report, outlet.gate);
    let exit = outlet.tell(&target.audit, &report, state, None)?;
    let exit = stopped.unwrap_or(exit);
    seat.leave(target, exit)?;
    // The process ends here, which frees it far sooner than dropping it file by file.
    std::mem::forget(mission);
    Ok(exit)
}

/// A run that launches nothing: it offers what is left to a host, and stops.
fn hand_off(
    audit: &Audit,
    args: &Args,
    outlet: &Outlet,
    monitor: &Monitor,
    clock: Clock,
) -> anyhow::Result<Exit> {
    audit.inventory.warnings.iter().for_each(terminal::warning);
    let mut desk = Desk::open(&audit.site, clock.now())?;
    desk.begin_run_if_reported()?;
    args.audit.record_scope(&audit.site, None)?;
    if args.run.fresh {
        desk.supersede_reviews(audit)?;
    } else if audit.retry_failed {
        desk.retry_failed(audit)?;
    }
    let offer = desk.advance(audit, None)?;
    let (report, mut state) = desk.report(audit, offer.is_some())?;
    if let Some(offer) = &offer {
        offer.announce(audit, &outlet.commands)?;
        state = offer.state();
    }
    monitor.tell(audit, &report, outlet.gate);
    let exit = outlet.tell(audit, &report, state, offer.as_ref())?;
    if offer.is_none() && exit != Exit::Findings {
        desk.accept(audit)?;
    }
    Ok(exit)
}

/// Everything that can be refused before anything is written or launched.
fn survey(
    common: &Common,
    args: &Args,
    monitor: &Monitor,
    imports: bool,
) -> anyhow::Result<(Audit, Policy)> {
    if args.agent_batch_size.is_some() {
        terminal::warning("--agent-batch-size has no effect; packet_target_lines sizes the work");
    }
    let mut site = args.audit.place_report(common.site()?)?;
    monitor.exempt_from(&mut site);
    let overrides = args.run.overrides(args.audit.overrides());
    let settings = common.settings(&site, &overrides)?;
    let policy = common::policy(&settings);
    let mut roster = Roster::from_settings(&settings, &site.root)?;
    // Whoever brings a model's results is not asking for the rules.
    if args.single_step || (imports && roster.kind() == ReviewerKind::Rules) {
        roster = Roster::for_host(&settings, &site.root)?;
    }
    roster.note.iter().for_each(|note| terminal::note(note));
    if overrides.model.is_some() && roster.lanes.len() > 1 {
        terminal::warning("--model applies to every lane; the config can give each its own");
    }
    ensure!(
        !(roster.is_hosted && args.shard.is_some()),
        "--shard needs a provider that launches workers; name one with --provider"
    );
    if !roster.is_hosted {
        roster.lanes.iter_mut().try_for_each(|lane| lane.check(&site.root, &settings))?;
    }
    clear_drafts(&site);
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let own = site.artifacts.findings().canonicalize().ok();
    if args.baseline.as_ref().is_some_and(|baseline| baseline.canonicalize().ok() == own) {
        terminal::warning(
            "this run overwrites its --baseline, so a rerun will find nothing new; name a copy, \
             or leave the flag out to compare with the last accepted run",
        );
    }
    let mut audit = args.audit.survey(site, settings, roster)?;
    audit.retry_failed = args.run.retry_failed;
    args.shard
        .into_iter()
        .for_each(|shard| audit.limit_to_shard(shard, args.runtime.renews_result()));
    audit.references.baseline = baseline;
    Ok((audit, policy))
}

/// Before the scan, which would take a draft of the report for a file of the repository.
fn clear_drafts(site: &Site) {
    if RunLock::holder(&site.artifacts).is_none() {
        let home = quota::home_folder();
        let folders = [
            Some(&*site.root),
            site.report.parent(),
            Some(site.artifacts.folder()),
            home.as_deref(),
        ];
        store::remove_abandoned_drafts(folders.into_iter().flatten());
    }
}
