//! Progress on stderr: a live display on a terminal, plain periodic lines elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;

use super::Tally;
use super::outlet::Outlet;
use crate::cli::terminal;
use crate::contract::{Event, EventRecord, LaneState, Outcome};
use crate::support::{text, time};

/// Plain lines start this far apart and spread out, so that a night's log stays short.
const FIRST_INTERVAL: Duration = Duration::from_secs(5);
const LONGEST_INTERVAL: Duration = Duration::from_mins(2);
const SHOWN_WORKERS: usize = 8;

pub struct Display {
    began: Timestamp,
    mode: Mode,
    outlet: Outlet,
}

enum Mode {
    Live(ProgressBar),
    Plain { next_line: Timestamp },
}

impl Display {
    pub fn new(now: Timestamp) -> Self {
        let style = ProgressStyle::with_template("{bar:16} {prefix}\n{msg}");
        let mode = match style {
            Ok(style) if terminal::is_interactive() => {
                Mode::Live(ProgressBar::new(1).with_style(style))
            }
            _ => Mode::Plain { next_line: time::after(now, FIRST_INTERVAL) },
        };
        Self { began: now, mode, outlet: Outlet::default() }
    }

    pub fn refresh(&mut self, tally: &Tally, now: Timestamp) {
        let totals = || text::join([tally.totals()].into_iter().chain(tally.time_left(now)), ", ");
        let elapsed = time::between(self.began, now);
        match &mut self.mode {
            Mode::Live(bar)
                if !tally.lanes.is_empty() && tally.result.is_none() && self.outlet.is_open() =>
            {
                let workers = tally.running.values().take(SHOWN_WORKERS).map(|attempt| {
                    let age = time::human(time::between(attempt.started_at.0, now));
                    format!("  {age:>7}  {}", attempt.packet_id)
                });
                let lines = tally.lane_lines(now).chain(workers);
                bar.update(|bar| {
                    bar.set_len(tally.packets() as u64);
                    bar.set_pos((tally.packets() - tally.packets_left) as u64);
                });
                bar.set_prefix(totals());
                bar.set_message(text::join(
                    lines.map(|it| text::printable(&it).into_owned()),
                    "\n",
                ));
            }
            Mode::Plain { next_line } if now >= *next_line => {
                let lanes = text::join(tally.lane_lines(now), "; ");
                self.outlet.note(&format!("[{}] {}; {lanes}", time::human(elapsed), totals()));
                *next_line =
                    time::after(now, (elapsed / 4).clamp(FIRST_INTERVAL, LONGEST_INTERVAL));
            }
            _ => {}
        }
    }

    /// Gives the event to `RUST_LOG`.
    pub fn log(&mut self, record: &EventRecord) {
        if record.event.is_logged()
            && tracing::enabled!(target: "audit_code::event", tracing::Level::INFO)
            && self.outlet.is_open()
            && let Ok(line) = serde_json::to_string(record)
        {
            tracing::info!(target: "audit_code::event", "{}", text::printable_json(&line));
        }
    }

    /// Prints a line for an event that deserves one.
    pub fn show(&mut self, event: &Event, now: Timestamp) {
        match (&self.mode, line_for(event, now)) {
            (Mode::Live(_), _) if !self.outlet.is_open() => {}
            (Mode::Live(bar), _) if matches!(event, Event::RunEnded { .. }) => {
                bar.finish_and_clear()
            }
            (Mode::Live(bar), Some(line)) => bar.suspend(|| self.outlet.note(&line)),
            (Mode::Plain { .. }, Some(line)) => self.outlet.note(&line),
            (_, None) => {}
        }
    }
}

fn line_for(event: &Event, now: Timestamp) -> Option<String> {
    Some(match event {
        Event::RunStarted { lanes, notice } => {
            let remark =
                if notice.is_some() { " (offline rules; no model takes part)" } else { "" };
            format!("Reviewer: {}{remark}", lanes.join(", "))
        }
        Event::Planned { files_in_scope, packets: 0, .. } => {
            format!("Nothing to launch for the {} in scope", text::count(*files_in_scope, "file"))
        }
        Event::Planned { files_in_scope, files_to_review, packets } => format!(
            "Reviewing {files_to_review} of {} in {}",
            text::count(*files_in_scope, "file"),
            text::count(*packets, "packet")
        ),
        Event::AttemptRecovered { packet_id, outcome: Outcome::Success, .. } => {
            format!("{packet_id}: took in the answer that was left on disk")
        }
        Event::AttemptEnded { outcome: Outcome::Success, .. } => return None,
        Event::AttemptEnded { packet_id, outcome, detail, retry_at, .. } => {
            let retry =
                retry_at.map(|at| format!(", retry in {}", time::human(time::between(now, at.0))));
            format!(
                "{packet_id}: {outcome}{}: {}",
                retry.unwrap_or_default(),
                text::clip(detail, 160)
            )
        }
        Event::LaneChanged(LaneState { lane, closed: Some(reason), .. }) => {
            format!("{lane} takes no more work: {reason}")
        }
        Event::PacketSplit { packet_id, into } => {
            format!("{packet_id}: split into {}", into.join(" and "))
        }
        Event::PacketSetAside { packet_id, paths, .. } => {
            format!("{packet_id}: set aside {}", paths.join(", "))
        }
        Event::ActorFailed { actor, reason } => {
            format!("warning: the {actor} failed, and is rebuilt from the store: {reason}")
        }
        Event::Warning { message } => format!("warning: {message}"),
        Event::WorkerOutput { packet_id, line } => format!("[{packet_id}] {line}"),
        Event::RunEnded { summary, .. } => summary.clone(),
        Event::AttemptRecovered { .. }
        | Event::AttemptStarted { .. }
        | Event::LaneChanged(_)
        | Event::Backlog { .. } => return None,
    })
}
