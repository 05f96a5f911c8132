//! `--baseline`: a snapshot that is read from an earlier `audit-findings.json`.

use std::path::Path;

use anyhow::{Context, ensure};
use serde::Deserialize;

use crate::findings::{Defect, Tracked};
use crate::report::Report;
use crate::support::files;

#[derive(Deserialize)]
struct Baseline {
    contract_version: String,
    findings: Vec<Defect>,
    #[serde(default)]
    resolved: Vec<Defect>,
}

pub fn read_baseline(path: &Path) -> anyhow::Result<Vec<Tracked>> {
    let fix = "--baseline takes the audit-findings.json of an earlier run";
    let Baseline { contract_version, findings, resolved } = files::read_json(path).context(fix)?;
    ensure!(
        contract_version == Report::VERSION,
        "{} has the format {contract_version:?}, not {:?}; {fix}",
        path.display(),
        Report::VERSION
    );
    let open = findings.into_iter().map(|defect| Tracked::new(defect, true));
    Ok(open.chain(resolved.into_iter().map(|defect| Tracked::new(defect, false))).collect())
}
