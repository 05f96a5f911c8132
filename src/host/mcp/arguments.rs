//! A tool's arguments: the schema that a client is shown, and the reading of what it sends.

use anyhow::{anyhow, bail};
use rmcp::model::JsonObject;
use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::target::TargetArgs;
use crate::support::text;

/// The schema of `T`'s fields and of those that every tool has.
pub fn schema<T: JsonSchema>() -> JsonObject {
    let properties = |schema: &mut JsonObject| match schema.remove("properties") {
        Some(Value::Object(properties)) => properties,
        _ => JsonObject::new(),
    };
    let mut schema = plain_schema::<T>();
    let mut all = properties(&mut schema);
    all.extend(properties(&mut plain_schema::<TargetArgs>()));
    schema.insert("properties".into(), all.into());
    schema
}

/// Model APIs each take their own subset of JSON Schema. References, unions and number formats
/// are outside some of them.
fn plain_schema<T: JsonSchema>() -> JsonObject {
    let settings = SchemaSettings::draft2020_12().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    let generator = settings.with_transform(RecursiveTransform(simplify)).into_generator();
    generator.into_root_schema_for::<T>().as_object().cloned().unwrap_or_default()
}

fn simplify(schema: &mut Schema) {
    for keyword in ["title", "format", "default"] {
        schema.remove(keyword);
    }
    // An enum with doc comments comes as one alternative for each of them.
    if let Some(Value::Array(alternatives)) = schema.remove("oneOf") {
        let names = alternatives.iter().flat_map(|it| {
            it.get("const").into_iter().chain(it["enum"].as_array().into_iter().flatten())
        });
        schema.insert("enum".into(), names.cloned().collect());
        schema.insert("type".into(), "string".into());
    }
    if let Some(Value::Array(values)) = schema.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    let types = schema.get("type").and_then(Value::as_array);
    if let Some(only) = types.and_then(|types| types.iter().find(|it| *it != "null")).cloned() {
        schema.insert("type".into(), only);
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = text::squeeze(description);
    }
}

/// An unknown name is an error: a misspelt filter must not read as no filter.
pub fn parse<T: DeserializeOwned + JsonSchema>(
    given: JsonObject,
) -> anyhow::Result<(T, TargetArgs)> {
    let given = normalize(given);
    let schema = schema::<T>();
    let known = schema.get("properties").and_then(Value::as_object).into_iter();
    let known: Vec<_> = known.flat_map(JsonObject::keys).collect();
    if let Some(name) = given.keys().find(|name| !known.contains(name)) {
        bail!("there is no argument {name:?}; this tool takes {}", text::join(known, ", "));
    }
    let given = Value::Object(given);
    Ok((read(&given)?, read(&given)?))
}

pub fn read<T: DeserializeOwned>(given: &Value) -> anyhow::Result<T> {
    serde_path_to_error::deserialize(given).map_err(|error| anyhow!("bad arguments: {error}"))
}

/// Puts the names in snake case. Models send null or "" for what they mean to leave out.
pub fn normalize(given: JsonObject) -> JsonObject {
    let meant = given.into_iter().filter(|(_, value)| !(value.is_null() || value == ""));
    meant.map(|(name, value)| (snake_case(&name), value)).collect()
}

fn snake_case(name: &str) -> String {
    let letters = name.chars().flat_map(|letter| {
        letter.is_ascii_uppercase().then_some('_').into_iter().chain([letter.to_ascii_lowercase()])
    });
    letters.collect()
}
