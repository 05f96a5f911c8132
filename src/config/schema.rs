//! The JSON Schema of a config file.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};

use super::settings::Settings;

/// These keys of auditor-lambda are accepted with a warning. Each row holds the pointer to the
/// section's schema, the key, and what replaces it.
pub const WITHOUT_EFFECT: &[(&str, &str, &str)] = &[
    ("", "agent_task_batch_size", "packet_target_lines sets the size of a packet"),
    ("", "block_quota", "limits are set under quota"),
    ("", "opentoken", "to wrap a worker's command, use subprocess_template"),
    ("/properties/quota", "probe", "limits are learned from real attempts"),
];

/// Returns the schema that editors get, which lists the keys without effect as deprecated.
#[cfg(test)]
pub fn schema() -> Schema {
    let mut schema = settings_schema();
    for (section, name, why) in WITHOUT_EFFECT {
        let description = format!("This key of auditor-lambda has no effect; {why}.");
        if let Some(keys) = schema.pointer_mut(&format!("{section}/properties")) {
            keys[name] = json!({ "description": description, "deprecated": true });
        }
    }
    schema
}

/// Returns the schema that files are checked against. It also rejects unknown keys, and integers
/// that are too large for their field.
pub fn strict_schema() -> Value {
    let mut schema = settings_schema();
    let tighten = |rules: &mut Schema| {
        if rules.get("properties").is_some() {
            rules.insert("additionalProperties".to_owned(), false.into());
        }
        let largest = match rules.get("format").and_then(Value::as_str) {
            Some("uint32") => u32::MAX.into(),
            Some("uint" | "uint64") => u64::MAX,
            _ => return,
        };
        rules.ensure_object().entry("maximum").or_insert(largest.into());
    };
    RecursiveTransform(tighten).transform(&mut schema);
    schema.into()
}

/// The schema has no references, so that the rules of each key stand at the key.
fn settings_schema() -> Schema {
    let generator = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let mut schema = generator.into_generator().into_root_schema_for::<Settings>();
    RecursiveTransform(allow_unsetting).transform(&mut schema);
    if let Some(keys) = schema.get_mut("properties") {
        keys["$schema"] =
            json!({ "description": "Where an editor finds the JSON Schema of this file." });
    }
    schema
}

/// Any key of an object may be `null`.
fn allow_unsetting(object: &mut Schema) {
    if let Some(Value::Object(keys)) = object.get_mut("properties") {
        keys.values_mut().for_each(allow_null);
    }
    if let Some(entry) = object.get_mut("additionalProperties") {
        allow_null(entry);
    }
}

fn allow_null(rules: &mut Value) {
    for (keyword, unset) in [("type", json!("null")), ("enum", Value::Null)] {
        match rules.get_mut(keyword) {
            Some(Value::Array(choices)) if !choices.contains(&unset) => choices.push(unset),
            Some(only @ Value::String(_)) => *only = json!([only.take(), unset]),
            _ => {}
        }
    }
}
