//! What a host is told about quota.

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Serialize;

use crate::config::{Confidence, LimitSource, Settings};
use crate::provider::Lane;
use crate::quota::{self, LaneOutlook};
use crate::support::time::IsoTime;

const CODEX_DESKTOP_SUBAGENTS: u32 = 6;

#[derive(Clone, Serialize, JsonSchema)]
pub struct WaveSchedule {
    #[serde(flatten)]
    pub limits: Limits,
    /// How many packets to have under review at once.
    pub wave_size: u32,
    pub estimated_wave_tokens: u64,
    pub cooldown_until: Option<IsoTime>,
    /// Null until something has been learned.
    pub quota_source_snapshot: Option<QuotaSnapshot>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Limits {
    pub model: Option<String>,
    pub resolved_limits: ModelLimits,
    pub confidence: Confidence,
    source: LimitSource,
    host_concurrency_limit: Option<HostLimit>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct ModelLimits {
    pub context_tokens: u64,
    pub output_tokens: u64,
    pub requests_per_minute: Option<u64>,
    pub input_tokens_per_minute: Option<u64>,
    pub output_tokens_per_minute: Option<u64>,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct HostLimit {
    active_subagents: u32,
    source: &'static str,
    description: &'static str,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct QuotaSnapshot {
    /// 0 during a cooldown, and otherwise unknown.
    remaining_pct: Option<u8>,
    reset_at: Option<IsoTime>,
    requests_remaining: Option<u64>,
    tokens_remaining: Option<u64>,
    captured_at: IsoTime,
    source: &'static str,
}

#[derive(Clone, Serialize, JsonSchema)]
pub struct Backoff {
    pub cooldown_until: Option<IsoTime>,
    pub last_429_at: Option<IsoTime>,
    pub consecutive_429_count: u32,
}

/// Everything that decides the size of a wave, apart from the packets.
pub struct Pacing<'a> {
    pub lane: &'a Lane,
    pub settings: &'a Settings,
    pub outlook: LaneOutlook,
    pub host_limit: Option<HostLimit>,
    pub now: Timestamp,
}

impl HostLimit {
    /// Finds the host's limit in the flag, else the config, else the environment.
    pub fn find(
        flag: Option<u32>,
        settings: &Settings,
        variable: impl Fn(&str) -> Option<String>,
    ) -> Option<Self> {
        let number = |name| variable(name)?.trim().parse().ok().filter(|&number| number > 0);
        let named = ["AUDIT_CODE_HOST_MAX_ACTIVE_SUBAGENTS", "CODEX_MAX_ACTIVE_SUBAGENTS"];
        let desktop =
            variable("CODEX_INTERNAL_ORIGINATOR_OVERRIDE").filter(|it| it == "Codex Desktop");
        let configured = settings.quota.host_active_subagent_limit.or(settings.parallel_workers);
        let sources = [
            (flag, "cli_flags", "set by a flag"),
            (configured, "session_config", "set in the config"),
            (named.into_iter().find_map(number), "environment", "set in the environment"),
            (desktop.map(|_| CODEX_DESKTOP_SUBAGENTS), "environment", "the limit of Codex Desktop"),
        ];
        sources.into_iter().find_map(|(limit, source, description)| {
            Some(Self { active_subagents: limit?, source, description })
        })
    }
}

impl Pacing<'_> {
    /// `tokens` has the estimate of each packet.
    pub fn schedule(&self, tokens: &[u64]) -> WaveSchedule {
        let Self { lane, settings, outlook, host_limit, now } = self;
        let cap = host_limit.as_ref().map(|limit| limit.active_subagents);
        let wave = quota::wave(outlook, settings.quota.safety_margin, cap, tokens);
        let model = settings.quota.limits(lane.model.as_deref());
        let cooldown_until = outlook.cooldown_until.map(IsoTime);
        WaveSchedule {
            limits: Limits {
                model: lane.model.clone(),
                resolved_limits: ModelLimits {
                    context_tokens: model.context_tokens,
                    output_tokens: model.output_tokens,
                    requests_per_minute: outlook.limits.requests_per_minute,
                    input_tokens_per_minute: outlook.limits.input_tokens_per_minute,
                    output_tokens_per_minute: outlook.limits.output_tokens_per_minute,
                },
                confidence: model.confidence,
                source: model.source,
                host_concurrency_limit: host_limit.clone(),
            },
            wave_size: wave.size,
            estimated_wave_tokens: wave.estimated_tokens,
            cooldown_until,
            quota_source_snapshot: self.backoff().map(|_| QuotaSnapshot {
                remaining_pct: cooldown_until.map(|_| 0),
                reset_at: cooldown_until,
                requests_remaining: None,
                tokens_remaining: None,
                captured_at: IsoTime(*now),
                source: "learned",
            }),
        }
    }

    /// `None` until something has been learned.
    pub fn backoff(&self) -> Option<Backoff> {
        let LaneOutlook { learned_window, cooldown_until, last_throttle, streak, .. } =
            self.outlook;
        (learned_window.is_some() || cooldown_until.or(last_throttle).is_some()).then(|| Backoff {
            cooldown_until: cooldown_until.map(IsoTime),
            last_429_at: last_throttle.map(IsoTime),
            consecutive_429_count: streak,
        })
    }
}
