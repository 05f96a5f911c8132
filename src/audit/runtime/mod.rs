//! What the project's own tests say. It stands beside the findings, and changes none of them.

mod command;
mod runner;
mod shards;
mod suite;
mod updates;

use std::sync::LazyLock;

use anyhow::Context;
use regex::Regex;

pub use self::updates::Updates;

use self::command::TestCommand;
use self::suite::Suite;
use super::Scope;
use crate::contract::{
    Priority, RuntimeReport, RuntimeResult, RuntimeStatus, RuntimeTask, RuntimeTasks,
};
use crate::process::{CutShort, Status, Transcript};
use crate::report::TestEvidence;
use crate::rules::{self, KnownSecrets};
use crate::source;
use crate::store::Artifacts;
use crate::support::{files, text, time};

/// This much of the end of each stream is evidence.
const TAIL_LINES: usize = 10;
const MAX_LINE_CHARS: usize = 300;

impl Scope {
    /// Runs the suite once and records the result. The files were listed before, so none that it
    /// creates is audited. The caller holds the run lock, and is told the command by `announce`.
    pub fn run_tests(
        &self,
        announce: impl FnOnce(&str),
        stop: impl Future<Output = ()>,
    ) -> anyhow::Result<()> {
        let command = self.export_runtime_task()?;
        files::remove(&self.layout.artifacts.runtime_log())?;
        let Some(command) = command else {
            let summary = "No test command was found; name one in the config as tests.command.";
            return self.save_result(self.result(RuntimeStatus::Inconclusive, summary.to_owned()));
        };
        let line = rules::mask_secrets(&text::join(command.words(), " ")).into_owned();
        announce(&line);
        let settings = &self.settings;
        let timeout = settings.tests.timeout;
        let timeout = settings.max_duration.map_or(timeout, |most| most.min(timeout));
        let suite = Suite::new(&command, &self.layout.root, &settings.tests);
        let Transcript { exit, stdout, stderr } =
            suite.run(timeout, stop).context("cannot start the tests' keeper")?;

        let tested_nothing = runner::tested_nothing(&command, &exit.status, [&stdout, &stderr]);
        let summary = match exit.cut_short {
            Some(CutShort::Deadline) => format!(
                "{line}: stopped after {}; tests.timeout_ms and --max-duration set that limit.",
                time::human(timeout)
            ),
            None if tested_nothing => format!("{line}: {exit}, and no test ran."),
            _ => format!("{line}: {exit}."),
        };
        let status = match exit.status {
            _ if exit.cut_short.is_some() || tested_nothing => RuntimeStatus::Inconclusive,
            Status::Exited(0) => RuntimeStatus::Confirmed,
            Status::Exited(_) => RuntimeStatus::NotConfirmed,
            _ => RuntimeStatus::Inconclusive,
        };
        let mut result = self.result(status, summary);
        // After a signal there is no time to search the repository for its secrets.
        if exit.cut_short != Some(CutShort::Released) {
            let streams = self.masked([stdout, stderr], &suite);
            result.evidence = streams.iter().flat_map(|stream| tail(stream)).collect();
            files::write_atomic(
                &self.layout.artifacts.runtime_log(),
                streams.join("\n").as_bytes(),
            )?;
        }
        self.save_result(result)
    }

    /// The caller holds the run lock.
    pub fn update_runtime(&self, updates: &Updates) -> anyhow::Result<()> {
        self.export_runtime_task()?;
        let state = self.source_state();
        let merge = |stored, update| Some(updates::merge(stored, update, &state));
        let merged = updates.known.iter().fold(stored_result(&self.layout.artifacts)?, merge);
        merged.into_iter().try_for_each(|result| self.save_result(result))
    }

    /// What a report says of the tests. `has_drifted` tells that files changed since the survey.
    pub(super) fn test_evidence(&self, has_drifted: bool) -> anyhow::Result<Option<TestEvidence>> {
        Ok(stored_result(&self.layout.artifacts)?.map(|result| {
            let is_current = !has_drifted && result.source_state == Some(self.source_state());
            TestEvidence::new(result, is_current)
        }))
    }

    fn export_runtime_task(&self) -> anyhow::Result<Option<TestCommand>> {
        let command = TestCommand::find(&self.layout.root, &self.settings.tests.command);
        let mask = |word| rules::mask_secrets(word).into_owned();
        let task = RuntimeTask {
            id: RuntimeTask::SUITE,
            kind: "unit-risk-check",
            target_paths: command.iter().filter_map(|it| it.manifest).map(Into::into).collect(),
            reason: "Run the project's test suite.",
            priority: Priority::Medium,
            command: command.as_ref().map(|command| command.words().map(mask).collect()),
        };
        let tasks = RuntimeTasks { tasks: vec![task] };
        files::write_json(&self.layout.artifacts.runtime_tasks(), &tasks)?;
        Ok(command)
    }

    fn result(&self, status: RuntimeStatus, summary: String) -> RuntimeResult {
        RuntimeResult {
            task_id: RuntimeTask::SUITE.to_owned(),
            status,
            summary,
            evidence: Vec::new(),
            notes: Vec::new(),
            imported: false,
            source_state: Some(self.source_state()),
        }
    }

    fn save_result(&self, result: RuntimeResult) -> anyhow::Result<()> {
        let report = RuntimeReport { results: vec![result] };
        files::write_json(&self.layout.artifacts.runtime_report(), &report)
    }

    /// Of the whole repository, whatever part of it is in scope.
    fn source_state(&self) -> String {
        let mut hasher = blake3::Hasher::new();
        for file in &self.inventory.files {
            hasher.update(format!("{}\0{}", file.path, file.hash).as_bytes());
        }
        hasher.finalize().to_hex().to_string()
    }

    /// A test may print a credential of the source, or of its environment, with nothing around it.
    fn masked(&self, streams: [String; 2], suite: &Suite) -> [String; 2] {
        static COLOUR: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"\x1b\[[0-9;?]*[A-Za-z]").expect("the pattern is a valid constant")
        });
        let streams = streams.map(|stream| {
            let plain = COLOUR.replace_all(&stream, "").into_owned();
            suite.secrets().fold(plain, |text, secret| text.replace(secret, rules::MASK))
        });
        let read = |path| source::read(&self.layout.root, path).ok().map(|source| source.text);
        let sources = self.inventory.files.iter().filter_map(|file| read(&file.path));
        let secrets = KnownSecrets::found_in(sources.chain(streams.clone()));
        streams.map(|stream| secrets.mask(&stream))
    }
}

fn stored_result(artifacts: &Artifacts) -> anyhow::Result<Option<RuntimeResult>> {
    let path = artifacts.runtime_report();
    if !path.exists() {
        return Ok(None);
    }
    let RuntimeReport { results } = files::read_json(&path)
        .context("the tests' last result is unusable; remove it, or pass --run-tests")?;
    Ok(results.into_iter().find(|result| result.task_id == RuntimeTask::SUITE))
}

fn tail(stream: &str) -> Vec<String> {
    let lines = stream.lines().rev().filter(|line| !line.trim().is_empty()).take(TAIL_LINES);
    let mut lines: Vec<_> = lines.map(|it| text::clip(it, MAX_LINE_CHARS).into_owned()).collect();
    lines.reverse();
    lines
}
