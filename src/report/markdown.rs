//! `audit-report.md`. It holds no time or cost, so the same store gives the same bytes.

use std::collections::{BTreeMap, HashMap};
use std::fmt::{Display, Formatter, Result};

use strum::VariantArray;

use super::escape::{cell, code, code_block, prose};
use super::{Comparison, Gate, Report, Status, by_reason};
use crate::contract::Location;
use crate::findings::{Change, Defect, Grounding, Verdict, WorkBlock, place_of};
use crate::support::text;

/// Of the excluded files, this many are named for each reason. The JSON report has them all.
const NAMED_EXCLUSIONS: usize = 10;
const TOP_FINDINGS: usize = 10;

/// The first line of every report.
pub const MARKDOWN_MARKER: &str = "<!-- audit-tools/audit-report/v1 -->";

pub fn markdown(report: &Report) -> impl Display {
    Markdown(report)
}

struct Markdown<'a>(&'a Report);

/// Why a finding does not count.
#[derive(Clone, Copy, PartialEq, strum::Display, strum::VariantArray)]
enum NotCounted {
    Ungrounded,
    Refuted,
    Dismissed,
}

impl NotCounted {
    fn of(defect: &Defect) -> Option<Self> {
        match defect {
            Defect { dismissed: Some(_), .. } => Some(Self::Dismissed),
            Defect { grounding: Grounding::Ungrounded, .. } => Some(Self::Ungrounded),
            Defect { verdict: Verdict::Refuted, .. } => Some(Self::Refuted),
            _ => None,
        }
    }

    fn findings(self, report: &Report) -> impl Iterator<Item = &Defect> {
        report.findings.iter().filter(move |defect| Self::of(defect) == Some(self))
    }
}

impl Display for Markdown<'_> {
    fn fmt(&self, out: &mut Formatter) -> Result {
        let report = self.0;
        writeln!(out, "{MARKDOWN_MARKER}\n# Audit Report")?;
        verdict(out, report)?;
        summary(out, report)?;
        changes(out, report)?;
        work_blocks(out, report)?;
        let none = match report.status {
            Status::Complete => "Nothing was found.",
            Status::Incomplete => "Nothing was found in the files that were reviewed.",
        };
        let own = report.active_findings().filter(|it| it.finding.introduced != Some(false));
        let older = report.older_findings().next().map(|_| report.older_findings());
        section(
            out,
            "Findings",
            older.as_ref().map_or(none, |_| "The change introduces none."),
            own,
            finding,
        )?;
        older
            .into_iter()
            .try_for_each(|older| section(out, "Older Findings", "", older, finding))?;
        test_suite(out, report)?;
        appendices(out, report)?;
        coverage(out, report)
    }
}

fn section<'a, T: 'a>(
    out: &mut Formatter,
    title: &str,
    if_empty: &str,
    items: impl IntoIterator<Item = &'a T>,
    show: impl Fn(&mut Formatter, &T) -> Result,
) -> Result {
    writeln!(out, "\n## {title}")?;
    let mut items = items.into_iter().peekable();
    if items.peek().is_none() {
        writeln!(out, "\n{if_empty}")?;
    }
    items.try_for_each(|item| show(out, item))
}

/// The result, what qualifies it, and the most severe findings.
fn verdict(out: &mut Formatter, report: &Report) -> Result {
    let gap = if report.status == Status::Incomplete {
        " See [Not reviewed](#not-reviewed)."
    } else {
        ""
    };
    writeln!(out, "\n> **{}**{gap}", prose(&report.headline(Gate::default())))?;
    if let Some(since) = &report.since {
        writeln!(out, "\n> {}", prose(&since.notice()))?;
    }
    if let Some(notice) = &report.review.notice {
        writeln!(out, "\n> {}", prose(notice))?;
    }
    for warning in &report.warnings {
        writeln!(out, "\n> **Warning:** {}", prose(warning))?;
    }
    let mut top: Vec<_> = report.active_findings().collect();
    top.sort_by_key(|it| it.finding.introduced == Some(false));
    if !top.is_empty() {
        writeln!(out, "\n| Severity | Finding | Place | Id |\n|---|---|---|---|")?;
    }
    for Defect { finding, .. } in top.iter().take(TOP_FINDINGS) {
        let cells =
            [&finding.severity.to_string(), &finding.title, &place_of(finding), &finding.id];
        writeln!(out, "| {} |", text::join(cells.map(|it| cell(it)), " | "))?;
    }
    match top.len().saturating_sub(TOP_FINDINGS) {
        0 => Ok(()),
        more => writeln!(out, "\nAnd {more} more, under [Findings](#findings)."),
    }
}

fn summary(out: &mut Formatter, report: &Report) -> Result {
    let coverage = &report.coverage;
    writeln!(out, "\n## Summary\n")?;
    report.commit.iter().try_for_each(|commit| writeln!(out, "- Commit: {}", prose(commit)))?;
    writeln!(out, "- Status: {}", report.status)?;
    writeln!(out, "- Findings: {}", report.active_findings().count())?;
    writeln!(out, "- Work blocks: {}", report.work_blocks.len())?;
    writeln!(out, "- Severity breakdown: {}", report.severity_breakdown(Gate::default()))?;
    for kind in NotCounted::VARIANTS {
        match kind.findings(report).count() {
            0 => {}
            count => writeln!(out, "- {kind}, and not counted: {count}")?,
        }
    }
    report.tests.iter().try_for_each(|tests| writeln!(out, "- Tests: {}", tests.outcome))?;
    writeln!(out, "- Fully audited files: {}", coverage.reviewed.len())?;
    writeln!(out, "- Files not reviewed: {}", coverage.not_reviewed.len())?;
    writeln!(out, "- Excluded non-auditable files: {}", coverage.excluded.len())
}

/// This section is left out if nothing changed, so that an idle run leaves the report as it was.
fn changes(out: &mut Formatter, report: &Report) -> Result {
    let with = |change| report.arrivals(change).collect::<Vec<_>>();
    let unaccepted =
        report.active_findings().filter(|it| report.still_unaccepted.contains(&it.finding.id));
    let mut lists = vec![
        ("New", with(Change::New)),
        ("Regressed", with(Change::Regressed)),
        ("Still unaccepted", unaccepted.collect()),
        ("Resolved", report.resolved.iter().collect()),
    ];
    lists.retain(|(_, defects)| !defects.is_empty());
    if report.is_first_audit || report.since.is_some() || lists.is_empty() {
        return Ok(());
    }
    let reference = match report.compared_with {
        Comparison::AcceptedState => "the last accepted audit",
        Comparison::Baseline => "the baseline",
    };
    writeln!(out, "\n## What Changed\n\nSince {reference}: {}.", report.changes())?;
    for (title, defects) in lists {
        writeln!(out, "\n### {title} ({})\n", defects.len())?;
        defects.into_iter().try_for_each(|defect| mention(out, defect))?;
    }
    Ok(())
}

/// A finding in one line.
fn mention(out: &mut Formatter, Defect { finding, .. }: &Defect) -> Result {
    let (id, place, title) = (prose(&finding.id), code(&place_of(finding)), prose(&finding.title));
    writeln!(out, "- {id}, {}, {place}: {title}", finding.severity)
}

fn work_blocks(out: &mut Formatter, report: &Report) -> Result {
    let ranked = report.findings.iter().enumerate();
    let by_id: HashMap<_, _> = ranked.map(|(rank, it)| (&it.finding.id, (rank, it))).collect();
    section(out, "Work Blocks", "There is nothing to fix.", &report.work_blocks, |out, block| {
        let members = block.finding_ids.iter().filter_map(|id| by_id.get(id).copied());
        work_block(out, block, members.collect::<BTreeMap<_, _>>().into_values())
    })
}

fn work_block<'a>(
    out: &mut Formatter,
    block: &WorkBlock,
    members: impl Iterator<Item = &'a Defect>,
) -> Result {
    let codes = |items: &[String]| text::join(items.iter().map(|item| code(item)), ", ");
    let depends_on =
        if block.depends_on.is_empty() { "none" } else { &block.depends_on.join(", ") };
    writeln!(out, "\n### {}\n", block.id)?;
    writeln!(out, "- Max severity: {}", block.max_severity)?;
    writeln!(out, "- Units: {}", codes(&block.unit_ids))?;
    writeln!(out, "- Owned files: {}", codes(&block.owned_files))?;
    writeln!(out, "- Findings:")?;
    for Defect { finding, .. } in members {
        writeln!(
            out,
            "  - {} ({}, {})",
            prose(&finding.title),
            finding.severity,
            prose(&finding.id)
        )?;
    }
    writeln!(out, "- Depends on: {depends_on}")?;
    writeln!(out, "- Rationale: {}", prose(&block.rationale))
}

pub(super) fn finding(out: &mut Formatter, defect: &Defect) -> Result {
    let finding = &defect.finding;
    writeln!(out, "\n### {} — {}\n", prose(&finding.id), prose(&finding.title))?;
    writeln!(out, "- Severity: {}", finding.severity)?;
    writeln!(out, "- Confidence: {}", finding.confidence)?;
    writeln!(out, "- Lens: {}", finding.lens)?;
    writeln!(out, "- Category: {}", prose(&finding.category))?;
    if !finding.cwe.is_empty() {
        writeln!(out, "- CWE: {}", prose(&finding.cwe.join(", ")))?;
    }
    writeln!(out, "- Files: {}", text::join(finding.affected_files.iter().map(place), ", "))?;
    if !defect.owners.is_empty() {
        writeln!(out, "- Owners: {}", text::join(defect.owners.iter().map(|it| code(it)), ", "))?;
    }
    defect
        .first_seen
        .iter()
        .try_for_each(|it| writeln!(out, "- First seen: {}", prose(&it.to_string())))?;
    let checked = match defect.grounding {
        Grounding::Grounded => "its quote is at these lines",
        Grounding::Relocated => "its quote was found nearby, and the lines were corrected",
        Grounding::Unquoted => "it quotes no code that could be checked",
        Grounding::Ungrounded => "its quote is not in the file",
    };
    writeln!(out, "- Reviewer: {} ({}: {checked})", prose(&defect.reviewer), defect.grounding)?;
    let verifier = defect.verified_by.as_deref().map(|it| format!(" ({})", prose(it)));
    let reason = defect.verdict_reason.as_deref().map(|it| format!(": {}", prose(it)));
    let reason = reason.unwrap_or(": no second reviewer has checked it".to_owned());
    let detail = verifier.unwrap_or_default() + &reason;
    writeln!(out, "- Verdict: {}{detail}", defect.verdict)?;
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

fn test_suite(out: &mut Formatter, report: &Report) -> Result {
    let Some(tests) = &report.tests else { return Ok(()) };
    writeln!(out, "\n## Test Suite\n\n{}", prose(&tests.headline()))?;
    writeln!(out, "\nThe suite's result neither confirms nor refutes a finding.")?;
    tests.notes.iter().try_for_each(|note| writeln!(out, "\n> {}", prose(note)))?;
    if tests.evidence.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{}", code_block(&tests.evidence.join("\n")))
}

fn appendices(out: &mut Formatter, report: &Report) -> Result {
    for &kind in NotCounted::VARIANTS.iter().filter(|it| it.findings(report).next().is_some()) {
        let why = match kind {
            NotCounted::Ungrounded => "The code that these point at is not in the file",
            NotCounted::Refuted => "A second reviewer held these to be wrong",
            NotCounted::Dismissed => "These were dismissed in `.audit-dismissals.json`",
        };
        writeln!(out, "\n## Appendix: {kind} Findings\n\n{why}. They are not counted.")?;
        if kind == NotCounted::Dismissed {
            writeln!(out)?;
        }
        for defect in kind.findings(report) {
            match &defect.dismissed {
                Some(reason) => {
                    mention(out, defect)?;
                    writeln!(out, "  - Reason: {}", prose(reason))?;
                }
                None => finding(out, defect)?,
            }
        }
    }
    Ok(())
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::fixtures::defect;
    use crate::report::fixtures::report;

    #[test]
    fn each_finding_that_does_not_count_is_in_one_appendix_with_its_reason() {
        let reason = || Some("<b>\n# No".to_owned());
        let refuted =
            |id| Defect { verdict: Verdict::Refuted, verdict_reason: reason(), ..defect(id, "a") };
        let report = report(vec![
            defect("F-open", "a"),
            Defect { grounding: Grounding::Ungrounded, ..defect("F-absent", "a") },
            refuted("F-wrong"),
            Defect { dismissed: reason(), ..refuted("F-meant") },
        ]);
        let shown = markdown(&report).to_string();
        let sections = shown.split("\n## ").skip(1).filter(|section| section.contains("F-"));
        let expected = [
            ["What Changed", "- F-open, medium, `a:1`: F-open"],
            ["Findings", "- Verdict: unverified"],
            ["Appendix: Ungrounded", "### F-absent"],
            ["Appendix: Refuted", "- Verdict: refuted: &lt;b&gt; \\# No"],
            ["Appendix: Dismissed", "F-meant\n  - Reason: &lt;b&gt; \\# No"],
        ];
        assert_eq!(sections.clone().count(), expected.len(), "{shown}");
        for (section, [title, part]) in sections.zip(expected) {
            assert!(section.starts_with(title) && section.contains(part), "{section}");
        }
        assert!(shown.contains("- Refuted, and not counted: 1\n- Dismissed, and not counted: 1"));
    }
}
