//! What a run's findings are held against besides the store: a baseline and the dismissals.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::findings::{Defect, Dismissal, Entry, Standing};
use crate::report::Report;
use crate::support::files;

const MAX_DISMISSALS_BYTES: u64 = 64 << 20;

#[derive(Debug, Default)]
pub struct References {
    /// If present, changes are told against it and not against the accepted state.
    pub baseline: Option<Vec<Entry>>,
    pub dismissals: Vec<Dismissal>,
}

#[derive(Deserialize)]
struct Baseline {
    contract_version: String,
    findings: Vec<Defect>,
    #[serde(default)]
    resolved: Vec<Defect>,
}

/// Reads an earlier `audit-findings.json`.
pub fn read_baseline(path: &Path) -> anyhow::Result<Vec<Entry>> {
    let mend = "--baseline takes the audit-findings.json of an earlier run";
    let Baseline { contract_version, findings, resolved } = files::read_json(path).context(mend)?;
    ensure!(
        contract_version == Report::VERSION,
        "{} has the format {contract_version:?}, not {:?}; {mend}",
        path.display(),
        Report::VERSION
    );
    let listed = findings.into_iter().map(|defect| (Standing::of_listed(&defect), defect));
    let all = listed.chain(resolved.into_iter().map(|defect| (Standing::Resolved, defect)));
    Ok(all.map(|(standing, defect)| Entry::listed(defect, standing)).collect())
}

/// `.audit-dismissals.json`, which a team commits.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct Dismissals {
    pub version: u32,
    pub dismissals: Vec<Dismissal>,
}

impl Dismissals {
    pub const NAME: &str = ".audit-dismissals.json";
    const VERSION: u32 = 1;

    /// None, if there is no such file.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let read = match files::read_text(path, MAX_DISMISSALS_BYTES) {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Self { version: Self::VERSION, dismissals: Vec::new() });
            }
            read => read.map_err(anyhow::Error::from),
        };
        read.and_then(|text| Self::parse(&text))
            .with_context(|| format!("correct {}", path.display()))
    }

    pub fn parse(text: &str) -> anyhow::Result<Self> {
        let document: serde_json::Value =
            jsonc_parser::parse_to_serde_value(text, &Default::default())?;
        let version = document["version"].as_u64().unwrap_or_default();
        ensure!(version <= Self::VERSION.into(), "version {version} needs a newer audit-code");
        Ok(serde_path_to_error::deserialize(document)?)
    }
}
