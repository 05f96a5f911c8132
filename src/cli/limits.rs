//! The limits of a run: those that the settings state, and those that earlier runs have learned.

use jiff::Timestamp;

use crate::cli::output::terminal;
use crate::config::Settings;
use crate::quota::{self, Budget, Learned, Policy, StateFile};
use crate::support::time;

pub fn quota_file() -> Option<StateFile> {
    quota::home_folder().map(|folder| StateFile::in_folder(&folder))
}

pub fn learned_quota() -> anyhow::Result<Learned> {
    quota_file().map_or_else(|| Ok(Learned::default()), |file| file.load())
}

/// The policy of a run that begins now.
pub fn policy(settings: &Settings) -> Policy {
    let deadline = settings.max_duration.map(|limit| time::after(Timestamp::now(), limit));
    Policy {
        budget: Budget { cost_usd: settings.max_cost, tokens: settings.max_tokens, deadline },
        enabled: settings.quota.enabled,
        ramp_up: settings.quota.ramp_up_enabled,
        safety_margin: settings.quota.safety_margin,
        half_life: settings.quota.half_life,
        max_wait: settings.max_wait,
        max_launches: settings.max_runs,
        seed: fastrand::u64(..),
    }
}

/// As [`learned_quota`], but a file that cannot be read only gives a warning.
pub fn learned_or_nothing() -> Learned {
    let learned = learned_quota();
    learned.inspect_err(|error| terminal::warning(format!("{error:#}"))).unwrap_or_default()
}
