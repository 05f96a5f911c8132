//! Reads the user's own settings for an agent. Their formats belong to others, so they stay loose.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, anyhow};
use serde_json::{Map, Value};

use crate::support::files;

const MAX_BYTES: u64 = 16 << 20;

pub type Table = Map<String, Value>;

/// A missing file holds no settings. A broken one is an error, since the login or the endpoint
/// that it names would otherwise be replaced in silence.
pub fn read(path: &Path, parse: fn(&str) -> anyhow::Result<Table>) -> anyhow::Result<Table> {
    match files::read_text(path, MAX_BYTES) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            Ok(Table::new())
        }
        text => text
            .map_err(Into::into)
            .and_then(|text| parse(&text))
            .with_context(|| format!("cannot read the agent's settings; fix {}", path.display())),
    }
}

/// Comments are accepted. Like those of [`parse_toml`], errors quote no value: it may be a key.
pub fn parse_json(text: &str) -> anyhow::Result<Table> {
    match jsonc_parser::parse_to_serde_value(text, &Default::default()) {
        Ok(Value::Object(table)) => Ok(table),
        Ok(Value::Null) => Ok(Table::new()),
        Ok(_) => Err(anyhow!("not a JSON object")),
        Err(error) => Err(anyhow!("not valid JSON at line {}", error.line_display())),
    }
}

pub fn parse_toml(text: &str) -> anyhow::Result<Table> {
    toml::from_str(text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        anyhow!("not valid TOML at line {}", before.matches('\n').count() + 1)
    })
}

/// Merges tables key by key, at any depth. Any other value of `upper` replaces that of `lower`.
pub fn merge(lower: &mut Table, upper: Table) {
    for (key, value) in upper {
        match (lower.get_mut(&key), value) {
            (Some(Value::Object(lower)), Value::Object(upper)) => merge(lower, upper),
            (_, value) => drop(lower.insert(key, value)),
        }
    }
}

/// The entries of a value, if there is one and it is a table.
pub fn entries(table: Option<&Value>) -> impl Iterator<Item = (&String, &Value)> {
    table.and_then(Value::as_object).into_iter().flatten()
}
