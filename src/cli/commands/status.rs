//! `status`: where the audit stands. It takes no lock, so it works during a run.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::ensure;
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::output::progress::{Display, Tally};
use crate::cli::output::terminal;
use crate::contract::{
    AuditState, AuditStatus, ObligationState, Outcome, REVIEW_OBLIGATION, WorkerStatus,
};
use crate::ingest::{self, FailedTask};
use crate::store::{Artifacts, AttemptSummary, Driver, RunLock, Store};
use crate::support::time::IsoTime;
use crate::support::{files, text};

const RECENT_RUNS: u32 = 5;
const WATCH_INTERVAL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// Follow a live run on stderr, and print the status when it ends
    #[arg(long)]
    watch: bool,
}

#[derive(Serialize)]
struct Status {
    artifacts_dir: PathBuf,
    status: AuditStatus,
    /// The process that is running the audit now.
    running: Option<String>,
    last_obligation: String,
    last_executor: String,
    blockers: Vec<String>,
    obligations_summary: ObligationCounts,
    recent_runs: Vec<RecentRun>,
    pending_tasks: Option<PendingTasks>,
    failed_tasks: Option<Vec<FailedTask>>,
    /// Of the current run, or else of the last one.
    progress: Option<Tally>,
}

/// A batch's own folder has no store, only the progress of the whole.
#[derive(Serialize)]
struct BatchStatus {
    artifacts_dir: PathBuf,
    running: Option<String>,
    progress: Tally,
}

#[derive(Serialize)]
struct ObligationCounts {
    missing: usize,
    present: usize,
    stale: usize,
    blocked: usize,
    satisfied: usize,
}

#[derive(Serialize)]
struct RecentRun {
    run_id: String,
    obligation_id: &'static str,
    status: WorkerStatus,
    started_at: IsoTime,
    packet_id: String,
    outcome: Outcome,
}

#[derive(Serialize)]
struct PendingTasks {
    run_id: Option<String>,
    total: usize,
    remaining: usize,
}

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    let named = common.artifacts_dir.as_deref().map(std::path::absolute).transpose()?;
    let batch = named.map(Artifacts::at).filter(|it| it.lock().exists() && !it.database().exists());
    let is_batch = batch.is_some();
    let artifacts = match batch {
        Some(artifacts) => artifacts,
        None => common.layout()?.artifacts,
    };
    if args.watch {
        follow(&artifacts);
    }
    if is_batch && !artifacts.database().exists() && artifacts.progress().exists() {
        let status = BatchStatus {
            artifacts_dir: artifacts.folder().to_owned(),
            running: RunLock::holder(&artifacts),
            progress: files::read_json(&artifacts.progress())?,
        };
        common.emit(&status, |it| show(progress_lines(&it.progress, it.running.is_some())))?;
    } else {
        common.emit(&read(&artifacts)?, describe)?;
    }
    Ok(Exit::Success)
}

/// Shows what the run's own display shows, for as long as the run holds its lock.
fn follow(artifacts: &Artifacts) {
    let mut display = Display::joining(Timestamp::now());
    while RunLock::holder(artifacts).is_some() {
        // A tally with a result may be the last run's.
        let tally = files::read_json::<Tally>(&artifacts.progress()).ok();
        if let Some(tally) = tally.filter(|it| it.result.is_none() && !it.lanes.is_empty()) {
            display.refresh(&tally, Timestamp::now());
        }
        std::thread::sleep(WATCH_INTERVAL);
    }
    display.clear();
}

fn read(artifacts: &Artifacts) -> anyhow::Result<Status> {
    ensure!(
        artifacts.state().exists() && artifacts.database().exists(),
        "{} holds no audit; run audit-code first, or check --root and --artifacts-dir",
        artifacts.folder().display()
    );
    // The lock is read first, because a run writes its last state before it releases the lock.
    let running = RunLock::holder(artifacts);
    let mut state: AuditState = files::read_json(&artifacts.state())?;
    if state.status == AuditStatus::Active && running.is_none() {
        let blocker = "the last run ended before it could report; run again to resume";
        state = AuditState::new(AuditStatus::Blocked, vec![blocker.to_owned()]);
    }
    let store = Store::open(&artifacts.database())?;
    let attempts = store.recent_attempts(RECENT_RUNS)?;
    let is_hosted = store.latest_run()?.is_some_and(|run| run.driver == Driver::Host);
    let progress: Option<Tally> =
        files::read_json(&artifacts.progress()).ok().filter(|_| !is_hosted);
    let mut pending_tasks =
        progress.as_ref().filter(|it| it.tasks_left > 0).map(|tally| PendingTasks {
            run_id: attempts.first().map(|attempt| attempt.run_id.clone()),
            total: tally.tasks_planned,
            remaining: tally.tasks_left,
        });
    let set_aside = progress.iter().flat_map(|tally| &tally.set_aside);
    let mut failed: Vec<_> = set_aside
        .map(|(packet, reason)| FailedTask {
            task_id: packet.clone(),
            errors: vec![reason.clone()],
        })
        .collect();
    if let Some((folder, run)) = artifacts.current_review_run().filter(|_| is_hosted) {
        let remaining =
            ingest::open_packets(&store, &run)?.iter().map(|it| it.lenses().len()).sum();
        pending_tasks =
            Some(PendingTasks { total: run.tasks().len(), remaining, run_id: Some(run.run_id) });
        failed = files::read_json(&folder.failed_tasks()).unwrap_or_default();
    }
    let count = |wanted| state.obligations.iter().filter(|it| it.state == wanted).count();
    Ok(Status {
        artifacts_dir: artifacts.folder().to_owned(),
        status: state.status,
        running,
        // Staleness is judged by content at the start of each run, so no obligation is ever stale.
        obligations_summary: ObligationCounts {
            missing: count(ObligationState::Missing),
            present: 0,
            stale: 0,
            blocked: count(ObligationState::Blocked),
            satisfied: count(ObligationState::Satisfied),
        },
        last_obligation: state.last_obligation,
        last_executor: state.last_executor,
        blockers: state.blockers,
        recent_runs: attempts.into_iter().map(recent_run).collect(),
        pending_tasks,
        failed_tasks: (!failed.is_empty()).then_some(failed),
        progress,
    })
}

fn recent_run(attempt: AttemptSummary) -> RecentRun {
    let status = attempt.status();
    let AttemptSummary { run_id, packet_id, outcome, started_at, .. } = attempt;
    RecentRun { run_id, obligation_id: REVIEW_OBLIGATION, status, started_at, packet_id, outcome }
}

fn describe(status: &Status) -> String {
    let mut lines = vec![match &status.running {
        Some(holder) => format!("Running as {holder}"),
        None => format!("Status: {}", status.status),
    }];
    if let Some(tally) = &status.progress {
        lines.extend(progress_lines(tally, status.running.is_some()));
    }
    lines.extend(status.blockers.iter().cloned());
    show(lines)
}

fn progress_lines(tally: &Tally, is_running: bool) -> Vec<String> {
    let mut lines = vec![tally.result.clone().unwrap_or_else(|| tally.totals())];
    if is_running && tally.result.is_none() {
        lines.extend(tally.lane_lines(Timestamp::now()));
    }
    lines.extend(tally.notice.clone());
    lines
}

fn show(lines: Vec<String>) -> String {
    terminal::fit(&text::join(lines.iter().map(|line| text::printable(line)), "\n"))
}
