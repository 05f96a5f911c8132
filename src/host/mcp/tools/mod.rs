//! The tools. Each is the type of its arguments, and its doc comments are what a model reads.

mod packets;
mod queries;
mod steps;
mod tool;

use anyhow::Context;
use rmcp::model::{self, JsonObject, ToolAnnotations};

pub use self::tool::ServerState;
use self::tool::{Effect, ReportCapability, Tool};
use super::arguments;
use crate::support::text;

const TOOLS: [Entry; 12] = [
    Entry::of::<steps::StartAudit>(),
    Entry::of::<steps::ContinueAudit>(),
    Entry::of::<ReportCapability>(),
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

type Call = fn(&ServerState, JsonObject) -> anyhow::Result<JsonObject>;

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

fn call<T: Tool>(server: &ServerState, given: JsonObject) -> anyhow::Result<JsonObject> {
    let (tool, target_args) = arguments::parse::<T>(given)?;
    let _advancing = (T::EFFECT == Effect::Advances).then(|| server.advancing.lock());
    tool.call(server, &server.home.moved_to(target_args))
}
