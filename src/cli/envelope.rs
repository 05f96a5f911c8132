//! The JSON that a run prints.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use super::summary;
use crate::audit::Audit;
use crate::config::ProviderName;
use crate::contract::Spending;
use crate::contract::{AuditState, AuditStatus, Severity};
use crate::findings::Change;
use crate::report::{Basis, Gate, Report};

/// What a run prints when stdout is not a terminal.
#[derive(Serialize, JsonSchema)]
pub struct Envelope {
    contract_version: &'static str,
    /// The audit is done when its `status` is `complete`.
    audit_state: AuditState,
    selected_obligation: Option<String>,
    selected_executor: Option<String>,
    progress_made: bool,
    artifacts_written: Vec<String>,
    progress_summary: String,
    next_likely_step: Option<String>,
    handoff: Handoff,
    summary: Totals,
}

#[derive(Serialize, JsonSchema)]
struct Handoff {
    status: AuditStatus,
    repo_root: PathBuf,
    artifacts_dir: PathBuf,
    provider: Option<ProviderName>,
    summary: String,
    pending_obligations: Vec<String>,
    interactive_provider_hint: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct Totals {
    report_path: PathBuf,
    findings_path: PathBuf,
    review: Basis,
    /// Those that count; with `--only-new`, only the new and the regressed ones.
    findings: usize,
    findings_by_severity: BTreeMap<Severity, usize>,
    /// Of those, the ones that meet `--fail-on`.
    failing: usize,
    new: usize,
    regressed: usize,
    persisting: usize,
    resolved: usize,
    dismissed: usize,
    files_reviewed: usize,
    files_not_reviewed: usize,
    files_excluded: usize,
    /// What went wrong as the files were listed, and may have changed the scope.
    warnings: Vec<String>,
    usage: Spending,
}

impl Envelope {
    pub fn new(audit: &Audit, report: &Report, gate: Gate, state: AuditState) -> Self {
        let site = &audit.site;
        let scope = report.since.as_ref().map(summary::scope);
        let sentences = [Some(report.headline(gate)), scope, report.review.notice.clone()];
        let sentences = sentences.into_iter().flatten().collect::<Vec<_>>().join(" ");
        let written = [
            site.report.clone(),
            site.artifacts.findings(),
            site.artifacts.sarif(),
            site.artifacts.state(),
        ];
        let names = written.iter().filter_map(|path| path.file_name());
        Self {
            contract_version: "audit-code/v1alpha1",
            selected_obligation: Some(state.last_obligation.clone()),
            selected_executor: Some(state.last_executor.clone()),
            progress_made: report.usage.launches > 0,
            artifacts_written: names.map(|name| name.to_string_lossy().into_owned()).collect(),
            progress_summary: sentences.clone(),
            next_likely_step: state.pending_obligations().into_iter().next(),
            handoff: Handoff {
                status: state.status,
                repo_root: site.root.clone(),
                artifacts_dir: site.artifacts.folder().to_owned(),
                provider: audit.roster.lanes.first().map(|lane| lane.provider),
                summary: sentences,
                pending_obligations: state.pending_obligations(),
                interactive_provider_hint: summary::hint(report),
            },
            summary: Totals {
                report_path: site.report.clone(),
                findings_path: site.artifacts.findings(),
                review: report.review.clone(),
                findings: gate.counted(report).count(),
                findings_by_severity: report.severity_counts(gate),
                failing: gate.failing(report),
                new: report.count_of(Change::New),
                regressed: report.count_of(Change::Regressed),
                persisting: report.count_of(Change::Persisting),
                resolved: report.resolved.len(),
                dismissed: report.dismissed_count(),
                files_reviewed: report.coverage.reviewed.len(),
                files_not_reviewed: report.coverage.not_reviewed.len(),
                files_excluded: report.coverage.excluded.len(),
                warnings: report.warnings.clone(),
                usage: report.usage,
            },
            audit_state: state,
        }
    }
}
