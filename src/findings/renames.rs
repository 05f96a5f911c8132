//! Finds where the findings of a file that was renamed have moved to.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::mem;

use super::anchor::LineHashes;
use super::{Anchor, Entry, FileHistory};
use crate::source::ContentHash;

/// The repository as it is now.
pub struct Terrain<'a> {
    pub is_gone: &'a dyn Fn(&str) -> bool,
    /// The paths that hold this content.
    pub with_hash: &'a dyn Fn(ContentHash) -> Vec<&'a str>,
    /// The paths that may be new since the findings were filed.
    pub newcomers: &'a [String],
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

/// Moves what is filed under a path that is gone, or is another file now, to the files that have its
/// code, if any do.
pub fn follow_renames(dossiers: &mut BTreeMap<String, FileHistory>, terrain: &Terrain) {
    // All move out before any moves in, since one file may have taken another's name.
    let vacated = dossiers
        .iter_mut()
        .filter(|(path, dossier)| (terrain.is_gone)(path) || was_replaced(path, dossier, terrain));
    let histories: Vec<_> = vacated.map(|(path, it)| (path.clone(), take_history(it))).collect();
    let wanted: HashSet<_> = histories.iter().flat_map(|(_, history)| traces(history).1).collect();
    let codes: HashSet<_> = wanted.iter().map(Anchor::code).collect();
    let sighted = dossiers.iter().filter(|(_, dossier)| {
        dossier.seen.iter().filter_map(|it| it.anchor).any(|it| codes.contains(&it.code()))
    });
    let sighted: Vec<_> = sighted.map(|(path, _)| path.clone()).collect();
    let homes = LazyCell::new(|| homes(&wanted, sighted.iter().chain(terrain.newcomers), terrain));

    for (old_path, old) in histories {
        let (hashes, anchors) = traces(&old);
        let is_vacant = |path: &&str| dossiers.get(*path).is_none_or(|new| can_take(new, &old));
        let is_overwritten =
            |path: &&str| dossiers.get(*path).is_some_and(|it| has_lost_all(path, it, terrain));
        let twins: Vec<_> = hashes.into_iter().flat_map(terrain.with_hash).collect();
        let twins = || twins.iter().copied();
        let renamed_to = twins().find(is_vacant).or_else(|| twins().find(is_overwritten));
        // A file that was split has several heirs.
        let heir = |anchor: &Anchor| {
            let vacant = homes.get(anchor)?.iter().copied().filter(is_vacant);
            Some((*anchor, vacant.min_by_key(|path| file_name(path) != file_name(&old_path))?))
        };
        let heirs: Vec<_> =
            anchors.iter().filter(|_| renamed_to.is_none()).filter_map(heir).collect();
        let chief = renamed_to.or(heirs.first().map(|(_, path)| *path)).unwrap_or(&old_path);
        move_in(dossiers, old, |anchor| {
            heirs.iter().find(|(it, _)| Some(*it) == anchor).map_or(chief, |(_, path)| path)
        });
    }
}

/// Leaves only what is about the present content.
fn take_history(dossier: &mut FileHistory) -> FileHistory {
    FileHistory {
        ledger: mem::take(&mut dossier.ledger),
        baseline: mem::take(&mut dossier.baseline),
        dismissals: mem::take(&mut dossier.dismissals),
        ..FileHistory::default()
    }
}

fn move_in<'a>(
    dossiers: &mut BTreeMap<String, FileHistory>,
    history: FileHistory,
    home_of: impl Fn(Option<Anchor>) -> &'a str,
) {
    let moved = |mut entry: Entry| {
        entry.move_to(home_of(entry.defect.anchor));
        entry
    };
    for entry in history.ledger.into_iter().map(moved) {
        dossiers.entry(entry.path.clone()).or_default().ledger.push(entry);
    }
    for entry in history.baseline.into_iter().map(moved) {
        dossiers.entry(entry.path.clone()).or_default().baseline.push(entry);
    }
    for dismissal in history.dismissals {
        dossiers
            .entry(home_of(dismissal.anchor).to_owned())
            .or_default()
            .dismissals
            .push(dismissal);
    }
}

/// For each anchor, those of `paths` that have its code among its old neighbours.
fn homes<'a>(
    anchors: &HashSet<Anchor>,
    paths: impl Iterator<Item = &'a String>,
    terrain: &Terrain,
) -> HashMap<Anchor, Vec<&'a str>> {
    let mut by_opening: HashMap<_, Vec<_>> = HashMap::new();
    anchors.iter().for_each(|it| by_opening.entry(it.opening()).or_default().push(*it));
    let mut homes: HashMap<_, Vec<_>> = HashMap::new();
    for path in paths {
        let Some(sheet) = (terrain.read)(path).map(|text| LineHashes::new(&text)) else { continue };
        let lines: HashSet<_> = sheet.lines().collect();
        let opened = lines.iter().filter_map(|line| by_opening.get(line)).flatten();
        for anchor in opened.filter(|anchor| sheet.holds_in_context(anchor)) {
            homes.entry(*anchor).or_default().push(path.as_str());
        }
    }
    homes
}

fn file_name(path: &str) -> Option<&str> {
    path.rsplit('/').next()
}

/// Whether the file lives on under another name, and `path` has none of its findings' code, as when
/// a rename leaves a shim behind.
fn was_replaced(path: &str, dossier: &FileHistory, terrain: &Terrain) -> bool {
    let has_twin = traces(dossier).0.into_iter().any(|hash| !(terrain.with_hash)(hash).is_empty());
    has_twin && has_lost_all(path, dossier, terrain)
}

/// Whether `path` has changed, and has none of the code of its findings.
fn has_lost_all(path: &str, dossier: &FileHistory, terrain: &Terrain) -> bool {
    let (hashes, anchors) = traces(dossier);
    !hashes.into_iter().flat_map(terrain.with_hash).any(|twin| twin == path)
        && (terrain.read)(path).is_some_and(|text| !anchors.iter().any(|it| it.is_intact_in(&text)))
}

/// What the file's open findings, and its dismissals, can be recognised by.
fn traces(dossier: &FileHistory) -> (Vec<ContentHash>, Vec<Anchor>) {
    let entries = dossier.ledger.iter().chain(&dossier.baseline).filter(|entry| entry.is_open);
    let defects = entries.map(|entry| &entry.defect);
    let anchors =
        defects.clone().map(|it| it.anchor).chain(dossier.dismissals.iter().map(|it| it.anchor));
    (defects.filter_map(|defect| defect.file_hash).collect(), anchors.flatten().collect())
}

/// A file with a history of its own is no new name for another, however alike they are.
fn can_take(new: &FileHistory, old: &FileHistory) -> bool {
    let has_open = |dossier: &FileHistory| dossier.ledger.iter().any(|entry| entry.is_open);
    let shares_an_id = || {
        let mut ids = new.ledger.iter().map(|entry| &entry.defect.finding.id);
        ids.any(|id| old.dismissals.iter().any(|dismissal| dismissal.id == *id))
    };
    let only_dismissals = old.ledger.is_empty() && old.baseline.is_empty();
    !(has_open(new) && (has_open(old) || (only_dismissals && !shares_an_id())))
        && (new.baseline.is_empty() || old.baseline.is_empty())
}
