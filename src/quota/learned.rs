//! What outlives a run: each lane's window and limits, and each account's cooldown.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::spec::{LaneSpec, Policy, RateLimits};
use crate::support::time::{IsoTime, between};

/// This exceeds a weekly cap. A longer wait is likely a mistake, and costs one probe to check.
pub const LONGEST_COOLDOWN: Duration = Duration::from_secs(8 * 24 * 3600);
/// How far the clocks of concurrent runs may differ.
const CLOCK_SLACK: Duration = Duration::from_secs(300);
/// A window that still works is recorded anew after this long, so that it does not fade.
const RENEWAL: Duration = Duration::from_secs(3600);
/// A remembered limit is forgotten when less than this share of it is left.
const LEAST_TRUST: f64 = 0.125;
/// Limits expire because plans change, and a limit that is obeyed may never be reported again.
const LIMITS_LIFE: Duration = Duration::from_secs(30 * 24 * 3600);

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct Learned {
    /// Keyed by the lane's name and a hash of its account.
    pub(super) lanes: BTreeMap<String, WindowRecord>,
    /// Keyed by a hash of the account.
    pub(super) cooldowns: BTreeMap<String, CooldownRecord>,
    /// Keyed as `lanes` is.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) limits: BTreeMap<String, LimitsRecord>,
}

/// The limits that a provider's headers have shown.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct LimitsRecord {
    #[serde(flatten)]
    pub limits: RateLimits,
    pub discovered_at: IsoTime,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct WindowRecord {
    pub window: u32,
    /// Whether the provider refused a window that was larger by one.
    pub at_limit: bool,
    pub updated_at: IsoTime,
    pub last_throttle: Option<IsoTime>,
    /// Present if the provider limits the rate of launches, and not their number.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pace: Option<PaceRecord>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct PaceRecord {
    pub gap_micros: u64,
    /// The size of job that the gap is for, if the limit is on tokens.
    pub tokens: Option<u64>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
pub struct CooldownRecord {
    pub until: IsoTime,
    /// Setbacks since the last success.
    pub streak: u32,
    pub updated_at: IsoTime,
}

/// How a lane starts a run.
#[derive(Debug, Clone, Copy)]
pub struct Opening {
    pub window: u32,
    /// How much is left, up to 1, of the knowledge that a larger window is refused.
    pub trust_in_limit: Option<f64>,
    pub record: Option<WindowRecord>,
}

/// An account's name may be a command line that holds a secret, so only its hash is stored.
pub fn account_key(account: &str) -> String {
    format!("{:.16}", blake3::hash(account.as_bytes()).to_hex().as_str())
}

/// The key of a cooldown that holds for one model of an account.
pub fn model_key(lane: &LaneSpec) -> String {
    account_key(&format!("{}\0{}", lane.account, lane.name.split('#').next().unwrap_or_default()))
}

/// The same model has other limits on another account.
pub fn window_key(lane: &LaneSpec) -> String {
    format!("{}@{}", lane.name, account_key(&lane.account))
}

impl WindowRecord {
    /// Whether a success with `level` attempts running should replace this record.
    pub fn is_outdone_by(self, level: u32, now: Timestamp) -> bool {
        level > self.window || (level == self.window && between(self.updated_at.0, now) > RENEWAL)
    }

    fn is_plausible(self, now: Timestamp) -> bool {
        self.window > 0 && between(now, self.updated_at.0) <= CLOCK_SLACK
    }

    fn merged(self, other: Self) -> Self {
        let newer = if other.updated_at >= self.updated_at { other } else { self };
        Self { last_throttle: self.last_throttle.max(other.last_throttle), ..newer }
    }
}

impl CooldownRecord {
    fn is_plausible(self, now: Timestamp) -> bool {
        between(now, self.updated_at.0) <= CLOCK_SLACK
            && between(self.updated_at.0, self.until.0) <= LONGEST_COOLDOWN + CLOCK_SLACK
    }

    fn merged(self, other: Self) -> Self {
        let newer = if other.updated_at >= self.updated_at { other } else { self };
        Self { until: self.until.max(other.until), ..newer }
    }
}

impl LimitsRecord {
    /// Adds the limits that were `seen` to the `old` record, which is kept if they are not new.
    pub fn updated(old: Option<Self>, seen: RateLimits, now: Timestamp) -> Option<Self> {
        let nothing = RateLimits::default();
        let limits = seen.or(old.map_or(nothing, |old| old.limits));
        let stands =
            |old: Self| old.limits == limits && between(old.discovered_at.0, now) <= RENEWAL;
        if seen.or(nothing) == nothing || old.is_some_and(stands) {
            return old;
        }
        Some(Self { limits, discovered_at: IsoTime(now) })
    }

    pub fn is_current(self, now: Timestamp) -> bool {
        between(now, self.discovered_at.0) <= CLOCK_SLACK
            && between(self.discovered_at.0, now) <= LIMITS_LIFE
    }

    fn merged(self, other: Self) -> Self {
        if other.discovered_at >= self.discovered_at { other } else { self }
    }
}

impl Learned {
    pub(super) fn discovered(&self, lane: &LaneSpec) -> Option<LimitsRecord> {
        self.limits.get(&window_key(lane)).copied()
    }

    pub(super) fn window(&self, lane: &LaneSpec, now: Timestamp) -> Option<WindowRecord> {
        self.lanes.get(&window_key(lane)).copied().filter(|it| it.is_plausible(now))
    }

    pub(super) fn cooldown_of(&self, key: &str, now: Timestamp) -> Option<CooldownRecord> {
        self.cooldowns.get(key).copied().filter(|it| it.is_plausible(now))
    }

    /// The later of the account's cooldown and the model's.
    pub(super) fn cooldown(&self, lane: &LaneSpec, now: Timestamp) -> Option<CooldownRecord> {
        let keys = [account_key(&lane.account), model_key(lane)];
        keys.iter().filter_map(|key| self.cooldown_of(key, now)).max_by_key(|it| it.until)
    }

    pub(super) fn forget(&mut self, lane: &LaneSpec) {
        self.lanes.remove(&window_key(lane));
        self.limits.remove(&window_key(lane));
        self.cooldowns.remove(&account_key(&lane.account));
        self.cooldowns.remove(&model_key(lane));
    }

    /// A learned window fades toward that of an unknown lane.
    pub(super) fn opening(&self, lane: &LaneSpec, policy: &Policy, now: Timestamp) -> Opening {
        let ceiling = lane.ceiling.max(1);
        let unknown = |window| Opening { window, trust_in_limit: None, record: None };
        if !policy.enabled {
            return unknown(ceiling);
        }
        let Some(record) = self.window(lane, now) else {
            return unknown(lane.opening.clamp(1, ceiling));
        };
        let half_lives = between(record.updated_at.0, now).div_duration_f64(policy.half_life);
        let trust = if half_lives.is_nan() { 0.0 } else { 0.5f64.powf(half_lives) };
        let faded = f64::from(record.window) * trust + f64::from(lane.opening) * (1.0 - trust);
        Opening {
            window: (faded.round() as u32).clamp(1, ceiling),
            trust_in_limit: (record.at_limit && trust >= LEAST_TRUST).then_some(trust),
            record: (trust >= LEAST_TRUST).then_some(record),
        }
    }

    /// Drops what was written under a clock that has since been set back.
    pub(super) fn drop_implausible(&mut self, now: Timestamp) {
        self.lanes.retain(|_, record| record.is_plausible(now));
        self.cooldowns.retain(|_, record| record.is_plausible(now));
        self.limits.retain(|_, record| between(now, record.discovered_at.0) <= CLOCK_SLACK);
    }

    /// Keeps the newer window and limits of each lane, and the later end of each cooldown.
    pub(super) fn merge(&mut self, other: &Self) {
        merge_records(&mut self.lanes, &other.lanes, WindowRecord::merged);
        merge_records(&mut self.cooldowns, &other.cooldowns, CooldownRecord::merged);
        merge_records(&mut self.limits, &other.limits, LimitsRecord::merged);
    }
}

fn merge_records<T: Copy>(
    ours: &mut BTreeMap<String, T>,
    theirs: &BTreeMap<String, T>,
    merged: fn(T, T) -> T,
) {
    for (key, &record) in theirs {
        ours.entry(key.clone()).and_modify(|it| *it = merged(*it, record)).or_insert(record);
    }
}
