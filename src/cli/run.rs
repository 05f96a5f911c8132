//! `run-to-completion`: plan, dispatch, ingest, report.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::common::{self, Common, one_of};
use super::envelope::Outlet;
use super::hosting::AuditFlags;
use super::import_analyzer::AnalyzerFlags;
use super::ingest_results::ResultFlags;
use super::progress::Observer;
use super::runtime::RuntimeFlags;
use super::{Exit, signals, terminal};
use crate::actors::{self, Events, Finish, Mission};
use crate::audit::{Audit, Closing, Site, read_baseline};
use crate::config::{Overrides, UiMode};
use crate::contract::{AuditState, AuditStatus, Event, Severity};
use crate::host::{self, Desk};
use crate::plan::ReviewerKind;
use crate::provider::{Lane, Roster, builtin};
use crate::quota::{self, Policy};
use crate::report::{Gate, Status};
use crate::store::{self, RunLock, Store};
use crate::support::memory;
use crate::support::time::{self, Clock};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    audit: AuditFlags,
    /// Review every file again, whatever is stored
    #[arg(long)]
    fresh: bool,

    /// Exit 4 if a finding is this grave or worse
    #[arg(long, value_name = "SEVERITY", value_parser = one_of::<Severity>())]
    fail_on: Option<Severity>,
    /// Limit --fail-on and the summary to new and regressed findings
    #[arg(long)]
    only_new: bool,
    /// Tell what is new against this earlier audit-findings.json
    #[arg(long, value_name = "FILE")]
    baseline: Option<PathBuf>,
    /// Try again the files that two runs have set aside
    #[arg(long)]
    retry_failed: bool,
    /// The deadline of one worker: milliseconds, or a time such as 10m [default: 30m]
    #[arg(long, value_name = "MS", value_parser = parse_timeout)]
    timeout: Option<Duration>,
    /// Stop as incomplete rather than wait longer than this for a provider [default: 6h]
    #[arg(long, value_name = "TIME", value_parser = time::parse_duration)]
    max_wait: Option<Duration>,
    /// Stop as incomplete after this many launches
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    max_runs: Option<u64>,
    /// Stop as incomplete rather than spend more than this many US dollars
    #[arg(long, value_name = "USD", value_parser = parse_dollars)]
    max_cost: Option<f64>,
    /// Stop as incomplete rather than use more than this many tokens, such as 500k or 2M
    #[arg(long, value_name = "N", value_parser = parse_tokens)]
    max_tokens: Option<u64>,
    /// Stop as incomplete after this long, such as 90m
    #[arg(long, value_name = "TIME", value_parser = time::parse_duration)]
    max_duration: Option<Duration>,
    #[command(flatten)]
    analyzers: AnalyzerFlags,
    #[command(flatten)]
    results: ResultFlags,
    #[command(flatten)]
    runtime: RuntimeFlags,
    /// Launch nothing: take in what there is, then report or hand the rest to a host
    #[arg(long)]
    single_step: bool,
    /// With `visible`, echo what workers print, prefixed by packet
    #[arg(long, value_name = "MODE", value_parser = one_of::<UiMode>())]
    ui: Option<UiMode>,
    #[arg(long, hide = true)]
    agent_batch_size: Option<String>,
}

pub fn parse_timeout(text: &str) -> Result<Duration, String> {
    let timeout = match text.parse::<f64>() {
        Ok(_) => time::parse_duration(text)? / 1000,
        Err(_) => time::parse_duration(text)?,
    };
    if timeout.as_millis() == 0 { Err("expected at least 1 ms".to_owned()) } else { Ok(timeout) }
}

fn parse_dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|it| it.is_finite() && *it > 0.0)
        .ok_or("expected an amount above 0, such as 2.50")
}

fn parse_tokens(text: &str) -> Result<u64, &'static str> {
    let thousands = text.strip_suffix(['k', 'K']).map(|number| (number, 1e3));
    let millions = text.strip_suffix(['m', 'M']).map(|number| (number, 1e6));
    let (number, unit) = thousands.or(millions).unwrap_or((text, 1.0));
    let count = number.parse::<f64>().ok().map(|number| number * unit);
    let count = count.filter(|it| it.is_finite() && *it >= 1.0).map(|count| count as u64);
    count.ok_or("expected a number of tokens, such as 500000, 500k or 2M")
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let clock = Clock::start();
    let interrupt = signals::listen().context("cannot listen for signals")?;
    let imports = args.results.files()?;
    let (audit, policy) = survey(common, args, !imports.is_empty())?;
    audit.site.prepare()?;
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
        gate: Gate { fail_on: args.fail_on, only_new: args.only_new },
        has_imported: imported > 0 || has_updated,
    };
    if audit.roster.is_hosted {
        return hand_off(&audit, args.fresh, &outlet, clock);
    }
    let artifacts = audit.site.artifacts.clone();
    let _lock = RunLock::acquire(&artifacts, clock.now())?;
    artifacts.check_room()?;
    let mut store = Store::open_checked(&artifacts)?;
    let kind = audit.rubric.kind;
    let run = store.begin_run(kind.into(), clock.now())?;
    artifacts.save_state(&AuditState::new(AuditStatus::Active, Vec::new()), kind)?;

    let (events, stream) = Events::channel(clock);
    let observer = Observer::start(stream, &artifacts, clock)?;
    events.emit(Event::RunStarted {
        lanes: audit.roster.lanes.iter().map(Lane::reviewer).collect(),
        notice: (kind == ReviewerKind::Rules).then(builtin::notice),
    });
    audit.inventory.warnings.iter().for_each(|warning| events.warn(warning));
    let mission = Arc::new(Mission {
        policy,
        quota_file: common::quota_file(),
        fresh: args.fresh,
        audit,
        run,
        clock,
        events,
        interrupt,
    });
    let finish = supervise(&mission);

    memory::give_back();
    let concluded = mission.audit.close(&mut store, &Closing { run, stopped_by: finish.cause() });
    let (complete, summary) = match &concluded {
        Ok((report, _)) => (report.status == Status::Complete, report.scoped_headline(outlet.gate)),
        Err(error) => (false, format!("{error:#}")),
    };
    mission.events.emit(Event::RunEnded { complete, summary });
    observer.join();
    if let Finish::Failed(error) = &finish {
        terminal::error(error);
    }
    let (report, state) = concluded?;
    if kind == ReviewerKind::Model && matches!(finish, Finish::Drained) {
        host::close_others(&artifacts, None)?;
    }
    let exit = outlet.tell(&mission.audit, &report, state, None)?;
    let exit = match finish {
        Finish::Interrupted(signal) => Exit::Signalled(signal),
        Finish::Failed(_) => Exit::Failure,
        _ => exit,
    };
    // Last of all, so that a run that is killed has not made its findings old.
    if matches!(exit, Exit::Success | Exit::Incomplete) {
        mission.audit.accept(&mut store, run)?;
    }
    Ok(exit)
}

/// A run that launches nothing: it offers what is left to a host, and stops.
fn hand_off(audit: &Audit, fresh: bool, outlet: &Outlet, clock: Clock) -> anyhow::Result<Exit> {
    audit.inventory.warnings.iter().for_each(terminal::warning);
    let mut desk = Desk::open(&audit.site, clock.now())?;
    desk.begin_run_if_reported()?;
    if fresh {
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
    let exit = outlet.tell(audit, &report, state, offer.as_ref())?;
    if offer.is_none() && exit != Exit::Findings {
        desk.accept(audit)?;
    }
    Ok(exit)
}

/// Everything that can be refused before anything is written or launched.
fn survey(common: &Common, args: &Args, imports: bool) -> anyhow::Result<(Audit, Policy)> {
    if args.agent_batch_size.is_some() {
        terminal::warning("--agent-batch-size has no effect; packet_target_lines sizes the work");
    }
    let site = args.audit.place_report(common.site()?)?;
    let overrides = Overrides {
        timeout: args.timeout,
        ui_mode: args.ui,
        max_wait: args.max_wait,
        max_runs: args.max_runs,
        max_cost: args.max_cost,
        max_tokens: args.max_tokens,
        max_duration: args.max_duration,
        ..args.audit.overrides()
    };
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
    if !roster.is_hosted {
        roster.lanes.iter_mut().try_for_each(|lane| lane.check(&site.root, &settings))?;
    }
    clear_drafts(&site);
    let baseline = args.baseline.as_deref().map(read_baseline).transpose()?;
    let mut audit = args.audit.survey(site, settings, roster)?;
    audit.retry_failed = args.retry_failed;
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

fn supervise(mission: &Arc<Mission>) -> Finish {
    // The actors mostly wait, so two threads serve any number of workers.
    match tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build() {
        Ok(runtime) => runtime.block_on(actors::run(mission.clone())),
        Err(error) => Finish::Failed(anyhow::Error::new(error).context("cannot start the actors")),
    }
}
