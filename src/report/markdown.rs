//! `audit-report.md`. It holds no time or cost, so the same store gives the same bytes.

use std::fmt::{Display, Formatter, Result};

use super::escape::{code, code_block, prose};
use super::{Gate, Report, Status, by_reason};
use crate::contract::Location;
use crate::findings::{Defect, WorkBlock};
use crate::support::text;

/// Of the excluded files, this many are named for each reason. The JSON report has them all.
const NAMED_EXCLUSIONS: usize = 10;

/// The first line of every report.
pub const MARKDOWN_MARKER: &str = "<!-- audit-tools/audit-report/v1 -->";

pub fn markdown(report: &Report) -> String {
    Markdown(report).to_string()
}

struct Markdown<'a>(&'a Report);

impl Display for Markdown<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let report = self.0;
        writeln!(out, "{MARKDOWN_MARKER}\n# Audit Report")?;
        summary(out, report)?;
        section(out, "Work Blocks", "There is nothing to mend.", &report.work_blocks, work_block)?;
        let none = match report.status {
            Status::Complete => "Nothing was found.",
            Status::Incomplete => "Nothing was found in the files that were reviewed.",
        };
        section(out, "Findings", none, report.standing(), finding)?;
        coverage(out, report)?;
        appendix(out, report)
    }
}

fn section<'a, T: 'a>(
    out: &mut Formatter,
    title: &str,
    if_empty: &str,
    items: impl IntoIterator<Item = &'a T>,
    show: fn(&mut Formatter, &T) -> Result,
) -> Result {
    writeln!(out, "\n## {title}")?;
    let mut items = items.into_iter().peekable();
    if items.peek().is_none() {
        writeln!(out, "\n{if_empty}")?;
    }
    items.try_for_each(|item| show(out, item))
}

fn summary(out: &mut Formatter, report: &Report) -> Result {
    let coverage = &report.coverage;
    if report.status == Status::Incomplete {
        writeln!(
            out,
            "\n> **{}** See [Not reviewed](#not-reviewed).",
            report.headline(Gate::default())
        )?;
    }
    if let Some(notice) = &report.review.notice {
        writeln!(out, "\n> {}", prose(notice))?;
    }
    for warning in &report.warnings {
        writeln!(out, "\n> **Warning:** {}", prose(warning))?;
    }
    writeln!(out, "\n## Summary\n")?;
    writeln!(out, "- Status: {}", report.status)?;
    writeln!(out, "- Findings: {}", report.standing().count())?;
    writeln!(out, "- Work blocks: {}", report.work_blocks.len())?;
    writeln!(out, "- Severity breakdown: {}", report.severity_breakdown(Gate::default()))?;
    writeln!(out, "- Fully audited files: {}", coverage.reviewed.len())?;
    writeln!(out, "- Files not reviewed: {}", coverage.not_reviewed.len())?;
    writeln!(out, "- Excluded non-auditable files: {}", coverage.excluded.len())
}

fn work_block(out: &mut Formatter, block: &WorkBlock) -> Result {
    let codes = |items: &[String]| text::join(items.iter().map(|item| code(item)), ", ");
    let depends_on =
        if block.depends_on.is_empty() { "none" } else { &block.depends_on.join(", ") };
    writeln!(out, "\n### {}\n", block.id)?;
    writeln!(out, "- Max severity: {}", block.max_severity)?;
    writeln!(out, "- Units: {}", codes(&block.unit_ids))?;
    writeln!(out, "- Owned files: {}", codes(&block.owned_files))?;
    writeln!(out, "- Findings: {}", block.finding_ids.join(", "))?;
    writeln!(out, "- Depends on: {depends_on}")?;
    writeln!(out, "- Rationale: {}", prose(&block.rationale))
}

fn finding(out: &mut Formatter, defect: &Defect) -> Result {
    let finding = &defect.finding;
    writeln!(out, "\n### {} — {}\n", finding.id, prose(&finding.title))?;
    writeln!(out, "- Severity: {}", finding.severity)?;
    writeln!(out, "- Confidence: {}", finding.confidence)?;
    writeln!(out, "- Lens: {}", finding.lens)?;
    let category = std::iter::once(&finding.category).chain(&finding.cwe).map(|it| prose(it));
    writeln!(out, "- Category: {}", text::join(category, ", "))?;
    writeln!(out, "- Files: {}", text::join(finding.affected_files.iter().map(place), ", "))?;
    writeln!(out, "- Reviewer: {} ({})", prose(&defect.reviewer), defect.grounding)?;
    writeln!(out, "- Summary: {}", prose(&finding.summary))?;
    for (label, value) in [("Impact", &finding.impact), ("Fix", &finding.remediation)] {
        value.iter().try_for_each(|value| writeln!(out, "- {label}: {}", prose(value)))?;
    }
    for (label, items) in [("Evidence", &finding.evidence), ("Reproduction", &finding.reproduction)]
    {
        if !items.is_empty() {
            writeln!(out, "- {label}:")?;
            items.iter().try_for_each(|item| writeln!(out, "  - {}", prose(item)))?;
        }
    }
    let quote = finding.affected_files.first().and_then(|location| location.quote.as_deref());
    quote.into_iter().try_for_each(|quote| writeln!(out, "\n{}", code_block(quote)))
}

fn place(location: &Location) -> String {
    code(&match (location.line_start, location.line_end) {
        (Some(start), Some(end)) if end > start => format!("{}:{start}-{end}", location.path),
        (Some(start), _) => format!("{}:{start}", location.path),
        (None, _) => location.path.clone(),
    })
}

fn coverage(out: &mut Formatter, report: &Report) -> Result {
    let coverage = &report.coverage;
    writeln!(out, "\n## Scope and Coverage\n")?;
    writeln!(
        out,
        "Reviewed, through every lens that each one needs: {}. A review can miss defects, so no \
         finding is not proof of none. `audit-findings.json` lists every file.",
        text::count(coverage.reviewed.len(), "file")
    )?;
    if !coverage.not_reviewed.is_empty() {
        writeln!(out, "\n### Not reviewed\n")?;
    }
    for (reason, paths) in by_reason(&coverage.not_reviewed) {
        writeln!(out, "- {}", prose(reason))?;
        paths.iter().try_for_each(|path| writeln!(out, "  - {}", code(path)))?;
    }
    if !coverage.excluded.is_empty() {
        writeln!(out, "\n### Excluded\n")?;
    }
    for (reason, paths) in by_reason(&coverage.excluded) {
        let named = text::join(paths.iter().take(NAMED_EXCLUSIONS).map(|path| code(path)), ", ");
        let more = if paths.len() > NAMED_EXCLUSIONS { ", …" } else { "" };
        writeln!(out, "- {} ({}): {named}{more}", prose(reason), paths.len())?;
    }
    Ok(())
}

fn appendix(out: &mut Formatter, report: &Report) -> Result {
    let mut ungrounded = report.findings.iter().filter(|defect| !defect.stands()).peekable();
    if ungrounded.peek().is_some() {
        writeln!(out, "\n## Appendix: Ungrounded Findings\n")?;
        writeln!(out, "The code that these point at is not in the file. They are not counted.")?;
    }
    ungrounded.try_for_each(|defect| finding(out, defect))
}
