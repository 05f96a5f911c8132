//! Finds where the findings of a file that was renamed have moved to.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;

use super::{Anchor, Dismissal, Files, LineHashes, Tracked, Versions};
use crate::source::ContentHash;

/// All that is known about one path from earlier runs.
#[derive(Default)]
pub struct FileHistory {
    pub known: Vec<Tracked>,
    pub baseline: Vec<Tracked>,
    pub dismissals: Vec<Dismissal>,
}

pub type Histories = BTreeMap<String, FileHistory>;

/// Moves what is filed under a path that is gone, or is another file now, to the files that have its
/// code. Those are looked for among the files that differ from the `earlier` versions, and the `sighted`.
pub fn follow_renames(
    histories: &mut Histories,
    earlier: &Versions,
    sighted: impl Fn(&str) -> bool,
    files: &dyn Files,
) {
    // All move out before any moves in, since one file may have taken another's name.
    let vacated = histories
        .iter_mut()
        .filter(|(path, history)| files.is_gone(path) || history.was_replaced(path, files));
    let vacated: Vec<_> = vacated.map(|(path, it)| (path.clone(), mem::take(it))).collect();
    let homes = LazyCell::new(|| {
        // A tombstone alone is no reason to read the files that have not changed.
        let has_live = vacated.iter().any(|(_, it)| !it.is_only_tombstones());
        let is_candidate =
            |&(path, hash): &(&str, _)| !earlier.has(path, hash) || (has_live && sighted(path));
        let anchors = vacated.iter().flat_map(|(_, history)| history.anchors());
        homes(anchors, files.all().filter(is_candidate).map(|(path, _)| path), earlier, files)
    });
    for (old_path, old) in &vacated {
        let is_vacant = |path: &&str| match histories.get(*path) {
            _ if old.is_only_tombstones() && earlier.has_path(path) => false,
            new => new.is_none_or(|new| new.can_take(old)),
        };
        let is_overwritten = |path: &&str| {
            !old.is_only_tombstones()
                && histories.get(*path).is_some_and(|it| it.has_lost_all(path, files))
        };
        let twins: Vec<_> = old.hashes().flat_map(|hash| files.with_hash(hash)).collect();
        let twins = || twins.iter().copied();
        let renamed_to = twins().find(is_vacant).or_else(|| twins().find(is_overwritten));
        // A file that was split has several successors.
        let successor = |anchor: Anchor| {
            let vacant = homes.get(&anchor)?.iter().copied().filter(is_vacant);
            Some((anchor, vacant.min_by_key(|path| file_name(path) != file_name(old_path))?))
        };
        let successors: Vec<_> =
            old.anchors().filter(|_| renamed_to.is_none()).filter_map(successor).collect();
        let main = renamed_to.or(successors.first().map(|(_, path)| *path)).unwrap_or(old_path);
        let successors: HashMap<_, _> = successors.into_iter().collect();
        let home_of =
            |anchor: Option<Anchor>| *anchor.and_then(|it| successors.get(&it)).unwrap_or(&main);
        let moved = |finding: &Tracked| {
            let mut finding = finding.clone();
            finding.move_to(home_of(finding.defect.anchor));
            finding
        };
        for finding in old.known.iter().map(moved) {
            histories.entry(finding.path.clone()).or_default().known.push(finding);
        }
        for finding in old.baseline.iter().map(moved) {
            histories.entry(finding.path.clone()).or_default().baseline.push(finding);
        }
        for dismissal in &old.dismissals {
            let home = home_of(dismissal.anchor).to_owned();
            histories.entry(home).or_default().dismissals.push(dismissal.clone());
        }
    }
}

/// For each anchor, those of `paths` that have its code among its old neighbours, or else the new
/// paths that have the code itself.
fn homes<'a>(
    anchors: impl Iterator<Item = Anchor>,
    paths: impl Iterator<Item = &'a str>,
    earlier: &Versions,
    files: &dyn Files,
) -> HashMap<Anchor, Vec<&'a str>> {
    let mut by_opening: HashMap<_, HashSet<_>> = HashMap::new();
    anchors.for_each(|it| _ = by_opening.entry(it.opening()).or_default().insert(it));
    let [mut homes, mut fallbacks] = [(); 2].map(|()| HashMap::<_, Vec<_>>::new());
    for path in paths {
        let Some(text) = files.text(path) else { continue };
        let hashes = LineHashes::new(path, &text);
        let lines: HashSet<_> = hashes.lines().collect();
        let opened = lines.iter().filter_map(|line| by_opening.get(line)).flatten();
        for anchor in opened {
            if hashes.holds_in_context(anchor) {
                homes.entry(*anchor).or_default().push(path);
            } else if !earlier.has_path(path) && hashes.intact(anchor).is_some() {
                fallbacks.entry(*anchor).or_default().push(path);
            }
        }
    }
    fallbacks.extend(homes);
    fallbacks
}

fn file_name(path: &str) -> Option<&str> {
    path.rsplit('/').next()
}

impl FileHistory {
    /// The findings that identify the file: the open ones, or else the tombstones.
    fn findings(&self) -> impl Iterator<Item = &Tracked> {
        let all = self.known.iter().chain(&self.baseline);
        let has_open = all.clone().any(Tracked::is_open);
        all.filter(move |it| it.is_open() || !has_open)
    }

    fn is_only_tombstones(&self) -> bool {
        self.dismissals.is_empty() && !self.findings().any(Tracked::is_open)
    }

    fn hashes(&self) -> impl Iterator<Item = ContentHash> {
        let mut hashes: Vec<_> = self.findings().filter_map(|it| it.version).collect();
        hashes.dedup();
        hashes.into_iter()
    }

    fn anchors(&self) -> impl Iterator<Item = Anchor> {
        let of_findings = self.findings().map(|it| it.defect.anchor);
        of_findings.chain(self.dismissals.iter().map(|it| it.anchor)).flatten()
    }

    /// Whether the file lives on under another name while `path` has none of its findings' code,
    /// as when a rename leaves a shim behind.
    fn was_replaced(&self, path: &str, files: &dyn Files) -> bool {
        let has_twin = |hash| files.hash(path) != Some(hash) && !files.with_hash(hash).is_empty();
        self.hashes().any(has_twin) && self.has_lost_all(path, files)
    }

    /// Whether `path` has changed, and has none of the code of its findings.
    fn has_lost_all(&self, path: &str, files: &dyn Files) -> bool {
        self.hashes().all(|hash| files.hash(path) != Some(hash))
            && files.text(path).is_some_and(|text| {
                let hashes = LineHashes::new(path, &text);
                self.anchors().all(|anchor| hashes.intact(&anchor).is_none())
            })
    }

    /// A file with a history of its own is no new name for another, however alike they are.
    fn can_take(&self, old: &Self) -> bool {
        let has_open = |history: &Self| history.known.iter().any(Tracked::is_open);
        let shares_an_id =
            || self.known.iter().any(|known| old.dismissals.iter().any(|it| it.id == known.id()));
        let only_dismissals = old.known.is_empty() && old.baseline.is_empty();
        let is_taken =
            has_open(old) || old.is_only_tombstones() || (only_dismissals && !shares_an_id());
        !(has_open(self) && is_taken) && (self.baseline.is_empty() || old.baseline.is_empty())
    }
}
