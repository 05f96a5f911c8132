//! A worker that answers at once, with one finding a packet.

use std::collections::BTreeMap;
use std::env;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::Context;
use serde::Deserialize;
use serde_json::{Value, json};

use super::sandbox::{Binary, Sandbox};

pub const ARGUMENT: &str = "--worker";
pub const WORKERS: u32 = 8;

#[derive(Deserialize)]
struct Task {
    task_id: String,
    unit_id: String,
    pass_id: String,
    lens: String,
    file_line_counts: BTreeMap<String, u32>,
}

/// A whole audit with this program as its worker. Each packet's tasks are left in `keep_in`.
pub fn audit(
    binary: &Binary,
    sandbox: &Sandbox,
    keep_in: Option<&Path>,
) -> anyhow::Result<Command> {
    let (artifacts, config) = (sandbox.path("artifacts"), sandbox.path("config.json"));
    let tasks = artifacts.join("runs/{runId}/pending-audit-tasks.json");
    let mut template = vec![env::current_exe()?, ARGUMENT.into(), tasks];
    template.extend(keep_in.map(|folder| folder.join("{runId}.json")));
    let settings = json!({
        "provider": "subprocess-template",
        "parallel_workers": WORKERS,
        "subprocess_template": { "command_template": template },
    });
    fs::write(&config, settings.to_string())?;
    let mut audit = sandbox.command(&binary.path);
    audit.arg("run-to-completion").arg("--config").arg(config);
    audit.arg("--artifacts-dir").arg(artifacts);
    Ok(audit)
}

/// `None` unless this program was started as a worker.
pub fn answer_if_asked() -> Option<anyhow::Result<ExitCode>> {
    let mut arguments = env::args_os().skip(1).map(PathBuf::from);
    arguments.next().filter(|first| first == Path::new(ARGUMENT))?;
    Some(answer(&arguments.next()?, arguments.next().as_deref()).map(|()| ExitCode::SUCCESS))
}

/// Prints the answer to the tasks in a file. `keep_as` saves them from the pruning of run folders.
fn answer(tasks: &Path, keep_as: Option<&Path>) -> anyhow::Result<()> {
    keep_as.map(|link| fs::hard_link(tasks, link)).transpose()?;
    let tasks: Vec<Task> = serde_json::from_slice(&fs::read(tasks)?)?;
    let results = tasks.iter().map(result).collect::<anyhow::Result<Vec<_>>>()?;
    Ok(io::stdout().write_all(&serde_json::to_vec(&results)?)?)
}

fn result(task: &Task) -> anyhow::Result<Value> {
    let files = task.file_line_counts.iter();
    let coverage = files.map(|(path, lines)| json!({ "path": path, "total_lines": lines }));
    let findings = if task.lens == "correctness" { vec![finding(task)?] } else { Vec::new() };
    Ok(json!({
        "task_id": task.task_id,
        "unit_id": task.unit_id,
        "pass_id": task.pass_id,
        "lens": task.lens,
        "file_coverage": coverage.collect::<Vec<_>>(),
        "findings": findings,
    }))
}

/// Quotes a real line, so that grounding has its usual work to do.
fn finding(task: &Task) -> anyhow::Result<Value> {
    let path = task.file_line_counts.keys().next().context("a task has no files")?;
    let quote =
        BufReader::new(File::open(path)?).lines().nth(2).context("a file is too short")??;
    Ok(json!({
        "id": "1",
        "title": "The lookup ignores entries beyond the first page",
        "category": "logic",
        "severity": "medium",
        "confidence": "high",
        "lens": task.lens,
        "summary": "The lookup returns one page of entries, but the code after it takes that page \
            for the whole set. An owner with more entries than a page holds gets a wrong result.",
        "affected_files": [{ "path": path, "line_start": 3, "line_end": 3, "quote": quote }],
        "evidence": [format!("{path}:3 makes one call and never asks for a next page")],
        "remediation": "Follow the cursor until the store reports the last page.",
    }))
}
