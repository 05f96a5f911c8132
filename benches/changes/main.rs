//! What the review of a change costs: the prompts for the latest commits of real repositories.

#[expect(dead_code, reason = "this benchmark needs only a part of what they share")]
#[path = "../common/mod.rs"]
mod common;

use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use anyhow::{Context, ensure};
use serde_json::{Value, json};

use common::sandbox::{Binary, Sandbox};
use common::target::{self, Target};

const REPOSITORIES: &str = "AUDIT_CODE_BENCH_REPOSITORIES";
const WORKER: &str = "--keep-prompt";
const COMMITS: usize = 50;

fn main() -> anyhow::Result<ExitCode> {
    match &env::args().collect::<Vec<_>>()[..] {
        [_, mode, tasks, keep_as] if mode == WORKER => answer(tasks, keep_as),
        _ => target::judge(compare),
    }
}

/// Keeps the prompt, and finds nothing.
fn answer(tasks: &str, keep_as: &str) -> anyhow::Result<ExitCode> {
    let mut prompt = String::new();
    io::stdin().read_to_string(&mut prompt)?;
    fs::write(keep_as, prompt)?;
    let mut tasks: Vec<Value> = serde_json::from_slice(&fs::read(tasks)?)?;
    for task in &mut tasks {
        let files = task["file_line_counts"].as_object().into_iter().flatten();
        let coverage: Value =
            files.map(|(path, lines)| json!({"path": path, "total_lines": lines})).collect();
        (task["file_coverage"], task["findings"]) = (coverage, json!([]));
    }
    println!("{}", Value::from(tasks));
    Ok(ExitCode::SUCCESS)
}

#[derive(Default)]
struct Totals {
    prompt_bytes: usize,
    file_bytes: u64,
    changed_lines: usize,
    unseen_lines: usize,
}

fn compare() -> anyhow::Result<Vec<Target>> {
    let binary = Binary::locate()?;
    let list = env::var_os(REPOSITORIES)
        .with_context(|| format!("set {REPOSITORIES} to git repositories, separated by colons"))?;
    let mut targets = Vec::new();
    for repository in env::split_paths(&list) {
        let Totals { prompt_bytes, file_bytes, changed_lines, unseen_lines } =
            totals(&binary, &repository)?;
        let share = prompt_bytes as f64 / file_bytes as f64;
        println!(
            "{}: {prompt_bytes} bytes of prompts for {changed_lines} changed lines in {file_bytes} bytes: {share:.2}",
            repository.display()
        );
        targets.push(Target {
            name: "prompts for each byte of changed files",
            figure: share,
            limit: 0.3,
        });
        targets.push(Target {
            name: "changed lines in no prompt",
            figure: unseen_lines as f64,
            limit: 0.0,
        });
    }
    Ok(targets)
}

fn git(sandbox: &Sandbox, arguments: &[&str]) -> anyhow::Result<String> {
    let output = sandbox.command("git").args(arguments).output()?;
    ensure!(output.status.success(), "git: {}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

fn totals(binary: &Binary, repository: &Path) -> anyhow::Result<Totals> {
    let sandbox = Sandbox::new()?;
    git(&sandbox, &["clone", "--shared", &repository.canonicalize()?.to_string_lossy(), "."])?;
    let mut totals = Totals::default();
    for commit in
        git(&sandbox, &["rev-list", "--first-parent", &format!("-{COMMITS}"), "HEAD"])?.lines()
    {
        git(&sandbox, &["checkout", "--force", "--detach", commit])?;
        let (prompts, report) = audit(binary, &sandbox)?;
        totals.prompt_bytes += prompts.len();
        let shown: HashSet<_> =
            prompts.lines().filter_map(|line| Some(line.split_once('|')?.1.trim())).collect();
        let reviewed = report["coverage"]["reviewed"].as_array().into_iter().flatten();
        for path in reviewed.filter_map(|file| file["path"].as_str()) {
            totals.file_bytes += fs::metadata(sandbox.root().join(path)).map_or(0, |it| it.len());
            // Git's own diff is the check. A renamed file is new to it, and a masked line differs.
            let diff = git(
                &sandbox,
                &[
                    "diff",
                    "--histogram",
                    "--ignore-cr-at-eol",
                    "--diff-filter=MD",
                    "-U0",
                    "HEAD^",
                    "HEAD",
                    "--",
                    path,
                ],
            )?;
            let masked: Vec<_> =
                shown.iter().filter_map(|line| Some(line.split_once("[masked]")?.0)).collect();
            let hunks = diff.lines().skip_while(|line| !line.starts_with("@@"));
            for line in hunks.filter_map(|line| line.strip_prefix(['+', '-'])).map(str::trim) {
                totals.changed_lines += 1;
                let is_shown =
                    shown.contains(line) || masked.iter().any(|start| line.starts_with(start));
                totals.unseen_lines += usize::from(!is_shown);
            }
        }
    }
    Ok(totals)
}

/// Audits the latest commit with no store. Gives all its prompts, and its report.
fn audit(binary: &Binary, sandbox: &Sandbox) -> anyhow::Result<(String, Value)> {
    let scratch = tempfile::tempdir()?;
    let [artifacts, prompts, config] =
        ["artifacts", "prompts", "config.json"].map(|name| scratch.path().join(name));
    fs::create_dir(&prompts)?;
    let tasks = artifacts.join("runs/{runId}/pending-audit-tasks.json");
    let template: [PathBuf; 4] =
        [env::current_exe()?, WORKER.into(), tasks, prompts.join("{runId}")];
    let settings = json!({"provider": "subprocess-template", "verify": "none", "subprocess_template": {"command_template": template}});
    fs::write(&config, settings.to_string())?;
    let mut audit = sandbox.command(&binary.path);
    audit
        .args(["run-to-completion", "--since", "HEAD^", "--config"])
        .arg(config)
        .arg("--artifacts-dir")
        .arg(&artifacts);
    let output = audit.output()?;
    ensure!(
        output.status.success(),
        "the audit failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let texts = fs::read_dir(prompts)?.map(|entry| fs::read_to_string(entry?.path()));
    Ok((
        texts.collect::<io::Result<_>>()?,
        serde_json::from_slice(&fs::read(artifacts.join("audit-findings.json"))?)?,
    ))
}
