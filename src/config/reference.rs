//! Renders `docs/configuration.md` from the schema of a config file.

use serde_json::Value;
use strum::{EnumMessage, VariantNames};

use super::{Placeholder, schema};
use crate::support::text;

const INTRODUCTION: &str = "\
# Configuration

<!-- Generated from the settings by `UPDATE_SCHEMAS=1 cargo test schemas`. -->

No config is needed, and [`config/examples/`](../config/examples) has files to start from. Flags win over `--config FILE`, which wins
over `.audit-artifacts/session-config.json`, and that over [the team's policy](scope.md#a-teams-policy). Objects merge key by key, a
list is replaced whole, and `null` restores a default.

A file is one JSON object of at most 1 MiB, and may have comments and trailing commas. It can name a program to run, so
[trust it as you would a script](security.md#the-artifacts-directory).

Errors are reported together, before anything is launched. An unknown key is only a warning, as is a bad value for
`parallel_workers`, a `prompt_flag` or anything under `quota`.

## Keys
";

const PLACEHOLDERS: &str = "
## Placeholders

In a `command_template`, a placeholder is replaced anywhere inside an argument, once: a value that itself holds braces stays as it is.
Any other `{word}` is an error. `${VAR}` is left alone, as are braces around anything but a word, such as `{}`, `{2}` and `{a,b}`. So
write awk's `{print}` as `{ print }`.

| Placeholder | Value |
|---|---|
";

pub fn markdown() -> String {
    let schema = schema();
    let mut page = INTRODUCTION.to_owned() + &table(schema.as_value());
    page += &sections(schema.as_value(), "");
    page += PLACEHOLDERS;
    for name in Placeholder::VARIANTS {
        let placeholder: Placeholder = name.parse().unwrap();
        let meaning = placeholder.get_documentation().expect("a placeholder has a doc comment");
        page += &format!("| `{{{placeholder}}}` | {meaning} |\n");
    }
    page
}

/// The keys of an object, with the rules of each.
fn keys(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object["properties"].as_object().into_iter().flatten()
}

/// The object with keys of its own that a key holds: alone, in a list, or under any name.
fn section_of(rules: &Value) -> Option<(&'static str, &Value)> {
    [("", rules), ("", &rules["items"]), (".<name>", &rules["additionalProperties"])]
        .into_iter()
        .find(|(_, object)| object["properties"].is_object())
}

/// Sections with the same keys share a heading.
fn sections(object: &Value, prefix: &str) -> String {
    let mut groups: Vec<(Vec<String>, &Value)> = Vec::new();
    for (key, rules) in keys(object) {
        let Some((suffix, section)) = section_of(rules) else { continue };
        let name = format!("{prefix}{key}{suffix}");
        match groups.iter_mut().find(|(_, it)| it["properties"] == section["properties"]) {
            Some((names, _)) => names.push(name),
            None => groups.push((vec![name], section)),
        }
    }
    let render = |(names, section): (Vec<String>, &Value)| {
        let heading = text::join(names.iter().map(|name| format!("`{name}`")), ", ");
        let inner = sections(section, &format!("{}.", names[0]));
        format!("\n## {heading}\n{}{inner}", table(section))
    };
    groups.into_iter().map(render).collect()
}

fn table(object: &Value) -> String {
    let row = |(key, rules): (&String, &Value)| {
        let meaning = rules["description"].as_str().unwrap_or_else(|| panic!("describe {key}"));
        let (kind, default, meaning) = (kind(rules), default(rules), meaning.replace('\n', " "));
        format!("| `{key}` | {kind} | {default} | {meaning} |\n")
    };
    let rows: String = keys(object).map(row).collect();
    format!("\n| Key | Value | Default | Meaning |\n|---|---|---|---|\n{rows}")
}

fn kind(rules: &Value) -> String {
    let described = rules["oneOf"].as_array().into_iter().flatten().map(|it| &it["const"]);
    let choices = rules["enum"].as_array().into_iter().flatten().chain(described);
    let choices = text::join(choices.filter_map(Value::as_str).map(|it| format!("`{it}`")), ", ");
    if !choices.is_empty() {
        return choices;
    }
    let types =
        rules["type"].as_array().map_or(std::slice::from_ref(&rules["type"]), Vec::as_slice);
    let word = |name: &Value| match name.as_str()? {
        "null" => None,
        "array" => Some(format!("list of {}", kind(&rules["items"]))),
        other => Some(other.to_owned()),
    };
    text::join(types.iter().filter_map(word), " or ")
}

fn default(rules: &Value) -> String {
    match &rules["default"] {
        Value::String(text) => format!("`{text}`"),
        value @ (Value::Number(_) | Value::Bool(_)) => format!("`{value}`"),
        _ => String::new(),
    }
}
