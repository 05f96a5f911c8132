//! `track`: the next snapshot, from its parent, the files and the facts.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::current_file::CurrentFile;
use super::file_tracking::{Candidate, FileTracking, ReviewState};
use super::renames::{FileHistory, Histories, follow_renames};
use super::{Anchor, BranchFinding, Defect, Dismissal, Facts, FileFacts, Files};
use super::{Snapshot, State, Tracked, Versions, branch};
use crate::contract::Lens;
use crate::source::SourceText;

/// Older tombstones are dropped, and a finding that then returns is new.
const MAX_TOMBSTONES: usize = 5000;

/// What a run looks at. Every other finding passes into the next snapshot as it is.
pub struct View<'a> {
    /// How a path has been reviewed, or `None` if it is out of scope.
    pub review_state: &'a dyn Fn(&str) -> Option<ReviewState>,
    pub shows: &'a dyn Fn(&Lens) -> bool,
    /// With `--since`, the paths that changed. Only their findings, and those that depend on them, are in view.
    pub changed: Option<&'a BTreeSet<String>>,
}

/// A snapshot, with what the run that made it needs to know besides.
#[derive(Debug, Default)]
pub struct Tracking {
    pub snapshot: Snapshot,
    /// The ids of the findings in view, each with the id that the baseline has for it.
    pub(super) in_view: HashMap<String, Option<String>>,
    rechecks: HashSet<String>,
}

impl Tracking {
    pub fn in_view(&self) -> impl Iterator<Item = &Tracked> {
        self.snapshot.findings.iter().filter(|it| self.in_view.contains_key(it.id()))
    }

    /// The findings that a reviewer must be asked about again.
    pub fn rechecks(&self) -> impl Iterator<Item = &Tracked> {
        self.in_view().filter(|it| self.rechecks.contains(it.id()) && it.defect.dismissed.is_none())
    }
}

pub fn track(parent: &Snapshot, files: &dyn Files, facts: &Facts, view: &View) -> Tracking {
    let mut histories = gather(&parent.findings, facts);
    let is_sighted = |path: &str| facts.files.get(path).is_some_and(|it| !it.sightings.is_empty());
    follow_renames(&mut histories, &parent.versions, is_sighted, files);
    let mut tracking = track_histories(histories, &parent.versions, files, facts, view);
    tracking.snapshot.versions = Versions::of(files.all());
    drop_old_tombstones(&mut tracking.snapshot.findings);
    tracking
}

/// Tracks `findings` that are at their present paths already, with more facts about those files.
pub fn track_in_place(
    findings: &[Tracked],
    files: &dyn Files,
    facts: &Facts,
    view: &View,
) -> Tracking {
    track_histories(gather(findings, facts), &Versions::default(), files, facts, view)
}

/// The defects of one file at the lines that their code has moved to, and with their dismissals.
pub fn retrace(
    path: &str,
    source: &SourceText,
    defects: &[&Defect],
    dismissals: &[Dismissal],
) -> Vec<Defect> {
    let read = || Some(source.text.clone());
    let file = CurrentFile::new(path, Some(source.hash), &read);
    let known = defects.iter().map(|&it| Tracked::new(it.clone(), true)).collect();
    let mut tracking = FileTracking::new(&file, known);
    tracking.apply_dismissals(dismissals);
    let follow = |Candidate { mut finding, mark, .. }| {
        file.follow(&mut finding.defect, &mark);
        finding.defect
    };
    tracking.candidates.into_iter().map(follow).collect()
}

/// Files each id where the parent has it, or else the baseline, whatever was renamed since.
fn gather(parent: &[Tracked], facts: &Facts) -> Histories {
    let mut histories = Histories::new();
    let mut homes = HashMap::new();
    for finding in parent {
        homes.insert(finding.id(), &finding.path);
        histories.entry(finding.path.clone()).or_default().known.push(finding.clone());
    }
    let mut listed = HashSet::new();
    for finding in facts.baseline.iter().filter(|it| listed.insert(it.id())) {
        let home = *homes.entry(finding.id()).or_insert(&finding.path);
        histories.entry(home.clone()).or_default().baseline.push(finding.clone());
    }
    for dismissal in facts.dismissals.iter().filter(|it| !it.path.is_empty()) {
        let home = *homes.entry(&dismissal.id).or_insert(&dismissal.path);
        histories.entry(home.clone()).or_default().dismissals.push(dismissal.clone());
    }
    histories
}

fn track_histories(
    mut histories: Histories,
    earlier: &Versions,
    files: &dyn Files,
    facts: &Facts,
    view: &View,
) -> Tracking {
    let findings = || histories.values().flat_map(|it| it.known.iter().chain(&it.baseline));
    let mut taken: HashSet<_> = findings().map(|it| it.id().to_owned()).collect();
    let generation = 1 + findings().map(generation_of).max().unwrap_or(0);
    // A dismissal with no path can only be met by minting its id.
    let placed = facts.dismissals.iter().filter(|it| !it.path.is_empty());
    let reserved: HashSet<_> = placed.map(|it| it.id.as_str()).collect();
    let bare = facts.dismissals.iter().filter(|it| it.path.is_empty() || it.anchor.is_none());
    let bare: HashMap<_, _> = bare.map(|it| (it.id.as_str(), &it.reason)).collect();

    let branches = branches_by_path(&facts.branches, earlier, files, view);
    for path in facts.files.keys().map(String::as_str).chain(branches.keys().copied()) {
        histories.entry(path.to_owned()).or_default();
    }
    let (mut tracking, no_facts) = (Tracking::default(), FileFacts::default());
    for (path, FileHistory { known, baseline, dismissals }) in histories {
        let Some(state) = (view.review_state)(&path) else {
            tracking.snapshot.findings.extend(known);
            continue;
        };
        let read = || files.text(&path);
        let file = CurrentFile::new(&path, files.hash(&path), &read);
        let own_facts = facts.files.get(&path).unwrap_or(&no_facts);
        let mut file_tracking = FileTracking::new(&file, known);
        file_tracking.add_baseline(baseline);
        let from_branches = branches.get(path.as_str()).map_or(&[][..], Vec::as_slice);
        let from_branches = branch::applicable(from_branches, &file, view.changed.is_some());
        file_tracking.add_branch_findings(from_branches, |id| taken.insert(id.to_owned()));
        file_tracking.add_sightings(file.hash.map_or(vec![], |it| own_facts.defects(it, files)));
        file_tracking.apply_dismissals(&dismissals);
        for mut candidate in file_tracking.candidates {
            let defect = &mut candidate.finding.defect;
            let is_free = |id: &String| !reserved.contains(&**id) && taken.insert(id.clone());
            let id =
                candidate.mark.id.take().unwrap_or_else(|| mint(&path, defect.anchor, is_free));
            defect.dismissed = defect.dismissed.take().or(bare.get(&*id).map(|&it| it.clone()));
            defect.finding.id.clone_from(&id);
            let is_touched = |changed: &BTreeSet<_>| {
                changed.contains(&path)
                    || defect.depends_on.iter().any(|it| changed.contains(&it.path))
            };
            let is_in_view = (candidate.is_seen || (view.shows)(&defect.finding.lens))
                && view.changed.is_none_or(is_touched);
            if is_in_view {
                if !candidate.settle(&file, state, own_facts, files, generation) {
                    continue;
                }
                tracking.rechecks.extend(candidate.needs_recheck.then(|| id.clone()));
                tracking.in_view.insert(id, candidate.baseline_id);
            }
            tracking.snapshot.findings.push(candidate.finding);
        }
    }
    tracking
}

/// The branch findings that each file may have. A push may rename a file, so on a branch those of
/// a path that is gone are offered to each path that the main line lacks.
fn branches_by_path<'a>(
    branches: &'a [BranchFinding],
    main_line: &Versions,
    files: &dyn Files,
    view: &View<'a>,
) -> HashMap<&'a str, Vec<&'a BranchFinding>> {
    let changed = view.changed.into_iter().flatten().map(String::as_str);
    let added: Vec<_> = changed.filter(|path| !main_line.has_path(path)).collect();
    let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
    for branch in branches {
        let own = [branch.finding.path.as_str()];
        let paths = if files.hash(own[0]).is_some() { &own[..] } else { &added };
        paths.iter().for_each(|&path| by_path.entry(path).or_default().push(branch));
    }
    by_path
}

/// An id from the path and the code alone. Further defects in the same code count on from it.
fn mint(path: &str, anchor: Option<Anchor>, take: impl FnMut(&String) -> bool) -> String {
    let seed = anchor.map(|anchor| anchor.seed()).unwrap_or_default();
    let hashes = (0u64..).map(|nth| blake3::hash(format!("{path}\0{seed}\0{nth}").as_bytes()));
    hashes.map(|hash| format!("F-{}", &hash.to_hex()[..12])).find(take).unwrap_or_default()
}

fn generation_of(finding: &Tracked) -> u64 {
    match finding.state {
        State::Open => 0,
        State::Resolved { generation, .. } => generation,
    }
}

fn drop_old_tombstones(findings: &mut Vec<Tracked>) {
    let mut generations: Vec<_> =
        findings.iter().filter(|it| !it.is_open()).map(generation_of).collect();
    generations.sort_unstable();
    let oldest_kept = generations.iter().rev().nth(MAX_TOMBSTONES).copied().unwrap_or(0);
    findings.retain(|it| it.is_open() || generation_of(it) >= oldest_kept);
}
