//! `run-to-completion`: plan, dispatch, ingest, report.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Context;

use super::common::{self, Common, one_of};
use super::envelope::Envelope;
use super::progress::Observer;
use super::survey::SurveyFlags;
use super::{Exit, signals, summary, terminal};
use crate::actors::{self, Events, Finish, Mission};
use crate::audit::{Audit, Closing, Dismissals, References, Site, read_baseline};
use crate::config::{Overrides, UiMode, Verify};
use crate::contract::{AuditState, AuditStatus, Event, Severity};
use crate::plan::ReviewerKind;
use crate::provider::{Lane, Roster, builtin};
use crate::quota::{self, Policy};
use crate::report::{Gate, Report, Status};
use crate::store::{self, RunLock, Store};
use crate::support::memory;
use crate::support::time::{self, Clock};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    survey: SurveyFlags,
    /// Only these files and folders
    paths: Vec<PathBuf>,
    /// Review every file again, whatever is stored
    #[arg(long)]
    fresh: bool,
    /// Which findings a second reviewer tries to refute; `high` includes critical [default: high]
    #[arg(long, value_name = "WHICH", value_parser = one_of::<Verify>())]
    verify: Option<Verify>,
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
    /// Where the Markdown report goes [default: <root>/audit-report.md]
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    /// With `visible`, echo what workers print, prefixed by packet
    #[arg(long, value_name = "MODE", value_parser = one_of::<UiMode>())]
    ui: Option<UiMode>,
    #[arg(long, hide = true)]
    agent_batch_size: Option<String>,
}

fn parse_timeout(text: &str) -> Result<Duration, String> {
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
    let (audit, policy) = survey(common, args)?;
    audit.site.prepare()?;
    let artifacts = audit.site.artifacts.clone();
    let _lock = RunLock::acquire(&artifacts, clock.now())?;
    artifacts.check_room()?;
    let mut store = Store::open_checked(&artifacts)?;
    let run = store.begin_run(clock.now())?;
    artifacts.save_state(&AuditState::new(AuditStatus::Active, Vec::new()), audit.rubric.kind)?;

    let (events, stream) = Events::channel(clock);
    let observer = Observer::start(stream, &artifacts, clock)?;
    events.emit(Event::RunStarted {
        lanes: audit.roster.lanes.iter().map(Lane::reviewer).collect(),
        notice: (audit.rubric.kind == ReviewerKind::Rules).then(builtin::notice),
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
    let gate = Gate { fail_on: args.fail_on, only_new: args.only_new };
    let concluded = conclude(&mission, &mut store, &finish);
    let (complete, summary) = match &concluded {
        Ok((report, _)) => (report.status == Status::Complete, report.headline(gate)),
        Err(error) => (false, format!("{error:#}")),
    };
    mission.events.emit(Event::RunEnded { complete, summary });
    observer.join();
    if let Finish::Failed(error) = &finish {
        terminal::error(error);
    }
    let (report, state) = concluded?;
    let envelope = Envelope::new(&mission.audit, &report, gate, state);
    common.emit(&envelope, |_| summary::text(&mission.audit, &report, gate))?;
    let exit = match (finish, report.status) {
        (Finish::Interrupted(signal), _) => Exit::Signalled(signal),
        (Finish::Failed(_), _) => Exit::Failure,
        _ if gate.failing(&report) > 0 => Exit::Findings,
        (_, Status::Incomplete) => Exit::Incomplete,
        (_, Status::Complete) => Exit::Success,
    };
    // Last of all, so that a run that is killed has not made its findings old.
    if matches!(exit, Exit::Success | Exit::Incomplete) && mission.audit.since.is_none() {
        store.accept(run)?;
    }
    Ok(exit)
}

/// Everything that can be refused before anything is written or launched.
fn survey(common: &Common, args: &Args) -> anyhow::Result<(Audit, Policy)> {
    if args.agent_batch_size.is_some() {
        terminal::warning("--agent-batch-size has no effect; packet_target_lines sizes the work");
    }
    let mut site = common.site()?;
    args.report.iter().try_for_each(|path| site.report_to(path))?;
    let overrides = Overrides {
        timeout: args.timeout,
        ui_mode: args.ui,
        verify: args.verify,
        max_wait: args.max_wait,
        max_runs: args.max_runs,
        max_cost: args.max_cost,
        max_tokens: args.max_tokens,
        max_duration: args.max_duration,
        ..args.survey.overrides()
    };
    let settings = common.settings(&site, &overrides)?;
    let policy = common::policy(&settings);
    let mut roster = Roster::from_settings(&settings, &site.root)?;
    roster.note.iter().for_each(|note| terminal::note(note));
    if overrides.model.is_some() && roster.lanes.len() > 1 {
        terminal::warning("--model applies to every lane; the config can give each its own");
    }
    roster.lanes.iter_mut().try_for_each(|lane| lane.check(&site.root, &settings))?;
    clear_drafts(&site);
    let references = References {
        baseline: args.baseline.as_deref().map(read_baseline).transpose()?,
        dismissals: Dismissals::read(&site.dismissals())?.dismissals,
    };
    let kind = roster.kind();
    let mut audit = Audit::survey(site, settings, roster, kind, &args.paths)?;
    audit.retry_failed = args.retry_failed;
    audit.references = references;
    args.survey.narrow(&mut audit)?;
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

/// Writes the reports, however the run ended.
fn conclude(
    mission: &Mission,
    store: &mut Store,
    finish: &Finish,
) -> anyhow::Result<(Report, AuditState)> {
    let Mission { audit, run, .. } = mission;
    let stopped_by = match finish {
        Finish::Drained => None,
        Finish::Stopped(reason) => Some(reason.to_string()),
        Finish::Interrupted(signal) => {
            Some(format!("interrupted by {signal}; run again to resume"))
        }
        Finish::OutOfTime => {
            Some("--max-duration was reached; run again to go on, or raise it".to_owned())
        }
        Finish::Failed(error) => Some(format!("{error:#}")),
    };
    let report = audit.conclude(store, &Closing { run: *run, stopped_by })?;
    audit.publish(&report)?;
    let status = match report.status {
        Status::Complete => AuditStatus::Complete,
        Status::Incomplete => AuditStatus::Blocked,
    };
    let state = AuditState::new(status, summary::blockers(&report));
    audit.site.artifacts.save_state(&state, audit.rubric.kind)?;

    Ok((report, state))
}
