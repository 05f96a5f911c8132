//! Flows that no model has reviewed make an audit incomplete, as files do.

use std::collections::HashMap;

use crate::plan::Packet;
use crate::report::{CoverageLists, Report, Skipped};
use crate::source::ContentHash;
use crate::store::Artifacts;
use crate::support::{files, text};

/// How the reason begins for a file whose flows are left.
const REASON: &str = "the flows from its routes are left (the key `passes` switches them off)";

/// By the file in which they begin, why flows were left.
pub type FlowsLeft = HashMap<String, String>;

/// The flows that the latest report in `artifacts` names as left.
pub(super) fn as_reported(artifacts: &Artifacts) -> FlowsLeft {
    let report = files::read_json::<Report>(&artifacts.findings());
    let left = report.into_iter().flat_map(|report| report.coverage.not_reviewed);
    left.filter(|it| it.reason.starts_with(REASON)).map(|it| (it.path, it.reason)).collect()
}

/// Lists as not reviewed each file in which one of `flows` begins, or only those in `reported`.
/// Gives a warning if that passes over any.
pub(super) fn require(
    flows: &[Packet],
    reported: Option<&FlowsLeft>,
    why: impl Fn(&str, ContentHash) -> String,
    lists: &mut CoverageLists,
) -> Option<String> {
    let entries: HashMap<_, _> = flows.iter().flat_map(Packet::subjects).collect();
    let mut passed_over = 0;
    lists.reviewed.retain(|file| {
        let Some(&hash) = entries.get(file.path.as_str()) else { return true };
        let reason = match reported {
            Some(reported) => reported.get(&file.path).cloned(),
            None => Some(format!("{REASON}: {}", why(&file.path, hash))),
        };
        let Some(reason) = reason else {
            passed_over += 1;
            return true;
        };
        lists.not_reviewed.push(Skipped { path: file.path.clone(), reason });
        false
    });
    lists.not_reviewed.sort_by(|a, b| a.path.cmp(&b.path));
    (passed_over > 0).then(|| {
        let files = text::count(passed_over, "file");
        format!("the flows from {files} are not reviewed across the whole repository")
    })
}
