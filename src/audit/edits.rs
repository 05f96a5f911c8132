//! Chooses the files that are reviewed as changes.

use std::collections::HashMap;

use rayon::prelude::*;

use super::Scope;
use crate::findings::{Files, Versions};
use crate::plan::{Edit, PacketFile, ReviewerKind, View};
use crate::rules::RepeatedSecrets;
use crate::source::{self, ContentHash, Hunk, OldVersion, SourceFile};
use crate::store::{Content, Coverage, Store};

/// What earlier runs knew. Only a version in their snapshot can be built on, since its findings are
/// carried forward from there.
#[derive(Clone, Copy)]
pub(super) struct Earlier<'a> {
    pub store: &'a Store,
    pub versions: &'a Versions,
}

/// With `--since`, every file becomes a change. Otherwise one does if git has its reviewed version,
/// and not too much has changed since it was reviewed whole.
pub(super) fn show_as_changes(
    scope: &Scope,
    earlier: Option<Earlier>,
    files: &mut [PacketFile],
) -> anyhow::Result<()> {
    let versions = earlier.map(|it| it.versions);
    let known_hash = |old: &OldVersion| {
        old.hashes.into_iter().find(|&hash| versions.is_some_and(|it| it.has(&old.path, hash)))
    };
    let mut reviewed = HashMap::new();
    if let Some(versions) = versions.filter(|_| scope.change.is_none() && !scope.is_fresh) {
        let sources = files.iter().map(|file| &file.source);
        let edited =
            sources.filter(|it| versions.has_path(&it.path) && !versions.has(&it.path, it.hash));
        let paths: Vec<_> = edited.map(|it| it.path.as_str()).collect();
        reviewed =
            source::earlier_versions(&scope.layout.root, &paths, |old| known_hash(old).is_some());
    }
    let change_of = |path: &str| scope.change.as_ref()?.files.get(path);
    let old_of = |path: &str| change_of(path).map_or(reviewed.get(path), |it| it.old.as_ref());
    let hashes: Vec<ContentHash> =
        files.iter().filter_map(|it| known_hash(old_of(&it.source.path)?)).collect();
    let coverage = match earlier.filter(|_| !hashes.is_empty()) {
        Some(it) => {
            it.store.coverage(scope.versions(ReviewerKind::Model), Content::Only(&hashes))?
        }
        None => Coverage::default(),
    };
    // A change may remove a credential from every file that had it.
    let olds = files.iter().filter_map(|it| old_of(&it.source.path));
    let removed_secrets = RepeatedSecrets::found_in(
        olds.map(|old| (&*old.path, old.text.clone())),
        std::iter::empty(),
    );
    let edit = |PacketFile { source: file, lenses, .. }: &PacketFile| {
        let (change, old) = (change_of(&file.path), old_of(&file.path));
        let drift = old.and_then(|old| {
            let lines = crate::support::text::line_count(&old.text);
            coverage.drift(
                &SourceFile {
                    path: old.path.clone(),
                    hash: known_hash(old)?,
                    lines,
                    ..(**file).clone()
                },
                lenses,
            )
        });
        let text = (change.is_some() || drift.is_some()).then(|| scope.tree.text(&file.path))??;
        let mut hunks = match change {
            Some(change) => change.hunks.clone(),
            None => source::hunks(&file.path, &old?.text, &text),
        };
        old.iter().for_each(|old| mask_removed(scope, &removed_secrets, old, &mut hunks));
        let edit = Edit::new((file, &text), old, hunks, drift, scope.is_fresh);
        (change.is_some() || edit.extent.drift.is_some()).then_some(edit)
    };
    files.par_iter_mut().for_each(|file| {
        if let Some(edit) = edit(file) {
            file.view = View::Change(edit.into());
        }
    });
    Ok(())
}

fn mask_removed(scope: &Scope, secrets: &RepeatedSecrets, old: &OldVersion, hunks: &mut [Hunk]) {
    let masked = scope.rule_set.mask_source(&old.path, &old.text);
    let masked = secrets.mask(&masked);
    let lines: Vec<_> = masked.lines().collect();
    for hunk in hunks {
        let removed = lines.iter().skip(hunk.old_line as usize - 1).take(hunk.removed.len());
        hunk.removed = removed.map(|&line| line.to_owned()).collect();
    }
}
