//! Checks findings against the source, names them, and groups them into work. No I/O.

mod anchor;
mod blocks;
mod defect;
mod grounding;
mod ledger;
mod likeness;
mod listing;
mod merging;
mod page;
mod pairing;
mod renames;
mod tracking;
mod verdicts;

pub use anchor::Anchor;
pub use blocks::{WorkBlock, work_blocks};
pub use defect::{Change, Defect, Sighting, analyzer_name, is_tool};
pub use grounding::{Grounder, Grounding};
pub use ledger::{Dismissal, Entry, Standing};
pub use merging::merge;
pub use renames::{Terrain, follow_renames};
pub use tracking::{CurrentFile, FileHistory, Tracker};

pub use verdicts::Judgement;

pub use crate::contract::Verdict;
use crate::contract::{Finding, Location};

/// The file that holds the faulty code.
pub fn path_of(finding: &Finding) -> &str {
    finding.affected_files.first().map_or("", |location| &location.path)
}

/// `path:line` of the faulty code.
pub fn place_of(finding: &Finding) -> String {
    let path = path_of(finding);
    line_of(finding).map_or_else(|| path.to_owned(), |line| format!("{path}:{line}"))
}

fn line_of(finding: &Finding) -> Option<u32> {
    finding.affected_files.first().and_then(|location: &Location| location.line_start)
}

pub fn rename_in(finding: &mut Finding, old_path: &str, new_path: &str) {
    let moved = finding.affected_files.iter_mut().filter(|location| location.path == old_path);
    moved.for_each(|location| new_path.clone_into(&mut location.path));
}

/// Applies `change` to all the prose and code in a finding.
pub fn rewrite_text(finding: &mut Finding, change: impl Fn(&str) -> String) {
    let Finding { title, category, summary, evidence, reproduction, related_findings, .. } =
        finding;
    let optional = [&mut finding.remediation, &mut finding.impact, &mut finding.likelihood];
    let located = finding.affected_files.iter_mut().flat_map(|it| [&mut it.symbol, &mut it.quote]);
    let lists = [evidence, reproduction, related_findings].into_iter().flatten();
    let optional = optional.into_iter().chain(located).flatten();
    for text in [&mut finding.id, title, category, summary].into_iter().chain(lists).chain(optional)
    {
        *text = change(text);
    }
}

#[cfg(test)]
pub mod fixtures {
    use super::{Defect, Grounding, Sighting, merge};
    use crate::contract::Finding;
    use crate::source::ContentHash;

    /// A new defect that stands, with its id for a title.
    pub fn defect(id: &str, path: &str) -> Defect {
        let finding = Finding { id: id.to_owned(), ..finding(id, path, 1, None) };
        let (grounding, reviewer) = (Grounding::Grounded, "model".to_owned());
        let sighting = Sighting { finding, grounding, anchor: None, reviewer };
        merge(vec![sighting], ContentHash::of(b""), &Default::default()).remove(0)
    }

    pub fn finding(title: &str, path: &str, line: u32, quote: Option<&str>) -> Finding {
        serde_json::from_value(serde_json::json!({
            "id": "1", "title": title, "category": title, "severity": "medium",
            "confidence": "high", "lens": "correctness", "summary": "It fails.",
            "affected_files": [{"path": path, "line_start": line, "quote": quote}],
            "evidence": ["Seen in the code."],
        }))
        .unwrap()
    }
}
