//! Finds where the findings of a file that was renamed have moved to.

use std::collections::{BTreeMap, HashMap};

use super::anchor::Sheet;
use super::{Anchor, Dossier};
use crate::source::ContentHash;

/// The repository as it is now.
pub struct Terrain<'a> {
    pub is_gone: &'a dyn Fn(&str) -> bool,
    /// The paths that hold this content.
    pub with_hash: &'a dyn Fn(ContentHash) -> Vec<&'a str>,
    /// A few paths that are likely to be new.
    pub recent: &'a [String],
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

/// Moves what is filed under a path that is gone, or is another file now, to the file that has its
/// code, if one does.
pub fn follow_renames(dossiers: &mut BTreeMap<String, Dossier>, terrain: &Terrain) {
    let left = dossiers
        .iter()
        .filter(|(path, dossier)| (terrain.is_gone)(path) || was_replaced(path, dossier, terrain));
    let gone: Vec<_> = left.map(|(path, _)| path.clone()).collect();
    if gone.is_empty() {
        return;
    }
    let mut seen_in: HashMap<u64, Vec<String>> = HashMap::new();
    for (path, dossier) in dossiers.iter() {
        for anchor in dossier.seen.iter().filter_map(|defect| defect.anchor) {
            seen_in.entry(anchor.code()).or_default().push(path.clone());
        }
    }
    let mut sheets = HashMap::new();
    for old_path in gone {
        let Some(mut old) = dossiers.remove(&old_path) else { continue };
        let (hashes, anchors) = traces(&old);
        let is_vacant = |path: &&str| dossiers.get(*path).is_none_or(|new| can_take(new, &old));
        let same_content = hashes.into_iter().flat_map(terrain.with_hash).find(is_vacant);
        let same_code = || {
            let sighted = anchors.iter().filter_map(|it| seen_in.get(&it.code())).flatten();
            let paths = sighted.chain(terrain.recent.iter().filter(|_| !anchors.is_empty()));
            paths.map(String::as_str).filter(is_vacant).find(|&path| {
                let read = || (terrain.read)(path).map(|text| Sheet::new(&text));
                let sheet = sheets.entry(path).or_insert_with(read).as_ref();
                sheet.is_some_and(|sheet| anchors.iter().any(|it| sheet.holds_in_context(it)))
            })
        };
        let Some(new_path) = same_content.or_else(same_code) else {
            dossiers.insert(old_path, old);
            continue;
        };
        old.ledger.iter_mut().chain(&mut old.baseline).for_each(|entry| entry.move_to(new_path));
        let new = dossiers.entry(new_path.to_owned()).or_default();
        new.ledger.extend(old.ledger);
        new.baseline.extend(old.baseline);
        new.dismissals.extend(old.dismissals);
        if !old.seen.is_empty() {
            dossiers.insert(old_path, Dossier { seen: old.seen, ..Dossier::default() });
        }
    }
}

/// Whether the file lives on under another name, and `path` has none of its findings' code, as when
/// a rename leaves a shim behind.
fn was_replaced(path: &str, dossier: &Dossier, terrain: &Terrain) -> bool {
    let (hashes, anchors) = traces(dossier);
    let homes: Vec<_> = hashes.into_iter().flat_map(terrain.with_hash).collect();
    let has_none = |text: String| !anchors.iter().any(|anchor| anchor.is_intact_in(&text));
    !homes.is_empty() && !homes.contains(&path) && (terrain.read)(path).is_some_and(has_none)
}

/// What the file's open findings, and its dismissals, can be recognised by.
fn traces(dossier: &Dossier) -> (Vec<ContentHash>, Vec<Anchor>) {
    let entries = dossier.ledger.iter().chain(&dossier.baseline).filter(|entry| entry.is_open);
    let defects = entries.map(|entry| &entry.defect);
    let anchors =
        defects.clone().map(|it| it.anchor).chain(dossier.dismissals.iter().map(|it| it.anchor));
    (defects.filter_map(|defect| defect.file_hash).collect(), anchors.flatten().collect())
}

/// A file with a history of its own is no new name for another, however alike they are.
fn can_take(new: &Dossier, old: &Dossier) -> bool {
    let has_open = |dossier: &Dossier| dossier.ledger.iter().any(|entry| entry.is_open);
    let shares_an_id = || {
        let mut ids = new.ledger.iter().map(|entry| &entry.defect.finding.id);
        ids.any(|id| old.dismissals.iter().any(|dismissal| dismissal.id == *id))
    };
    let only_dismissals = old.ledger.is_empty() && old.baseline.is_empty();
    !(has_open(new) && (has_open(old) || (only_dismissals && !shares_an_id())))
        && (new.baseline.is_empty() || old.baseline.is_empty())
}
