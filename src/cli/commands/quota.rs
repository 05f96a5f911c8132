//! `quota`: a provider's limits, and what has been learned about them.

use std::path::{Path, PathBuf};

use anyhow::Context;
use jiff::Timestamp;
use serde::Serialize;

use crate::cli::exit::Exit;
use crate::cli::flags::common::{Common, LaneFlags};
use crate::cli::flags::hosting::HostCap;
use crate::cli::limits;
use crate::cli::output::terminal;
use crate::config::{self, ProviderName};
use crate::host::pacing::{Backoff, Limits, Pacing, QuotaSnapshot, WaveSchedule};
use crate::provider::Lanes;
use crate::quota::RateLimits;
use crate::support::text;
use crate::support::time::{self, IsoTime};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    lane: LaneFlags,
    #[command(flatten)]
    cap: HostCap,
    /// Drop what earlier runs learned about these lanes, stored pauses included
    #[arg(long)]
    forget: bool,
    #[arg(long, hide = true, value_parser = ["auto", "never", "force"])]
    quota_probe: Option<String>,
}

#[derive(Serialize)]
struct Quota {
    provider: ProviderName,
    provider_model_key: String,
    #[serde(flatten)]
    limits: Limits,
    probe: Probe,
    /// The most workers that the settings allow.
    ceiling: u32,
    /// The window at which a run that began now would open.
    opening_window: u32,
    learned_caps: Option<LearnedCaps>,
    quota_source_snapshot: Option<QuotaSnapshot>,
    discovered_limits: Option<RateLimits>,
    wave_schedule: WaveSchedule,
    quota_state_path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_lanes: Vec<Quota>,
}

#[derive(Serialize)]
struct Probe {
    supported: bool,
    reason: &'static str,
}

#[derive(Serialize)]
struct LearnedCaps {
    max_safe_concurrency: Option<u32>,
    /// Whether the provider refused one more.
    at_limit: bool,
    #[serde(flatten)]
    backoff: Backoff,
}

const NO_PROBE: &str = "limits are learned from real launches, so nothing is spent on probes";

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    if args.quota_probe.is_some() {
        terminal::warning(format!("--quota-probe has no effect: {NO_PROBE}"));
    }
    let layout = common.layout()?;
    let overrides = args.lane.overrides();
    let settings = match common.settings(&layout, &overrides) {
        // Scripts ask for the limits whatever state the stored config is in.
        Err(error) if common.config.is_none() => {
            terminal::warning(format!("the config is ignored: {error:#}"));
            config::load(Path::new(""), None, &overrides)?.settings
        }
        settings => settings?,
    };
    let lanes = Lanes::from_settings(&settings, &layout.root)?.all;
    if let Some(file) = limits::quota_file().filter(|_| args.forget) {
        file.forget(lanes.iter().map(|lane| &lane.spec))?;
    }
    let (learned, now) = (limits::learned_or_nothing(), Timestamp::now());
    let mut quotas = lanes.iter().map(|lane| quota_of(&args.cap.pacing(lane, &settings, &learned)));
    let first = quotas.next().context("no lane is configured")?;
    common.emit(&Quota { other_lanes: quotas.collect(), ..first }, |first| {
        let quotas = std::iter::once(first).chain(&first.other_lanes);
        text::join(quotas.map(|quota| describe(quota, now)), "\n\n")
    })?;
    Ok(Exit::Success)
}

fn quota_of(pacing: &Pacing) -> Quota {
    let Pacing { lane, outlook, .. } = pacing;
    let wave_schedule = pacing.schedule(&[]);
    Quota {
        provider: lane.provider,
        provider_model_key: lane.spec.name.clone(),
        limits: wave_schedule.limits.clone(),
        probe: Probe { supported: false, reason: NO_PROBE },
        ceiling: lane.spec.ceiling,
        opening_window: outlook.opening_window,
        learned_caps: pacing.backoff().map(|backoff| LearnedCaps {
            max_safe_concurrency: outlook.learned_window,
            at_limit: outlook.at_limit,
            backoff,
        }),
        quota_source_snapshot: wave_schedule.quota_source_snapshot.clone(),
        discovered_limits: outlook.discovered,
        wave_schedule,
        quota_state_path: limits::quota_file().map(|file| file.path().to_owned()),
        other_lanes: Vec::new(),
    }
}

fn describe(quota: &Quota, now: Timestamp) -> String {
    let caps = quota.learned_caps.as_ref();
    let limits = &quota.limits.resolved_limits;
    let learned = caps.and_then(|caps| {
        let edge = if caps.at_limit { "one more was refused" } else { "no limit was met" };
        Some(format!("{} at once; {edge}", caps.max_safe_concurrency?))
    });
    let cooldown = caps.and_then(|caps| caps.backoff.cooldown_until).map(|IsoTime(until)| {
        format!("until {} ({})", time::iso(until), time::human(time::between(now, until)))
    });
    let per_minute = |rate: Option<u64>| rate.map(|rate| format!("{rate} a minute"));
    let rows = [
        ("Lane", Some(quota.provider_model_key.clone())),
        ("Window", Some(format!("opens at {}, ceiling {}", quota.opening_window, quota.ceiling))),
        ("Learned", learned.or(Some("nothing yet".to_owned()))),
        ("Cooldown", cooldown.or(Some("none".to_owned()))),
        ("Last throttle", caps.and_then(|caps| caps.backoff.last_429_at).map(|at| time::iso(at.0))),
        ("Context", Some(format!("{} tokens", limits.context_tokens))),
        ("Requests", per_minute(limits.requests_per_minute)),
        ("Input tokens", per_minute(limits.input_tokens_per_minute)),
        ("Output tokens", per_minute(limits.output_tokens_per_minute)),
        ("State file", quota.quota_state_path.as_ref().map(|path| path.display().to_string())),
    ];
    let rows =
        rows.iter().filter_map(|(name, value)| Some((name, text::printable(value.as_ref()?))));
    text::join(rows.map(|(name, value)| format!("{name:<15}{value}")), "\n")
}
