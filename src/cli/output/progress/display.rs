//! Progress on stderr: a live display on a terminal, plain periodic lines elsewhere.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use serde::Serialize;
use tracing::Level;

use super::Tally;
use super::stderr::LossyStderr;
use crate::cli::output::terminal::{self, MessageKind, StderrMode};
use crate::contract::{Event, LaneState, Outcome, Spending};
use crate::support::{text, time};

/// Plain lines start this far apart and spread out, so that a night's log stays short.
const FIRST_INTERVAL: Duration = Duration::from_secs(5);
const LONGEST_INTERVAL: Duration = Duration::from_mins(2);
const SHOWN_WORKERS: usize = 8;

pub struct Display {
    began: Timestamp,
    mode: Mode,
    stderr: LossyStderr,
}

enum Mode {
    Live(ProgressBar),
    Plain { next_line: Timestamp },
}

/// The fields of the JSON lines that stand for no event of `events.jsonl`.
#[derive(Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
enum Details<'a> {
    Progress { packets_done: usize, packets_left: usize, findings: usize, usage: Spending },
    WorkerOutput { packet_id: &'a str },
    Warning,
}

impl Display {
    /// Attaches to a run that is already under way, so the first line is due at once.
    pub fn joining(now: Timestamp) -> Self {
        let mut display = Self::new(now);
        if let Mode::Plain { next_line } = &mut display.mode {
            *next_line = now;
        }
        display
    }

    pub fn new(now: Timestamp) -> Self {
        let style = ProgressStyle::with_template("{bar:16} {prefix}\n{msg}");
        let mode = match style {
            Ok(style) if terminal::is_interactive() => {
                Mode::Live(ProgressBar::new(1).with_style(style))
            }
            _ => Mode::Plain { next_line: time::after(now, FIRST_INTERVAL) },
        };
        Self { began: now, mode, stderr: LossyStderr::default() }
    }

    pub fn refresh(&mut self, tally: &Tally, now: Timestamp) {
        let totals = || text::join([tally.totals()].into_iter().chain(tally.time_left(now)), ", ");
        let elapsed = time::between(self.began, now);
        match &mut self.mode {
            Mode::Live(bar)
                if !tally.lanes.is_empty() && tally.result.is_none() && self.stderr.is_open() =>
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
                let message = format!("[{}] {}; {lanes}", time::human(elapsed), totals());
                let Tally { packets_done, packets_left, findings, usage, .. } = *tally;
                let details = Details::Progress { packets_done, packets_left, findings, usage };
                if let Some(line) = terminal::render(MessageKind::Note, &message, details) {
                    self.stderr.write(&line);
                }
                *next_line =
                    time::after(now, (elapsed / 4).clamp(FIRST_INTERVAL, LONGEST_INTERVAL));
            }
            _ => {}
        }
    }

    /// Prints a line for an event that deserves one, or that `RUST_LOG` asks for.
    pub fn show(&mut self, event: &Event, now: Timestamp) {
        let has_ended = matches!(event, Event::RunEnded { .. });
        // On a terminal, the summary on stdout says the same.
        let is_repeated = has_ended && matches!(self.mode, Mode::Live(_));
        let told = line_for(event, now).filter(|_| !is_repeated);
        let told = told.and_then(|message| render(kind_of(event), &message, event));
        // A JSON line has all of the event's fields already.
        let is_covered = told.is_some() && StderrMode::current().is_json;
        let logged = log_line(event).filter(|_| !is_covered);
        if has_ended {
            self.clear();
        }
        for line in logged.iter().chain(&told) {
            match &self.mode {
                Mode::Live(_) if !self.stderr.is_open() => {}
                Mode::Live(bar) => bar.suspend(|| self.stderr.write(line)),
                Mode::Plain { .. } => self.stderr.write(line),
            }
        }
    }

    pub fn clear(&mut self) {
        if let Mode::Live(bar) = &self.mode
            && self.stderr.is_open()
        {
            bar.finish_and_clear();
        }
    }
}

fn render(kind: MessageKind, message: &str, event: &Event) -> Option<String> {
    match event {
        Event::Warning { .. } => terminal::render(kind, message, Details::Warning),
        Event::WorkerOutput { packet_id, .. } => {
            terminal::render(kind, message, Details::WorkerOutput { packet_id })
        }
        _ => terminal::render(kind, message, event),
    }
}

fn log_line(event: &Event) -> Option<String> {
    if !(event.is_logged() && tracing::enabled!(target: "audit_code::event", Level::INFO)) {
        return None;
    }
    let fields =
        if StderrMode::current().is_json { None } else { serde_json::to_string(event).ok() };
    let message = text::join(["audit_code::event".to_owned()].into_iter().chain(fields), ": ");
    render(MessageKind::Logged(Level::INFO), &message, event)
}

fn kind_of(event: &Event) -> MessageKind {
    match event {
        Event::Warning { .. } | Event::ActorFailed { .. } => MessageKind::Warning,
        Event::LaneChanged(_)
        | Event::PacketSetAside { .. }
        | Event::RunEnded { complete: false, .. } => MessageKind::Problem,
        _ => MessageKind::Note,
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
            format!("{} takes no more work: {reason}", lane.trim_end_matches("/*"))
        }
        Event::PacketSplit { packet_id, into } => {
            format!("{packet_id}: split into {}", into.join(" and "))
        }
        Event::PacketSetAside { packet_id, paths, .. } => {
            format!("{packet_id}: set aside {}", paths.join(", "))
        }
        Event::ActorFailed { actor, reason } => {
            format!("the {actor} failed, and is rebuilt from the store: {reason}")
        }
        Event::Warning { message } => message.clone(),
        Event::WorkerOutput { packet_id, line } => format!("[{packet_id}] {line}"),
        Event::RunEnded { summary, .. } => summary.clone(),
        Event::AttemptRecovered { .. }
        | Event::AttemptStarted { .. }
        | Event::LaneChanged(_)
        | Event::FileRead { .. }
        | Event::Backlog { .. } => return None,
    })
}
