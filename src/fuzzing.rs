//! Fuzz targets: each reads arbitrary bytes as the product would, and asserts what must hold.

use std::path::Path;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde_json::{Value, json};
use strum::VariantArray;

use crate::config::{self, Overrides};
use crate::contract::{AuditTask, Completeness, Ending, Finding, Outcome, Strictness, validate};
use crate::findings::{Grounder, Grounding};
use crate::process::{Status, Stream, Transcript};
use crate::provider::agent::{self, Agent, Watchdog, WatchdogLimits, reading};
use crate::provider::answer::{self, Found};
use crate::provider::ending::{self, reset_time, retry_after};
use crate::quota::Signal;
use crate::report::escape;
use crate::support::{text, time};

pub type Target = fn(&[u8]);

pub const TARGETS: [(&str, Target); 6] = [
    ("answer", answer),
    ("waits", waits),
    ("agents", agents),
    ("results", results),
    ("markdown", markdown),
    ("config", settings),
];

/// The files that the seeds' findings speak of.
const FILES: [(&str, &str); 2] = [
    ("src/a.py", "import os\r\n\r\ndef run(näme):\n\tos.system(näme)  # `…`\n\n\treturn näme"),
    ("empty.py", ""),
];

fn now() -> ZonedDateTime {
    let zone = TimeZone::get("America/New_York").expect("a bundled zone");
    // The night before the clocks change.
    "2027-03-14T04:30:00Z".parse::<Timestamp>().expect("a time").to_zoned_datetime(zone)
}

/// An answer that is cut short is never accepted, nor does a draft stand in for it.
fn answer(input: &[u8]) {
    let output = text::decode(input);
    answer::remainder(&output);
    let Found::Answer(found) = answer::find(&output) else { return };
    assert!(found.is_array());
    let whole = found.to_string();
    let draft = r#"[{"task_id":"draft","findings":[]}]"#;
    let cut = input.iter().map(|&byte| usize::from(byte)).sum::<usize>() % whole.len();
    let part = &whole[..whole.floor_char_boundary(cut.max(1))];
    assert!(!matches!(answer::find(part), Found::Answer(_)), "accepted {part}");
    if part.contains(r#""task_id""#) {
        let after_draft = answer::find(&format!("{draft}\nOn second thoughts:\n{part}"));
        assert!(!matches!(after_draft, Found::Answer(_)), "a draft stood in for {part}");
    }
}

/// No log or error message asks for an endless wait.
fn waits(input: &[u8]) {
    let (log, now) = (text::decode(input), now());
    assert_bounded(retry_after::find(&log, now.timestamp()));
    assert_bounded(retry_after::find_reset(&log, now.timestamp()));
    assert_bounded(reset_time::find(&log, &now));
    assert_sound(&ending::Fault::saying(&log).ending(&now));
    ending::fault_in_logs("", &log, false, &now).inspect(assert_sound);
    agent::limits_in(&log);
}

/// Whatever an agent prints, it is ended in time, and a success comes with an answer.
fn agents(input: &[u8]) {
    let output = text::decode(input);
    let limits =
        WatchdogLimits { idle: Duration::from_secs(600), max_steps: 20, is_confined: false };
    for &agent in Agent::VARIANTS {
        let mut now = now().timestamp();
        let mut watchdog = Watchdog::new(agent, limits, now);
        let exit = Status::Exited((input.len() % 2).try_into().expect("0 or 1")).into();
        let mut logs = Transcript { exit, stdout: String::new(), stderr: String::new() };
        for line in output.lines() {
            let (stream, log) = match line.starts_with('{') {
                true => (Stream::Stdout, &mut logs.stdout),
                false => (Stream::Stderr, &mut logs.stderr),
            };
            log.extend([line, "\n"]);
            now = time::after(now, Duration::from_secs(1));
            for signal in watchdog.on_line(stream, line, now) {
                if let Signal::Throttled(ending) = signal {
                    assert_sound(&ending);
                }
            }
        }
        let due = watchdog.next_check();
        assert!(time::between(now, due) <= 2 * limits.idle, "left running until {due}");
        assert_sound(&watchdog.stop_cause(due).expect("a stop cause when one is due"));
        let read = reading::read(agent, &logs, "", false, None, now);
        assert_sound(&read.ending);
        assert!(read.ending.outcome != Outcome::Success || read.answer.is_some());
    }
}

fn assert_bounded(wait: Option<Duration>) {
    assert!(wait <= Some(retry_after::LONGEST), "a wait of {wait:?}");
}

fn assert_sound(ending: &Ending) {
    assert_bounded(ending.retry_after);
    let cost = ending.usage.cost_usd.unwrap_or_default();
    assert!(cost.is_finite() && cost >= 0.0, "a cost of {cost}");
}

/// What is accepted covers its task, and what is grounded lies inside its file.
fn results(input: &[u8]) {
    let Ok(payload) = serde_json::from_slice::<Value>(input) else { return };
    let task = json!({
        "task_id": "t", "unit_id": "u", "pass_id": "p", "lens": "security", "rationale": "r",
        "file_paths": FILES.map(|(path, _)| path), "tags": ["lens_verification"],
        "file_line_counts": Value::from_iter(FILES.map(|(path, it)| (path, text::line_count(it)))),
    });
    let tasks: [AuditTask; 1] = [serde_json::from_value(task).expect("a task")];
    validate(&payload, &[], Strictness::Strict, Completeness::Subset);
    let strict = validate(&payload, &tasks, Strictness::Strict, Completeness::Exact);
    let lenient = validate(&payload, &tasks, Strictness::Lenient, Completeness::Subset);
    assert!(strict.has_errors() || strict.results.len() == 1, "dropped without an error");
    assert!((strict.results.len()..=1).contains(&lenient.results.len()));
    for result in lenient.results {
        assert_eq!((&result.task_id, &result.lens), (&tasks[0].task_id, &tasks[0].lens));
        assert!(
            FILES.iter().all(|(path, _)| result.file_coverage.iter().any(|it| it.path == *path))
        );
        result.findings.into_iter().for_each(assert_placed);
    }
}

fn assert_placed(finding: Finding) {
    let sighting = Grounder::new(FILES).ground(finding, "reviewer", |_| false);
    let unplaced = usize::from(sighting.grounding == Grounding::Ungrounded);
    for location in sighting.finding.affected_files.iter().skip(unplaced) {
        let (_, source) = FILES.iter().find(|(path, _)| *path == location.path).expect("a file");
        let Some((start, end)) = location.line_start.zip(location.line_end) else {
            assert_eq!((location.line_start, location.line_end), (None, None));
            continue;
        };
        assert!(1 <= start && start <= end && end <= text::line_count(source), "{location:?}");
        let code = source.lines().take(end as usize).skip(start as usize - 1);
        assert_eq!(location.quote, Some(text::join(code, "\n")));
    }
}

/// Escaped text opens no tag or link, stays on its line, and does not close its fence.
fn markdown(input: &[u8]) {
    let untrusted = text::decode(input);
    for shown in [escape::prose(&untrusted), escape::code(&untrusted)] {
        assert_eq!(text::printable(&shown), shown);
        assert!(!live_markup(&shown).contains(['<', '[', '`', '*', '#']), "{shown}");
    }
    let block = escape::code_block(&untrusted);
    let (fence, rest) = block.split_once('\n').expect("an opening fence");
    assert!(!rest.strip_suffix(fence).expect("a closing fence").contains(fence), "{block}");
    assert!(block.split('\n').all(|line| text::printable(line) == line));
}

/// What CommonMark still interprets in a line: all but its escapes and code spans.
fn live_markup(line: &str) -> String {
    let ticks = |text: &str| text.len() - text.trim_start_matches('`').len();
    let (mut live, mut rest) = (String::new(), line);
    while let Some(at) = rest.find(['\\', '`']) {
        live.push_str(&rest[..at]);
        rest = &rest[at..];
        if let Some(escaped) = rest.strip_prefix('\\') {
            rest = escaped.strip_prefix(|it: char| it.is_ascii_punctuation()).unwrap_or(escaped);
            continue;
        }
        let opening = ticks(rest);
        rest = &rest[opening..];
        loop {
            let Some(at) = rest.find('`') else { return live + "`" };
            let closing = ticks(&rest[at..]);
            rest = &rest[at + closing..];
            if closing == opening {
                break;
            }
        }
    }
    live + rest
}

/// A config is loaded, or refused with a reason.
fn settings(input: &[u8]) {
    let file = tempfile::NamedTempFile::new().expect("a temporary file");
    std::fs::write(&file, input).expect("room for it");
    if let Err(invalid) = config::load(Path::new(""), Some(file.path()), &Overrides::default()) {
        assert!(!invalid.errors.is_empty());
        assert!(invalid.to_string().split('\n').all(|line| text::printable(line) == line));
    }
}

#[test]
fn every_target_holds_for_the_seeds() {
    for folder in ["tests/fuzz/seeds", "tests/recordings", "config/examples"] {
        let entries = ignore::Walk::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder));
        let paths = entries.map(|entry| entry.unwrap().into_path());
        for seed in paths.filter(|path| path.is_file() && !path.ends_with("meta.json")) {
            println!("{}", seed.display());
            let input = std::fs::read(seed).unwrap();
            TARGETS.iter().for_each(|(_, target)| target(&input));
        }
    }
}
