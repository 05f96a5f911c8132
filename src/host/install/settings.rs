//! Our entries in a host's JSON settings. The formats belong to others, so they stay loose.

use std::path::Path;

use anyhow::{Context, anyhow, bail, ensure};
use jsonc_parser::cst::{CstObject, CstRootNode};
use serde_json::{Map, Value};

use super::names::{PROGRAM, SERVER, mentions_this_tool};
use crate::support::jsonc::{self, SYNTAX};

pub struct Settings {
    /// The content for a new settings file: sections, each with an entry named [`SERVER`].
    pub whole: &'static str,
    /// The one section that is wanted, if not all are.
    pub only: Option<&'static str>,
    /// Whether to remove OpenCode's `command.audit-code`, because a user-level file replaces it.
    pub retires_command: bool,
}

impl Settings {
    pub fn new(whole: &'static str) -> Self {
        Self { whole, only: None, retires_command: false }
    }

    pub fn put(&self, text: &str) -> anyhow::Result<String> {
        if text.trim().is_empty() && self.only.is_none() {
            return Ok(self.whole.to_owned());
        }
        let edited = self.edit(text)?;
        // An edit goes to the first of two equal keys, and a host reads the last.
        ensure!(
            self.edit(&edited)? == edited,
            "it cannot be edited safely; look for a repeated key"
        );
        Ok(edited)
    }

    fn edit(&self, text: &str) -> anyhow::Result<String> {
        // The error quotes nothing, as these files hold keys.
        let invalid = |error: jsonc_parser::errors::ParseError| {
            let (line, column) = (error.line_display(), error.column_display());
            anyhow!("it is not valid JSON; correct line {line}, column {column}")
        };
        let present: Value = jsonc_parser::parse_to_serde_value(text, &SYNTAX).map_err(invalid)?;
        let document = CstRootNode::parse(text, &SYNTAX).map_err(invalid)?;
        let top = document.object_value_or_create().context("it must hold a JSON object")?;
        let wanted: Map<String, Value> = serde_json::from_str(self.whole)?;
        for (section, entries) in &wanted {
            let Some(ours) = entries[SERVER].as_object() else { continue };
            if self.only.is_none_or(|only| only == section) {
                put_entry(&top, section, &present[section][SERVER], ours)?;
            }
        }
        if self.retires_command
            && mentions_this_tool(&present["command"][PROGRAM].to_string())
            && let Some(command) = top.object_value("command").and_then(|it| it.get(PROGRAM))
        {
            command.remove();
        }
        Ok(document.to_string())
    }
}

/// Sets our keys of the entry. Any others, such as `env` or `model`, are the user's.
fn put_entry(
    top: &CstObject,
    section: &str,
    present: &Value,
    ours: &Map<String, Value>,
) -> anyhow::Result<()> {
    let differing: Vec<_> = ours.iter().filter(|&(key, value)| present[key] != *value).collect();
    if differing.is_empty() || starts_our_server(present) {
        return Ok(());
    }
    let shown = present.to_string();
    if !(present.is_null() || shown.contains(PROGRAM) || mentions_this_tool(&shown)) {
        bail!("{section}.{SERVER} is not audit-code's, which needs that name; rename it");
    }
    let repeated = top.properties().into_iter().filter_map(|it| it.decoded_name());
    ensure!(repeated.filter(|it| it == section).count() < 2, "{section} is there twice; join them");
    let entry = top
        .object_value_or_create(section)
        .and_then(|entries| entries.object_value_or_create(SERVER))
        .with_context(|| format!("{section} and its entries must be JSON objects"))?;
    for (key, value) in differing {
        match entry.get(key) {
            Some(property) => property.set_value(jsonc::input(value.clone())),
            None => drop(entry.append(key, jsonc::input(value.clone()))),
        }
    }
    Ok(())
}

/// The user may have given the program a path, or the server flags.
fn starts_our_server(entry: &Value) -> bool {
    let words = |key| match &entry[key] {
        Value::Array(words) => words.iter().filter_map(Value::as_str).collect(),
        word => Vec::from_iter(word.as_str()),
    };
    let line = [words("command"), words("args")].concat();
    line.iter().skip_while(|word| !Path::new(word).ends_with(PROGRAM)).any(|word| *word == "mcp")
}

#[cfg(test)]
mod tests {
    use super::*;

    const WHOLE: &str = r#"{"servers": {"auditor": {"command": "audit-code", "args": ["mcp"]}}}"#;

    fn put(text: &str) -> anyhow::Result<String> {
        Settings::new(WHOLE).put(text)
    }

    #[test]
    fn an_entry_that_the_user_has_tuned_is_kept() {
        let text = r#"{"servers":{"auditor":{"command":"/opt/audit-code","args":["mcp","-v"]}}}"#;
        assert_eq!(put(text).unwrap(), text);
    }

    #[test]
    fn an_entry_for_the_node_launcher_is_fixed_and_keeps_its_other_keys() {
        let with = |launch| format!(r#"{{"servers": {{"auditor": {{{launch}, "env": {{}}}}}}}}"#);
        let old = with(r#""command": "node", "args": [".audit-code/install/run-mcp-server.mjs"]"#);
        assert_eq!(put(&old).unwrap(), with(r#""command": "audit-code", "args": ["mcp"]"#));
    }

    #[test]
    fn a_file_of_comments_alone_keeps_them() {
        let edited = put("// later\n").unwrap();
        assert!(edited.starts_with("// later\n") && edited.contains("auditor"), "{edited}");
    }

    #[test]
    fn what_cannot_be_edited_safely_is_refused() {
        for (text, cause) in [
            ("{\n\"a\": 1\n\"b\": 2}", "not valid JSON"),
            ("[]", "must hold a JSON object"),
            (r#"{"servers": []}"#, "must be JSON objects"),
            (r#"{"servers": {}, "servers": {}}"#, "twice"),
            (r#"{"servers": {"auditor": {"command": "other"}}}"#, "rename it"),
        ] {
            let error = put(text).unwrap_err().to_string();
            assert!(error.contains(cause), "{text}: {error}");
        }
    }
}
