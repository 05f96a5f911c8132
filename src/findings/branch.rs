//! Findings of a change. Branches have no names here: such a finding applies wherever the lines
//! that its change added are present, which covers a later push and the merge.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use super::current_file::CurrentFile;
use super::place::line_of;
use super::span::Digest;
use super::{Files, LineHashes, Snapshot, Tracked};
use crate::source::ContentHash;

/// A change is recognised by this many hunks near the finding, and this many lines of each.
const MAX_SAMPLES: usize = 32;

/// A finding as an audit with `--since` left it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct BranchFinding {
    /// The store numbers them in order.
    #[serde(skip)]
    pub serial: i64,
    /// Whether the change under audit has lines that were blamed for it.
    #[serde(skip)]
    pub is_blamed: bool,
    pub finding: Tracked,
    /// The hunks of the change, nearest first. Each is the pairs of neighbouring lines that it made,
    /// so that a deletion leaves a trace too.
    pub hunks: Vec<Vec<Digest>>,
    /// Whether the change wrote the finding's own lines.
    pub is_in_new_code: bool,
    /// Versions of the file that are known to come before the change.
    pub absent_from: Vec<ContentHash>,
}

impl BranchFinding {
    /// Whether `file` has the change. A later push may have rewritten any part of it, so a branch
    /// needs less proof than the main line. What excuses a finding needs the whole change.
    fn applies_to(&self, file: &CurrentFile, pairs: &HashSet<Digest>, is_branch: bool) -> bool {
        let present = |hunk: &Vec<Digest>| hunk.iter().filter(|it| pairs.contains(it)).count();
        let is_present = |hunk: &Vec<Digest>| 2 * present(hunk) >= hunk.len();
        let found: usize = self.hunks.iter().map(present).sum();
        let all: usize = self.hunks.iter().map(Vec::len).sum();
        let Tracked { defect, version, path, .. } = &self.finding;
        // Unrelated work may hold the same line, so elsewhere its neighbours must be there too.
        let has_code = |anchor| match is_branch && path == file.path {
            true => file.holds(&anchor),
            false => file.hashes().is_some_and(|it| it.holds_in_context(&anchor)),
        };
        match file.hash {
            None => false,
            hash if hash == *version => true,
            Some(hash) if self.absent_from.contains(&hash) => false,
            _ if !(self.finding.is_open() && defect.is_credible()) => all > 0 && found == all,
            _ if self.is_in_new_code && defect.anchor.is_some_and(has_code) => true,
            _ if is_branch => self.is_blamed || self.hunks.iter().any(is_present),
            _ => self.hunks.first().is_some_and(is_present) || 2 * found > all,
        }
    }
}

/// For each id, the latest of the `candidates` that applies to `file`, as a finding of that file.
pub(super) fn applicable(
    candidates: &[&BranchFinding],
    file: &CurrentFile,
    is_branch: bool,
) -> Vec<Tracked> {
    let pairs = LazyCell::new(|| file.hashes().into_iter().flat_map(all_pairs).collect());
    let mut latest = BTreeMap::new();
    for candidate in candidates.iter().filter(|it| it.applies_to(file, &pairs, is_branch)) {
        latest.insert(candidate.finding.id(), candidate);
    }
    let adopt = |it: &&BranchFinding| {
        let mut finding = Tracked { adopted: it.serial, ..it.finding.clone() };
        finding.move_to(file.path);
        finding
    };
    latest.into_values().map(adopt).collect()
}

/// The facts that an audit of a change adds: those of its `findings` that the main line's `parent`
/// does not have as they are. `base_texts` gives what a path, or a renamed file, held before.
pub fn branch_findings<'a, 'b>(
    parent: &Snapshot,
    findings: impl Iterator<Item = &'a Tracked>,
    files: &dyn Files,
    base_texts: impl Fn(&str) -> Option<&'b str>,
) -> Vec<BranchFinding> {
    let known: HashMap<_, _> = parent.findings.iter().map(|it| (it.id(), it)).collect();
    let mut by_path: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for finding in findings.filter(|it| !it.defect.is_from_tool() && it.defect.is_grounded()) {
        let known = known.get(finding.id());
        let is_adopted = finding.adopted != known.map_or(0, |it| it.adopted);
        if is_adopted || (finding.is_open() && known.is_none_or(|it| finding.is_worse_than(it))) {
            by_path.entry(&finding.path).or_default().push(finding);
        }
    }
    let mut facts = Vec::new();
    for (path, findings) in by_path {
        let Some(text) = files.text(path) else { continue };
        let bases: Vec<_> = base_texts(path).iter().map(|it| LineHashes::new(path, it)).collect();
        let hunks = hunks(&LineHashes::new(path, &text), &bases);
        for finding in findings {
            let line = line_of(&finding.defect.finding).unwrap_or(0);
            let mut hunks: Vec<_> = hunks.iter().collect();
            hunks.sort_by_cached_key(|hunk| hunk.iter().map(|(at, _)| at.abs_diff(line)).min());
            let sample = |hunk: &&Vec<(u32, Digest)>| {
                hunk.iter().step_by(hunk.len().div_ceil(MAX_SAMPLES)).map(|it| it.1).collect()
            };
            let is_new = |anchor| bases.iter().all(|base| base.intact(&anchor).is_none());
            facts.push(BranchFinding {
                serial: 0,
                is_blamed: false,
                finding: Tracked { adopted: 0, ..finding.clone() },
                hunks: hunks.iter().take(MAX_SAMPLES).map(sample).collect(),
                is_in_new_code: finding.defect.anchor.is_some_and(is_new),
                absent_from: Vec::new(),
            });
        }
    }
    facts
}

/// The runs of line pairs that no base has. Comments count only if no code has changed.
fn hunks(file: &LineHashes, bases: &[LineHashes]) -> Vec<Vec<(u32, Digest)>> {
    let old: HashSet<_> = bases.iter().flat_map(all_pairs).collect();
    let of_layers = file.layers().into_iter().map(|layer| {
        let pairs = layer.pairs();
        let runs = pairs.split(|(_, pair)| old.contains(pair)).filter(|run| !run.is_empty());
        runs.map(<[_]>::to_vec).collect::<Vec<_>>()
    });
    of_layers.into_iter().find(|hunks| !hunks.is_empty()).unwrap_or_default()
}

fn all_pairs(file: &LineHashes) -> impl Iterator<Item = Digest> {
    file.layers().into_iter().flat_map(|layer| layer.pairs()).map(|(_, pair)| pair)
}
