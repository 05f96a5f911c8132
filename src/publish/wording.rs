//! The Markdown of the comments.

use std::cmp::Reverse;

use strum::VariantArray;

use super::marker::{Marker, State};
use crate::contract::Severity;
use crate::findings::{Defect, place_of};
use crate::report::{Report, Status, escape};
use crate::support::text;

#[derive(Default)]
pub struct Tally {
    pub introduced: Vec<Severity>,
    pub older: usize,
    pub fixed: usize,
    /// The open comments that this report neither lists nor shows to be fixed.
    pub unchecked: usize,
}

/// GitHub refuses a comment of more than 65,536 characters, and a summary has two lists.
const MAX_LIST_BYTES: usize = 25_000;
const MAX_LISTED_FILES: usize = 20;
const ZERO_WIDTH_SPACE: char = '\u{200b}';

/// It names no line, so that it needs no edit when the code only moves.
pub fn comment(defect: &Defect) -> String {
    let finding = &defect.finding;
    let mut parts = vec![
        Marker::of(defect).to_string(),
        format!("**{}:** {}", finding.severity, prose(&finding.title, 200)),
        prose(&finding.summary, 2000),
    ];
    parts.extend(finding.remediation.iter().map(|fix| format!("**Fix:** {}", prose(fix, 2000))));
    let (id, reviewer) = (code(&finding.id), code(&defect.reviewer));
    parts.push(format!("Finding {id}, reported by {reviewer}, {}.", defect.verdict));
    parts.join("\n\n")
}

/// The old comment under a notice, so that the replies to it still make sense.
pub fn closed(old: &str, marker: Marker, state: State) -> String {
    let notice = match state {
        State::Fixed => "**Fixed.** The latest audit no longer reports this.",
        _ => "**Withdrawn.** This finding was dismissed, or did not hold up.",
    };
    let quoted = old.lines().skip(1).map(|line| format!("> {line}").trim_end().to_owned());
    format!("{}\n\n{notice}\n\n{}", Marker { state, ..marker }, text::join(quoted, "\n"))
}

pub fn summary(report: &Report, tally: &Tally, unplaced: &[&Defect]) -> String {
    let mut parts = vec![Marker::SUMMARY.to_owned(), format!("### {}", headline(tally))];
    let (reviewed, left) = (report.coverage.reviewed.len(), &report.coverage.not_reviewed);
    let in_scope = text::count(reviewed + left.len(), "file");
    let status = if report.status == Status::Complete { "complete" } else { "**incomplete**" };
    parts.push(format!("The audit is {status}: {reviewed} of {in_scope} reviewed."));
    parts.extend(report.review.notice.iter().map(|notice| prose(notice, 500)));

    let counts = [
        ("Fixed since an earlier push", tally.fixed),
        ("Earlier comments that this audit could not check", tally.unchecked),
        ("Older findings, which this change did not introduce", tally.older),
    ];
    let counts = counts.iter().filter(|(_, count)| *count > 0);
    parts.push(text::join(counts.map(|(label, count)| format!("- {label}: {count}")), "\n"));

    let mut unplaced = unplaced.to_vec();
    unplaced.sort_by_key(|it| Reverse(it.finding.severity));
    let findings = unplaced.iter().map(|Defect { finding, .. }| {
        let (title, summary) = (prose(&finding.title, 200), prose(&finding.summary, 400));
        format!("- **{}:** {title}, at {}. {summary}", finding.severity, code(&place_of(finding)))
    });
    parts.push(list("Findings with no inline comment", findings, unplaced.len()));
    let files = left.iter().map(|it| format!("- {}: {}", code(&it.path), prose(&it.reason, 200)));
    parts.push(list("Files not reviewed", files.take(MAX_LISTED_FILES), left.len()));
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}

fn headline(Tally { introduced, .. }: &Tally) -> String {
    if introduced.is_empty() {
        return "audit-code: no findings in this change".to_owned();
    }
    let counts = Severity::VARIANTS.iter().rev().filter_map(|severity| {
        let count = introduced.iter().filter(|it| *it == severity).count();
        (count > 0).then(|| format!("{severity}: {count}"))
    });
    let total = text::count(introduced.len(), "finding");
    format!("audit-code: {total} in this change ({})", text::join(counts, ", "))
}

/// As many items as fit, and the number of the rest.
fn list(title: &str, items: impl Iterator<Item = String>, total: usize) -> String {
    if total == 0 {
        return String::new();
    }
    let mut bytes = 0;
    let fits = |item: &String| {
        bytes += item.len() + 1;
        bytes <= MAX_LIST_BYTES
    };
    let mut lines: Vec<_> = items.take_while(fits).collect();
    if lines.len() < total {
        lines.push(format!("- The report lists {} more.", total - lines.len()));
    }
    format!("#### {title}\n\n{}", lines.join("\n"))
}

fn prose(untrusted: &str, limit: usize) -> String {
    defuse(&escape::prose(&text::clip(untrusted, limit)))
}

fn code(untrusted: &str) -> String {
    defuse(&escape::code(&text::clip(untrusted, 300)))
}

/// Breaks mentions, references to issues and quick actions in one line of Markdown. A backslash
/// would not do: GitHub finds mentions after rendering, and bots read the source, code included.
fn defuse(line: &str) -> String {
    let mut safe = String::with_capacity(line.len());
    if line.starts_with('/') {
        safe.push(ZERO_WIDTH_SPACE);
    }
    let mut characters = line.chars().peekable();
    while let Some(character) = characters.next() {
        safe.push(character);
        let is_before_number = characters.peek().is_some_and(char::is_ascii_digit);
        if character == '@' || (matches!(character, '#' | '!') && is_before_number) {
            safe.push(ZERO_WIDTH_SPACE);
        }
    }
    safe
}
