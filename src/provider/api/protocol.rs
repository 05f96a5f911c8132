//! The two protocols, and what differs between them.

use serde_json::Value;

use super::turn::{Question, RunTool, Turn};
use super::{anthropic, openai};
use crate::config::ProviderName;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Protocol {
    Messages,
    ChatCompletions,
}

impl Protocol {
    pub fn of(provider: ProviderName) -> Option<Self> {
        match provider {
            ProviderName::AnthropicApi => Some(Self::Messages),
            ProviderName::OpenaiApi => Some(Self::ChatCompletions),
            _ => None,
        }
    }

    /// The maker's address, the variables that name another, and those that hold a key.
    pub(super) fn conventions(
        self,
    ) -> (&'static str, &'static [&'static str], &'static [&'static str]) {
        match self {
            Self::Messages => (
                "https://api.anthropic.com",
                &["ANTHROPIC_BASE_URL"],
                &["ANTHROPIC_API_KEY", BEARER_VARIABLE],
            ),
            Self::ChatCompletions => (
                "https://api.openai.com/v1",
                &["OPENAI_BASE_URL", "OPENAI_API_BASE"],
                &["OPENAI_API_KEY"],
            ),
        }
    }

    pub(super) fn resource(self) -> &'static [&'static str] {
        match self {
            Self::Messages => &["messages"],
            Self::ChatCompletions => &["chat", "completions"],
        }
    }

    pub(super) fn body(self, question: &Question) -> anyhow::Result<Vec<u8>> {
        Ok(serde_json::to_vec(&match self {
            Self::Messages => anthropic::body(question)?,
            Self::ChatCompletions => openai::body(question)?,
        })?)
    }

    pub(super) fn on_event(self, event: &Value, turn: &mut Turn) {
        match self {
            Self::Messages => anthropic::on_event(event, turn),
            Self::ChatCompletions => openai::on_event(event, turn),
        }
    }

    /// The model's message, and the results of its calls.
    pub(super) fn follow_up(self, turn: Turn, run: RunTool) -> Vec<Value> {
        match self {
            Self::Messages => anthropic::follow_up(turn, run),
            Self::ChatCompletions => openai::follow_up(turn, run),
        }
    }
}

/// The variable for a token that goes in `Authorization`.
pub(super) const BEARER_VARIABLE: &str = "ANTHROPIC_AUTH_TOKEN";
