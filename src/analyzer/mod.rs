//! Reads what other analyzers have found: SARIF 2.1.0, or a plain list.

mod item;
mod locate;
mod plain;
mod sarif;

use std::path::Path;

use anyhow::{Context, bail};
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use item::name;
pub use item::{Analysis, Item};
pub use locate::Reference;

use crate::support::files;

const MAX_BYTES: u64 = 512 << 20;

pub fn read(path: &Path) -> anyhow::Result<Vec<Analysis>> {
    let read = || parse(&files::read_text(path, MAX_BYTES)?);
    read().with_context(|| format!("cannot import {}, so nothing was changed", path.display()))
}

pub fn parse(text: &str) -> anyhow::Result<Vec<Analysis>> {
    #[derive(Deserialize)]
    #[serde(expecting = "an object: a SARIF log, or one with `tool` and `results`")]
    struct Shape {
        runs: Option<IgnoredAny>,
        tool: Option<IgnoredAny>,
    }
    let analyses = match serde_json::from_str(text)? {
        Shape { runs: Some(_), .. } => sarif::analyses(typed(text)?)?,
        Shape { tool: Some(_), .. } => vec![plain::analysis(typed(text)?)],
        _ => bail!("it has neither `runs` nor `tool`; have the analyzer write SARIF 2.1.0"),
    };
    let named = |it: Analysis| Analysis { tool: name(&it.tool, "analyzer").to_lowercase(), ..it };
    Ok(analyses.into_iter().map(named).collect())
}

fn typed<T: DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    Ok(serde_path_to_error::deserialize(&mut serde_json::Deserializer::from_str(text))?)
}
