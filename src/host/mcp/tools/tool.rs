//! What a tool is, and the state that all of them share.

use std::num::NonZeroU32;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rmcp::model::JsonObject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::host::mcp::Target;

/// What the server keeps between calls.
pub struct ServerState {
    /// The audit that the server was started for.
    pub home: Target,
    capability: Mutex<Option<ReportCapability>>,
    /// Held by a call that needs the run lock, so that the next one waits instead of failing.
    pub advancing: Mutex<()>,
}

impl ServerState {
    pub fn new(home: Target) -> Self {
        Self { home, capability: Mutex::default(), advancing: Mutex::default() }
    }

    pub fn capability(&self) -> MutexGuard<'_, Option<ReportCapability>> {
        self.capability.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    const EFFECT: Effect;

    fn call(self, server: &ServerState, target: &Target) -> anyhow::Result<JsonObject>;
}

#[derive(PartialEq)]
pub enum Effect {
    Reads,
    /// Leaves an answer in a run's folder, for which no lock is needed.
    Submits,
    /// Changes the store, under the run lock.
    Advances,
}

/// Says what you can do with subagents, and returns the next step, fitted to that. It holds for
/// later calls too.
#[derive(Clone, Copy, Deserialize, JsonSchema)]
pub struct ReportCapability {
    /// Whether you can start subagents. If not, you are given one task at a time.
    pub can_dispatch_subagents: bool,
    /// Whether you can limit the tools that a subagent has.
    pub can_restrict_subagent_tools: Option<bool>,
    /// Whether you can choose a subagent's model.
    pub can_select_subagent_model: Option<bool>,
    /// The most subagents that you can run at once.
    pub max_active_subagents: Option<NonZeroU32>,
    /// The most packets in one step, if you can take a longer list than the usual.
    pub max_packets: Option<NonZeroU32>,
}
