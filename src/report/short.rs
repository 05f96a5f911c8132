//! A short Markdown report that fits a size limit.

use super::escape::{code, prose};
use super::{BatchIndex, Gate, Report, Since, TestEvidence, by_reason};
use crate::findings::{Defect, place_of};
use crate::support::text;

const MOST_ITEMS: usize = 100;
const LINE_CHARACTERS: usize = 400;
const NAMED_PATHS: usize = 5;

/// Paragraphs that are always shown, and a list that is cut to fit.
pub struct ShortReport {
    paragraphs: Vec<String>,
    items: Vec<String>,
}

impl ShortReport {
    pub fn of(report: &Report, gate: Gate) -> Self {
        let failing = gate.fail_on.zip(Some(gate.failing(report)).filter(|count| *count > 0));
        let remarks = [
            Some(report.headline(gate)),
            failing.map(|(least, count)| {
                format!("Failed: {} at or above {least}.", text::count(count, "finding"))
            }),
            Some(report.changes()).filter(|it| !it.is_empty()).map(|it| format!("Changes: {it}.")),
            report.since.as_ref().map(Since::notice),
            report.tests.as_ref().map(TestEvidence::headline),
            report.review.notice.clone(),
            report.usage.usage.tokens().map(|_| format!("Spent: {}.", report.usage)),
        ];
        let gaps = by_reason(&report.coverage.not_reviewed).into_iter().map(|(reason, paths)| {
            let named = paths.iter().take(NAMED_PATHS).map(|path| code(&clip(path)));
            let more = (paths.len() > NAMED_PATHS).then(|| "…".to_owned());
            format!(
                "**Not reviewed**, {} ({}): {}",
                text::count(paths.len(), "file"),
                text::join(named.chain(more), ", "),
                line(reason)
            )
        });
        let findings = gate.counted(report).map(|Defect { finding, .. }| {
            let (place, id) = (code(&clip(&place_of(finding))), line(&finding.id));
            format!("**{}** {place}: {} ({id})", finding.severity, line(&finding.title))
        });
        Self {
            paragraphs: remarks.iter().flatten().map(|remark| line(remark)).collect(),
            items: gaps.chain(findings).collect(),
        }
    }

    pub fn of_batch(index: &BatchIndex) -> Self {
        let remarks = [index.headline()].into_iter().chain(index.notice().cloned());
        let entries = index.repositories.iter();
        Self {
            paragraphs: remarks.map(|remark| line(&remark)).collect(),
            items: entries.map(|it| format!("{}: {}", code(&it.name), line(&it.summary))).collect(),
        }
    }

    pub fn of_failure(message: &str) -> Self {
        Self { paragraphs: vec![format!("The audit failed: {}", line(message))], items: Vec::new() }
    }

    /// Renders at most `room` bytes. Gives `None` if the paragraphs alone need more.
    pub fn within(&self, room: usize) -> Option<String> {
        let head = format!("\n## audit-code\n\n{}\n\n", self.paragraphs.join("\n\n"));
        let showing = |count: usize| {
            let list = self.items.iter().take(count).map(|item| format!("- {item}\n"));
            let rest = Some(self.items.len() - count).filter(|rest| *rest > 0);
            let rest = rest.map(|rest| format!("\nAnd {rest} more, in the report.\n"));
            head.clone() + &text::join(list.chain(rest), "")
        };
        (0..=self.items.len().min(MOST_ITEMS)).rev().map(showing).find(|it| it.len() <= room)
    }
}

fn clip(untrusted: &str) -> String {
    text::clip(untrusted, LINE_CHARACTERS).into_owned()
}

fn line(untrusted: &str) -> String {
    prose(&clip(untrusted))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_list_gives_way_and_says_so() {
        let short =
            ShortReport { paragraphs: vec!["Done.".into()], items: vec!["x".repeat(50); 3] };
        let whole = short.within(usize::MAX).unwrap();
        let cut = short.within(whole.len() - 1).unwrap();
        assert_eq!([whole.matches("- x").count(), cut.matches("- x").count()], [3, 2]);
        assert!(cut.ends_with("And 1 more, in the report.\n"));
        assert_eq!(short.within(10), None);
    }
}
