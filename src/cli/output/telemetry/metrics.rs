//! The figures of one run, folded from its events and its reports.

use std::collections::BTreeMap;

use jiff::Timestamp;
use strum::VariantArray;

use super::exposition::{Exposition, Labels};
use crate::cli::output::progress::Tally;
use crate::contract::{Event, LaneState, Outcome, Severity, Spending};
use crate::findings::Change;
use crate::report::{Gate, Report, Status};

pub struct Metrics {
    name: String,
    began: Timestamp,
    pub tally: Tally,
    pub exit_code: Option<u8>,
    lanes: BTreeMap<String, LaneWork>,
    /// The result is absent for a repository that could not be audited.
    results: BTreeMap<String, Option<Conclusion>>,
}

#[derive(Default)]
struct LaneWork {
    /// The counts are in the order of `Outcome::VARIANTS`.
    attempts: [u64; Outcome::VARIANTS.len()],
    seconds: f64,
    spending: Spending,
}

struct Conclusion {
    is_complete: bool,
    failing: usize,
    severities: BTreeMap<Severity, usize>,
    changes: [(&'static str, usize); 5],
    files: [(&'static str, usize); 3],
}

impl Metrics {
    pub fn new(name: String, began: Timestamp) -> Self {
        let (lanes, results) = Default::default();
        Self { name, began, tally: Tally::default(), exit_code: None, lanes, results }
    }

    pub fn count(&mut self, event: &Event) {
        match event {
            // A lane's counters start at zero, so that a rate sees their first step.
            Event::LaneChanged(LaneState { lane, .. }) => {
                self.lanes.entry(lane.clone()).or_default();
            }
            Event::AttemptEnded { lane, outcome, seconds, usage, .. } => {
                let work = self.lanes.entry(lane.clone()).or_default();
                for (count, kind) in work.attempts.iter_mut().zip(Outcome::VARIANTS) {
                    *count += u64::from(kind == outcome);
                }
                work.seconds += seconds;
                work.spending.add(*outcome, *usage);
            }
            _ => {}
        }
    }

    pub fn conclude(&mut self, repository: &str, report: &Report, gate: Gate) {
        let conclusion = Conclusion {
            is_complete: report.status == Status::Complete,
            failing: gate.failing(report),
            severities: report.severity_counts(Gate::default()),
            changes: [
                ("new", report.count_of(Change::New)),
                ("regressed", report.count_of(Change::Regressed)),
                ("persisting", report.count_of(Change::Persisting)),
                ("resolved", report.resolved.len()),
                ("dismissed", report.dismissed_count()),
            ],
            files: [
                ("reviewed", report.coverage.reviewed.len()),
                ("not_reviewed", report.coverage.not_reviewed.len()),
                ("excluded", report.coverage.excluded.len()),
            ],
        };
        self.results.insert(repository.to_owned(), Some(conclusion));
    }

    pub fn give_up(&mut self, repository: &str) {
        self.results.insert(repository.to_owned(), None);
    }

    pub fn render(&self, now: Timestamp) -> String {
        let mut out = Exposition::new(&self.name);
        let seconds = |time: Timestamp| Some(time.as_second() as f64);
        out.single("running", "1 until the run ends.", Some(self.exit_code.is_none().into()));
        out.single("exit_code", "How the run ended.", self.exit_code.map(f64::from));
        out.single("start_time_seconds", "When the run began.", seconds(self.began));
        out.single("update_time_seconds", "When this file was written.", seconds(now));
        self.progress(&mut out, now);
        self.work(&mut out);
        self.conclusions(&mut out);
        out.text
    }

    fn progress(&self, out: &mut Exposition, now: Timestamp) {
        let tally = &self.tally;
        let packets = [
            ("done", tally.packets_done),
            ("left", tally.packets_left),
            ("set_aside", tally.set_aside.len()),
        ];
        let packets = packets.map(|(state, count)| (vec![("state", state.into())], count as f64));
        out.family("packets", "The packets of this run.", packets);
        let sightings = Some(tally.findings as f64);
        out.single("sightings_total", "Findings as reported, before merging.", sightings);
        let mut gauge = |name, help, read: &dyn Fn(&LaneState) -> f64| {
            out.family(name, help, tally.lanes.values().map(|it| (lane(&it.lane), read(it))));
        };
        gauge("window", "How many workers may run at once.", &|it| it.window.into());
        gauge("workers", "How many workers are running.", &|it| tally.running_on(&it.lane) as f64);
        gauge("cooldown_seconds", "What is left of a cooldown or pause.", &|it| {
            it.resumes_at.map_or(0.0, |until| until.0.duration_since(now).as_secs_f64().max(0.0))
        });
        gauge("lane_closed", "1 if the lane takes no more work.", &|it| it.closed.is_some().into());
    }

    fn work(&self, out: &mut Exposition) {
        let attempts = self.lanes.iter().flat_map(|(name, work)| {
            let counts = Outcome::VARIANTS.iter().zip(work.attempts);
            counts.map(move |(outcome, count)| (with(lane(name), "outcome", outcome), count as f64))
        });
        out.family("attempts_total", "Attempts that have ended.", attempts);
        let tokens = self.lanes.iter().flat_map(|(name, work)| {
            let usage = work.spending.usage;
            let counts = [("input", usage.input_tokens), ("output", usage.output_tokens)];
            counts.into_iter().filter_map(move |(way, count)| {
                Some((with(lane(name), "direction", way), count? as f64))
            })
        });
        out.family("tokens_total", "The tokens that were reported.", tokens);
        let mut counter = |name, help, read: fn(&LaneWork) -> Option<f64>| {
            let samples = self.lanes.iter().filter_map(|(id, work)| Some((lane(id), read(work)?)));
            out.family(name, help, samples);
        };
        counter("cost_usd_total", "The cost that is known.", |it| it.spending.usage.cost_usd);
        counter("unpriced_attempts_total", "Attempts whose cost is unknown.", |it| {
            Some(it.spending.launches_without_cost as f64)
        });
        counter("worker_seconds_total", "The length of all attempts.", |it| Some(it.seconds));
    }

    fn conclusions(&self, out: &mut Exposition) {
        let repository = |name: &String| vec![("repository", name.clone())];
        let complete = self.results.iter().map(|(name, result)| {
            (repository(name), result.as_ref().is_some_and(|it| it.is_complete).into())
        });
        out.family("complete", "1 if every file in scope is reviewed.", complete);
        let results = self.results.iter().filter_map(|(name, it)| Some((name, it.as_ref()?)));
        let failing = results.clone().map(|(name, it)| (repository(name), it.failing as f64));
        out.family("failing_findings", "The findings that meet --fail-on.", failing);
        let findings = results.clone().flat_map(|(name, it)| {
            Severity::VARIANTS.iter().map(move |severity| {
                let count = it.severities.get(severity).copied().unwrap_or(0);
                (with(repository(name), "severity", severity), count as f64)
            })
        });
        out.family("findings", "The findings that count.", findings);
        let changes = results.clone().flat_map(|(name, it)| {
            it.changes.map(|(kind, count)| (with(repository(name), "change", kind), count as f64))
        });
        out.family("finding_changes", "Findings against the last audit or the baseline.", changes);
        let files = results.flat_map(|(name, it)| {
            it.files.map(|(state, count)| (with(repository(name), "state", state), count as f64))
        });
        out.family("files", "Coverage. An excluded folder counts once.", files);
    }
}

fn lane(name: &str) -> Labels {
    vec![("lane", name.to_owned())]
}

fn with(mut labels: Labels, name: &'static str, value: impl ToString) -> Labels {
    labels.push((name, value.to_string()));
    labels
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::contract::Usage;

    #[test]
    fn sums_what_was_reported_and_makes_up_no_zero() {
        let mut metrics = Metrics::new("a".into(), Timestamp::UNIX_EPOCH);
        let paid = Usage {
            input_tokens: Some(70),
            output_tokens: Some(5),
            cost_usd: Some(0.25),
            ..Usage::default()
        };
        for (lane, usage) in [("paid", paid), ("paid", paid), ("silent", Usage::default())] {
            metrics.count(&Event::AttemptEnded {
                run_id: String::new(),
                packet_id: String::new(),
                lane: lane.into(),
                outcome: Outcome::Success,
                detail: String::new(),
                retry_at: None,
                seconds: 1.0,
                findings: 0,
                usage,
            });
        }
        let text = metrics.render(Timestamp::UNIX_EPOCH);
        let prefixes = ["audit_code_tokens", "audit_code_cost", "audit_code_unpriced"];
        let spent = text.lines().filter(|line| prefixes.iter().any(|it| line.starts_with(it)));
        assert_eq!(
            spent.collect::<Vec<_>>(),
            [
                r#"audit_code_tokens_total{audit="a",lane="paid",direction="input"} 140"#,
                r#"audit_code_tokens_total{audit="a",lane="paid",direction="output"} 10"#,
                r#"audit_code_cost_usd_total{audit="a",lane="paid"} 0.5"#,
                r#"audit_code_unpriced_attempts_total{audit="a",lane="paid"} 0"#,
                r#"audit_code_unpriced_attempts_total{audit="a",lane="silent"} 1"#,
            ]
        );
    }
}
