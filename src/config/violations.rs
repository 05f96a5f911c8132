//! Validates a config against its schema, and words each violation so that it names the fix.

use std::collections::HashMap;
use std::sync::LazyLock;

use jsonschema::error::ValidationErrorKind as Kind;
use jsonschema::{ValidationError, Validator};
use serde_json::Value;

use super::problem::{nearest, quote};
use super::schema::{WITHOUT_EFFECT, strict_schema};
use crate::support::text;

static SCHEMA: LazyLock<Value> = LazyLock::new(strict_schema);
static VALIDATOR: LazyLock<Validator> =
    LazyLock::new(|| jsonschema::validator_for(&SCHEMA).expect("the schema is a valid constant"));

pub enum Violation {
    UnknownKey(String),
    BadValue(String),
}

/// Returns the first violation at each place in `config`, by the place's JSON pointer.
pub fn violations(config: &Value) -> HashMap<String, Violation> {
    let mut found = HashMap::new();
    for error in VALIDATOR.iter_errors(config) {
        let (parent, _keyword) = error.schema_path().as_str().rsplit_once('/').unwrap_or_default();
        let (rules, place) = (SCHEMA.pointer(parent).unwrap_or_default(), error.instance_path());
        if let Kind::AdditionalProperties { unexpected } = error.kind() {
            for name in unexpected {
                let violation = Violation::UnknownKey(unknown_key(name, parent, rules));
                found.insert(place.join(name).to_string(), violation);
            }
        } else {
            let violation = || Violation::BadValue(bad_value(&error, rules));
            found.entry(place.to_string()).or_insert_with(violation);
        }
    }
    found
}

fn bad_value(error: &ValidationError, rules: &Value) -> String {
    let found = quote(error.instance());
    if let Some(expected) = rules["errorMessage"].as_str() {
        return format!("{expected}, found {found}");
    }
    if let Some(choices) = rules["enum"].as_array() {
        let names = || choices.iter().filter_map(Value::as_str);
        let near = error.instance().as_str().and_then(|word| nearest(word, names()));
        let hint = near.map(|name| format!("; did you mean \"{name}\"?")).unwrap_or_default();
        return format!("expected one of {}, found {found}{hint}", text::join(names(), ", "));
    }
    let expected = match error.kind() {
        Kind::Minimum { limit } => &format!("a number of at least {limit}"),
        Kind::ExclusiveMinimum { limit } => &format!("a number above {limit}"),
        Kind::Maximum { limit } => &format!("a number of at most {limit}"),
        Kind::MinItems { limit } => &format!("a list of {limit} or more items"),
        Kind::Pattern { .. } => "text that is not blank",
        Kind::Type { .. } => match rules["type"].as_str().or(rules["type"][0].as_str()) {
            Some("integer") => "a whole number, without quotes",
            Some("number") => "a number, without quotes",
            Some("string") => "text in double quotes",
            Some("boolean") => "true or false",
            Some("array") => "a list in [ ]",
            _ => "an object in { }",
        },
        _ => return error.masked_with(found).to_string(),
    };
    format!("expected {expected}, found {found}")
}

/// `section` is the schema of the object that holds the key, and `pointer` is where that schema is.
fn unknown_key(name: &str, pointer: &str, section: &Value) -> String {
    if let Some((.., why)) = WITHOUT_EFFECT.iter().find(|it| (it.0, it.1) == (pointer, name)) {
        return format!("has no effect and can be removed; {why}");
    }
    let siblings = || known_keys(section).map(|(known, _)| known);
    let last_part = name.rsplit('.').next().unwrap_or(name);
    let fix = match (nearest(name, siblings()), places_of(last_part, &SCHEMA).as_slice()) {
        (Some(known), []) => format!("did you mean \"{known}\"?"),
        (None, []) => format!("the keys here are {}", text::join(siblings(), ", ")),
        (_, places) => format!("did you mean {}?", places.join(" or ")),
    };
    format!("unknown key, ignored; {fix}")
}

fn known_keys(section: &Value) -> impl Iterator<Item = (&str, &Value)> {
    section["properties"].as_object().into_iter().flatten().map(|(name, rules)| (&**name, rules))
}

/// Each place where a key of this name is known, as the JSON that would put it there.
fn places_of(name: &str, section: &Value) -> Vec<String> {
    let entry = section.get("additionalProperties").map(|rules| ("<name>", rules));
    let mut places = Vec::new();
    for (known, rules) in known_keys(section).chain(entry) {
        let inside = if known == name { vec!["…".to_owned()] } else { places_of(name, rules) };
        places.extend(inside.iter().map(|value| format!("{{\"{known}\": {value}}}")));
    }
    places
}
