//! How an attempt ends.

use std::fmt;
use std::ops::AddAssign;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::text;

/// How an attempt ended.
#[derive(
    Debug,
    Clone,
    Copy,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Serialize,
    Deserialize,
    JsonSchema
)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Outcome {
    Success,
    RateLimited,
    Overloaded,
    Network,
    UsageCap,
    Auth,
    Billing,
    ConfigError,
    ContextTooLong,
    BadOutput,
    Crash,
    Timeout,
    Killed,
    RunCap,
    Refused,
}

impl Outcome {
    /// Whether the worker ran its course and failed, so that the packet may be the cause.
    pub fn may_be_the_packets_fault(self) -> bool {
        matches!(self, Self::BadOutput | Self::Crash | Self::Timeout | Self::RunCap | Self::Refused)
    }
}

/// An outcome, with what the worker said about it.
#[derive(Debug, Clone, PartialEq)]
pub struct Ending {
    pub outcome: Outcome,
    /// One line for people: the cause and, where it is known, the fix.
    pub detail: String,
    /// The wait that the provider stated.
    pub retry_after: Option<Duration>,
    /// The size of the model's context, if a prompt that was cut has shown it.
    pub context_tokens: Option<u64>,
    pub usage: Usage,
}

impl Ending {
    pub fn new(outcome: Outcome, detail: impl Into<String>) -> Self {
        Self {
            outcome,
            detail: detail.into(),
            retry_after: None,
            context_tokens: None,
            usage: Usage::default(),
        }
    }
}

/// What a provider reported as spent. A figure that it did not report is null, never 0.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Usage {
    /// All input, cached or not.
    pub input_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
    pub cost_usd: Option<f64>,
}

impl AddAssign for Usage {
    fn add_assign(&mut self, other: Self) {
        fn sum<T: Copy>(a: Option<T>, b: Option<T>, add: fn(T, T) -> T) -> Option<T> {
            a.zip(b).map(|(a, b)| add(a, b)).or(a).or(b)
        }
        self.input_tokens = sum(self.input_tokens, other.input_tokens, u64::saturating_add);
        self.output_tokens = sum(self.output_tokens, other.output_tokens, u64::saturating_add);
        self.cost_usd = sum(self.cost_usd, other.cost_usd, |a, b| (a + b).min(f64::MAX));
    }
}

impl Usage {
    pub fn tokens(&self) -> Option<u64> {
        [self.input_tokens, self.output_tokens].into_iter().flatten().reduce(u64::saturating_add)
    }
}

/// What one run launched and spent.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Spending {
    pub launches: u64,
    /// The sums of what was reported.
    #[serde(flatten)]
    pub usage: Usage,
    /// Launches that did work and reported no cost, so that `cost_usd` leaves them out.
    pub launches_without_cost: u64,
}

impl Spending {
    pub fn add(&mut self, outcome: Outcome, usage: Usage) {
        let did_work = outcome == Outcome::Success || usage.tokens().is_some_and(|count| count > 0);
        self.launches += 1;
        self.launches_without_cost += u64::from(did_work && usage.cost_usd.is_none());
        self.usage += usage;
    }
}

/// "1.2M tokens, $3.10".
impl fmt::Display for Spending {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.usage.tokens() {
            Some(tokens) => write!(out, "{} tokens, ", text::magnitude(tokens))?,
            None => out.write_str("tokens unknown, ")?,
        }
        match (self.usage.cost_usd, self.launches_without_cost) {
            (Some(cost), 0) => out.write_str(&text::dollars(cost)),
            (Some(cost), _) if cost > 0.0 => {
                write!(out, "{} and an unknown cost", text::dollars(cost))
            }
            _ => out.write_str("cost unknown"),
        }
    }
}
