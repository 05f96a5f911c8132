//! How well the scheduler uses a real nginx whose limits it is not told, beside a fixed window.

#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "the rest of it serves the other benchmarks")]
mod common;
mod nginx;

use std::process::{ExitCode, Stdio};
use std::time::Instant;
use std::{fs, thread};

use anyhow::{Context, anyhow, ensure};
use serde_json::json;

use common::sandbox::{Binary, Sandbox};
use common::target::{self, Target};
use nginx::Nginx;

const PACKETS: usize = 200;
const SLOTS: usize = 8;
const RATE: u32 = 4;
/// The name, the directive, and the most of the capacity that may go unused.
const LIMITS: [(&str, &str, f64); 4] = [
    ("limit_conn", "limit_conn conn 8", 0.1),
    ("limit_req, no burst", "limit_req zone=req", 0.25),
    ("limit_req, burst", "limit_req zone=req burst=8 nodelay", 0.1),
    ("limit_req, queue", "limit_req zone=req burst=8", 0.1),
];
/// It prints the headers of a refusal, and otherwise hands in the prompt's blank form.
const WORKER: &str = r#"reply=$(curl -sSfi "$0" -D /dev/stdout) || { echo "$reply" >&2; exit 1; }
echo [; grep '^{"task_id"' | sed 's/"FILL IN"/[]/'; echo ]"#;

struct Figures {
    used: f64,
    /// The share of launches that were refused, after the first quarter of those that were not.
    refused: f64,
}

fn main() -> anyhow::Result<ExitCode> {
    target::judge(|| {
        let binary = Binary::locate()?;
        println!(
            "{binary}\n\n| nginx | Retry-After | Use | Refused | Fixed window: use | Refused |"
        );
        let mut targets = Vec::new();
        for states_wait in [false, true] {
            let (learning, fixed) =
                (all_limits(&binary, states_wait, true)?, all_limits(&binary, states_wait, false)?);
            for (((name, _, unused), ours), fixed) in LIMITS.into_iter().zip(learning).zip(fixed) {
                println!(
                    "| {name} | {states_wait} | {:.2} | {:.2} | {:.2} | {:.2} |",
                    ours.used, ours.refused, fixed.used, fixed.refused
                );
                targets.push(Target { name, figure: 1.0 - ours.used, limit: unused });
                targets.push(Target { name: "  refused", figure: ours.refused, limit: 0.1 });
            }
        }
        Ok(targets)
    })
}

/// The runs mostly wait, so they go side by side.
fn all_limits(binary: &Binary, states_wait: bool, learns: bool) -> anyhow::Result<Vec<Figures>> {
    thread::scope(|scope| {
        let runs = LIMITS
            .map(|(_, limit, _)| scope.spawn(move || run(binary, limit, states_wait, learns)));
        runs.into_iter().map(|run| run.join().map_err(|_| anyhow!("a run panicked"))?).collect()
    })
}

fn run(binary: &Binary, limit: &str, states_wait: bool, learns: bool) -> anyhow::Result<Figures> {
    let sandbox = Sandbox::new()?;
    let nginx = Nginx::start(&sandbox, limit, RATE, states_wait)?;
    for index in 0..PACKETS {
        fs::write(sandbox.root().join(format!("m{index}.py")), format!("a = {index}\nb = a\n"))?;
    }
    let url = format!("http://127.0.0.1:{}/", nginx.port);
    let config = json!({
        "provider": "subprocess-template",
        "subprocess_template": {"command_template": ["/bin/sh", "-c", WORKER, url], "env": {"PATH": "/usr/bin:/bin"}},
        "parallel_workers": 32, "packet_target_lines": 1, "rules_first": false,
        "quota": {"enabled": learns},
    });
    fs::write(sandbox.path("config.json"), config.to_string())?;
    let mut command = sandbox.command(&binary.path);
    command.arg("--root").arg(sandbox.root()).arg("--config").arg(sandbox.path("config.json"));
    // A fixed window is only sampled, since it may take many times as long.
    command.args((!learns).then_some("--max-duration=25s"));
    let status = command.stdout(Stdio::null()).stderr(Stdio::null()).status()?;
    ensure!(status.success() || !learns, "the run against {limit} ended with {status}");

    let spans = nginx.spans.lock().map_err(|_| anyhow!("the server panicked"))?.clone();
    let first = spans.iter().map(|it| it.0).min().context("nothing was admitted")?;
    let last = spans.iter().map(|it| it.0).max().unwrap_or(first);
    let seconds = (last - first).as_secs_f64();
    let busy = |&(start, end): &(Instant, Instant)| (end.min(last) - start).as_secs_f64();
    let used = match limit.starts_with("limit_conn") {
        true => spans.iter().map(busy).sum::<f64>() / (SLOTS as f64 * seconds),
        false => {
            spans.len() as f64
                / (f64::from(RATE) * seconds + if limit.contains("nodelay") { 9.0 } else { 1.0 })
        }
    };
    let log = fs::read_to_string(sandbox.path("access.log"))?;
    let quarter = log.lines().enumerate().filter(|(_, it)| *it == "200").nth(spans.len() / 4);
    let later: Vec<_> = log.lines().skip(quarter.map_or(0, |(index, _)| index)).collect();
    Ok(Figures {
        used,
        refused: later.iter().filter(|it| **it == "429").count() as f64 / later.len() as f64,
    })
}
