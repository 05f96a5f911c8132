//! What a run prints at its end.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Serialize;

use crate::audit::Scope;
use crate::cli::exit::Exit;
use crate::cli::flags::common::Common;
use crate::cli::output::{summary, terminal};
use crate::contract::{AuditState, AuditStatus, Severity, Spending};
use crate::findings::Change;
use crate::host::{Commands, Handoff, PendingRun};
use crate::report::{Basis, Gate, Report, TestEvidence};
use crate::support::text;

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
    #[serde(skip_serializing_if = "Option::is_none")]
    tests: Option<TestEvidence>,
    /// What went wrong as the files were listed, and may have changed the scope.
    warnings: Vec<String>,
    usage: Spending,
}

/// Writes the handoff at a run's end, prints the result and chooses the exit code.
pub struct Reporter<'a> {
    pub common: &'a Common,
    pub commands: Commands,
    pub gate: Gate,
    pub has_imported: bool,
}

impl Reporter<'_> {
    /// Writes the handoff, and gives the exit code that the report calls for.
    pub fn record(
        &self,
        scope: &Scope,
        report: &Report,
        state: &AuditState,
        offer: Option<&PendingRun>,
    ) -> anyhow::Result<(Handoff, Exit)> {
        let (layout, gate) = (&scope.layout, self.gate);
        let sentences = [Some(report.scoped_headline(gate)), report.review.notice.clone()];
        let mut handoff = Handoff::new(layout, state, text::join(sentences.iter().flatten(), " "));
        handoff.provider = scope.lanes.all.first().map(|lane| lane.provider);
        handoff.interactive_provider_hint = summary::hint(report);
        let handoff = match offer {
            Some(offer) => handoff.offering(layout, offer, &self.commands),
            None => handoff.suggesting_imports(&self.commands),
        };
        handoff.write(layout, state)?;
        let exit = match state.status {
            _ if gate.failing(report) > 0 => Exit::Findings,
            AuditStatus::Complete => Exit::Success,
            AuditStatus::Active | AuditStatus::Blocked => Exit::Incomplete,
        };
        Ok((handoff, exit))
    }

    /// As [`Self::record`], and prints the result.
    pub fn tell(
        &self,
        scope: &Scope,
        report: &Report,
        state: AuditState,
        offer: Option<&PendingRun>,
    ) -> anyhow::Result<Exit> {
        let ((handoff, exit), gate) = (self.record(scope, report, &state, offer)?, self.gate);
        let mut envelope = Envelope::new(scope, report, gate, state, handoff);
        envelope.progress_made |= self.has_imported;
        self.common.emit(&envelope, |_| {
            let next = offer.map(|offer| {
                format!(
                    "\n{} Have a host run:\n  {}",
                    offer.summary(),
                    text::printable(&self.commands.next_step().line())
                )
            });
            terminal::fit(&summary::text(scope, report, gate)) + &next.unwrap_or_default()
        })?;
        Ok(exit)
    }
}

impl Envelope {
    fn new(
        scope: &Scope,
        report: &Report,
        gate: Gate,
        state: AuditState,
        handoff: Handoff,
    ) -> Self {
        let layout = &scope.layout;
        let written = [
            layout.report.clone(),
            layout.artifacts.findings(),
            layout.artifacts.sarif(),
            layout.artifacts.code_quality(),
            layout.artifacts.html(),
            layout.artifacts.state(),
        ];
        let names = written.iter().filter_map(|path| path.file_name());
        Self {
            contract_version: "audit-code/v1alpha1",
            selected_obligation: Some(state.last_obligation.clone()),
            selected_executor: Some(state.last_executor.clone()),
            progress_made: report.usage.launches > 0,
            artifacts_written: names.map(|name| name.to_string_lossy().into_owned()).collect(),
            progress_summary: handoff.summary.clone(),
            next_likely_step: state.pending_obligations().into_iter().next(),
            handoff,
            summary: Totals {
                report_path: layout.report.clone(),
                findings_path: layout.artifacts.findings(),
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
                tests: report.tests.clone(),
                warnings: report.warnings.clone(),
                usage: report.usage,
            },
            audit_state: state,
        }
    }
}
