//! `--since`: an audit of one change, which the change itself cannot bend unnoticed.

use std::collections::BTreeSet;

use anyhow::Context;

use super::{Dismissals, Scope};
use crate::findings::Dismissal;
use crate::report::Since;
use crate::source::{self, Fork, RULE_FILES};
use crate::support::text;

const NAMED_IN_A_WARNING: usize = 5;

impl Scope {
    /// Narrows the scope to what has changed since `reference`, and the dismissals that
    /// [`Scope::references`] holds to those that the ref has too.
    pub(super) fn limit_to_changes(&mut self, reference: &str) -> anyhow::Result<()> {
        let failed = || format!("--since {reference:?}");
        let fork = Fork::find(&self.layout.root, reference).with_context(failed)?;
        let changed = fork.changed(&self.inventory).with_context(failed)?;
        let disguises = self.restore_newly_excluded(&fork, &changed).with_context(failed)?;
        self.ensure_has_files()?;
        let warnings = [self.withhold_dismissals(&fork, reference), self.hidden_changes(&changed)];
        let warnings = warnings.iter().flatten().chain(&disguises);
        self.inventory.warnings.extend(warnings.map(|it| text::printable(it).into_owned()));

        self.selection.limit_to(changed);
        self.apply_selection();
        self.since = Some(Since { reference: reference.to_owned(), merge_base: fork.merge_base });
        Ok(())
    }

    /// The ref's tip decides and not the merge base, or an old fork would revive what was revoked.
    /// Returns a warning if any dismissal is withheld.
    fn withhold_dismissals(&mut self, fork: &Fork, reference: &str) -> Option<String> {
        let (name, dismissals) = (Dismissals::NAME, &mut self.references.dismissals);
        if dismissals.is_empty() {
            return None;
        }
        let parse = |bytes: Vec<u8>| Dismissals::parse(&text::decode(&bytes));
        let agreed = match fork.read_at_tip(name).and_then(|bytes| bytes.map(parse).transpose()) {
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
        &mut self,
        fork: &Fork,
        changed: &BTreeSet<String>,
    ) -> anyhow::Result<Vec<String>> {
        let is_asked_for = |path| changed.contains(path) && self.selection.omits(path).is_none();
        let excluded = self.inventory.excluded.iter().filter(|it| is_asked_for(&it.path));
        let excluded: Vec<_> = excluded.cloned().collect();
        let disguised = fork.disguised(excluded.iter(), self.settings.max_file_bytes)?;
        if !disguised.edited.is_empty() {
            self.rescan_wanting(&disguised.edited)?;
        }
        let edited = excluded.iter().filter(|it| disguised.edited.binary_search(&it.path).is_ok());
        let (back, lost): (Vec<_>, Vec<_>) =
            edited.partition(|it| self.inventory.file(&it.path).is_some());
        let [back, lost] = [back, lost]
            .map(|files| files.iter().map(|it| format!("{} ({})", it.path, it.reason)).collect());
        let warnings = [
            ("the change would exclude files that were audited, so they stay in scope", back),
            ("the change excludes files that were audited, and nobody has reviewed it there", lost),
            ("the change adds files that are excluded, as they look generated", disguised.added),
        ];
        let due = warnings.iter().filter(|(_, files)| !files.is_empty());
        Ok(due.map(|(what, files)| format!("{what}: {}", some_of(files))).collect())
    }

    fn rescan_wanting(&mut self, paths: &[String]) -> anyhow::Result<()> {
        let options = super::scan_options(&self.layout, &self.settings);
        let inventory = source::scan_wanting(&self.layout.root, &options, paths)?;
        self.left_out = super::left_out(&inventory, &self.selection, &self.settings, &self.lenses);
        let warnings = std::mem::take(&mut self.inventory.warnings);
        self.inventory = source::Inventory { warnings, ..inventory };
        Ok(())
    }

    /// A warning, if the change may have excluded a part of itself.
    fn hidden_changes(&self, changed: &BTreeSet<String>) -> Option<String> {
        let is_rules = |path: &&String| RULE_FILES.contains(&path.rsplit('/').next().unwrap_or(""));
        let (rules, others): (Vec<_>, Vec<_>) = changed.iter().partition(is_rules);
        let excluded = &self.inventory.excluded;
        let hidden = others.into_iter().filter_map(|path| {
            let folders = path.match_indices('/').map(|(end, _)| &path[..=end]);
            let find =
                |place: &str| excluded.binary_search_by(|it| it.path.as_str().cmp(place)).ok();
            let omission = excluded.get(folders.chain([path.as_str()]).find_map(find)?)?;
            let exists = self.layout.root.join(path).symlink_metadata().is_ok();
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
