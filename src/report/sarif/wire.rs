//! The part of SARIF 2.1.0 that we write.

use serde::Serialize;

use crate::contract::{Confidence, Lens, Severity};
use crate::findings::{Change, Grounding, Verdict};

/// `Rules` and `Results` are lists of [`Rule`] and [`Alert`].
#[derive(Serialize)]
pub struct Log<Rules, Results> {
    #[serde(rename = "$schema")]
    pub schema: &'static str,
    pub version: &'static str,
    pub runs: [Run<Rules, Results>; 1],
}

#[derive(Serialize)]
pub struct Run<Rules, Results> {
    pub tool: Tool<Rules>,
    pub invocations: [Invocation; 1],
    pub results: Results,
}

#[derive(Serialize)]
pub struct Tool<Rules> {
    pub driver: Driver<Rules>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Driver<Rules> {
    pub name: &'static str,
    pub version: &'static str,
    pub semantic_version: &'static str,
    pub rules: Rules,
}

/// A `reportingDescriptor`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Rule {
    pub id: String,
    pub short_description: Message,
    pub full_description: Message,
    pub help: Message,
    pub default_configuration: Configuration,
    pub properties: RuleProperties,
}

#[derive(Serialize)]
pub struct Configuration {
    pub level: Level,
}

/// What GitHub code scanning reads.
#[derive(Serialize)]
pub struct RuleProperties {
    pub tags: Vec<String>,
    pub precision: Confidence,
    #[serde(flatten)]
    pub severity: GitHubSeverity,
}

#[derive(Serialize)]
pub enum GitHubSeverity {
    #[serde(rename = "security-severity")]
    Security(&'static str),
    #[serde(rename = "problem.severity")]
    Problem(&'static str),
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Level {
    Note,
    Warning,
    Error,
}

/// A `result`.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Alert<'a> {
    pub rule_id: &'a str,
    pub rule_index: usize,
    pub level: Level,
    pub message: Message,
    pub locations: Vec<Location<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub related_locations: Vec<Location<'a>>,
    pub partial_fingerprints: Fingerprints<'a>,
    pub baseline_state: BaselineState,
    /// This list is written even when empty, since SARIF wants it on every result of a run or on
    /// none.
    pub suppressions: Vec<Suppression>,
    pub properties: AlertProperties<'a>,
}

#[derive(Serialize)]
pub struct Fingerprints<'a> {
    /// GitHub reads only this fingerprint.
    #[serde(rename = "primaryLocationLineHash")]
    pub line_hash: &'a str,
    #[serde(rename = "auditCodeId/v1")]
    pub id: &'a str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub enum BaselineState {
    New,
    Unchanged,
}

#[derive(Serialize)]
pub struct Suppression {
    pub kind: &'static str,
    pub status: &'static str,
    pub justification: String,
}

#[derive(Serialize)]
pub struct AlertProperties<'a> {
    pub severity: Severity,
    pub lens: &'a Lens,
    pub reviewer: &'a str,
    pub grounding: Grounding,
    pub verdict: Verdict,
    pub change: Change,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Location<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<usize>,
    pub physical_location: PhysicalLocation<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct PhysicalLocation<'a> {
    pub artifact_location: ArtifactLocation,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub region: Option<Region<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ArtifactLocation {
    pub uri: String,
    pub uri_base_id: &'static str,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Region<'a> {
    pub start_line: u32,
    pub end_line: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snippet: Option<Snippet<'a>>,
}

#[derive(Serialize)]
pub struct Snippet<'a> {
    pub text: &'a str,
}

#[derive(Serialize)]
pub struct Message {
    pub text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub markdown: Option<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Invocation {
    pub execution_successful: bool,
    pub tool_execution_notifications: Vec<Notification>,
}

#[derive(Serialize)]
pub struct Notification {
    pub level: Level,
    pub message: Message,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locations: Vec<Location<'static>>,
}
