//! `--since`: an audit of one change, which the change itself cannot bend unnoticed.

use std::collections::BTreeSet;

use super::selection::Selection;
use super::{Dismissals, Layout};
use crate::findings::{Dismissal, Files};
use crate::report::Since;
use crate::source::{self, BaseRef, Inventory, RULE_FILES, ScanOptions};
use crate::support::text;

const NAMED_IN_A_WARNING: usize = 5;
/// A new file is compared with this many deleted ones, of which it may be a rename.
const MAX_RENAME_SOURCES: usize = 50;

/// What differs between the working tree and the commit at which it left a ref.
pub(super) struct Change {
    pub since: Since,
    /// The paths that were added, edited or deleted.
    pub paths: BTreeSet<String>,
    base: BaseRef,
}

impl Change {
    /// What `path` held at the merge base. For a new file, what the deleted files held.
    pub fn base_texts(&self, path: &str, files: &dyn Files) -> anyhow::Result<Vec<String>> {
        let read = |path: &str| {
            anyhow::Ok(
                self.base
                    .read_at_base(path)?
                    .map(|bytes| source::source_text(path, &bytes).into_owned()),
            )
        };
        if let Some(text) = read(path)? {
            return Ok(vec![text]);
        }
        let deleted = self.paths.iter().filter(|path| files.is_gone(path));
        deleted.take(MAX_RENAME_SOURCES).filter_map(|path| read(path).transpose()).collect()
    }
}

/// Finds the change since `reference`. It brings back the files that the change would exclude, and
/// drops the `dismissals` that the ref does not have.
pub(super) fn read_change(
    reference: &str,
    layout: &Layout,
    options: &ScanOptions,
    selection: &Selection,
    inventory: &mut Inventory,
    dismissals: &mut Vec<Dismissal>,
) -> anyhow::Result<Change> {
    let base = BaseRef::find(&layout.root, reference)?;
    let paths = base.changed(inventory)?;
    let restored = restore_newly_excluded(layout, options, selection, inventory, &base, &paths)?;
    let warnings = [
        withhold_dismissals(dismissals, &base, reference),
        hidden_changes(layout, inventory, &paths),
    ];
    let warnings = warnings.iter().flatten().chain(&restored);
    inventory.warnings.extend(warnings.map(|it| text::printable(it).into_owned()));
    let since = Since { reference: reference.to_owned(), merge_base: base.merge_base.clone() };
    Ok(Change { since, paths, base })
}

/// The ref's tip decides and not the merge base, or an old fork would revive what was revoked.
/// Returns a warning if any dismissal is withheld.
fn withhold_dismissals(
    dismissals: &mut Vec<Dismissal>,
    base: &BaseRef,
    reference: &str,
) -> Option<String> {
    let name = Dismissals::NAME;
    if dismissals.is_empty() {
        return None;
    }
    let parse = |bytes: Vec<u8>| Dismissals::parse(&text::decode(&bytes));
    let agreed = match base.read_at_tip(name).and_then(|bytes| bytes.map(parse).transpose()) {
        Ok(file) => file.map(|it| it.dismissals).unwrap_or_default(),
        Err(error) => {
            dismissals.clear();
            return Some(format!(
                "no dismissal applies, as {name} at {reference} cannot be read: {error:#}"
            ));
        }
    };
    let withheld = keep_agreed(dismissals, &agreed);
    (!withheld.is_empty()).then(|| {
        format!(
            "{name}: what differs from {reference} does not apply until it is merged: {}",
            some_of(&withheld)
        )
    })
}

/// Brings back the files that an edit has made look generated or the like. Returns warnings of
/// those, and of the ones that stay excluded.
fn restore_newly_excluded(
    layout: &Layout,
    options: &ScanOptions,
    selection: &Selection,
    inventory: &mut Inventory,
    base: &BaseRef,
    changed: &BTreeSet<String>,
) -> anyhow::Result<Vec<String>> {
    let is_asked_for = |path| changed.contains(path) && selection.omits(path).is_none();
    let excluded = inventory.excluded.iter().filter(|it| is_asked_for(&it.path));
    let excluded: Vec<_> = excluded.cloned().collect();
    let newly = base.newly_excluded(excluded.iter(), options.max_file_bytes)?;
    if !newly.edited.is_empty() {
        let warnings = std::mem::take(&mut inventory.warnings);
        *inventory =
            Inventory { warnings, ..source::scan_wanting(&layout.root, options, &newly.edited)? };
    }
    let edited = excluded.iter().filter(|it| newly.edited.binary_search(&it.path).is_ok());
    let (back, lost): (Vec<_>, Vec<_>) = edited.partition(|it| inventory.file(&it.path).is_some());
    let [back, lost] = [back, lost]
        .map(|files| files.iter().map(|it| format!("{} ({})", it.path, it.reason)).collect());
    let warnings = [
        ("the change would exclude files that were audited, so they stay in scope", back),
        ("the change excludes files that were audited, and nobody has reviewed it there", lost),
        ("the change adds files that are excluded, as they look generated", newly.added),
    ];
    let due = warnings.iter().filter(|(_, files)| !files.is_empty());
    Ok(due.map(|(what, files)| format!("{what}: {}", some_of(files))).collect())
}

/// A warning, if the change may have excluded a part of itself.
fn hidden_changes(
    layout: &Layout,
    inventory: &Inventory,
    changed: &BTreeSet<String>,
) -> Option<String> {
    let is_rules = |path: &&String| RULE_FILES.contains(&path.rsplit('/').next().unwrap_or(""));
    let (rules, others): (Vec<_>, Vec<_>) = changed.iter().partition(is_rules);
    let excluded = &inventory.excluded;
    let hidden = others.into_iter().filter_map(|path| {
        let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
        let find = |place: &str| excluded.binary_search_by(|it| it.path.as_str().cmp(place)).ok();
        let omission = excluded.get(folders.chain([path.as_str()]).find_map(find)?)?;
        let exists = layout.root.join(path).symlink_metadata().is_ok();
        exists.then(|| format!("{path} ({})", omission.reason))
    });
    let hidden: Vec<_> = hidden.collect();
    (!rules.is_empty() && !hidden.is_empty()).then(|| {
        format!(
            "the change edits {}, and what it also changes here is excluded: {}",
            some_of(&rules),
            some_of(&hidden)
        )
    })
}

/// Drops each dismissal that is new, and undoes each edit. Returns the ids of both.
fn keep_agreed(dismissals: &mut Vec<Dismissal>, agreed: &[Dismissal]) -> Vec<String> {
    let mut withheld = Vec::new();
    dismissals.retain_mut(|dismissal| {
        if agreed.contains(dismissal) {
            return true;
        }
        withheld.push(dismissal.id.clone());
        let original = agreed.iter().find(|it| it.id == dismissal.id);
        original.map(|original| dismissal.clone_from(original)).is_some()
    });
    // A copy of one would be free to excuse a second finding.
    let mut seen = BTreeSet::new();
    dismissals.retain(|dismissal| seen.insert(dismissal.id.clone()));
    withheld
}

fn some_of(items: &[impl std::fmt::Display]) -> String {
    let named = text::join(items.iter().take(NAMED_IN_A_WARNING), ", ");
    match items.len().saturating_sub(NAMED_IN_A_WARNING) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
