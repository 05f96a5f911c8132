//! The tools. Each is the type of its arguments, and its doc comments are what a model reads.

mod packets;
mod queries;
mod steps;

use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Context;
use rmcp::model::{self, JsonObject, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;

use super::{Target, arguments};
use crate::support::text;

const TOOLS: [Entry; 12] = [
    Entry::of::<steps::StartAudit>(),
    Entry::of::<steps::ContinueAudit>(),
    Entry::of::<steps::ReportCapability>(),
    Entry::of::<packets::GetPacket>(),
    Entry::of::<packets::SubmitPacket>(),
    Entry::of::<steps::MergeAndIngest>(),
    Entry::of::<steps::ImportResults>(),
    Entry::of::<steps::ImportRuntimeUpdates>(),
    Entry::of::<queries::GetStatus>(),
    Entry::of::<queries::ListFindings>(),
    Entry::of::<queries::ExplainTask>(),
    Entry::of::<queries::ValidateArtifacts>(),
];

/// What the server keeps between calls.
pub struct Session {
    /// The audit that the server was started for.
    pub home: Target,
    capability: Mutex<Option<steps::ReportCapability>>,
    /// Held by a call that needs the run lock, so that the next one waits instead of failing.
    turn: Mutex<()>,
}

impl Session {
    pub fn new(home: Target) -> Self {
        Self { home, capability: Mutex::default(), turn: Mutex::default() }
    }

    fn capability(&self) -> MutexGuard<'_, Option<steps::ReportCapability>> {
        self.capability.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &'static str;
    const EFFECT: Effect;

    fn call(self, session: &Session, target: &Target) -> anyhow::Result<JsonObject>;
}

#[derive(PartialEq)]
enum Effect {
    Reads,
    /// Leaves an answer in a run's folder, for which no lock is needed.
    Submits,
    /// Changes the store, under the run lock.
    Advances,
}

type Call = fn(&Session, JsonObject) -> anyhow::Result<JsonObject>;

struct Entry {
    name: &'static str,
    describe: fn() -> model::Tool,
    call: Call,
}

impl Entry {
    const fn of<T: Tool>() -> Self {
        Self { name: T::NAME, describe: describe::<T>, call: call::<T> }
    }
}

pub fn list() -> Vec<model::Tool> {
    TOOLS.iter().map(|tool| (tool.describe)()).collect()
}

pub fn find(name: &str) -> anyhow::Result<Call> {
    TOOLS.iter().find(|tool| tool.name == name).map(|tool| tool.call).with_context(|| {
        let names = text::join(TOOLS.iter().map(|tool| tool.name), ", ");
        format!("there is no tool {name:?}; the tools are {names}")
    })
}

fn describe<T: Tool>() -> model::Tool {
    let mut schema = arguments::schema::<T>();
    let description = schema.remove("description").unwrap_or_default();
    // No tool changes a source file or discards a stored review, and none launches an agent.
    let annotations = ToolAnnotations::new()
        .read_only(T::EFFECT == Effect::Reads)
        .destructive(false)
        .idempotent(T::EFFECT != Effect::Advances)
        .open_world(false);
    model::Tool::new(T::NAME, description.as_str().unwrap_or_default().to_owned(), schema)
        .with_annotations(annotations)
}

fn call<T: Tool>(session: &Session, given: JsonObject) -> anyhow::Result<JsonObject> {
    let (tool, place) = arguments::parse::<T>(given)?;
    let _turn = (T::EFFECT == Effect::Advances).then(|| session.turn.lock());
    tool.call(session, &session.home.moved_to(place))
}
