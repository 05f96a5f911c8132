//! Checks findings against the source, tracks them, and groups them into work. No I/O.

mod anchor;
mod blocks;
mod branch;
mod cause;
mod citation;
mod current_file;
mod defect;
mod diff;
mod dismissal;
mod facts;
mod file_tracking;
mod files;
mod grounding;
mod likeness;
mod listing;
mod merging;
mod nearby;
mod pairing;
mod place;
mod renames;
mod root_causes;
mod snapshot;
mod span;
#[cfg(test)]
mod tests;
mod tracking;
mod verdicts;

pub use anchor::{Anchor, LineHashes};
pub use blocks::{WorkBlock, work_blocks};
pub use branch::{BranchFinding, branch_findings};
pub use cause::{cause_of, cause_of_rename};
pub use citation::{Citation, cite_finding, cite_reads, cite_verdict};
pub use defect::{Change, Defect, FirstSeen, Grounding, Sighting, analyzer_name, is_tool};
pub use diff::{Changes, accept, diff};
pub use dismissal::Dismissal;
pub use facts::{Facts, FileFacts};
pub use file_tracking::ReviewState;
pub use files::Files;
pub use grounding::Grounder;
pub use merging::merge;
pub use place::{path_of, place_of, rename_in, rewrite_text};
pub use root_causes::{by_root_cause, leaders};
pub use snapshot::{Resolution, Snapshot, State, Tracked, Versions};
pub use tracking::{Tracking, View, retrace, track, track_in_place};
pub use verdicts::Judgement;

pub use crate::contract::Verdict;

#[cfg(test)]
pub mod fixtures {
    use super::{Defect, Grounding, Sighting, merge};
    use crate::contract::Finding;
    use crate::source::ContentHash;

    /// A new defect that stands, with its id for a title.
    pub fn defect(id: &str, path: &str) -> Defect {
        let finding = Finding { id: id.to_owned(), ..finding(id, path, 1, None) };
        let (grounding, reviewer) = (Grounding::Grounded, "model".to_owned());
        let sighting = Sighting {
            finding,
            grounding,
            anchor: None,
            reviewer,
            depends_on: vec![],
            cause: vec![],
            review: 0,
        };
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
