//! `quota`: a provider's limits, and what has been learned about them.

use std::path::PathBuf;

use anyhow::Context;
use jiff::Timestamp;
use serde::Serialize;

use super::common::{self, Common, LaneFlags};
use super::{Exit, terminal};
use crate::config::{Confidence, LimitSource, ProviderName, Settings};
use crate::provider::{Lane, Roster};
use crate::quota::{self, Learned, RateLimits};
use crate::support::text;
use crate::support::time::{self, IsoTime};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    lane: LaneFlags,
    /// The most subagents that an agent host runs at once
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    host_max_active_subagents: Option<u32>,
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
    quota_source_snapshot: Option<Snapshot>,
    discovered_limits: Option<RateLimits>,
    wave_schedule: WaveSchedule,
    quota_state_path: Option<PathBuf>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    other_lanes: Vec<Quota>,
}

#[derive(Clone, Serialize)]
struct Limits {
    model: Option<String>,
    resolved_limits: ResolvedLimits,
    confidence: Confidence,
    source: LimitSource,
    host_concurrency_limit: Option<HostLimit>,
}

#[derive(Clone, Serialize)]
struct ResolvedLimits {
    context_tokens: u64,
    output_tokens: u64,
    requests_per_minute: Option<u64>,
    input_tokens_per_minute: Option<u64>,
    output_tokens_per_minute: Option<u64>,
}

#[derive(Clone, Serialize)]
struct HostLimit {
    active_subagents: u32,
    source: &'static str,
    description: &'static str,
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
    cooldown_until: Option<IsoTime>,
    last_429_at: Option<IsoTime>,
    consecutive_429_count: u32,
}

#[derive(Clone, Serialize)]
struct Snapshot {
    remaining_pct: Option<u8>,
    reset_at: Option<IsoTime>,
    requests_remaining: Option<u64>,
    tokens_remaining: Option<u64>,
    captured_at: IsoTime,
    source: &'static str,
}

#[derive(Serialize)]
struct WaveSchedule {
    #[serde(flatten)]
    limits: Limits,
    wave_size: u32,
    estimated_wave_tokens: u64,
    cooldown_until: Option<IsoTime>,
    quota_source_snapshot: Option<Snapshot>,
}

const NO_PROBE: &str = "limits are learned from real launches, so nothing is spent on probes";

pub fn execute(common: &Common, args: &Args) -> anyhow::Result<Exit> {
    if args.quota_probe.is_some() {
        terminal::warning(format!("--quota-probe has no effect: {NO_PROBE}"));
    }
    let site = common.site()?;
    let settings = common.settings(&site, &args.lane.overrides())?;
    let learned =
        common::learned_quota().inspect_err(|error| terminal::warning(format!("{error:#}")));
    let (learned, now) = (learned.unwrap_or_default(), Timestamp::now());
    let lanes = Roster::from_settings(&settings, &site.root)?.lanes;
    let mut quotas = lanes.iter().map(|lane| quota_of(lane, &settings, args, &learned, now));
    let first = quotas.next().context("no lane is configured")?;
    common.emit(&Quota { other_lanes: quotas.collect(), ..first }, |first| {
        let quotas = std::iter::once(first).chain(&first.other_lanes);
        text::join(quotas.map(|quota| describe(quota, now)), "\n\n")
    })?;
    Ok(Exit::Success)
}

fn quota_of(
    lane: &Lane,
    settings: &Settings,
    args: &Args,
    learned: &Learned,
    now: Timestamp,
) -> Quota {
    let outlook = quota::describe(&lane.spec, &common::policy(settings), learned, now);
    let host_limit = |source, description| {
        move |active_subagents| HostLimit { active_subagents, source, description }
    };
    let configured = settings.quota.host_active_subagent_limit.or(settings.parallel_workers);
    let host_limit = (args.host_max_active_subagents.map(host_limit("cli_flags", "set by a flag")))
        .or(configured.map(host_limit("session_config", "set in the config")));
    let wave_size = match (outlook.cooldown_until, &host_limit) {
        (Some(_), _) => 1,
        (None, Some(host)) => outlook.opening_window.min(host.active_subagents),
        (None, None) => outlook.opening_window,
    };
    let model = settings.quota.limits(lane.model.as_deref());
    let limits = Limits {
        model: lane.model.clone(),
        resolved_limits: ResolvedLimits {
            context_tokens: model.context_tokens,
            output_tokens: model.output_tokens,
            requests_per_minute: outlook.limits.requests_per_minute,
            input_tokens_per_minute: outlook.limits.input_tokens_per_minute,
            output_tokens_per_minute: outlook.limits.output_tokens_per_minute,
        },
        confidence: model.confidence,
        source: model.source,
        host_concurrency_limit: host_limit,
    };
    let cooldown_until = outlook.cooldown_until.map(IsoTime);
    let known = outlook.learned_window.is_some() || cooldown_until.is_some();
    let snapshot = known.then_some(Snapshot {
        remaining_pct: cooldown_until.map(|_| 0),
        reset_at: cooldown_until,
        requests_remaining: None,
        tokens_remaining: None,
        captured_at: IsoTime(now),
        source: "learned",
    });
    Quota {
        provider: lane.provider,
        provider_model_key: lane.spec.name.clone(),
        limits: limits.clone(),
        probe: Probe { supported: false, reason: NO_PROBE },
        ceiling: lane.spec.ceiling,
        opening_window: outlook.opening_window,
        learned_caps: known.then_some(LearnedCaps {
            max_safe_concurrency: outlook.learned_window,
            at_limit: outlook.at_limit,
            cooldown_until,
            last_429_at: outlook.last_throttle.map(IsoTime),
            consecutive_429_count: outlook.streak,
        }),
        quota_source_snapshot: snapshot.clone(),
        discovered_limits: outlook.discovered,
        wave_schedule: WaveSchedule {
            limits,
            wave_size,
            estimated_wave_tokens: 0,
            cooldown_until,
            quota_source_snapshot: snapshot,
        },
        quota_state_path: common::quota_file().map(|file| file.path().to_owned()),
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
    let cooldown = caps.and_then(|caps| caps.cooldown_until).map(|IsoTime(until)| {
        format!("until {} ({})", time::iso(until), time::human(time::between(now, until)))
    });
    let per_minute = |rate: Option<u64>| rate.map(|rate| format!("{rate} a minute"));
    let rows = [
        ("Lane", Some(quota.provider_model_key.clone())),
        ("Window", Some(format!("opens at {}, ceiling {}", quota.opening_window, quota.ceiling))),
        ("Learned", learned.or(Some("nothing yet".to_owned()))),
        ("Cooldown", cooldown.or(Some("none".to_owned()))),
        ("Last throttle", caps.and_then(|caps| caps.last_429_at).map(|at| time::iso(at.0))),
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
