//! The API providers against a server that states its limits, and their cost beside the agent CLIs.

#[path = "../../tests/agents/agent.rs"]
#[expect(dead_code, reason = "the rest of it serves the `agents` tests")]
mod agent;
mod audit;
mod bucket;
#[path = "../common/mod.rs"]
#[expect(dead_code, reason = "the rest of it serves the other benchmarks")]
mod common;
mod memory;
#[expect(dead_code, reason = "the rest of it serves the `agents` tests")]
mod mock;
mod server;

use std::env;
use std::process::ExitCode;

use anyhow::ensure;
use serde_json::json;

use agent::Agent;
use audit::{Figures, Provider};
use bucket::{Bucket, Limit, Resource};
use common::sandbox::Binary;
use common::target::{self, Target};
use server::Rules;

type Part = fn(&Binary) -> anyhow::Result<Vec<Target>>;

const PARTS: [(&str, Part); 3] = [("cost", cost), ("pacing", pacing), ("crowd", crowd)];
const APIS: [Provider; 2] = [Provider::Anthropic, Provider::OpenAi];
const LIMITS: [Limit; 2] = [
    Limit { resource: Resource::Requests, capacity: 40.0, per_second: 10.0 },
    Limit { resource: Resource::Tokens, capacity: 320_000.0, per_second: 80_000.0 },
];
const COST_PACKETS: usize = 4;
const PACED_PACKETS: usize = 120;
const CROWD: usize = 256;
const MB: f64 = 1e6;

fn main() -> anyhow::Result<ExitCode> {
    target::judge(|| {
        let named: Vec<_> = env::args().skip(1).filter(|it| !it.starts_with('-')).collect();
        let is_chosen = |name: &str| named.is_empty() || named.iter().any(|it| it == name);
        let parts: Vec<_> = PARTS.into_iter().filter(|(name, _)| is_chosen(name)).collect();
        ensure!(!parts.is_empty(), "the parts are cost, pacing and crowd");
        let binary = Binary::locate()?;
        println!("{binary}");
        let mut targets = Vec::new();
        for (_, part) in parts {
            targets.extend(part(&binary)?);
        }
        Ok(targets)
    })
}

fn cost(binary: &Binary) -> anyhow::Result<Vec<Target>> {
    println!(
        "\n| Provider | Memory, MB | CPU a packet, ms | Sent a packet, KB | Requests a packet |"
    );
    let clis = [Agent::ClaudeCode, Agent::Opencode, Agent::Codex].map(Provider::Cli);
    for provider in APIS.into_iter().chain(clis) {
        let config = json!({"parallel_workers": 1});
        let Figures { tally, measurement, total_bytes } =
            audit::run(binary, provider, COST_PACKETS, Rules::default(), config)?;
        let each = |all: f64| all / COST_PACKETS as f64;
        println!(
            "| {} | {:.0} | {:.0} | {:.1} | {:.1} |",
            provider.name(),
            total_bytes as f64 / MB,
            each((measurement.own_cpu + measurement.descendants_cpu).as_secs_f64() * 1e3),
            each(tally.body_bytes as f64 / 1e3),
            each(tally.requests as f64),
        );
    }
    Ok(Vec::new())
}

fn pacing(binary: &Binary) -> anyhow::Result<Vec<Target>> {
    println!("\n| Provider | Limit | Use | Refused | Seconds |");
    let mut targets = Vec::new();
    for (provider, limit) in APIS.into_iter().flat_map(|it| LIMITS.map(|limit| (it, limit))) {
        let rules = Rules { limit: Some(limit), ..Rules::default() };
        let Figures { tally, measurement, .. } =
            audit::run(binary, provider, PACED_PACKETS, rules, json!({"parallel_workers": 32}))?;
        let used = tally.bucket.as_ref().map_or(0.0, Bucket::used);
        println!(
            "| {} | {} | {used:.3} | {} of {} | {:.0} |",
            provider.name(),
            limit.resource,
            tally.refused,
            tally.requests,
            measurement.wall.as_secs_f64(),
        );
        let refused = 100.0 * tally.refused as f64 / tally.requests as f64;
        targets.push(Target { name: provider.name(), figure: 1.0 - used, limit: 0.05 });
        targets.push(Target { name: "  refused, %", figure: refused, limit: 1.0 });
    }
    Ok(targets)
}

fn crowd(binary: &Binary) -> anyhow::Result<Vec<Target>> {
    println!("\n| Provider | Reviews at once | Peak, MB | CPU a packet, ms |");
    let mut targets = Vec::new();
    for provider in APIS {
        let config =
            json!({"parallel_workers": CROWD, "quota": {"first_contact_concurrency": CROWD}});
        let rules = Rules { gathers: CROWD, ..Rules::default() };
        let Figures { tally, measurement, total_bytes } =
            audit::run(binary, provider, CROWD, rules, config)?;
        let peak = measurement.peak_bytes.max(total_bytes) as f64 / MB;
        let cpu = (measurement.own_cpu + measurement.descendants_cpu).as_secs_f64() * 1e3;
        let (name, at_once) = (provider.name(), tally.most_at_once);
        println!("| {name} | {at_once} | {peak:.0} | {:.0} |", cpu / CROWD as f64);
        let missing = CROWD.saturating_sub(at_once) as f64;
        targets.push(Target { name: "peak of the crowd, MB", figure: peak, limit: 300.0 });
        targets.push(Target { name: "  reviews missing from it", figure: missing, limit: 0.0 });
    }
    Ok(targets)
}
