//! Picks the whole findings out of text that holds no usable answer.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::scan::after_reasoning;
use crate::support::json::without_lone_surrogates;

static KEY: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#""task_id"\s*:\s*"(?<task>[^"]{1,300})"|"findings"\s*:\s*\["#).ok()
});

/// Each list of findings in `text`, as far as it goes, with the task that was named before it.
pub fn fragments(text: &str) -> Vec<Value> {
    // A model that finished its reasoning has had the chance to repeat what it meant.
    let text = without_lone_surrogates(after_reasoning(text).unwrap_or(text));
    let (mut fragments, mut task, mut at) = (Vec::new(), None, 0);
    while let Some(found) = KEY.as_ref().and_then(|key| key.captures_at(&text, at)) {
        at = found.get_match().end();
        if let Some(id) = found.name("task") {
            task = Some(id.as_str());
            continue;
        }
        let mut findings = Vec::new();
        loop {
            let mut values = serde_json::Deserializer::from_str(&text[at..]).into_iter::<Value>();
            let Some(Ok(finding @ Value::Object(_))) = values.next() else { break };
            findings.push(finding);
            at += values.byte_offset();
            at = text.len() - text[at..].trim_start().trim_start_matches(',').len();
        }
        fragments
            .extend((!findings.is_empty()).then(|| json!({"task_id": task, "findings": findings})));
    }
    fragments
}
