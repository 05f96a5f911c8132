//! What supervising costs: a whole audit whose workers answer at once, beside `xargs -P`.

#[path = "../common/mod.rs"]
mod common;
mod worker;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Duration;
use std::{env, fmt};

use anyhow::ensure;
use serde_json::{Value, json};

use common::measure::Measurement;
use common::repository::{self, Generated, Shape};
use common::sandbox::{Binary, Sandbox};
use common::target::{self, Target};

const FEW_PACKETS: u32 = 500;
const MANY_PACKETS: u32 = 5000;
/// A folder of these fills one packet of the default size, 2,000 lines.
const FILE_LINES: [usize; 8] = [40, 80, 120, 160, 220, 300, 420, 660];
const WORKERS: u32 = 8;

const MAX_CPU_MS: f64 = 10.0;
const MAX_PEAK_MB: f64 = 100.0;
/// A figure is flat if ten times the packets multiply it by no more than this.
const MAX_GROWTH: f64 = 1.5;

fn main() -> anyhow::Result<ExitCode> {
    let mut arguments = env::args_os().skip(1).map(PathBuf::from);
    if arguments.next().is_some_and(|first| first == Path::new(worker::ARGUMENT))
        && let Some(tasks) = arguments.next()
    {
        return worker::answer(&tasks, arguments.next().as_deref()).map(|()| ExitCode::SUCCESS);
    }
    target::judge(compare_sizes)
}

fn compare_sizes() -> anyhow::Result<Vec<Target>> {
    let binary = Binary::locate()?;
    println!("Measuring {binary}\n");
    let few = Trial::run(&binary, FEW_PACKETS)?;
    let many = Trial::run(&binary, MANY_PACKETS)?;
    println!("{}", Table([&few, &many]));
    let target = |name, figure, limit| Target { name, figure, limit };
    Ok(vec![
        target("supervisor CPU an attempt, ms", few.cpu_ms().max(many.cpu_ms()), MAX_CPU_MS),
        target("growth of that CPU", many.cpu_ms() / few.cpu_ms(), MAX_GROWTH),
        target("supervisor peak memory, MB", few.peak_mb().max(many.peak_mb()), MAX_PEAK_MB),
        target("growth of that memory", many.peak_mb() / few.peak_mb(), MAX_GROWTH),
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
    fn run(binary: &Binary, packets: u32) -> anyhow::Result<Self> {
        let sandbox = Sandbox::new()?;
        let shape = Shape { folders: packets.try_into()?, file_lines: &FILE_LINES };
        let repository = repository::generate(&sandbox.root(), &shape)?;
        let tasks = sandbox.path("tasks");
        fs::create_dir(&tasks)?;

        let audit = run_audit(binary, &sandbox, &tasks)?;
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

/// Leaves each packet's tasks in the folder `tasks`.
fn run_audit(binary: &Binary, sandbox: &Sandbox, tasks: &Path) -> anyhow::Result<Measurement> {
    let (artifacts, config) = (sandbox.path("artifacts"), sandbox.path("config.json"));
    let settings = json!({
        "provider": "subprocess-template",
        "parallel_workers": WORKERS,
        "subprocess_template": { "command_template": [
            env::current_exe()?,
            worker::ARGUMENT,
            artifacts.join("runs/{runId}/pending-audit-tasks.json"),
            tasks.join("{runId}.json"),
        ] },
    });
    fs::write(&config, settings.to_string())?;
    let mut audit = sandbox.command(&binary.path);
    audit.arg("run-to-completion").arg("--config").arg(config);
    sandbox.measure(audit.arg("--artifacts-dir").arg(artifacts))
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

struct Table<'a>([&'a Trial; 2]);

impl fmt::Display for Table<'_> {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let mut row = |name: &str, decimals: usize, figure: fn(&Trial) -> f64| {
            let [few, many] = self.0.map(figure);
            writeln!(out, "{name:<32}{few:>10.decimals$}{many:>10.decimals$}")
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
