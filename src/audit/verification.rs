//! Which findings are due for a second opinion.

use std::collections::HashSet;
use std::sync::Arc;

use super::Scope;
use super::sightings::judged_defects;
use crate::findings::Defect;
use crate::plan::{Packet, ReviewerKind};
use crate::source::SourceFile;
use crate::store::{Coverage, Store};

/// A verifier that is given more than this at once checks each less well.
const MOST_CLAIMS: usize = 10;

impl Scope {
    /// The verifications that are due for all the files that are fully reviewed.
    pub(super) fn verifications(
        &self,
        store: &Store,
        coverage: &Coverage,
    ) -> anyhow::Result<Vec<Packet>> {
        let Some(threshold) = self.settings.verify.threshold().filter(|_| self.verifies()) else {
            return Ok(Vec::new());
        };
        let mut packets = Vec::new();
        for path in store.paths_with_findings(threshold)? {
            let file = self.inventory.shared(&path);
            if let Some(file) = file.filter(|it| self.missing_lenses(it, coverage).is_empty()) {
                packets.extend(self.due(store, file)?);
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
            packets.extend(self.due(store, file)?);
        }
        Ok(packets)
    }

    fn verifies(&self) -> bool {
        self.lens_versions.kind == ReviewerKind::Model && self.settings.verify.threshold().is_some()
    }

    fn due(&self, store: &Store, file: &Arc<SourceFile>) -> anyhow::Result<Vec<Packet>> {
        let Some(reviewed) = self.reviewed(store, Some(&file.path))?.remove(&file.path) else {
            return Ok(Vec::new());
        };
        let mut asked = HashSet::new();
        let mut defects = judged_defects(store, &file.path, reviewed.hash, reviewed.sightings)?;
        defects.retain(|defect| {
            let is_severe =
                self.settings.verify.threshold().is_some_and(|it| defect.finding.severity >= it);
            let is_open = defect.stands() && defect.verdict_reason.is_none();
            is_severe && is_open && asked.insert(defect.claim_id())
        });
        let packet = |defects: &[Defect]| {
            let claims = defects.iter().filter_map(Defect::claim).collect();
            Packet::verifying(file.clone(), claims, &defects.first()?.reviewer)
        };
        Ok(defects.chunks(MOST_CLAIMS).filter_map(packet).collect())
    }
}
