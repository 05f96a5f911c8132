//! The names of the providers, and the sections of agents and model APIs.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize};

use super::template::{NOT_BLANK, variables};

section! {
    /// How an agent's command-line program is started.
    #[derive(serde::Serialize)]
    pub struct AgentSettings {
        /// The program: a name on PATH, or a path that starts with `.` or `/`, with no arguments or
        /// quotes. Unset, it is `claude`, `opencode` or `codex`.
        #[serde(deserialize_with = "program", skip_serializing_if = "Option::is_none")]
        #[schemars(pattern(NOT_BLANK))]
        pub command: Option<String> = None,

        /// Arguments added to each launch.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub extra_args: Vec<String> = Vec::new(),

        /// The agent's model, in the place of the top-level `model`.
        #[schemars(pattern(NOT_BLANK))]
        pub model: Option<String> = None,

        /// Environment variables that the agent gets, beside the few that it inherits.
        #[serde(deserialize_with = "variables")]
        pub env: BTreeMap<String, String> = BTreeMap::new(),

        /// Lets the agent use any tool without asking. An audit never needs it.
        pub dangerously_skip_permissions: bool = false,

        /// The flag that makes the agent answer one prompt and exit. Unset, it is the agent's own.
        #[schemars(pattern(NOT_BLANK))]
        pub prompt_flag: Option<String> = None,
    }
}

section! {
    /// How a model API is reached.
    pub struct ApiSettings {
        /// The server's address. Unset, it comes from the maker's usual variable, or is the maker's own.
        #[schemars(pattern(NOT_BLANK))]
        pub base_url: Option<String> = None,

        /// The name of the environment variable that holds the key. Unset, it is the maker's usual one.
        #[schemars(pattern("^[A-Za-z_][A-Za-z0-9_]*$"))]
        pub api_key_env: Option<String> = None,

        /// The provider's model, in the place of the top-level `model`.
        #[schemars(pattern(NOT_BLANK))]
        pub model: Option<String> = None,

        /// Headers that are added to each request.
        pub headers: BTreeMap<String, String> = BTreeMap::new(),
    }
}

/// Who reviews the code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum ProviderName {
    Auto,
    #[default]
    Builtin,
    LocalSubprocess,
    SubprocessTemplate,
    VscodeTask,
    ClaudeCode,
    Opencode,
    Codex,
    AnthropicApi,
    OpenaiApi,
}

pub(super) fn program<'de, D: Deserializer<'de>>(input: D) -> Result<Option<String>, D::Error> {
    let command = String::deserialize(input)?;
    let has_drive = matches!(command.as_bytes(), [b'A'..=b'Z' | b'a'..=b'z', b':', ..]);
    let is_path = has_drive || command.starts_with(['.', '/', '\\']);
    let fix = if command.trim() != command {
        "remove the white space around the program's name"
    } else if command.contains(['\r', '\n', '"', '\'', '`', '|', '&', ';', '<', '>']) {
        "no shell reads this; name only the program, with no quotes, line breaks or any of `|&;<>"
    } else if !is_path && command.contains(char::is_whitespace) {
        "name only the program here, and put its arguments in extra_args"
    } else if !is_path && command.contains(['/', '\\']) {
        "start a path with ./ or /"
    } else {
        return Ok(Some(command));
    };
    Err(D::Error::custom(fix))
}
