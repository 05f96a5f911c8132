//! Runs the suite or takes in its result, and records that.

use anyhow::Context;

use super::command::TestCommand;
use super::suite::Suite;
use super::{Updates, runner, updates};
use crate::audit::Scope;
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

/// Runs the suite once and records the result. The files were listed before, so none that it
/// creates is audited. The caller holds the run lock, and is told the command by `announce`.
pub fn run_tests(
    scope: &Scope,
    announce: impl FnOnce(&str),
    stop: impl Future<Output = ()>,
) -> anyhow::Result<()> {
    let command = export_runtime_task(scope)?;
    files::remove(&scope.layout.artifacts.runtime_log())?;
    let Some(command) = command else {
        let summary = "No test command was found; name one in the config as tests.command.";
        return save_result(scope, result(scope, RuntimeStatus::Inconclusive, summary.to_owned()));
    };
    let line = rules::mask_secrets(&text::join(command.words(), " ")).into_owned();
    announce(&line);
    let settings = &scope.settings;
    let timeout = settings.tests.timeout;
    let timeout = settings.max_duration.map_or(timeout, |most| most.min(timeout));
    let suite = Suite::new(&command, &scope.layout.root, &settings.tests);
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
    let mut result = result(scope, status, summary);
    // After a signal there is no time to search the repository for its secrets.
    if exit.cut_short != Some(CutShort::Released) {
        let streams = masked(scope, [stdout, stderr], &suite);
        result.evidence = streams.iter().flat_map(|stream| tail(stream)).collect();
        files::write_atomic(&scope.layout.artifacts.runtime_log(), streams.join("\n").as_bytes())?;
    }
    save_result(scope, result)
}

/// The caller holds the run lock.
pub fn update_runtime(scope: &Scope, updates: &Updates) -> anyhow::Result<()> {
    export_runtime_task(scope)?;
    let state = source_state(scope);
    let merge = |stored, update| Some(updates::merge(stored, update, &state));
    let merged = updates.known.iter().fold(stored_result(&scope.layout.artifacts)?, merge);
    merged.into_iter().try_for_each(|result| save_result(scope, result))
}

/// What a report says of the tests. `has_drifted` tells that files changed since the survey.
pub(in crate::audit) fn test_evidence(
    scope: &Scope,
    has_drifted: bool,
) -> anyhow::Result<Option<TestEvidence>> {
    Ok(stored_result(&scope.layout.artifacts)?.map(|result| {
        let is_current = !has_drifted && result.source_state == Some(source_state(scope));
        TestEvidence::new(result, is_current)
    }))
}

fn export_runtime_task(scope: &Scope) -> anyhow::Result<Option<TestCommand>> {
    let command = TestCommand::find(&scope.layout.root, &scope.settings.tests.command);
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
    files::write_json(&scope.layout.artifacts.runtime_tasks(), &tasks)?;
    Ok(command)
}

fn result(scope: &Scope, status: RuntimeStatus, summary: String) -> RuntimeResult {
    RuntimeResult {
        task_id: RuntimeTask::SUITE.to_owned(),
        status,
        summary,
        evidence: Vec::new(),
        notes: Vec::new(),
        imported: false,
        source_state: Some(source_state(scope)),
    }
}

pub(super) fn save_result(scope: &Scope, result: RuntimeResult) -> anyhow::Result<()> {
    let report = RuntimeReport { results: vec![result] };
    files::write_json(&scope.layout.artifacts.runtime_report(), &report)
}

/// Of the whole repository, whatever part of it is in scope.
pub(super) fn source_state(scope: &Scope) -> String {
    let mut hasher = blake3::Hasher::new();
    for file in &scope.inventory.files {
        hasher.update(format!("{}\0{}", file.path, file.hash).as_bytes());
    }
    hasher.finalize().to_hex().to_string()
}

/// A test may print a credential of the source, or of its environment, with nothing around it.
fn masked(scope: &Scope, streams: [String; 2], suite: &Suite) -> [String; 2] {
    let streams = streams.map(|stream| {
        let plain = text::strip_ansi(&stream);
        suite.secrets().fold(plain, |text, secret| text.replace(secret, rules::MASK))
    });
    let read = |path| source::read(&scope.layout.root, path).ok().map(|source| source.text);
    let sources = scope.inventory.files.iter().filter_map(|file| read(&file.path));
    let secrets = KnownSecrets::found_in(sources.chain(streams.clone()));
    streams.map(|stream| secrets.mask(&stream))
}

pub(super) fn stored_result(artifacts: &Artifacts) -> anyhow::Result<Option<RuntimeResult>> {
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
