//! The `quota` keys, and the limits that follow from them for a model.

use std::collections::BTreeMap;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::durations;
use super::models::KnownModel;
use super::provider::ProviderName;
use crate::contract::Prices;

section! {
    /// What is known of the provider's limits, and how boldly to approach them.
    pub struct QuotaSettings {
        /// Whether the number of workers adapts to throttles. If not, it is `parallel_workers`.
        /// Cooldowns hold either way.
        pub enabled: bool = true,

        /// Whether the number of workers may grow while all goes well.
        pub ramp_up_enabled: bool = true,

        /// The share of each known per-minute limit that may be used: above 0, and at most 1.
        #[schemars(range(max = 1), extend("exclusiveMinimum" = 0))]
        pub safety_margin: f64 = 0.8,

        /// The hours after which what earlier runs learned counts half.
        #[serde(rename = "empirical_half_life_hours", with = "durations::hours")]
        #[schemars(with = "f64", extend("exclusiveMinimum" = 0))]
        pub half_life: Duration = Duration::from_hours(24),

        /// How many workers start when nothing has been learned of the provider and model: a number
        /// or `"unlimited"`.
        pub first_contact_concurrency: Concurrency = Concurrency(3),

        /// Replaces `first_contact_concurrency` for model APIs, `claude-code`, `codex` and templates.
        pub unknown_hosted_concurrency: Option<Concurrency> = None,

        /// Replaces `first_contact_concurrency` for `opencode`, `local-subprocess` and `builtin`.
        pub unknown_local_concurrency: Option<Concurrency> = None,

        /// The context size of a model whose own is not known.
        #[schemars(range(min = 1))]
        pub default_context_tokens: u64 = 128_000,

        /// The tokens kept for the answer of a model whose output limit is not known.
        #[schemars(range(min = 1))]
        pub reserved_output_tokens: u64 = 4096,

        /// The most subagents that the agent which hosts an audit can run at once.
        #[schemars(range(min = 1))]
        pub host_active_subagent_limit: Option<u32> = None,

        /// Limits and prices, by the value of `model`, spelled the same. They override those in
        /// `config/models.toml`, which also match a name without its vendor or with a date.
        pub models: BTreeMap<String, ModelLimits> = BTreeMap::new(),
    }
}

section! {
    /// The limits of one model.
    pub struct ModelLimits {
        /// The size of the model's context.
        #[schemars(range(min = 1))]
        pub context_tokens: Option<u64> = None,

        /// The most tokens in one answer.
        #[schemars(range(min = 1))]
        pub output_tokens: Option<u64> = None,

        /// The requests that the account may make in a minute.
        #[schemars(range(min = 1))]
        pub requests_per_minute: Option<u64> = None,

        /// The tokens that the account may send in a minute.
        #[schemars(range(min = 1))]
        pub input_tokens_per_minute: Option<u64> = None,

        /// The tokens that the account may receive in a minute.
        #[schemars(range(min = 1))]
        pub output_tokens_per_minute: Option<u64> = None,

        /// The US dollars that a million input tokens cost.
        #[schemars(range(min = 0))]
        pub input_usd_per_million: Option<f64> = None,

        /// The US dollars that a million input tokens cost when they are read from the cache.
        #[schemars(range(min = 0))]
        pub cached_input_usd_per_million: Option<f64> = None,

        /// The US dollars that a million output tokens cost.
        #[schemars(range(min = 0))]
        pub output_usd_per_million: Option<f64> = None,
    }
}

/// A number of workers, or "unlimited".
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(extend("type" = ["integer", "string"], "minimum" = 1, "pattern" = "^unlimited$"))]
#[schemars(extend("errorMessage" = "expected a whole number of at least 1 or \"unlimited\""))]
pub struct Concurrency(pub u32);

impl<'de> Deserialize<'de> for Concurrency {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        // The schema lets through only a count or "unlimited".
        let workers = Value::deserialize(input)?.as_u64().and_then(|it| it.try_into().ok());
        Ok(Self(workers.unwrap_or(u32::MAX)))
    }
}

/// The limits that hold for a model, and where they come from.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
pub struct ResolvedLimits {
    pub context_tokens: u64,
    pub output_tokens: u64,
    pub requests_per_minute: Option<u64>,
    pub input_tokens_per_minute: Option<u64>,
    pub output_tokens_per_minute: Option<u64>,
    pub source: LimitSource,
    pub confidence: Confidence,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum LimitSource {
    ExplicitConfig,
    KnownMetadata,
    Default,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Confidence {
    High,
    Medium,
    Low,
}

impl QuotaSettings {
    /// How many workers start on a lane with no history; `u32::MAX` is "unlimited".
    pub fn opening_window(&self, provider: ProviderName) -> u32 {
        use ProviderName::*;
        let chosen = match provider {
            Builtin | LocalSubprocess | Opencode => self.unknown_local_concurrency,
            Auto | SubprocessTemplate | VscodeTask | ClaudeCode | Codex | AnthropicApi
            | OpenaiApi => self.unknown_hosted_concurrency,
        };
        chosen.unwrap_or(self.first_contact_concurrency).0
    }

    /// Each price comes from `models`, else from the table of known models.
    pub fn prices(&self, model: &str) -> Option<Prices> {
        let own = self.models.get(model).cloned().unwrap_or_default();
        let known = KnownModel::named(model).and_then(KnownModel::prices);
        let input = own.input_usd_per_million.or(known.map(|it| it.input))?;
        Some(Prices {
            input,
            cached_input: own
                .cached_input_usd_per_million
                .or(known.map(|it| it.cached_input))
                .unwrap_or(input),
            output: own.output_usd_per_million.or(known.map(|it| it.output)).unwrap_or(input),
        })
    }

    /// Each limit comes from `models`, else from the table of known models, else from the defaults.
    pub fn limits(&self, model: Option<&str>) -> ResolvedLimits {
        let configured = model.and_then(|model| self.models.get(model));
        let known = model.and_then(KnownModel::named).map(|it| (it.context, it.answer));
        let (source, confidence) = match (configured, known) {
            (Some(_), _) => (LimitSource::ExplicitConfig, Confidence::High),
            (None, Some(_)) => (LimitSource::KnownMetadata, Confidence::Medium),
            (None, None) => (LimitSource::Default, Confidence::Low),
        };
        let configured = configured.cloned().unwrap_or_default();
        let (context, output) =
            known.unwrap_or((self.default_context_tokens, self.reserved_output_tokens));
        ResolvedLimits {
            context_tokens: configured.context_tokens.unwrap_or(context),
            output_tokens: configured.output_tokens.unwrap_or(output),
            requests_per_minute: configured.requests_per_minute,
            input_tokens_per_minute: configured.input_tokens_per_minute,
            output_tokens_per_minute: configured.output_tokens_per_minute,
            source,
            confidence,
        }
    }
}
