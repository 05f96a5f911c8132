//! Divides defects into blocks that different people can fix at the same time.

#[cfg(test)]
mod tests;
mod ties;

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use self::ties::{AffectedFile, Tie, TieKind, folder_of};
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

/// A block in the making.
#[derive(Default)]
struct Group {
    /// Indices of affected files.
    files: Vec<usize>,
    findings: usize,
    joined_by: BTreeSet<TieKind>,
}

/// The blocks for the defects that stand, the most severe first. `uses` gives the paths that a file imports.
pub fn work_blocks<'a, Paths: IntoIterator<Item = &'a str>>(
    defects: &'a [Defect],
    uses: impl Fn(&str) -> Paths,
) -> Vec<WorkBlock> {
    let mut by_path: BTreeMap<&str, Vec<&Defect>> = BTreeMap::new();
    for defect in defects.iter().filter(|defect| defect.stands()) {
        by_path.entry(path_of(&defect.finding)).or_default().push(defect);
    }
    let files: Vec<_> =
        by_path.into_iter().map(|(path, defects)| AffectedFile { path, defects }).collect();
    let ties = ties::between(&files, uses);
    let groups = group(&files, &ties);
    let needs = needs(&groups, &ties, files.len());

    let mut numbers = vec![None; groups.len()];
    let mut listed = Vec::new();
    for index in order(&groups, &needs, &files) {
        // Only blocks listed earlier have numbers yet, which rules out cycles.
        let earlier: BTreeSet<usize> = needs[index].iter().filter_map(|&it| numbers[it]).collect();
        let depends_on = earlier.into_iter().map(block_id).collect();
        let number = listed.len() + 1;
        numbers[index] = Some(number);
        listed.push(describe(number, &groups[index], depends_on, &files));
    }
    listed
}

/// Joins files along their ties, the strongest first, wherever the result is not too large.
fn group(files: &[AffectedFile], ties: &[Tie]) -> Vec<Group> {
    let alone = |(index, file): (usize, &AffectedFile)| Group {
        files: vec![index],
        findings: file.defects.len(),
        joined_by: BTreeSet::new(),
    };
    let mut groups: Vec<_> = files.iter().enumerate().map(alone).collect();
    let mut homes: Vec<_> = (0..files.len()).collect();
    for tie in ties {
        let (ours, theirs) = (homes[tie.from], homes[tie.to]);
        let (kept, dissolved) = (ours.min(theirs), ours.max(theirs));
        if kept == dissolved || groups[kept].findings + groups[dissolved].findings > TARGET_FINDINGS
        {
            continue;
        }
        let Group { files, findings, joined_by } = std::mem::take(&mut groups[dissolved]);
        files.iter().for_each(|&file| homes[file] = kept);
        groups[kept].files.extend(files);
        groups[kept].findings += findings;
        groups[kept].joined_by.extend(joined_by.into_iter().chain([tie.kind]));
    }
    groups.retain(|group| !group.files.is_empty());
    groups.iter_mut().for_each(|group| group.files.sort_unstable());
    groups
}

/// For each group, the other groups whose files it uses or names.
fn needs(groups: &[Group], ties: &[Tie], file_count: usize) -> Vec<BTreeSet<usize>> {
    let mut homes = vec![0; file_count];
    for (index, group) in groups.iter().enumerate() {
        group.files.iter().for_each(|&file| homes[file] = index);
    }
    let mut needs = vec![BTreeSet::new(); groups.len()];
    for tie in ties.iter().filter(|it| it.kind != TieKind::Folder) {
        if homes[tie.from] != homes[tie.to] {
            needs[homes[tie.from]].insert(homes[tie.to]);
        }
    }
    needs
}

/// The most severe first. Among equals, a group follows those that it needs, and then the largest leads.
fn order(groups: &[Group], needs: &[BTreeSet<usize>], files: &[AffectedFile]) -> Vec<usize> {
    let severities: Vec<_> = groups.iter().map(|group| max_severity(group, files)).collect();
    let mut waiting = vec![0usize; groups.len()];
    let mut waiters = vec![Vec::new(); groups.len()];
    for (index, needed) in needs.iter().enumerate() {
        for &other in needed.iter().filter(|&&other| severities[other] == severities[index]) {
            waiting[index] += 1;
            waiters[other].push(index);
        }
    }
    let key = |index: usize, waiting: usize| {
        (Reverse(severities[index]), waiting, Reverse(groups[index].findings), index)
    };
    let mut queue: BTreeSet<_> = (0..groups.len()).map(|it| key(it, waiting[it])).collect();
    let mut order = Vec::new();
    // In a cycle every group waits, and the one that waits for the fewest goes first.
    while let Some((.., index)) = queue.pop_first() {
        order.push(index);
        for &waiter in &waiters[index] {
            if queue.remove(&key(waiter, waiting[waiter])) {
                waiting[waiter] -= 1;
                queue.insert(key(waiter, waiting[waiter]));
            }
        }
    }
    order
}

fn describe(
    number: usize,
    group: &Group,
    depends_on: Vec<String>,
    files: &[AffectedFile],
) -> WorkBlock {
    let owned = || group.files.iter().map(|&file| &files[file]);
    let mut defects: Vec<_> = owned().flat_map(|file| &file.defects).collect();
    defects.sort_by(|a, b| a.rank().cmp(&b.rank()));
    let folders: BTreeSet<_> = owned().map(|file| folder_of(file.path)).collect();
    let ties = text::join(&group.joined_by, " and ");
    let related = if ties.is_empty() { ties } else { format!(", related by {ties}") };
    WorkBlock {
        id: block_id(number),
        max_severity: max_severity(group, files),
        unit_ids: folders.into_iter().map(str::to_owned).collect(),
        owned_files: owned().map(|file| file.path.to_owned()).collect(),
        finding_ids: defects.iter().map(|defect| defect.finding.id.clone()).collect(),
        depends_on,
        rationale: format!(
            "{} in {}{related}.",
            text::count(group.findings, "finding"),
            text::count(group.files.len(), "file")
        ),
    }
}

fn block_id(number: usize) -> String {
    format!("block-{number}")
}

fn max_severity(group: &Group, files: &[AffectedFile]) -> Severity {
    let defects = group.files.iter().flat_map(|&file| &files[file].defects);
    defects.map(|defect| defect.finding.severity).max().unwrap_or(Severity::Info)
}
