//! Divides defects into blocks that different people can mend at the same time.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Defect, path_of};
use crate::contract::Severity;
use crate::support::text;

/// About one sitting's work. Only a single file's findings exceed it.
const TARGET_FINDINGS: usize = 10;

/// Findings that belong in one change. No file is in two blocks.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct WorkBlock {
    pub id: String,
    pub max_severity: Severity,
    /// The folders that it touches.
    pub unit_ids: Vec<String>,
    pub owned_files: Vec<String>,
    pub finding_ids: Vec<String>,
    /// Blocks to finish first. These never form a cycle.
    pub depends_on: Vec<String>,
    pub rationale: String,
}

/// The blocks for the defects that stand, the gravest first. `defects` is in that order too.
pub fn work_blocks(defects: &[Defect]) -> Vec<WorkBlock> {
    let mut by_file: BTreeMap<(&str, &str), Vec<&Defect>> = BTreeMap::new();
    for defect in defects.iter().filter(|defect| defect.stands()) {
        let path = path_of(&defect.finding);
        by_file.entry((folder_of(path), path)).or_default().push(defect);
    }
    let mut groups: Vec<(&str, Vec<&Defect>)> = Vec::new();
    for ((folder, _), defects) in by_file {
        match groups.last_mut() {
            Some((open, group))
                if *open == folder && group.len() + defects.len() <= TARGET_FINDINGS =>
            {
                group.extend(defects);
            }
            _ => groups.push((folder, defects)),
        }
    }
    groups.sort_by_key(|(_, group)| Reverse((max_severity(group), group.len())));

    let mut owners: BTreeMap<&str, usize> = BTreeMap::new();
    let mut blocks = Vec::new();
    for (number, (folder, mut group)) in (1..).zip(groups) {
        let mut files: Vec<_> = group.iter().map(|defect| path_of(&defect.finding)).collect();
        files.dedup();
        // Only earlier blocks are known as owners yet, which rules out cycles.
        let touched = group.iter().flat_map(|defect| &defect.finding.affected_files);
        let mut earlier: Vec<_> = touched.filter_map(|it| owners.get(&*it.path).copied()).collect();
        earlier.sort_unstable();
        earlier.dedup();
        owners.extend(files.iter().map(|&file| (file, number)));
        group.sort_by_key(|defect| Reverse(defect.finding.severity));
        blocks.push(WorkBlock {
            id: block_id(number),
            max_severity: max_severity(&group),
            unit_ids: vec![folder.to_owned()],
            rationale: format!(
                "{} in {} of one folder.",
                text::count(group.len(), "finding"),
                text::count(files.len(), "file")
            ),
            owned_files: files.into_iter().map(str::to_owned).collect(),
            finding_ids: group.iter().map(|defect| defect.finding.id.clone()).collect(),
            depends_on: earlier.into_iter().map(block_id).collect(),
        });
    }
    blocks
}

fn block_id(number: usize) -> String {
    format!("block-{number}")
}

fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(".", |(folder, _)| folder)
}

fn max_severity(group: &[&Defect]) -> Severity {
    group.iter().map(|defect| defect.finding.severity).max().unwrap_or(Severity::Info)
}
