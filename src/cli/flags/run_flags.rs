//! The flags that bound a headless run, and say when it fails.

use std::time::Duration;

use crate::cli::flags::common::one_of;
use crate::cli::output::terminal;
use crate::config::{Overrides, UiMode};
use crate::contract::Severity;
use crate::report::Gate;
use crate::support::time;

#[derive(clap::Args)]
pub struct GateFlags {
    /// Exit 4 if a finding is this severe or worse
    #[arg(long, value_name = "SEVERITY", value_parser = one_of::<Severity>(), help_heading = "Results")]
    fail_on: Option<Severity>,
    /// Limit --fail-on and the summary to new and regressed findings
    #[arg(long, help_heading = "Results")]
    only_new: bool,
}

impl GateFlags {
    pub fn gate(&self) -> Gate {
        Gate { fail_on: self.fail_on, only_new: self.only_new }
    }
}

#[derive(clap::Args)]
pub struct RunFlags {
    /// Review every file again, whatever is stored
    #[arg(long, help_heading = "Scope")]
    pub fresh: bool,
    #[command(flatten)]
    pub gate: GateFlags,
    /// Try again the files that two runs have set aside
    #[arg(long, help_heading = "Scope")]
    pub retry_failed: bool,
    /// The deadline of one worker: milliseconds, or a time such as 10m [default: 30m]
    #[arg(long, value_name = "MS", value_parser = parse_timeout, help_heading = "Limits")]
    timeout: Option<Duration>,
    /// Stop as incomplete rather than wait longer than this for a provider [default: 6h]
    #[arg(long, value_name = "TIME", value_parser = time::parse_duration, help_heading = "Limits")]
    max_wait: Option<Duration>,
    /// Stop as incomplete after this many launches
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..), help_heading = "Limits")]
    max_runs: Option<u64>,
    /// Stop as incomplete rather than spend more than this many US dollars
    #[arg(long, value_name = "USD", value_parser = parse_dollars, help_heading = "Limits")]
    max_cost: Option<f64>,
    /// Stop as incomplete rather than use more than this many tokens, such as 500k or 2M
    #[arg(long, value_name = "N", value_parser = parse_tokens, help_heading = "Limits")]
    max_tokens: Option<u64>,
    /// Stop as incomplete after this long, such as 90m
    #[arg(long, value_name = "TIME", value_parser = time::parse_duration, help_heading = "Limits")]
    max_duration: Option<Duration>,
    /// With `visible`, echo what workers print, prefixed by packet
    #[arg(long, value_name = "MODE", value_parser = one_of::<UiMode>(), help_heading = "Reviewer")]
    ui: Option<UiMode>,
}

impl RunFlags {
    pub fn overrides(&self, others: Overrides) -> Overrides {
        if let Some(millis @ ..1000) = self.timeout.map(|timeout| timeout.as_millis()) {
            terminal::warning(format!(
                "--timeout gives each worker {millis} ms; for seconds, write {millis}s"
            ));
        }
        Overrides {
            timeout: self.timeout,
            ui_mode: self.ui,
            max_wait: self.max_wait,
            max_runs: self.max_runs,
            max_cost: self.max_cost,
            max_tokens: self.max_tokens,
            max_duration: self.max_duration,
            ..others
        }
    }
}

pub fn parse_timeout(text: &str) -> Result<Duration, String> {
    let timeout = match text.parse::<f64>() {
        Ok(_) => time::parse_duration(text)? / 1000,
        Err(_) => time::parse_duration(text)?,
    };
    if timeout.as_millis() == 0 { Err("expected at least 1 ms".to_owned()) } else { Ok(timeout) }
}

fn parse_dollars(text: &str) -> Result<f64, &'static str> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok();
    amount
        .filter(|it| it.is_finite() && *it > 0.0)
        .ok_or("expected an amount above 0, such as 2.50")
}

fn parse_tokens(text: &str) -> Result<u64, &'static str> {
    let thousands = text.strip_suffix(['k', 'K']).map(|number| (number, 1e3));
    let millions = text.strip_suffix(['m', 'M']).map(|number| (number, 1e6));
    let (number, unit) = thousands.or(millions).unwrap_or((text, 1.0));
    let count = number.parse::<f64>().ok().map(|number| number * unit);
    let count = count.filter(|it| it.is_finite() && *it >= 1.0).map(|count| count as u64);
    count.ok_or("expected a number of tokens, such as 500000, 500k or 2M")
}
