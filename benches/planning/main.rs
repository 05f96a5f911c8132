//! What planning costs, beside only reading and hashing the same files.

mod baseline;
#[path = "../common/mod.rs"]
mod common;
mod repository;

use std::path::Path;
use std::process::{Command, ExitCode};
use std::{env, fs};

use anyhow::{Context, ensure};
use serde_json::Value;

use common::measure::Measurement;
use common::sandbox::{Binary, Sandbox};
use common::target::{self, Target};
use common::worker;

/// More repositories to measure, separated as in `PATH`. They are only read.
const ROOTS_VARIABLE: &str = "AUDIT_CODE_BENCH_ROOTS";
const FEW_FILES: usize = 10_000;
const MANY_FILES: usize = 100_000;
const ROUNDS: usize = 5;
/// Fewer would mean that the generated imports do not resolve.
const MIN_EDGES_A_FILE: u64 = 5;

const MAX_RATIO: f64 = 6.0;
const MAX_PEAK_MB: f64 = 500.0;
const MAX_GROWTH: f64 = 12.0;
const MAX_RERUN_RATIO: f64 = 2.0;

fn main() -> anyhow::Result<ExitCode> {
    if env::args_os().nth(1).is_some_and(|first| first == baseline::ARGUMENT) {
        println!("{}", baseline::read_and_hash(Path::new("."))?);
        return Ok(ExitCode::SUCCESS);
    }
    worker::answer_if_asked().unwrap_or_else(|| target::judge(compare))
}

fn compare() -> anyhow::Result<Vec<Target>> {
    let binary = Binary::locate()?;
    println!("Measuring {binary}\n");
    println!("   files  in scope    edges  baseline, s  plan, s  ratio  plan CPU, s  peak, MB");
    for root in env::var_os(ROOTS_VARIABLE).iter().flat_map(env::split_paths) {
        Trial::run(&binary, &Sandbox::new()?, &root)?.print(&root.to_string_lossy());
    }
    let (sandbox, few) = Trial::generated(&binary, FEW_FILES)?;
    let [plan, rerun] = time_rerun(&binary, &sandbox)?;
    let (_, many) = Trial::generated(&binary, MANY_FILES)?;
    println!(
        "\nAt {FEW_FILES} files a run with no change takes {rerun:.3} s, and plan {plan:.3} s.\n"
    );
    let target = |name, figure, limit| Target { name, figure, limit };
    Ok(vec![
        target("plan / baseline", many.ratio(), MAX_RATIO),
        target("peak memory, MB", many.plan.peak_mb, MAX_PEAK_MB),
        target("growth of the time", many.plan.seconds / few.plan.seconds, MAX_GROWTH),
        target("a run with no change / plan", rerun / plan, MAX_RERUN_RATIO),
    ])
}

struct Trial {
    files: u64,
    in_scope: u64,
    edges: u64,
    baseline: Medians,
    plan: Medians,
}

impl Trial {
    fn generated(binary: &Binary, files: usize) -> anyhow::Result<(Sandbox, Self)> {
        let sandbox = Sandbox::new()?;
        repository::generate(&sandbox.root(), files)?;
        let trial = Self::run(binary, &sandbox, &sandbox.root())?;
        trial.print("generated");
        let files = u64::try_from(files)?;
        ensure!(trial.in_scope >= files, "the plan leaves out generated files");
        ensure!(trial.edges >= MIN_EDGES_A_FILE * files, "the plan misses generated imports");
        Ok((sandbox, trial))
    }

    fn run(binary: &Binary, sandbox: &Sandbox, root: &Path) -> anyhow::Result<Self> {
        let mut read = sandbox.command(env::current_exe()?);
        // This first reading also warms the cache.
        sandbox.measure(read.arg(baseline::ARGUMENT).current_dir(root))?;
        let files = number_in(&sandbox.stdout(), "")?;
        let [baseline, plan] = take_turns(sandbox, [read, plan(binary, sandbox, root)])?;
        let in_scope = number_in(&sandbox.stdout(), "/files_to_review")?;
        let metrics = sandbox.path("plan/audit_plan_metrics.json");
        let edges = number_in(&metrics, "/packet_quality/all_edges/count")?;
        Ok(Self { files, in_scope, edges, baseline, plan })
    }

    fn ratio(&self) -> f64 {
        self.plan.seconds / self.baseline.seconds
    }

    fn print(&self, name: &str) {
        let Self { files, in_scope, edges, baseline, plan } = self;
        let Medians { seconds, cpu_seconds, peak_mb } = plan;
        println!(
            "{files:>8}{in_scope:>10}{edges:>9}{:>13.3}{seconds:>9.3}{:>7.1}{cpu_seconds:>13.2}\
             {peak_mb:>10.0}  {name}",
            baseline.seconds,
            self.ratio(),
        );
    }
}

fn plan(binary: &Binary, sandbox: &Sandbox, root: &Path) -> Command {
    let mut plan = sandbox.command(&binary.path);
    plan.args(["plan", "--artifacts-dir"]).arg(sandbox.path("plan")).current_dir(root);
    plan
}

/// The seconds of a first plan, and of a run that follows a complete audit.
fn time_rerun(binary: &Binary, sandbox: &Sandbox) -> anyhow::Result<[f64; 2]> {
    let mut audit = worker::audit(binary, sandbox, None)?;
    sandbox.measure(audit.arg("--report").arg(sandbox.path("report.md")))?;
    let medians = take_turns(sandbox, [plan(binary, sandbox, &sandbox.root()), audit])?;
    let launches = number_in(&sandbox.stdout(), "/summary/usage/launches")?;
    ensure!(launches == 0, "a run with no change launched {launches} workers");
    Ok(medians.map(|it| it.seconds))
}

fn number_in(file: &Path, pointer: &str) -> anyhow::Result<u64> {
    let json: Value = serde_json::from_slice(&fs::read(file)?)?;
    let number = json.pointer(pointer).and_then(Value::as_u64);
    number.with_context(|| format!("{} has no number at {pointer:?}", file.display()))
}

struct Medians {
    seconds: f64,
    cpu_seconds: f64,
    peak_mb: f64,
}

/// The commands alternate, so that a busy moment of the machine slows both.
fn take_turns(sandbox: &Sandbox, mut commands: [Command; 2]) -> anyhow::Result<[Medians; 2]> {
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (command, samples) in commands.iter_mut().zip(&mut samples) {
            samples.push(sandbox.measure(command)?);
        }
    }
    Ok(samples.map(|samples| {
        let median = |figure: fn(&Measurement) -> f64| {
            let mut figures: Vec<_> = samples.iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures[ROUNDS / 2]
        };
        Medians {
            seconds: median(|it| it.wall.as_secs_f64()),
            cpu_seconds: median(|it| (it.own_cpu + it.descendants_cpu).as_secs_f64()),
            peak_mb: median(|it| it.peak_bytes as f64 / 1e6),
        }
    }))
}
