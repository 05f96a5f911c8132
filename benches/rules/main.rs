//! The offline rules on one Python tree: on all cores, on one, and beside bandit and semgrep.

#[path = "../common/mod.rs"]
#[allow(dead_code, reason = "it needs no generated code and no mock worker")]
mod common;
mod peers;

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::{env, fs, thread};

use anyhow::{Context, ensure};
use serde_json::Value;

use common::measure::Measurement;
use common::sandbox::{Binary, Sandbox};
use common::target::{self, Target};

const TREE_VARIABLE: &str = "AUDIT_CODE_BENCH_TREE";
const RULES_VARIABLE: &str = "AUDIT_CODE_BENCH_RULES";
const ROUNDS: usize = 3;
/// Planning and the report leave some cores idle.
const MAX_IDLE_SHARE: f64 = 0.25;

fn main() -> anyhow::Result<ExitCode> {
    target::judge(compare)
}

fn compare() -> anyhow::Result<Vec<Target>> {
    let binary = Binary::locate()?;
    let tree = path_in(TREE_VARIABLE)?
        .with_context(|| format!("set {TREE_VARIABLE} to a folder of Python code"))?;
    let sandbox = Sandbox::new()?;
    let files = copy_python(&tree, &sandbox.root())?;
    ensure!(files > 0, "{} holds no Python file", tree.display());
    let cores = thread::available_parallelism()?.get();
    println!("Measuring {binary}\n{files} files of {}, {cores} cores\n", tree.display());

    let audit = Audit { binary, rules: path_in(RULES_VARIABLE)?, sandbox: &sandbox };
    let all = audit.row("audit-code", &[])?;
    let one = audit.row("audit-code --parallel 1", &["--parallel", "1"])?;
    let peers = [peers::bandit(&sandbox)?, peers::semgrep(&sandbox)?];
    println!("{:<24} rules  files  wall, s   CPU, s  CPU / wall", "");
    [&all, &one].into_iter().chain(peers.iter().flatten()).for_each(Row::print);

    let target = |name, figure, limit| Target { name, figure, limit };
    let idle = 1.0 - all.busy_cores() / cores as f64;
    let mut targets = vec![target("share of the cores left idle", idle, MAX_IDLE_SHARE)];
    if cores > 1 {
        targets.push(target("wall time over that of --parallel 1", all.wall() / one.wall(), 1.0));
    }
    let names = ["wall time over bandit's", "wall time over semgrep's"];
    for (name, peer) in names.into_iter().zip(peers) {
        targets.extend(peer.map(|peer| target(name, all.wall() / peer.wall(), 1.0)));
    }
    Ok(targets)
}

struct Row {
    name: &'static str,
    rules: usize,
    files: usize,
    time: Measurement,
}

impl Row {
    fn wall(&self) -> f64 {
        self.time.wall.as_secs_f64()
    }

    fn cpu(&self) -> f64 {
        (self.time.own_cpu + self.time.descendants_cpu).as_secs_f64()
    }

    fn busy_cores(&self) -> f64 {
        self.cpu() / self.wall()
    }

    fn print(&self) {
        let Self { name, rules, files, .. } = self;
        let (wall, cpu, busy) = (self.wall(), self.cpu(), self.busy_cores());
        println!("{name:<24}{rules:>6}{files:>7}{wall:>9.2}{cpu:>9.2}{busy:>12.2}");
    }
}

struct Audit<'a> {
    binary: Binary,
    rules: Option<PathBuf>,
    sandbox: &'a Sandbox,
}

impl Audit<'_> {
    fn command(&self, subcommand: &str) -> Command {
        let mut command = self.sandbox.command(&self.binary.path);
        command.args([subcommand, "--format", "json"]);
        if let Some(folder) = &self.rules {
            command.arg("--rules").arg(folder);
        }
        command
    }

    fn row(&self, name: &'static str, flags: &[&str]) -> anyhow::Result<Row> {
        let time = median(|| {
            // Stored reviews would leave the next round nothing to do.
            let artifacts = tempfile::tempdir_in(self.sandbox.path("home"))?;
            let mut command = self.command("run-to-completion");
            command.args(flags).arg("--artifacts-dir").arg(artifacts.path().join("artifacts"));
            self.sandbox.measure(command.arg("--report").arg(artifacts.path().join("report.md")))
        })?;
        let reviewed = output(self.sandbox)?["summary"]["files_reviewed"].as_u64();
        let files = reviewed.context("the run reported no count of files")?.try_into()?;
        Ok(Row { name, rules: self.python_rules()?, files, time })
    }

    /// Those for Python, and those for every file.
    fn python_rules(&self) -> anyhow::Result<usize> {
        self.sandbox.measure(&mut self.command("rules"))?;
        let listing = output(self.sandbox)?;
        let applies = |rule: &&Value| {
            let languages = rule["languages"].as_array();
            languages.is_some_and(|all| all.iter().any(|it| it == "python"))
                || rule["kind"] == "secret"
        };
        Ok(listing["rules"]
            .as_array()
            .context("no rules were listed")?
            .iter()
            .filter(applies)
            .count())
    }
}

fn median(mut round: impl FnMut() -> anyhow::Result<Measurement>) -> anyhow::Result<Measurement> {
    let mut times = (0..ROUNDS).map(|_| round()).collect::<anyhow::Result<Vec<_>>>()?;
    times.sort_by_key(|it| it.wall);
    Ok(times.swap_remove(ROUNDS / 2))
}

fn output(sandbox: &Sandbox) -> anyhow::Result<Value> {
    serde_json::from_slice(&fs::read(sandbox.stdout())?).context("the output is not JSON")
}

fn path_in(variable: &str) -> anyhow::Result<Option<PathBuf>> {
    let Some(path) = env::var_os(variable) else { return Ok(None) };
    let path = std::path::absolute(path)?;
    ensure!(path.exists(), "{variable} names {}, which does not exist", path.display());
    Ok(Some(path))
}

/// Copies the `.py` files alone, so that every tool is given the same, and counts them.
fn copy_python(from: &Path, to: &Path) -> anyhow::Result<usize> {
    let mut files = 0;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let (path, kind, copy) = (entry.path(), entry.file_type()?, to.join(entry.file_name()));
        if kind.is_dir() {
            files += copy_python(&path, &copy)?;
        } else if kind.is_file() && path.extension().is_some_and(|it| it == "py") {
            fs::create_dir_all(to)?;
            fs::copy(path, copy)?;
            files += 1;
        }
    }
    Ok(files)
}
