//! `--since`: an audit of one change, which the change itself cannot bend unnoticed.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rayon::prelude::*;

use super::selection::Selection;
use super::{Dismissals, Layout};
use crate::findings::{self, Dismissal};
use crate::plan::{ReviewerKind, is_brief_source};
use crate::report::{Since, Skipped};
use crate::rules::Overlay;
use crate::source::{
    self, BaseRef, ChangeRules, Hunk, Inventory, Language, OldVersion, Omission, RULE_FILES,
    Reason, ScanOptions, SourceFile,
};
use crate::support::text;

const NAMED_IN_A_WARNING: usize = 5;
/// A new file is compared with this many deleted ones, of which it may be an edited copy.
const MAX_RENAME_SOURCES: usize = 50;

/// What differs between the working tree and the commit at which it left a ref.
pub(super) struct Change {
    pub since: Since,
    /// The paths that were added, edited or deleted.
    pub paths: BTreeSet<String>,
    /// The difference in each of those that the inventory has.
    pub files: HashMap<String, FileChange>,
    /// The digests by which a finding that was blamed on this change is recognised.
    pub causes: HashSet<u32>,
    /// What the changed sources of the brief held at the merge base.
    pub documents: Vec<OldVersion>,
    /// The user's own rules that the change touches, as the ref has them.
    pub own_rules: Overlay,
}

pub(super) struct FileChange {
    /// What it, or the file that it was renamed from, held at the merge base.
    pub old: Option<OldVersion>,
    pub hunks: Vec<Hunk>,
}

impl Change {
    pub fn is_blamed_for(&self, defect: &findings::Defect) -> bool {
        defect.cause.iter().any(|it| self.causes.contains(it))
    }

    pub fn old_text(&self, path: &str) -> Option<&str> {
        Some(&self.files.get(path)?.old.as_ref()?.text)
    }
}

/// Finds the change since `reference`. It scans again by the base's rules, and drops the
/// `dismissals` that the ref does not have.
pub(super) fn read_change(
    reference: &str,
    (layout, options): (&Layout, &ScanOptions),
    (selection, kind): (&Selection, ReviewerKind),
    rule_folders: &[PathBuf],
    inventory: &mut Inventory,
    dismissals: &mut Vec<Dismissal>,
) -> anyhow::Result<Change> {
    let base = BaseRef::find(&layout.root, reference)?;
    let mut paths = base.changed(inventory)?;
    let scan = |rules: &ChangeRules| source::scan_change(&layout.root, options, rules);
    let mut warnings = std::mem::take(&mut inventory.warnings);
    let mut rules = ChangeRules {
        rule_files: rule_files(&layout.root, &base, &paths)?,
        touched: base.presence(&paths)?,
        ..Default::default()
    };
    let may_be_marked = |path: &String| {
        matches!(omission(inventory, path), Some(Reason::Generated | Reason::Vendored))
    };
    if !rules.rule_files.is_empty() || paths.iter().any(may_be_marked) {
        *inventory = scan(&rules)?;
        paths = base.changed(inventory)?;
    }
    let excused = inventory
        .excluded
        .iter()
        .filter(|it| paths.contains(&it.path) && source::is_excused_by_content(it));
    rules.wanted = excused.map(|it| it.path.clone()).collect();

    let is_gone = |path: &str| {
        layout.root.join(path).symlink_metadata().map_or(true, |it| it.is_file() && it.len() == 0)
    };
    let is_wanted = |path: &str| {
        inventory.file(path).is_some()
            || rules.wanted.binary_search_by(|it| it.as_str().cmp(path)).is_ok()
    };
    let is_emptied = |path: &str| omission(inventory, path) == Some(Reason::Empty);
    let (present, absent): (Vec<_>, Vec<_>) =
        paths.iter().map(String::as_str).partition(|it| is_wanted(it));
    let mut old: HashMap<_, _> = base
        .versions(present.iter().copied())?
        .into_iter()
        .map(|it| (it.path.clone(), it))
        .collect();
    let mut deleted = base.versions(absent.into_iter().filter(|it| {
        !it.starts_with("../")
            && (is_gone(it) || is_emptied(it))
            && !rules.excludes(&layout.root, it)
    }))?;
    for path in present {
        // Code that moves out of the tests is new to the product.
        let is_of_its_kind = |&index: &usize| {
            source::is_test_path(Path::new(path))
                || !source::is_test_path(Path::new(&deleted[index].path))
        };
        let added =
            (!old.contains_key(path)).then(|| source::read(&layout.root, path).ok()).flatten();
        if let Some(index) =
            added.and_then(|it| rename_source(&it, &deleted)).filter(is_of_its_kind)
        {
            old.insert(path.to_owned(), deleted.remove(index));
        }
    }
    if kind == ReviewerKind::Model {
        rules.deleted.clone_from(&deleted);
    }
    if !rules.wanted.is_empty() || !rules.deleted.is_empty() {
        *inventory = scan(&rules)?;
    }
    old.extend(deleted.into_iter().map(|it| (it.path.clone(), it)));

    let changed: Vec<_> =
        paths.iter().filter_map(|path| Some((inventory.file(path)?, old.remove(path)))).collect();
    let compare = |(file, old): (&SourceFile, Option<OldVersion>)| {
        let text = file.read(&layout.root).map(|it| it.text).unwrap_or_default();
        let hunks = source::hunks(&file.path, old.as_ref().map_or("", |it| &it.text), &text);
        let mut causes = findings::cause_of(&hunks, &text);
        causes.extend(
            old.iter()
                .filter(|it| it.path != file.path)
                .map(|it| findings::cause_of_rename(&it.path)),
        );
        ((file.path.clone(), FileChange { old, hunks }), causes)
    };
    let (files, causes): (_, Vec<_>) = changed.into_par_iter().map(compare).unzip();
    let skipped = |path: &String| {
        let reason = omission(inventory, path)
            .filter(|_| selection.omits(path).is_none() && !is_gone(path))?;
        Some(Skipped { path: path.clone(), reason: reason.to_string() })
    };
    let since = Since {
        reference: reference.to_owned(),
        merge_base: base.merge_base.clone(),
        not_reviewed: paths.iter().filter_map(skipped).collect(),
    };
    warnings.extend(require_padded_code(&layout.root, inventory, &paths));
    warnings.extend(
        withhold_dismissals(dismissals, &base, reference)
            .map(|it| text::printable(&it).into_owned()),
    );
    let own_rules = own_rules(&layout.root, rule_folders, &base, &paths)?;
    warnings.extend((!own_rules.is_empty()).then(|| {
    let reference = text::printable(reference);
    format!("your own rules are as {reference} has them; the change to them applies once it is merged")
}));
    inventory.warnings = warnings;
    let is_withheld = |path: &str| rules.excludes(&layout.root, path);
    let documents = base.versions(
        paths.iter().map(String::as_str).filter(|it| is_brief_source(it) && !is_withheld(it)),
    )?;
    let causes = causes.into_iter().flatten().collect();
    Ok(Change { since, paths, files, causes, documents, own_rules })
}

/// Makes the audit incomplete without each changed file of code that is too large or looks binary,
/// since a change could pad a file to hide what it does. Gives a warning that says what to do.
fn require_padded_code(
    root: &Path,
    inventory: &mut Inventory,
    changed: &BTreeSet<String>,
) -> Option<String> {
    let language = |path: &str| match Path::new(path).extension() {
        Some(_) => Language::of(path, ""),
        None => Language::of(path, &source::read(root, path).map(|it| it.text).unwrap_or_default()),
    };
    let is_padded = |it: &mut Omission| {
        matches!(it.reason, Reason::TooLarge | Reason::Binary)
            && changed.contains(&it.path)
            && !matches!(language(&it.path), Language::Json | Language::Other)
    };
    let padded: Vec<_> = inventory.excluded.extract_if(.., is_padded).collect();
    let paths = some_of(&Vec::from_iter(padded.iter().map(|it| text::printable(&it.path))));
    inventory.unreadable.extend(padded);
    inventory.unreadable.sort_by(|a, b| a.path.cmp(&b.path));
    (!paths.is_empty()).then(|| {
        format!("{paths} cannot be reviewed as code; if it is none, list it in the target branch's .auditorignore")
    })
}

/// The ref's text of each file that the change touches in the user's folders of `rules`, or `None`
/// where the ref has no such file. A file that was never committed is the operator's, and stays.
fn own_rules(
    root: &Path,
    rules: &[PathBuf],
    base: &BaseRef,
    changed: &BTreeSet<String>,
) -> anyhow::Result<Overlay> {
    let mut overlay = Overlay::new();
    for folder in rules {
        let is_changed = |place: &Path| {
            place.strip_prefix(root).is_ok_and(|it| changed.contains(&*it.to_string_lossy()))
        };
        if let Some(link) = folder.ancestors().find(|it| it.is_symlink() && is_changed(it)) {
            anyhow::bail!(
                "the change makes {} a link, which could replace the rules that judge it; merge that first",
                link.display()
            );
        }
        let real = folder.canonicalize().unwrap_or_else(|_| folder.clone());
        for path in changed {
            let place = root.join(path);
            let Ok(name) = place.strip_prefix(&real) else { continue };
            let text = base.read_at_tip(path)?.map(|bytes| text::decode(&bytes).into_owned());
            if text.is_some() || source::tracked_by_git(root, &place)? {
                overlay.insert(folder.join(name), text);
            }
        }
    }
    Ok(overlay)
}

/// The ref's text of each rule file that the change touches. `.gitignore` is left as it is, since it
/// cannot hide a committed file and may be all that keeps a local secret back.
fn rule_files(
    root: &Path,
    base: &BaseRef,
    changed: &BTreeSet<String>,
) -> anyhow::Result<HashMap<PathBuf, String>> {
    let is_rules = |path: &&String| {
        path.rsplit('/')
            .next()
            .is_some_and(|name| name != ".gitignore" && RULE_FILES.contains(&name))
    };
    let at_base = |path: &String| {
        let below = path.trim_start_matches("../");
        let folder = root.ancestors().nth((path.len() - below.len()) / "../".len()).unwrap_or(root);
        Ok((
            folder.join(below),
            text::decode(&base.read_at_tip(path)?.unwrap_or_default()).into_owned(),
        ))
    };
    changed.iter().filter(is_rules).map(at_base).collect()
}

/// Why `path`, or a folder that holds it, is excluded.
fn omission(Inventory { excluded, .. }: &Inventory, path: &str) -> Option<Reason> {
    let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
    let find = |place: &str| excluded.binary_search_by(|it| it.path.as_str().cmp(place)).ok();
    Some(excluded.get(folders.chain([path]).find_map(find)?)?.reason)
}

/// The index of the deleted file that is the same as `added`, or shares most lines and at least half.
fn rename_source(added: &source::SourceText, deleted: &[OldVersion]) -> Option<usize> {
    let lines: HashSet<_> = added.text.lines().collect();
    let likeness = |(index, old): (usize, &OldVersion)| {
        let old: HashSet<_> = old.text.lines().collect();
        let shared = old.intersection(&lines).count();
        (2 * shared >= old.len().max(lines.len())).then_some((shared, index))
    };
    let closest = || deleted.iter().take(MAX_RENAME_SOURCES).enumerate().filter_map(likeness).max();
    deleted.iter().position(|it| it.hashes.contains(&added.hash)).or_else(|| Some(closest()?.1))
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

pub(super) fn some_of(items: &[impl std::fmt::Display]) -> String {
    let named = text::join(items.iter().take(NAMED_IN_A_WARNING), ", ");
    match items.len().saturating_sub(NAMED_IN_A_WARNING) {
        0 => named,
        more => format!("{named} and {more} more"),
    }
}
