//! Reads auditor-lambda's `quota-state.json` and `discovered-limits.json` as starting hints.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::learned::{CooldownRecord, Learned, LimitsRecord, WindowRecord};
use crate::support::time::IsoTime;

#[derive(Deserialize)]
pub struct LegacyState {
    version: u64,
    entries: BTreeMap<String, Entry>,
}

#[derive(Deserialize)]
pub struct LegacyLimits {
    version: u64,
    entries: BTreeMap<String, LimitsRecord>,
}

#[derive(Deserialize)]
struct Entry {
    updated_at: IsoTime,
    /// By the number of workers in a wave.
    #[serde(default)]
    buckets: BTreeMap<u32, Bucket>,
    cooldown_until: Option<IsoTime>,
    last_429_at: Option<IsoTime>,
    consecutive_429_count: Option<u32>,
}

#[derive(Deserialize)]
struct Bucket {
    success_weight: f64,
    failure_weight: f64,
}

impl LegacyState {
    pub fn into_hints(self) -> Learned {
        let mut hints = Learned::default();
        if !matches!(self.version, 1 | 2) {
            return hints;
        }
        for (name, entry) in self.entries {
            hints.cooldowns.extend(entry.cooldown().map(|record| (name.clone(), record)));
            hints.lanes.extend(entry.window().map(|record| (name, record)));
        }
        hints
    }
}

impl LegacyLimits {
    pub fn into_hints(self) -> BTreeMap<String, LimitsRecord> {
        if self.version == 1 { self.entries } else { BTreeMap::new() }
    }
}

impl Entry {
    /// The largest wave up to which every size mostly succeeded.
    fn window(&self) -> Option<WindowRecord> {
        let worked = |size: &u32| {
            self.buckets.get(size).is_some_and(|bucket| {
                bucket.success_weight >= 0.5 && bucket.success_weight > bucket.failure_weight
            })
        };
        Some(WindowRecord {
            window: (1..u32::MAX).take_while(worked).last()?,
            // That tool counts any error against a wave's size, so its failures prove no limit.
            at_limit: false,
            updated_at: self.updated_at,
            last_throttle: self.last_429_at,
        })
    }

    fn cooldown(&self) -> Option<CooldownRecord> {
        Some(CooldownRecord {
            until: self.cooldown_until?,
            streak: self.consecutive_429_count.unwrap_or(0),
            updated_at: self.updated_at,
        })
    }
}
