//! The latest run that launched something, read from the end of `events.jsonl`.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::time::{Duration, Instant};

use memchr::memmem;
use serde::Serialize;

use crate::contract::{Event, EventRecord, LaneState, Outcome, Spending};
use crate::support::text;
use crate::support::time::{self, IsoTime};

// Quotes inside a JSON string are escaped, so no logged text can match these markers.
const RUN_STARTED: &str = r#""event":"run_started""#;
const ATTEMPT_STARTED: &str = r#""event":"attempt_started""#;

const FIRST_READ_BYTES: u64 = 256 << 10;
const MAX_READ_BYTES: u64 = 256 << 20;
const MAX_DETAIL_CHARS: usize = 200;
/// How long the thread that writes the journal is given to catch up.
const JOURNAL_WAIT: Duration = Duration::from_millis(500);

/// Times are milliseconds since `started_at`.
#[derive(Serialize)]
pub struct Timeline {
    started_at: IsoTime,
    /// Tokens and cost, in words.
    spent: String,
    lanes: BTreeMap<String, Lane>,
    #[serde(skip)]
    ended_attempts: u64,
}

#[derive(Default, Serialize)]
struct Lane {
    attempts: Vec<Attempt>,
    states: Vec<State>,
}

#[derive(Serialize)]
struct Attempt {
    packet: String,
    start: u128,
    /// The end and the outcome are absent if the journal does not record them.
    end: Option<u128>,
    outcome: Option<Outcome>,
    detail: String,
}

#[derive(Serialize)]
struct State {
    at: u128,
    window: u32,
    resumes_at: Option<u128>,
    closed: Option<String>,
}

/// `launches` is how many attempts the store has for this run. A journal that is missing or
/// damaged costs the page its timeline, and nothing else.
pub fn latest(journal: &Path, launches: u64) -> Option<Timeline> {
    let deadline = Instant::now() + JOURNAL_WAIT;
    loop {
        let lines = last_run(journal).or_else(|| last_run(&journal.with_added_extension("1")));
        let timeline = lines.and_then(|lines| replay(&lines));
        let ended = timeline.as_ref().map_or(0, |it| it.ended_attempts);
        if ended >= launches || Instant::now() >= deadline {
            return timeline;
        }
        std::thread::sleep(Duration::from_millis(5));
    }
}

/// The journal from the start of the last run that has an attempt.
fn last_run(journal: &Path) -> Option<Vec<u8>> {
    let length = journal.symlink_metadata().ok().filter(|it| it.is_file())?.len();
    let file = File::open(journal).ok()?;
    let mut size = FIRST_READ_BYTES.min(length);
    loop {
        let mut tail = vec![0; usize::try_from(size).ok()?];
        file.read_exact_at(&mut tail, length - size).ok()?;
        let start = memmem::rfind(&tail, ATTEMPT_STARTED.as_bytes())
            .and_then(|attempt| memmem::rfind(&tail[..attempt], RUN_STARTED.as_bytes()))
            .and_then(|run| match memchr::memrchr(b'\n', &tail[..run]) {
                Some(line_end) => Some(line_end + 1),
                None => (size == length).then_some(0),
            });
        match start {
            Some(start) => {
                tail.drain(..start);
                return Some(tail);
            }
            None if size == length || size >= MAX_READ_BYTES => return None,
            None => size = (size * 4).min(length),
        }
    }
}

fn replay(lines: &[u8]) -> Option<Timeline> {
    let lines = lines.split(|&byte| byte == b'\n');
    let mut records = lines.filter_map(|line| serde_json::from_slice::<EventRecord>(line).ok());
    let started_at = records.next()?.at;
    let offset = |at: IsoTime| time::between(started_at.0, at.0).as_millis();
    let mut lanes: BTreeMap<String, Lane> = BTreeMap::new();
    let mut running = HashMap::new();
    let mut spending = Spending::default();
    for EventRecord { at, event } in records {
        let at = offset(at);
        match event {
            Event::RunStarted { .. } => break,
            Event::AttemptStarted { run_id, packet_id: packet, lane, .. } => {
                let attempts = &mut lanes.entry(lane).or_default().attempts;
                running.insert(run_id, attempts.len());
                let detail = String::new();
                attempts.push(Attempt { packet, start: at, end: None, outcome: None, detail });
            }
            Event::AttemptEnded { run_id, lane, outcome, detail, usage, .. } => {
                spending.add(outcome, usage);
                let attempts = &mut lanes.entry(lane).or_default().attempts;
                if let Some(attempt) = running.remove(&run_id).and_then(|it| attempts.get_mut(it)) {
                    (attempt.end, attempt.outcome) = (Some(at), Some(outcome));
                    if outcome != Outcome::Success {
                        attempt.detail = text::clip(&detail, MAX_DETAIL_CHARS).into_owned();
                    }
                }
            }
            Event::LaneChanged(LaneState { lane, window, resumes_at, closed }) => {
                let state = State { at, window, resumes_at: resumes_at.map(offset), closed };
                lanes.entry(lane).or_default().states.push(state);
            }
            _ => {}
        }
    }
    let (spent, ended_attempts) = (spending.to_string(), spending.launches);
    Some(Timeline { started_at, spent, lanes, ended_attempts })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use serde_json::{Value, json};

    use super::*;

    fn line(second: u32, event: &str, packet: &str) -> String {
        let record = json!({
            "at": format!("2026-01-01T00:00:{second:02}.000Z"), "event": event, "lanes": [],
            "run_id": packet, "packet_id": packet, "lane": "codex", "outcome": "crash",
            "detail": RUN_STARTED, "seconds": 1, "findings": 0, "usage": {},
        });
        format!("{record}\n")
    }

    fn attempts(journal: &Path, launches: u64) -> Value {
        json!(latest(journal, launches))["lanes"]["codex"]["attempts"].take()
    }

    #[test]
    fn finds_the_run_behind_idle_ones_a_torn_line_and_a_rotation() {
        let folder = tempfile::tempdir().unwrap();
        let journal = folder.path().join("events.jsonl");
        assert!(latest(&journal, 0).is_none());
        let lines = [
            line(0, "run_started", ""),
            line(1, "attempt_started", "old"),
            line(10, "run_started", ""),
            line(11, "attempt_started", "a"),
            line(12, "attempt_started", "b"),
            line(13, "attempt_ended", "a"),
            line(20, "run_started", "").repeat(3000),
            "{\"at\":".to_owned(),
        ];
        let expected = json!([
            {"packet": "a", "start": 1000, "end": 3000, "outcome": "crash", "detail": RUN_STARTED},
            {"packet": "b", "start": 2000, "end": null, "outcome": null, "detail": ""},
        ]);
        fs::write(&journal, lines.concat()).unwrap();
        assert_eq!(attempts(&journal, 0), expected);
        assert_eq!(attempts(&journal, 2), expected, "an end that never comes is not waited for");

        fs::rename(&journal, journal.with_added_extension("1")).unwrap();
        fs::write(&journal, line(30, "run_started", "")).unwrap();
        assert_eq!(attempts(&journal, 0), expected);
    }
}
