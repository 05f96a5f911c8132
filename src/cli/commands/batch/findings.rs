//! `findings --batch`: the findings of every repository in a batch's index.

use std::path::{Path, PathBuf};

use anyhow::Context;
use serde::{Deserialize, Serialize};

use crate::audit::{Listing, Query, Triage};
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::support::{files, text};

pub(super) const DEFAULT_FOLDER: &str = ".audit-batch";

#[derive(Serialize, Deserialize)]
struct Index<T> {
    repositories: Vec<T>,
}

#[derive(Deserialize)]
struct Entry {
    name: String,
    root: PathBuf,
    report_path: Option<PathBuf>,
    error: Option<String>,
}

#[derive(Serialize)]
struct Listed<'a> {
    name: &'a str,
    /// Why the repository has no list.
    error: Option<String>,
    #[serde(flatten)]
    listing: Option<Listing<'a>>,
}

pub fn list_findings(
    common: &Common,
    query: &Query,
    describe: fn(&Listing) -> String,
) -> anyhow::Result<Exit> {
    let folder = common.artifacts_dir.as_deref().unwrap_or(Path::new(DEFAULT_FOLDER));
    let index: Index<Entry> = files::read_json(&folder.join("index.json"))
        .context("run `audit-code batch` here first, or give its --artifacts-dir")?;
    let folder = folder.canonicalize()?;
    let load = |entry: &Entry| {
        let report = entry
            .report_path
            .as_deref()
            .with_context(|| entry.error.clone().unwrap_or_default())?;
        Triage::load(&common.layout_at(
            &entry.root,
            Some(&match report.parent() {
                Some(own) if own.starts_with(&folder) && own != entry.root => own.to_owned(),
                _ => entry.root.join(crate::store::Artifacts::DEFAULT_NAME),
            }),
        )?)
    };
    let triages: Vec<_> = index.repositories.iter().map(load).collect();
    let mut repositories = Vec::new();
    for (Entry { name, .. }, triage) in index.repositories.iter().zip(&triages) {
        let listing = triage
            .as_ref()
            .map_err(|error| anyhow::anyhow!("{error:#}"))
            .and_then(|it| it.list(query));
        repositories.push(Listed {
            name,
            error: listing.as_ref().err().map(|error| format!("{error:#}")),
            listing: listing.ok(),
        });
    }
    let is_whole = repositories.iter().all(|it| it.error.is_none());
    let section = |Listed { name, error, listing }: &Listed| {
        let body = listing.as_ref().map_or_else(
            || text::printable(error.as_deref().unwrap_or_default()).into_owned(),
            describe,
        );
        format!("== {}\n{body}", text::printable(name))
    };
    common.emit(&Index { repositories }, |index| {
        text::join(index.repositories.iter().map(section), "\n\n")
    })?;
    Ok(if is_whole { Exit::Success } else { Exit::Incomplete })
}
