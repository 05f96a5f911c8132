//! What a run's findings are held against besides the store: a baseline and the dismissals.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::Deserialize;

use crate::findings::{Defect, Dismissal, Entry, Standing};
use crate::report::Report;
use crate::support::files;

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
    let fix = "--baseline takes the audit-findings.json of an earlier run";
    let Baseline { contract_version, findings, resolved } = files::read_json(path).context(fix)?;
    ensure!(
        contract_version == Report::VERSION,
        "{} has the format {contract_version:?}, not {:?}; {fix}",
        path.display(),
        Report::VERSION
    );
    let listed = findings.into_iter().map(|defect| (Standing::of_listed(&defect), defect));
    let all = listed.chain(resolved.into_iter().map(|defect| (Standing::Resolved, defect)));
    Ok(all.map(|(standing, defect)| Entry::listed(defect, standing)).collect())
}
