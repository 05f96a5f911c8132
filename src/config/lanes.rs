//! Several providers at once.

use std::collections::BTreeMap;

use serde::de::Error;
use serde::{Deserialize, Deserializer};

use super::provider::{ProviderName, program};
use super::template::{NOT_BLANK, arguments, launcher, variables};
use crate::contract::Tier;

section! {
    /// A provider and a model. What it does not set comes from the provider's own section.
    pub struct LaneSettings {
        /// Who reviews the code on this lane; `builtin` cannot be one of several. What the lane does
        /// not set comes from this provider's section.
        pub provider: Option<ProviderName> = None,

        /// The model that its workers are asked to use.
        #[schemars(pattern(NOT_BLANK))]
        pub model: Option<String> = None,

        /// Lanes with the same account share their cooldowns and usage caps. Unset, it is the
        /// provider, or a template's command.
        #[schemars(pattern(NOT_BLANK))]
        pub account: Option<String> = None,

        /// The most workers that may run at once on this lane.
        #[schemars(range(min = 1))]
        pub parallel_workers: Option<u32> = None,

        /// The only tiers of packets that it takes. Each tier needs a lane.
        #[schemars(length(min = 1))]
        pub tiers: Option<Vec<Tier>> = None,

        /// A model API's address. With one, the lane takes neither the key nor the headers of its section.
        #[schemars(pattern(NOT_BLANK))]
        pub base_url: Option<String> = None,

        /// The name of the environment variable that holds a model API's key.
        #[schemars(pattern("^[A-Za-z_][A-Za-z0-9_]*$"))]
        pub api_key_env: Option<String> = None,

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

        /// A command that runs its workers elsewhere, such as `["ssh", "build-2"]`.
        #[serde(deserialize_with = "launcher", skip_serializing_if = "Vec::is_empty")]
        #[schemars(length(min = 1), inner(pattern(NOT_BLANK)))]
        pub launcher: Vec<String> = Vec::new(),

        /// Where the launcher finds `audit-code` on the far side.
        #[serde(deserialize_with = "plain_word")]
        #[schemars(pattern(NOT_BLANK))]
        pub remote_program: Option<String> = None,
    }
}

/// A word that means the same whether a launcher hands it to a shell, as ssh does, or not.
fn plain_word<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let word = Option::<String>::deserialize(input)?;
    let is_plain = |it: char| it.is_alphanumeric() || "/._-+@".contains(it);
    if word.as_ref().is_some_and(|word| word.starts_with('-') || !word.chars().all(is_plain)) {
        return Err(D::Error::custom(
            "a shell on the far side might misread it; give a path of letters, digits and /._-+@",
        ));
    }
    Ok(word)
}
