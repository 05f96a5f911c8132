//! Which findings are due for a second opinion.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::{Audit, rubric};
use crate::findings::{self, Defect};
use crate::plan::{Packet, ReviewerKind};
use crate::source::{ContentHash, SourceFile};
use crate::store::{Coverage, Reviewed, Store};

/// A verifier that is given more than this at once checks each less well.
const MOST_CLAIMS: usize = 10;

impl Audit {
    /// The verifications that are due for all the files that are fully reviewed.
    pub(super) fn verifications(
        &self,
        store: &Store,
        coverage: &Coverage,
    ) -> anyhow::Result<Vec<Packet>> {
        if !self.verifies() {
            return Ok(Vec::new());
        }
        let reviewed = self.reviewed(store, None)?;
        let mut packets = Vec::new();
        for (path, reviewed) in reviewed.into_iter().collect::<BTreeMap<_, _>>() {
            let file = self.inventory.shared(&path);
            if let Some(file) = file.filter(|it| self.missing_lenses(it, coverage).is_empty()) {
                packets.extend(self.due(store, file, reviewed)?);
            }
        }
        Ok(packets)
    }

    /// The verifications for those files of `packet` of which nothing is `remaining`.
    pub fn follow_ups(
        &self,
        store: &Store,
        packet: &Packet,
        remaining: &Packet,
    ) -> anyhow::Result<Vec<Packet>> {
        if !self.verifies() || packet.is_verification() {
            return Ok(Vec::new());
        }
        let mut packets = Vec::new();
        let files = packet.files.iter().map(|file| &file.source);
        for file in files.filter(|file| !remaining.holds(&file.path)) {
            for (_, reviewed) in self.reviewed(store, Some(&file.path))? {
                packets.extend(self.due(store, file, reviewed)?);
            }
        }
        Ok(packets)
    }

    /// What the reviews say of the files in scope as they are now, or `only` of one.
    pub(super) fn reviewed(
        &self,
        store: &Store,
        only: Option<&str>,
    ) -> anyhow::Result<HashMap<String, Reviewed>> {
        let rubrics = [ReviewerKind::Model, ReviewerKind::Rules]
            .map(|it| rubric(&self.lenses, &self.book, it));
        let is_current = |path: &str, hash| self.file(path).is_some_and(|file| file.hash == hash);
        let mut files = store.reviewed(&rubrics, only, is_current)?;
        let in_view =
            |lens| self.settings.lenses.is_empty() || rubrics[0].versions.contains_key(&lens);
        for (path, hash, sighting) in store.leads(only)? {
            if is_current(&path, hash) && in_view(sighting.finding.lens.clone()) {
                files.entry(path).or_insert_with(|| Reviewed::blank(hash)).sightings.push(sighting);
            }
        }
        Ok(files)
    }

    fn verifies(&self) -> bool {
        self.rubric.kind == ReviewerKind::Model && self.settings.verify.threshold().is_some()
    }

    fn due(
        &self,
        store: &Store,
        file: &Arc<SourceFile>,
        reviewed: Reviewed,
    ) -> anyhow::Result<Vec<Packet>> {
        let mut asked = HashSet::new();
        let mut defects = judged_defects(store, &file.path, reviewed.hash, reviewed.sightings)?;
        defects.retain(|defect| {
            let is_grave =
                self.settings.verify.threshold().is_some_and(|it| defect.finding.severity >= it);
            let is_open = defect.stands() && defect.verdict_reason.is_none();
            is_grave && is_open && asked.insert(defect.claim_id())
        });
        let packet = |defects: &[Defect]| {
            let claims = defects.iter().filter_map(Defect::claim).collect();
            Packet::verifying(file.clone(), claims, &defects.first()?.reviewer)
        };
        Ok(defects.chunks(MOST_CLAIMS).filter_map(packet).collect())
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
