//! The JSON Schema of a config file.

use schemars::Schema;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, Transform};
use serde_json::{Value, json};

use super::settings::Settings;

/// Keys of auditor-lambda that are accepted with a note: the pointer to their section, and why.
const WITHOUT_EFFECT: &[(&str, &str, &str)] = &[
    ("", "agent_task_batch_size", "packet_target_lines sets the size of a packet"),
    ("", "block_quota", "limits are set under quota"),
    ("", "opentoken", "to wrap a worker's command, use subprocess_template"),
    ("/properties/quota", "probe", "limits are learned from real attempts"),
];

/// The schema, with no references: each key's rules stand at the key.
pub fn schema() -> Schema {
    let generator = SchemaSettings::draft2020_12().with(|it| it.inline_subschemas = true);
    let mut schema = generator.into_generator().into_root_schema_for::<Settings>();
    RecursiveTransform(allow_unsetting).transform(&mut schema);

    let mut add = |section: &str, name: &str, rules: Value| {
        if let Some(Value::Object(keys)) = schema.pointer_mut(&format!("{section}/properties")) {
            keys.insert(name.to_owned(), rules);
        }
    };
    add("", "$schema", json!({ "description": "Where an editor finds this schema." }));
    for (section, name, why) in WITHOUT_EFFECT {
        let description = format!("has no effect and can be removed; {why}");
        add(section, name, json!({ "description": description, "deprecated": true }));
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
