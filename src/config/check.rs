//! Walks one file beside the schema, keeping what is sound and reporting all the rest.

use std::path::Path;

use serde_json::{Map, Value, json};

use super::problem::{Problem, Problems, nearest};
use super::settings::Settings;
use super::shape;

/// The known keys of `document` that have valid values or are `null`.
pub fn sound_keys(
    file: &Path,
    document: Map<String, Value>,
    schema: &Value,
    problems: &mut Problems,
) -> Value {
    Walk { file, schema, problems, path: Vec::new() }.object(document, schema, IfInvalid::Fail)
}

/// Lays `upper` over `base` key by key, where `null` removes a key: a JSON merge patch.
pub fn lay_over(base: &mut Value, upper: Value) {
    let Value::Object(upper) = upper else {
        *base = upper;
        return;
    };
    let mut keys = match base.take() {
        Value::Object(keys) => keys,
        _ => Map::new(),
    };
    for (name, value) in upper {
        if value.is_null() {
            keys.remove(&name);
        } else {
            lay_over(keys.entry(name).or_insert(Value::Null), value);
        }
    }
    *base = Value::Object(keys);
}

/// A key whose schema has `"x-if-invalid": "warn"` passes that on to all the keys inside it.
#[derive(Clone, Copy)]
enum IfInvalid {
    Fail,
    Warn,
}

enum Step {
    Key(String),
    Item(usize),
}

struct Walk<'a> {
    file: &'a Path,
    schema: &'a Value,
    problems: &'a mut Problems,
    path: Vec<Step>,
}

impl Walk<'_> {
    fn value(&mut self, value: Value, rules: &Value, inherited: IfInvalid) -> Option<Value> {
        let if_invalid = if rules["x-if-invalid"] == "warn" { IfInvalid::Warn } else { inherited };
        let fault = match shape::conform(value, rules) {
            Ok(Value::Object(keys)) if is_section(rules) => {
                return Some(self.object(keys, rules, if_invalid));
            }
            Ok(Value::Array(items)) if rules["items"].is_object() => {
                return self.list(items, &rules["items"], if_invalid);
            }
            Ok(value) => match self.deserialize_alone(&value) {
                Ok(_) => return Some(value),
                Err(error) => error.to_string(),
            },
            Err(fault) => fault,
        };
        match if_invalid {
            IfInvalid::Fail => self.problems.errors.push(self.problem(fault)),
            IfInvalid::Warn => self.warn(format!("ignored: {fault}")),
        }
        None
    }

    fn object(&mut self, keys: Map<String, Value>, rules: &Value, if_invalid: IfInvalid) -> Value {
        let mut sound = Map::new();
        for (name, value) in keys {
            self.path.push(Step::Key(name.clone()));
            match rules["properties"].get(&name).or(rules.get("additionalProperties")) {
                None => self.warn(self.unknown_key(&name, rules)),
                Some(_) if value.is_null() => sound.extend([(name, value)]),
                Some(key) if key["deprecated"] == true => {
                    self.warn(key["description"].as_str().unwrap_or_default().to_owned());
                }
                Some(key) => sound.extend(self.value(value, key, if_invalid).map(|it| (name, it))),
            }
            self.path.pop();
        }
        Value::Object(sound)
    }

    /// A list with an item missing would mean something else, so it is kept whole or not at all.
    fn list(&mut self, items: Vec<Value>, rules: &Value, if_invalid: IfInvalid) -> Option<Value> {
        let mut checked = Vec::new();
        for (index, item) in items.into_iter().enumerate() {
            self.path.push(Step::Item(index));
            checked.push(self.value(item, rules, if_invalid));
            self.path.pop();
        }
        checked.into_iter().collect()
    }

    /// Applies the rules that a schema cannot state. Serde stops at its first error, so it is
    /// given a file that holds nothing but this value.
    fn deserialize_alone(&self, value: &Value) -> serde_json::Result<Settings> {
        serde_json::from_value(self.path.iter().rfold(value.clone(), |inner, step| match step {
            Step::Key(name) => json!({ name: inner }),
            Step::Item(_) => json!([inner]),
        }))
    }

    fn unknown_key(&self, name: &str, section: &Value) -> String {
        let beside = || known_keys(section).map(|(known, _)| known);
        let last_part = name.rsplit('.').next().unwrap_or(name);
        let fix = match (nearest(name, beside()), places_of(last_part, self.schema).as_slice()) {
            (Some(known), []) => format!("did you mean \"{known}\"?"),
            (None, []) => format!("the keys here are {}", beside().collect::<Vec<_>>().join(", ")),
            (_, places) => format!("did you mean {}?", places.join(" or ")),
        };
        format!("unknown key, ignored; {fix}")
    }

    fn warn(&mut self, message: String) {
        self.problems.warnings.push(self.problem(message));
    }

    fn problem(&self, message: String) -> Problem {
        let steps = self.path.iter().enumerate().map(|(depth, step)| match step {
            Step::Key(name) if name.is_empty() => "\"\"".to_owned(),
            Step::Key(name) if depth == 0 => name.clone(),
            Step::Key(name) => format!(".{name}"),
            Step::Item(index) => format!("[{index}]"),
        });
        Problem::new(self.file, steps.collect::<String>(), message)
    }
}

fn is_section(rules: &Value) -> bool {
    rules["properties"].is_object() || rules["additionalProperties"].is_object()
}

fn known_keys(section: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let keys = section["properties"].as_object().into_iter().flatten();
    keys.filter(|(_, rules)| rules["deprecated"] != true).map(|(name, rules)| (&**name, rules))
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
