//! Which coding agents there are.

use crate::config::{AgentSettings, ProviderName, Settings};

/// In the order in which `auto` prefers them.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::VariantArray)]
#[derive(serde::Serialize, serde::Deserialize)]
pub enum Agent {
    ClaudeCode,
    Opencode,
    Codex,
}

impl Agent {
    pub fn of(provider: ProviderName) -> Option<Self> {
        <Self as strum::VariantArray>::VARIANTS.iter().copied().find(|it| it.provider() == provider)
    }

    pub fn provider(self) -> ProviderName {
        match self {
            Self::ClaudeCode => ProviderName::ClaudeCode,
            Self::Opencode => ProviderName::Opencode,
            Self::Codex => ProviderName::Codex,
        }
    }

    /// The name under which its makers install it.
    pub fn program(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude",
            Self::Opencode => "opencode",
            Self::Codex => "codex",
        }
    }

    /// The agent rejects a longer prompt, whatever the model's context.
    pub fn max_prompt_bytes(self) -> Option<u64> {
        match self {
            Self::ClaudeCode => Some(10_000_000),
            Self::Opencode => None,
            Self::Codex => Some(1 << 20),
        }
    }

    pub fn settings(self, settings: &Settings) -> &AgentSettings {
        match self {
            Self::ClaudeCode => &settings.claude_code,
            Self::Opencode => &settings.opencode,
            Self::Codex => &settings.codex,
        }
    }
}
