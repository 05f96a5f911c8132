//! The parts of SARIF 2.1.0 that say what was found, and where.

use std::collections::HashMap;

use anyhow::{Context, ensure};
use serde::Deserialize;
use serde_json::Value;

use super::Reference;
use super::item::{Analysis, Item, lens_for, severity_for};
use crate::contract::{Lens, Severity, weaknesses_in};
use crate::support::text;

/// Base ids may refer to each other, and a faulty log may do so in a circle.
const MAX_BASES: usize = 16;
/// Results share their rule's text, and a text may repeat an argument, so messages can be far larger
/// than their log. This is well above what is stored, so that secrets are masked before they are cut.
const MAX_MESSAGE_CHARS: usize = 16_000;

#[derive(Deserialize)]
pub struct Log {
    version: Option<String>,
    runs: Vec<Run>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Run {
    tool: Tool,
    /// The results are absent if the tool failed, which is not the same as finding nothing.
    results: Option<Vec<SarifResult>>,
    #[serde(default)]
    original_uri_base_ids: HashMap<String, ArtifactLocation>,
    #[serde(default)]
    artifacts: Vec<Artifact>,
    #[serde(default)]
    invocations: Vec<Invocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Invocation {
    execution_successful: Option<bool>,
}

#[derive(Deserialize)]
struct Tool {
    driver: Component,
    #[serde(default)]
    extensions: Vec<Component>,
}

#[derive(Deserialize)]
struct Component {
    name: String,
    rules: Option<Vec<Rule>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Rule {
    id: Option<String>,
    short_description: Option<Message>,
    message_strings: HashMap<String, Message>,
    default_configuration: Option<Configuration>,
    /// A property bag, whose shape is the tool's own.
    properties: Value,
}

#[derive(Deserialize)]
struct Configuration {
    level: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct RuleReference {
    id: Option<String>,
    index: Option<i64>,
    tool_component: Option<Box<RuleReference>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SarifResult {
    rule_id: Option<String>,
    rule_index: Option<i64>,
    /// Stands in for the two above.
    rule: RuleReference,
    kind: Option<String>,
    level: Option<String>,
    baseline_state: Option<String>,
    message: Message,
    locations: Vec<Location>,
    suppressions: Option<Vec<Suppression>>,
    properties: Value,
}

#[derive(Deserialize)]
struct Suppression {
    status: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Message {
    text: Option<String>,
    id: Option<String>,
    arguments: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Location {
    physical_location: Option<PhysicalLocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PhysicalLocation {
    artifact_location: Option<ArtifactLocation>,
    region: Option<Region>,
}

#[derive(Deserialize)]
struct Artifact {
    location: Option<ArtifactLocation>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ArtifactLocation {
    uri: Option<String>,
    uri_base_id: Option<String>,
    index: Option<i64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Region {
    start_line: Option<u32>,
    end_line: Option<u32>,
    snippet: Option<Message>,
}

pub fn analyses(log: Log) -> anyhow::Result<Vec<Analysis>> {
    let version = log.version.as_deref().unwrap_or("2.1.0");
    ensure!(version.starts_with("2."), "it is SARIF {version:?}; have the analyzer write 2.1.0");
    let analysis = |(index, run): (usize, &Run)| {
        let has_failed = run.invocations.iter().any(|it| it.execution_successful == Some(false));
        let results = run.results.as_ref().filter(|it| !(has_failed && it.is_empty()));
        let results = results.with_context(|| {
            format!("runs[{index}] has no results, as the analyzer did not finish; run it again")
        })?;
        let components = [&run.tool.driver].into_iter().chain(&run.tool.extensions);
        let rules = components.flat_map(|it| it.rules.iter().flatten());
        let rules: HashMap<_, _> = rules.filter_map(|it| Some((it.id.as_deref()?, it))).collect();
        let items = results.iter().filter(|it| it.is_open()).map(|it| run.item(it, &rules));
        Ok(Analysis { tool: run.tool.driver.name.clone(), items: items.collect() })
    };
    log.runs.iter().enumerate().map(analysis).collect()
}

impl SarifResult {
    fn is_open(&self) -> bool {
        let holds = |it: &Suppression| it.status.as_deref().is_none_or(|it| it == "accepted");
        !matches!(self.kind.as_deref(), Some("pass" | "notApplicable"))
            && self.baseline_state.as_deref() != Some("absent")
            && !self.suppressions.iter().flatten().any(holds)
    }
}

impl Run {
    fn item(&self, result: &SarifResult, rules: &HashMap<&str, &Rule>) -> Item {
        let unknown = Rule::default();
        let id = result.rule_id.as_ref().or(result.rule.id.as_ref());
        let by_id = id.map(String::as_str).and_then(|id| rules.get(id).copied());
        let extension =
            result.rule.tool_component.as_ref().and_then(|it| at(&self.tool.extensions, it.index));
        let by_index = || {
            at(
                extension.unwrap_or(&self.tool.driver).rules.as_ref()?,
                result.rule_index.or(result.rule.index),
            )
        };
        let rule = by_id.or_else(by_index).unwrap_or(&unknown);
        let bags = [&result.properties, &rule.properties];
        let tags = bags.iter().filter_map(|bag| bag["tags"].as_array()).flatten();
        let kinds = bags.iter().flat_map(|bag| [&bag["kind"], &bag["category"]]);
        let labels: Vec<_> = tags.chain(kinds).filter_map(Value::as_str).collect();
        let cwe = weaknesses_in(labels.iter().filter(|it| it.to_lowercase().contains("cwe")));
        let fallback = if cwe.is_empty() { Lens::Correctness } else { Lens::Security };
        let place = result.locations.iter().find_map(|it| it.physical_location.as_ref());
        let region = place.and_then(|place| place.region.as_ref());
        Item {
            file: place.and_then(|place| self.reference(place.artifact_location.as_ref()?)),
            rule: id.cloned().or(rule.id.clone()).unwrap_or_default(),
            message: message(&result.message, rule),
            lens: lens_for(&labels.join(" ")).unwrap_or(fallback),
            severity: severity(result, rule, !cwe.is_empty()),
            cwe,
            line_start: region.and_then(|region| region.start_line),
            line_end: region.and_then(|region| region.end_line),
            snippet: region.and_then(|region| region.snippet.as_ref()?.text.clone()),
        }
    }

    fn reference(&self, given: &ArtifactLocation) -> Option<Reference> {
        let listed = || at(&self.artifacts, given.index)?.location.as_ref();
        let location = Some(given).filter(|it| it.uri.is_some()).or_else(listed)?;
        let chain = std::iter::successors(Some(location), |location| {
            self.original_uri_base_ids.get(location.uri_base_id.as_ref()?)
        });
        Some(Reference::uris(chain.take(MAX_BASES).filter_map(|it| it.uri.clone()).collect()))
    }
}

fn at<T>(items: &[T], index: Option<i64>) -> Option<&T> {
    items.get(usize::try_from(index?).ok()?)
}

fn message(message: &Message, rule: &Rule) -> String {
    let listed = message.id.as_ref().and_then(|id| rule.message_strings.get(id));
    let texts = [Some(message), listed, rule.short_description.as_ref()];
    let template =
        texts.into_iter().flatten().find_map(|it| it.text.as_deref()).unwrap_or_default();
    fill_in(&text::clip(template, MAX_MESSAGE_CHARS), &message.arguments)
}

/// Replaces each `{0}` with its argument, until the message is as long as any that is kept.
fn fill_in(template: &str, arguments: &[String]) -> String {
    let mut pieces = template.split('{');
    let start = pieces.next().unwrap_or_default();
    let rest = pieces.flat_map(|piece| {
        let filled = piece.split_once('}').and_then(|(index, rest)| {
            Some([arguments.get(index.parse::<usize>().ok()?)?.as_str(), rest])
        });
        filled.unwrap_or(["{", piece])
    });
    std::iter::once(start).chain(rest).flat_map(str::chars).take(MAX_MESSAGE_CHARS).collect()
}

/// Linters call an unused import an error, so a level alone is severe only for a named weakness.
fn severity(result: &SarifResult, rule: &Rule, is_weakness: bool) -> Severity {
    let stated = |bag: &Value| match &bag["security-severity"] {
        Value::Null => severity_for(bag["issue_severity"].as_str()?),
        Value::String(text) => text.parse().ok().map(by_score).or_else(|| severity_for(text)),
        score => score.as_f64().map(by_score),
    };
    let configured = rule.default_configuration.as_ref().and_then(|it| it.level.as_deref());
    let by_level = match (result.level.as_deref().or(configured).unwrap_or("warning"), is_weakness)
    {
        ("error", true) => Severity::High,
        ("error", false) | ("warning", true) => Severity::Medium,
        ("warning", false) | ("note", true) => Severity::Low,
        _ => Severity::Info,
    };
    stated(&result.properties).or_else(|| stated(&rule.properties)).unwrap_or(by_level)
}

/// The bands of CVSS.
fn by_score(score: f64) -> Severity {
    match score {
        9.0.. => Severity::Critical,
        7.0.. => Severity::High,
        4.0.. => Severity::Medium,
        _ => Severity::Low,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_filled_in_up_to_a_limit() {
        assert_eq!(fill_in("a {0} {1} {b", &["é".into()]), "a é {1} {b");
        let flood = fill_in(&"{0}".repeat(5000), &["x".repeat(1 << 20)]);
        assert_eq!(flood.len(), MAX_MESSAGE_CHARS);
    }
}
