//! What the stored reviews and leads say of the files as they are now.

use std::collections::HashMap;

use super::{Scope, lens_versions};
use crate::findings::{self, Defect};
use crate::plan::ReviewerKind;
use crate::source::ContentHash;
use crate::store::{Reviewed, Store};

impl Scope {
    /// What the reviews say of the files in scope as they are now, or `only` of one.
    pub(super) fn reviewed(
        &self,
        store: &Store,
        only: Option<&str>,
    ) -> anyhow::Result<HashMap<String, Reviewed>> {
        let all_versions = [ReviewerKind::Model, ReviewerKind::Rules]
            .map(|it| lens_versions(&self.lenses, &self.rule_set, it));
        let is_current = |path: &str, hash| self.file(path).is_some_and(|file| file.hash == hash);
        let mut files = store.reviewed(&all_versions, only, is_current)?;
        let in_view =
            |lens| self.settings.lenses.is_empty() || all_versions[0].versions.contains_key(&lens);
        for (path, hash, sighting) in store.leads(only)? {
            if is_current(&path, hash) && in_view(sighting.finding.lens.clone()) {
                files.entry(path).or_insert_with(|| Reviewed::blank(hash)).sightings.push(sighting);
            }
        }
        Ok(files)
    }
}

/// The distinct defects in one version of a file, each with its verdict.
pub(super) fn judged_defects(
    store: &Store,
    path: &str,
    hash: ContentHash,
    sightings: Vec<findings::Sighting>,
) -> anyhow::Result<Vec<Defect>> {
    Ok(findings::merge(sightings, hash, &store.judgements(path, hash)?))
}
