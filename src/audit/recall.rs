//! Makes sure that the reviewer of a changed file is asked about its open findings.

use std::collections::{BTreeMap, HashSet};

use super::Scope;
use super::sightings::judged_defects;
use crate::contract::Claim;
use crate::findings::{CurrentFile, Entry, FileHistory, Tracker};
use crate::plan::{Packet, ReviewerKind};
use crate::source::SourceFile;
use crate::store::{Coverage, Store};

impl Scope {
    /// Tells each packet's reviewer what was open in earlier versions of its files, under any name.
    pub(super) fn recall(&self, store: &Store, packets: &mut [Packet]) -> anyhow::Result<()> {
        if packets.is_empty() || self.lens_versions.kind == ReviewerKind::Rules {
            return Ok(());
        }
        let mut dossiers: BTreeMap<String, FileHistory> = BTreeMap::new();
        let mut known = HashSet::new();
        let baseline = self.references.baseline.iter().flatten().cloned();
        for entry in store.ledger(None)?.into_iter().chain(baseline) {
            if known.insert(entry.defect.finding.id.clone()) {
                dossiers.entry(entry.path.clone()).or_default().ledger.push(entry);
            }
        }
        let sent = packets.iter().flat_map(|it| &it.files).map(|it| it.source.path.clone());
        self.follow_renames(&mut dossiers, || Ok(sent.collect()))?;

        for packet in packets {
            let files = packet.files.iter().map(|file| &file.source);
            let open = files.flat_map(|file| {
                let entries = dossiers.remove(&file.path).unwrap_or_default().ledger;
                entries.into_iter().filter(move |entry| is_in_doubt(entry, file))
            });
            let claims = open.filter_map(|Entry { defect, .. }| {
                Claim::of(&defect.finding, defect.finding.id.clone())
            });
            packet.open_findings = claims.map(|it| Claim { evidence: Vec::new(), ..it }).collect();
        }
        Ok(())
    }

    /// Makes a file due again if it has gone back to a version whose review knew nothing of a finding
    /// that would stay open. Otherwise reverting a change could never resolve what it caused on
    /// other lines. Says whether there was such a file.
    pub(super) fn reopen_reverted(
        &self,
        store: &mut Store,
        coverage: &Coverage,
    ) -> anyhow::Result<bool> {
        if self.lens_versions.kind == ReviewerKind::Rules {
            return Ok(false);
        }
        let versions = store.reviewed_before_open_findings()?;
        let current = versions
            .iter()
            .filter_map(|(path, hash)| self.file(path).filter(|file| file.hash == *hash));
        let reverted: Vec<_> =
            current.filter(|file| self.missing_lenses(file, coverage).is_empty()).collect();
        if reverted.is_empty() {
            return Ok(false);
        }
        let ledger = store.ledger(None)?;
        let mut due = Vec::new();
        for file in reverted {
            let entries = ledger.iter().filter(|entry| entry.path == file.path).cloned();
            if self.leaves_doubt(store, file, entries.collect())? {
                due.push(file.path.as_str());
            }
        }
        store.supersede_reviews(&self.lens_versions, due.iter().copied())?;
        Ok(!due.is_empty())
    }

    /// Whether the stored review of `file` neither reports nor resolves one of its findings.
    fn leaves_doubt(
        &self,
        store: &Store,
        file: &SourceFile,
        ledger: Vec<Entry>,
    ) -> anyhow::Result<bool> {
        let path = file.path.as_str();
        let mut dossier = FileHistory { ledger, ..FileHistory::default() };
        if let Some(reviewed) = self.reviewed(store, Some(path))?.remove(path) {
            dossier.seen = judged_defects(store, path, file.hash, reviewed.sightings)?;
            dossier.fixed = reviewed.fixed;
        }
        let mut tracker = Tracker {
            has_baseline: false,
            is_of_branch: self.since.is_some(),
            has_model: true,
            in_view: &|lens| self.lens_versions.versions.contains_key(lens),
            taken: dossier.ledger.iter().map(|entry| entry.defect.finding.id.clone()).collect(),
            ledger: Vec::new(),
            findings: Vec::new(),
            resolved: Vec::new(),
        };
        let present = CurrentFile {
            path,
            hash: Some(file.hash),
            by_model: true,
            by_rules: false,
            predates_findings: true,
            knows_cycles: false,
            may_accept: false,
            read: &|| self.text_of(path),
        };
        tracker.track(&present, dossier);
        let open: HashSet<_> = tracker.findings.iter().map(|defect| &defect.finding.id).collect();
        let mut entries = tracker.ledger.iter();
        Ok(entries.any(|it| open.contains(&it.defect.finding.id) && is_in_doubt(it, file)))
    }
}

/// Whether it is a model's open finding, last reported in another version of `file`.
fn is_in_doubt(entry: &Entry, file: &SourceFile) -> bool {
    let Entry { defect, is_open, sighted_in, .. } = entry;
    *is_open && *sighted_in != Some(file.hash) && defect.stands() && !defect.is_from_tool()
}
