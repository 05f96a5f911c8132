//! `audit-report.codequality.json`, as GitLab's Code Quality widget reads it.

use std::io::{self, Write};
use std::path::Path;

use serde_json::{Value, json};

use super::Report;
use crate::contract::Severity;
use crate::findings::{Defect, path_of};
use crate::support::json::Lazy;
use crate::support::text;

/// `folder` leads from the top of the checkout to the audited root.
pub fn code_quality(report: &Report, folder: &Path, out: &mut impl Write) -> io::Result<()> {
    let issues = Lazy(|| report.active_findings().map(|defect| issue(defect, folder)));
    serde_json::to_writer(&mut *out, &issues)?;
    out.write_all(b"\n")
}

fn issue(defect: &Defect, folder: &Path) -> Value {
    let finding = &defect.finding;
    // GitLab needs a line, so a finding about a whole file is shown at its first.
    let line = finding.affected_files.first().and_then(|it| it.line_start).unwrap_or(1).max(1);
    let path = folder.join(path_of(finding).trim_start_matches('/'));
    json!({
        "description": text::printable(&text::squeeze(&finding.title)),
        "check_name": format!("audit-code/{}", finding.lens),
        "fingerprint": finding.id,
        "severity": match finding.severity {
            Severity::Critical => "blocker",
            Severity::High => "critical",
            Severity::Medium => "major",
            Severity::Low => "minor",
            Severity::Info => "info",
        },
        "location": {"path": path.to_string_lossy(), "lines": {"begin": line}},
    })
}
