//! Hands the store's facts and the scope to `track`. Nothing here writes.

use std::collections::HashMap;
use std::sync::Arc;

use super::Scope;
use crate::contract::Lens;
use crate::findings::{
    self, Facts, FileFacts, Files, ReviewState, Sighting, Snapshot, Tracked, Tracking, View,
};
use crate::plan::ReviewerKind;
use crate::source::SourceFile;
use crate::store::{Content, Coverage, Store};

/// What models and the rules have reviewed.
#[derive(Default)]
pub struct Reviews {
    models: Coverage,
    rules: Coverage,
}

impl Reviews {
    pub fn read(scope: &Scope, store: &Store) -> anyhow::Result<Self> {
        Self::of(scope, store, Content::All(&scope.tree))
    }

    fn of(scope: &Scope, store: &Store, content: Content) -> anyhow::Result<Self> {
        let coverage = |kind| store.coverage(scope.versions(kind), content);
        let changed = scope.change.iter().flat_map(|change| &change.files);
        let bases =
            changed.map(|(path, it)| (path.clone(), it.old.as_ref().map(|old| old.hashes[0])));
        Ok(Self {
            models: coverage(ReviewerKind::Model)?.of_change(bases.collect()),
            rules: coverage(ReviewerKind::Rules)?,
        })
    }

    pub fn by(&self, kind: ReviewerKind) -> &Coverage {
        match kind {
            ReviewerKind::Model => &self.models,
            ReviewerKind::Rules => &self.rules,
        }
    }

    /// The lenses through which this kind of reviewer has yet to see `file`.
    pub fn missing(&self, scope: &Scope, kind: ReviewerKind, file: &SourceFile) -> Vec<Lens> {
        self.by(kind).missing(file, &scope.lenses_of(kind, file))
    }

    pub(super) fn is_whole(&self, scope: &Scope, kind: ReviewerKind, file: &SourceFile) -> bool {
        let lenses = scope.lenses_of(kind, file);
        !lenses.is_empty() && self.by(kind).missing(file, &lenses).is_empty()
    }
}

/// The findings as they stand now, with what that follows from.
pub(super) struct Standing {
    pub reviews: Reviews,
    pub facts: Facts,
    pub tracking: Tracking,
}

/// What the rules find across files. It is found anew for each report.
#[derive(Default)]
pub(super) struct Cycles {
    pub sightings: Vec<Sighting>,
    /// Whether the search was whole, so that a cycle which it did not find is gone.
    pub is_whole: bool,
}

/// Tracks the findings of `parent` to the present. A file that `is_unsettled` is left as it was.
pub(super) fn track(
    scope: &Scope,
    store: &Store,
    parent: &Snapshot,
    cycles: Cycles,
    is_unsettled: impl Fn(&str) -> bool,
) -> anyhow::Result<Standing> {
    let reviews = Reviews::read(scope, store)?;
    let files = scope.inventory.files.iter().filter(|file| is_tracked(scope, &file.path));
    let mut facts = Facts {
        files: file_facts(scope, store, files, &reviews, Content::All(&scope.tree))?,
        branches: store.branch_findings()?,
        baseline: scope.baseline.clone().unwrap_or_default(),
        dismissals: scope.dismissals.clone(),
    };
    for branch in &mut facts.branches {
        branch.is_blamed =
            scope.change.as_ref().is_some_and(|it| it.is_blamed_for(&branch.finding.defect));
    }
    for sighting in cycles.sightings {
        let path = findings::path_of(&sighting.finding).to_owned();
        facts.files.entry(path).or_default().sightings.push(sighting);
    }
    let review_state = |path: &str| {
        let state = review_state(scope, &reviews, path).filter(|_| !is_unsettled(path))?;
        Some(ReviewState { knows_cycles: cycles.is_whole, ..state })
    };
    let tracking =
        with_view(scope, &review_state, |it| findings::track(parent, &scope.tree, &facts, it));
    Ok(Standing { reviews, facts, tracking })
}

/// Tracks the `known` findings of a few `files` again, after an answer about them was stored.
pub(super) fn track_files(
    scope: &Scope,
    store: &Store,
    files: &[&Arc<SourceFile>],
    known: &[Tracked],
) -> anyhow::Result<Standing> {
    let hashes: Vec<_> = files.iter().map(|file| file.hash).collect();
    let reviews = Reviews::of(scope, store, Content::Only(&hashes))?;
    let mut dismissals = scope.dismissals.clone();
    dismissals.retain(|it| known.iter().any(|known| known.id() == it.id));
    let files = file_facts(scope, store, files.iter().copied(), &reviews, Content::Only(&hashes))?;
    let facts = Facts { files, dismissals, ..Facts::default() };
    let tracking = with_view(scope, &|path| review_state(scope, &reviews, path), |view| {
        findings::track_in_place(known, &scope.tree, &facts, view)
    });
    Ok(Standing { reviews, facts, tracking })
}

fn with_view<T>(
    scope: &Scope,
    review_state: &dyn Fn(&str) -> Option<ReviewState>,
    track: impl FnOnce(&View) -> T,
) -> T {
    let changed = scope.change.as_ref().map(|change| &change.paths);
    track(&View { review_state, shows: &|lens| scope.shows(lens), changed })
}

fn file_facts<'a>(
    scope: &Scope,
    store: &Store,
    files: impl Iterator<Item = &'a Arc<SourceFile>>,
    Reviews { models, rules }: &Reviews,
    content: Content,
) -> anyhow::Result<HashMap<String, FileFacts>> {
    let mut by_path = store.file_facts(files.map(Arc::as_ref), [models, rules], content)?;
    by_path.values_mut().for_each(|it| it.sightings.retain(|it| scope.shows(&it.finding.lens)));
    Ok(by_path)
}

/// A change can break or fix a finding in a file that it does not touch, so `--since` does not narrow this.
fn is_tracked(scope: &Scope, path: &str) -> bool {
    let is_unchanged = scope.change.as_ref().is_some_and(|it| !it.paths.contains(path));
    match scope.inventory.file(path) {
        Some(_) if is_unchanged => scope.selection.is_asked_for(path),
        Some(_) => scope.file(path).is_some(),
        None => scope.selection.omits(path).is_none() && scope.tree.is_gone(path),
    }
}

fn review_state(scope: &Scope, reviews: &Reviews, path: &str) -> Option<ReviewState> {
    let is_whole =
        |kind| scope.inventory.file(path).is_some_and(|it| reviews.is_whole(scope, kind, it));
    is_tracked(scope, path).then(|| ReviewState {
        by_model: is_whole(ReviewerKind::Model),
        by_rules: is_whole(ReviewerKind::Rules),
        knows_cycles: false,
    })
}
