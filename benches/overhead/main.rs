//! What supervising costs: a whole audit whose workers answer at once, beside `xargs -P`.

#[path = "../common/mod.rs"]
mod common;
mod repository;

use std::fs::{self, File};
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fmt};

use anyhow::ensure;
use serde_json::Value;

use common::measure::Measurement;
use common::sandbox::{Binary, Sandbox};
use common::target::{self, Target};
use common::worker::{self, WORKERS};
use repository::{Generated, Shape};

const FEW_PACKETS: u32 = 500;
const MANY_PACKETS: u32 = 5000;
/// A folder of these fills one packet of the default size, 2,000 lines.
const EIGHT_FILES: &[usize] = &[40, 80, 120, 160, 220, 300, 420, 660];
const ONE_FILE: &[usize] = &[2000];

const MAX_CPU_MS: f64 = 10.0;
const MAX_PEAK_MB: f64 = 150.0;
/// A figure is flat if ten times the packets multiply it by no more than this.
const MAX_GROWTH: f64 = 1.5;

fn main() -> anyhow::Result<ExitCode> {
    worker::answer_if_asked().unwrap_or_else(|| target::judge(compare_sizes))
}

fn compare_sizes() -> anyhow::Result<Vec<Target>> {
    let binary = Binary::locate()?;
    println!("Measuring {binary}\n");
    let few = Trial::run(&binary, FEW_PACKETS, EIGHT_FILES)?;
    let many = Trial::run(&binary, MANY_PACKETS, EIGHT_FILES)?;
    let few_single = Trial::run(&binary, FEW_PACKETS, ONE_FILE)?;
    let many_single = Trial::run(&binary, MANY_PACKETS, ONE_FILE)?;
    let trials = [&few, &many, &few_single, &many_single];
    println!("{}", Table(trials));
    let worst = |figure: fn(&Trial) -> f64| trials.map(figure).into_iter().fold(0.0, f64::max);
    let growth = |figure: fn(&Trial) -> f64| {
        (figure(&many) / figure(&few)).max(figure(&many_single) / figure(&few_single))
    };
    let target = |name, figure, limit| Target { name, figure, limit };
    Ok(vec![
        target("supervisor CPU an attempt, ms", worst(Trial::cpu_ms), MAX_CPU_MS),
        target("growth of that CPU", growth(Trial::cpu_ms), MAX_GROWTH),
        target("supervisor peak memory, MB", worst(Trial::peak_mb), MAX_PEAK_MB),
    ])
}

/// The same packets, answered once under audit-code and once under xargs.
struct Trial {
    packets: u32,
    repository: Generated,
    audit: Measurement,
    xargs: Measurement,
}

impl Trial {
    fn run(binary: &Binary, packets: u32, file_lines: &[usize]) -> anyhow::Result<Self> {
        let sandbox = Sandbox::new()?;
        let shape = Shape { folders: packets.try_into()?, file_lines };
        let repository = repository::generate(&sandbox.root(), &shape)?;
        let tasks = sandbox.path("tasks");
        fs::create_dir(&tasks)?;

        let audit = sandbox.measure(&mut worker::audit(binary, &sandbox, Some(&tasks))?)?;
        let envelope: Value = serde_json::from_slice(&fs::read(sandbox.stdout())?)?;
        let summary = &envelope["summary"];
        ensure!(
            summary["files_reviewed"] == repository.files
                && summary["usage"]["launches"] == packets
                && summary["findings"] == packets,
            "expected {packets} launches and findings, and {} files reviewed: {summary:#}",
            repository.files
        );
        Ok(Self { packets, repository, audit, xargs: run_xargs(&sandbox, &tasks)? })
    }

    fn ms_each(&self, total: Duration) -> f64 {
        total.as_secs_f64() * 1000.0 / f64::from(self.packets)
    }

    fn cpu_ms(&self) -> f64 {
        self.ms_each(self.audit.own_cpu)
    }

    /// The kernel adds keepers and workers together; the run under xargs gives the workers' share.
    fn keeper_cpu_ms(&self) -> f64 {
        self.ms_each(self.audit.descendants_cpu.saturating_sub(self.xargs.descendants_cpu))
    }

    fn peak_mb(&self) -> f64 {
        self.audit.peak_bytes as f64 / 1e6
    }
}

fn run_xargs(sandbox: &Sandbox, tasks: &Path) -> anyhow::Result<Measurement> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(tasks)? {
        paths.extend(entry?.path().as_os_str().as_encoded_bytes());
        paths.push(0);
    }
    let list = sandbox.path("task-list");
    fs::write(&list, paths)?;
    let mut xargs = sandbox.command("xargs");
    xargs.args(["-0", "-n", "1", "-P", &WORKERS.to_string()]).stdin(File::open(list)?);
    sandbox.measure(xargs.arg(env::current_exe()?).arg(worker::ARGUMENT))
}

struct Table<'a>([&'a Trial; 4]);

impl fmt::Display for Table<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut row = |name: &str, decimals: usize, figure: fn(&Trial) -> f64| {
            let cells = self.0.map(|trial| format!("{:>10.decimals$}", figure(trial)));
            writeln!(out, "{name:<32}{}", cells.concat())
        };
        row("packets", 0, |it| it.packets.into())?;
        row("files", 0, |it| it.repository.files as f64)?;
        row("source, MB", 0, |it| it.repository.bytes as f64 / 1e6)?;
        row("supervisor peak memory, MB", 1, Trial::peak_mb)?;
        row("supervisor CPU an attempt, ms", 2, Trial::cpu_ms)?;
        row("keeper CPU an attempt, ms", 2, Trial::keeper_cpu_ms)?;
        row("worker CPU an attempt, ms", 2, |it| it.ms_each(it.xargs.descendants_cpu))?;
        row("xargs CPU an attempt, ms", 2, |it| it.ms_each(it.xargs.own_cpu))?;
        row("audit-code wall time, s", 2, |it| it.audit.wall.as_secs_f64())?;
        row("xargs wall time, s", 2, |it| it.xargs.wall.as_secs_f64())?;
        row("wall time, audit-code / xargs", 1, |it| it.audit.wall.div_duration_f64(it.xargs.wall))
    }
}
