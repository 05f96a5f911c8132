//! The recorded output of the real programs.

use std::fs;
use std::path::Path;

use jiff::tz::TimeZone;
use serde::Deserialize;

use super::*;
use crate::contract::Usage;

#[derive(Deserialize)]
struct Meta {
    started_at: i64,
    status: Status,
    outcome: Outcome,
    /// The wait that the provider asked for, if the output shows it.
    retry_after_seconds: Option<f64>,
}

struct Recording {
    name: String,
    agent: Agent,
    meta: Meta,
    stdout: String,
    stderr: String,
}

fn recordings() -> Vec<Recording> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/recordings");
    let mut all = Vec::new();
    for agent in [Agent::ClaudeCode, Agent::Opencode, Agent::Codex] {
        for case in fs::read_dir(root.join(agent.program())).unwrap() {
            let folder = case.unwrap().path();
            let read = |name| fs::read_to_string(folder.join(name)).unwrap_or_default();
            all.push(Recording {
                name: folder.strip_prefix(&root).unwrap().display().to_string(),
                agent,
                meta: serde_json::from_str(&read("meta.json")).unwrap(),
                stdout: read("stdout"),
                stderr: read("stderr"),
            });
        }
    }
    all.sort_by(|a, b| a.name.cmp(&b.name));
    assert!(all.len() > 70);
    all
}

fn named(name: &str) -> Recording {
    recordings().into_iter().find(|it| it.name == name).unwrap()
}

impl Recording {
    fn start(&self) -> ZonedDateTime {
        Timestamp::from_second(self.meta.started_at).unwrap().to_zoned_datetime(TimeZone::UTC)
    }

    fn lines(&self, stdout_first: bool) -> Vec<(Stream, &str)> {
        let mut logs = [(Stream::Stderr, &self.stderr), (Stream::Stdout, &self.stdout)];
        logs.rotate_left(stdout_first.into());
        logs.iter().flat_map(|(stream, log)| log.lines().map(|line| (*stream, line))).collect()
    }

    fn read(&self) -> Reply {
        let (stdout, stderr) = (self.stdout.clone(), self.stderr.clone());
        let transcript = Transcript { exit: self.meta.status.clone().into(), stdout, stderr };
        read_at(self.agent, &transcript, "", false, None, &self.start())
    }

    /// Plays it until its end, or a stop cause.
    fn play(&self, stdout_first: bool) -> (Live, Vec<Signal>) {
        let mut live = Live::new(self.agent, &self.start());
        let mut signals = Vec::new();
        for (stream, line) in self.lines(stdout_first) {
            if live.stop_cause().is_none() {
                signals.extend(live.print(stream, line));
            }
        }
        (live, signals)
    }

    fn check(&self, reading: &Reply, expected: Outcome) {
        let (name, ending) = (&self.name, &reading.ending);
        assert_eq!(ending.outcome, expected, "{name}: {ending:?}");
        assert!(reading.answer.is_some() || expected != Outcome::Success, "{name}");
        let wait = ending.retry_after.map(|wait| wait.as_secs_f64());
        match self.meta.retry_after_seconds {
            // Agents add jitter, and a time of day is rounded up to the minute.
            Some(asked) => {
                let close = asked * 0.99..=asked * 1.3;
                assert!(wait.is_some_and(|wait| close.contains(&wait)), "{name}: {wait:?}");
            }
            None => assert_eq!(wait, None, "{name}"),
        }
    }
}

#[test]
fn each_gets_its_class_and_wait_from_the_logs() {
    for recording in recordings() {
        recording.check(&recording.read(), recording.meta.outcome);
    }
}

#[test]
fn each_gets_its_class_and_wait_when_played_and_then_exiting() {
    for recording in recordings() {
        for stdout_first in [false, true] {
            let (mut live, _) = recording.play(stdout_first);
            let reading = match live.stop_cause() {
                Some(stop_cause) => live.read(Some(stop_cause)),
                None => live.exit(recording.meta.status.clone()),
            };
            recording.check(&reading, recording.meta.outcome);
        }
    }
}

#[test]
fn each_gets_its_class_and_wait_when_played_and_then_hanging() {
    for recording in recordings() {
        for stdout_first in [false, true] {
            let (mut live, _) = recording.play(stdout_first);
            // Only the exit shows these to have been killed.
            let is_silent =
                recording.meta.outcome == Outcome::Killed && recording.name != "claude/sigint";
            let expected = if is_silent { Outcome::Timeout } else { recording.meta.outcome };
            recording.check(&live.hang(), expected);
            assert!(is_silent || live.seconds() <= 40, "{}", recording.name);
        }
    }
}

#[test]
fn usage_counts_all_input_and_no_unknown_cost() {
    for (name, input, output, cost_usd) in [
        ("claude/success", 3000, 100, Some(0.00586)),
        ("claude/max_budget", 3000, 100, Some(0.00586)),
        ("codex/success_with_tool", 3000, 100, None),
        ("opencode/success", 3000, 100, Some(0.00888)),
        ("opencode/success_chat_completions", 3000, 100, None),
        ("opencode/refusal", 1500, 50, Some(0.00444)),
    ] {
        let usage = named(name).read().ending.usage;
        assert_eq!(
            (usage.input_tokens, usage.output_tokens, usage.cost_usd),
            (Some(input), Some(output), cost_usd),
            "{name}"
        );
        assert_eq!(usage.cache_read_tokens, input / 5, "{name}");
    }
    assert_eq!(named("codex/auth").read().ending.usage, Usage::default());

    let mut cut = named("claude/max_turns");
    cut.stdout.truncate(cut.stdout.trim_end().rfind('\n').unwrap());
    let usage = cut.play(true).0.hang().ending.usage;
    assert_eq!((usage.input_tokens, usage.cost_usd), (Some(3000), None));
}

#[test]
fn a_run_that_succeeds_signals_only_what_happened() {
    for recording in recordings().iter().filter(|it| it.meta.outcome == Outcome::Success) {
        let name = &recording.name;
        match recording.play(false).1.as_slice() {
            [Signal::Throttled(ending)] if name.ends_with("rate_limit_then_success") => {
                assert_eq!(ending.outcome, Outcome::RateLimited);
            }
            [Signal::NearCap { used, resets_at }] if name.ends_with("near_cap") => {
                assert_eq!((*used, resets_at.map(|at| at.as_second())), (0.92, Some(1798195989)));
            }
            signals => {
                let is_eventful = name.contains("then_success") || name.contains("near_cap");
                assert!(signals.is_empty() && !is_eventful, "{name}: {signals:?}");
            }
        }
    }
}

#[test]
fn a_closed_lane_is_told_the_cause_and_the_fix() {
    for (name, cause, mend) in [
        ("claude/auth_default_retries", "401", "ANTHROPIC_API_KEY"),
        ("codex/auth_default_retries", "Incorrect API key", "codex login"),
        ("opencode/auth", "invalid x-api-key", "opencode auth login"),
        ("opencode/bad_model", "anthropic/no-such-model", "--model"),
        ("claude/billing", "Credit balance", "Add credit"),
        ("claude/bad_flag", "--no-such-flag", "extra_args"),
    ] {
        let detail = named(name).play(false).0.hang().ending.detail;
        assert!(detail.contains(cause) && detail.contains(mend), "{detail}");
    }
    let crash = named("opencode/db_locked").read().ending.detail;
    assert_eq!(crash, "Error: Unexpected error database is locked");
}

#[test]
fn mangled_output_gets_a_sound_reading() {
    const SPLICES: [&str; 9] =
        ["", "-", "99999999999999999999", "1e308", "\"", "null", "’", "\u{1b}[2J", "\n"];
    let mut random = fastrand::Rng::with_seed(3);
    let recordings = recordings();
    for _ in 0..600 {
        let recording = random.choice(&recordings).unwrap();
        let mut lines = recording.lines(random.bool());
        if random.bool() {
            random.shuffle(&mut lines);
        }
        let mut live = Live::new(recording.agent, &recording.start());
        for (stream, line) in lines {
            let mut line = line.to_owned();
            let digits: Vec<_> = line.match_indices(char::is_numeric).map(|it| it.0).collect();
            let anywhere = line.floor_char_boundary(random.usize(..=line.len()));
            let from = random.choice(digits).filter(|_| random.bool()).unwrap_or(anywhere);
            let to = line.floor_char_boundary(from + random.usize(..4));
            line.replace_range(from..to, random.choice(SPLICES).unwrap());
            live.print(stream, &line);
            live.sleep(random.u64(..20));
        }
        for Reply { answer, ending, .. } in
            [live.hang(), live.exit(Status::Exited(random.i32(0..3)))]
        {
            assert!(answer.is_some() || ending.outcome != Outcome::Success);
            assert!(!ending.detail.contains(char::is_control), "{ending:?}");
        }
    }
}

#[test]
fn no_stream_that_is_cut_is_a_success() {
    let mut random = fastrand::Rng::with_seed(13);
    for whole in recordings().into_iter().filter(|it| it.meta.outcome == Outcome::Success) {
        for _ in 0..60 {
            let cut =
                whole.stdout.floor_char_boundary(random.usize(..whole.stdout.trim_end().len()));
            let exit = random
                .choice([Status::Exited(0), Status::Exited(1), Status::Signalled(9)])
                .unwrap();
            let logs = Transcript {
                exit: exit.into(),
                stdout: whole.stdout[..cut].to_owned(),
                stderr: whole.stderr.clone(),
            };
            let reply = read_at(whole.agent, &logs, "", false, None, &whole.start());
            assert_ne!(reply.ending.outcome, Outcome::Success, "{} cut at {cut}", whole.name);
        }
    }
}
