//! Several providers at once.

use std::collections::BTreeMap;

use super::settings::{ProviderName, program};
use super::shape::NOT_BLANK;
use super::template::{arguments, variables};
use crate::contract::Tier;

section! {
    /// A provider and a model. What it does not set comes from the provider's own section.
    pub struct LaneSettings {
        /// Who reviews the code on this lane.
        pub provider: Option<ProviderName> = None,

        /// The model that its workers are asked to use.
        #[schemars(pattern(NOT_BLANK))]
        pub model: Option<String> = None,

        /// Lanes with the same account share their cooldowns and usage caps.
        #[schemars(pattern(NOT_BLANK))]
        pub account: Option<String> = None,

        /// The most workers that may run at once on this lane.
        #[schemars(range(min = 1))]
        pub parallel_workers: Option<u32> = None,

        /// The only packets that it takes, by their `model_hint`.
        #[schemars(length(min = 1))]
        pub tiers: Option<Vec<Tier>> = None,

        /// An agent's program.
        #[serde(deserialize_with = "program")]
        #[schemars(pattern(NOT_BLANK))]
        pub command: Option<String> = None,

        /// Arguments added to each launch of an agent, after those of its section.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub extra_args: Vec<String> = Vec::new(),

        /// A template's program and arguments.
        #[serde(deserialize_with = "arguments", skip_serializing_if = "Vec::is_empty")]
        #[schemars(length(min = 1), inner(pattern(NOT_BLANK)))]
        pub command_template: Vec<String> = Vec::new(),

        /// Environment variables for its workers, laid over those of its section.
        #[serde(deserialize_with = "variables")]
        pub env: BTreeMap<String, String> = BTreeMap::new(),
    }
}
