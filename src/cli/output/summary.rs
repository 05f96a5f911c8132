//! A run's result, for people.

use strum::VariantArray;

use crate::audit::{Scope, blockers};
use crate::findings;
use crate::plan::ReviewerKind;
use crate::provider::agent::Agent;
use crate::report::{Gate, Report, Since, TestEvidence};
use crate::support::text;

const SHOWN_FINDINGS: usize = 10;

/// How to get a model's review, when an agent is installed and no model took part.
pub fn hint(report: &Report) -> Option<String> {
    let mut agents = Agent::VARIANTS.iter().filter(|_| report.review.kind == ReviewerKind::Rules);
    let agent = agents.find(|agent| which::which(agent.program()).is_ok())?;
    Some(format!(
        "{} is installed: --provider {} has it review the code.",
        agent.program(),
        agent.provider()
    ))
}

pub fn text(scope: &Scope, report: &Report, gate: Gate) -> String {
    let mut lines = vec![report.headline(gate)];
    lines.extend(gate.counted(report).take(SHOWN_FINDINGS).flat_map(|defect| {
        let finding = &defect.finding;
        [
            format!("  {:<8}  {}", finding.severity, text::clip(&finding.title, 68)),
            format!("{:12}{}  {}", "", findings::place_of(finding), finding.id),
        ]
    }));
    if let Some(more @ 1..) = gate.counted(report).count().checked_sub(SHOWN_FINDINGS) {
        lines.push(format!("  and {more} more"));
    }
    lines.extend(
        Some(report.changes()).filter(|it| !it.is_empty()).map(|it| format!("Changes: {it}")),
    );
    if let (Some(severity), failing @ 1..) = (gate.fail_on, gate.failing(report)) {
        lines.push(format!(
            "Failed: {} at or above --fail-on {severity}",
            text::count(failing, "finding")
        ));
    }
    if report.review.kind == ReviewerKind::Model && report.usage.launches > 0 {
        lines.push(format!("Launches: {}; {}", report.usage.launches, report.usage));
    }
    let mut left_out = std::collections::BTreeMap::new();
    let by_default = report
        .coverage
        .excluded
        .iter()
        .filter(|it| ["test", "third_party", "asset", "lfs_pointer"].contains(&&*it.reason));
    by_default.for_each(|it| *left_out.entry(&it.reason).or_insert(0) += 1);
    let counts =
        text::join(left_out.iter().map(|(reason, count)| format!("{count} {reason}")), ", ");
    lines.extend((!left_out.is_empty()).then(|| {
        format!("Not sent: {counts}; `audit-code explain PATH` says how to include a file")
    }));
    lines.extend(report.since.as_ref().map(Since::notice));
    lines.extend(report.tests.as_ref().map(TestEvidence::headline));
    lines.extend(blockers(report));
    lines.extend(report.review.notice.clone());
    lines.extend(hint(report));
    lines.push(format!("Report: {}", scope.layout.report.display()));
    text::join(lines.iter().map(|line| text::printable(line)), "\n")
}
