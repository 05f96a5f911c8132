//! Holds what the reviews found against what was known before.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use rayon::prelude::*;

use super::Scope;
use super::sightings::judged_defects;
use crate::findings::{self, CurrentFile, Defect, FileHistory, Terrain, Tracker};
use crate::plan::{LensVersions, ReviewerKind};
use crate::rules::cycles::Cycles;
use crate::source::{self, ContentHash, SourceFile};
use crate::store::{Coverage, Reviewed, RunNumber, Store};

/// What one kind of reviewer has covered.
pub(super) struct Record {
    pub lens_versions: LensVersions,
    pub coverage: Coverage,
}

/// The findings of a report, the most severe first.
pub(super) struct Listed {
    pub findings: Vec<Defect>,
    pub resolved: Vec<Defect>,
}

impl Scope {
    /// Brings the ledger up to date. A file that is `unsettled` is left out, as it was.
    pub(super) fn track(
        &self,
        store: &mut Store,
        run: RunNumber,
        [models, rules]: &[Record; 2],
        mut reviewed: HashMap<String, Reviewed>,
        cycles: Option<Cycles>,
        unsettled: impl Fn(&str) -> bool,
    ) -> anyhow::Result<Listed> {
        let knows_cycles = cycles.is_some_and(|it| self.add_import_cycles(it, &mut reviewed));
        let mut dossiers = self.gather(store, run, reviewed)?;
        let entries = dossiers.values().flat_map(|it| it.ledger.iter().chain(&it.baseline));
        // A dismissal with no path can only be met by minting its id.
        let dismissed = self.references.dismissals.iter().filter(|it| !it.path.is_empty());
        let taken = entries.map(|it| &it.defect.finding.id).chain(dismissed.map(|it| &it.id));
        let expected = dossiers.values().map(|it| it.seen.len().max(it.ledger.len())).sum();
        let mut tracker = Tracker {
            has_baseline: self.references.baseline.is_some(),
            is_of_branch: self.since.is_some(),
            has_model: self.lens_versions.kind == ReviewerKind::Model,
            in_view: &|lens| {
                models.lens_versions.versions.contains_key(lens) || self.settings.lenses.is_empty()
            },
            taken: taken.cloned().collect(),
            ledger: Vec::with_capacity(expected),
            findings: Vec::with_capacity(expected),
            resolved: Vec::new(),
        };
        let own = if self.lens_versions.kind == ReviewerKind::Model { models } else { rules };
        self.follow_renames(&mut dossiers, || {
            let unreviewed = self.files().filter(|file| !self.is_covered(own, file));
            let unreviewed = unreviewed.map(|file| file.path.clone());
            Ok(store.recently_reviewed(run)?.into_iter().chain(unreviewed).collect())
        })?;

        let may_be_unmerged = self.since.is_none()
            && dossiers.values().flat_map(|it| &it.ledger).any(|it| it.is_provisional);
        let older = may_be_unmerged.then(|| store.reviewed_before_open_findings()).transpose()?;
        let older: HashSet<_> = older.iter().flatten().map(|(path, hash)| (path, *hash)).collect();

        for (path, dossier) in dossiers {
            let file = self.file(&path);
            let is_in_scope =
                file.is_some() || (self.is_gone(&path) && self.selection.omits(&path).is_none());
            if !is_in_scope || unsettled(&path) {
                tracker.ledger.extend(dossier.ledger);
                continue;
            }
            let covers = |record: &Record| file.is_some_and(|file| self.is_covered(record, file));
            let (by_model, by_rules) = (covers(models), covers(rules));
            let is_reviewed =
                if self.lens_versions.kind == ReviewerKind::Model { by_model } else { by_rules };
            let present = CurrentFile {
                path: &path,
                hash: file.map(|file| file.hash),
                by_model,
                by_rules,
                predates_findings: file.is_some_and(|file| older.contains(&(&path, file.hash))),
                knows_cycles,
                may_accept: is_reviewed || file.is_none(),
                read: &|| self.text_of(&path),
            };
            tracker.track(&present, dossier);
        }

        let Tracker { ledger, mut findings, mut resolved, .. } = tracker;
        // The merge keeps the ledger, and may begin from any shard's.
        if self.shard.is_none() {
            store.replace_ledger(run, &ledger)?;
        }
        // These cannot be checked against the code, and go by their ids alone.
        let dismissals = self.references.dismissals.iter();
        let bare = dismissals.filter(|it| it.path.is_empty() || it.anchor.is_none());
        let reasons: HashMap<_, _> = bare.map(|it| (&it.id, &it.reason)).collect();
        for defect in findings.iter_mut().filter(|defect| defect.dismissed.is_none()) {
            defect.dismissed = reasons.get(&defect.finding.id).map(|&reason| reason.clone());
        }
        for defects in [&mut findings, &mut resolved] {
            defects.sort_by(|a, b| a.rank().cmp(&b.rank()));
        }
        Ok(Listed { findings, resolved })
    }

    fn gather(
        &self,
        store: &Store,
        run: RunNumber,
        reviewed: HashMap<String, Reviewed>,
    ) -> anyhow::Result<BTreeMap<String, FileHistory>> {
        let mut dossiers: BTreeMap<String, FileHistory> = BTreeMap::new();
        for (path, reviewed) in reviewed {
            let seen = judged_defects(store, &path, reviewed.hash, reviewed.sightings)?;
            dossiers.insert(
                path,
                FileHistory { seen, fixed: reviewed.fixed, ..FileHistory::default() },
            );
        }
        let mut homes = HashMap::new();
        for entry in store.ledger(Some(run))? {
            homes.insert(entry.defect.finding.id.clone(), entry.path.clone());
            let ledger = &mut dossiers.entry(entry.path.clone()).or_default().ledger;
            // Most files have one finding, and a first push would make room for four.
            ledger.reserve_exact(usize::from(ledger.is_empty()));
            ledger.push(entry);
        }
        // An id is filed where the ledger has it, or else the baseline, whatever was renamed since.
        let mut home = |id: &String, path: &String| {
            homes.entry(id.clone()).or_insert_with(|| path.clone()).clone()
        };
        let mut listed = HashSet::new();
        for entry in self
            .references
            .baseline
            .iter()
            .flatten()
            .filter(|it| listed.insert(&it.defect.finding.id))
        {
            dossiers
                .entry(home(&entry.defect.finding.id, &entry.path))
                .or_default()
                .baseline
                .push(entry.clone());
        }
        for dismissal in self.references.dismissals.iter().filter(|it| !it.path.is_empty()) {
            dossiers
                .entry(home(&dismissal.id, &dismissal.path))
                .or_default()
                .dismissals
                .push(dismissal.clone());
        }
        Ok(dossiers)
    }

    /// The code of a file that is gone is looked for in the `newcomers`.
    pub(super) fn follow_renames(
        &self,
        dossiers: &mut BTreeMap<String, FileHistory>,
        newcomers: impl FnOnce() -> anyhow::Result<Vec<String>>,
    ) -> anyhow::Result<()> {
        let is_any_gone = dossiers.keys().any(|path| self.is_gone(path));
        let newcomers = &is_any_gone.then(newcomers).transpose()?.unwrap_or_default();
        let by_hash = LazyCell::new(|| {
            let files = self.inventory.files.par_iter();
            let mut files: Vec<_> = files.map(|file| (file.hash, file.path.as_str())).collect();
            files.par_sort_unstable();
            files
        });
        let with_hash = |hash: ContentHash| {
            let rest = &by_hash[by_hash.partition_point(|&(other, _)| other < hash)..];
            rest.iter().take_while(|&&(other, _)| other == hash).map(|&(_, path)| path).collect()
        };
        let terrain = Terrain {
            is_gone: &|path| self.is_gone(path),
            with_hash: &with_hash,
            newcomers,
            read: &|path| self.text_of(path),
        };
        findings::follow_renames(dossiers, &terrain);
        Ok(())
    }

    /// Deleted or emptied. A file that is merely excluded keeps its findings for its return.
    fn is_gone(&self, path: &str) -> bool {
        let is_void = || match self.layout.root.join(path).symlink_metadata() {
            Ok(file) => file.is_file() && file.len() == 0,
            Err(error) => error.kind() != std::io::ErrorKind::PermissionDenied,
        };
        self.inventory.file(path).is_none() && is_void()
    }

    pub(super) fn text_of(&self, path: &str) -> Option<String> {
        let file = self.inventory.file(path)?;
        source::read(&self.layout.root, path)
            .ok()
            .filter(|it| it.hash == file.hash)
            .map(|it| it.text)
    }

    fn is_covered(&self, record: &Record, file: &SourceFile) -> bool {
        let lenses = self.lenses_under(&record.lens_versions, file);
        !lenses.is_empty() && record.coverage.missing(file, &lenses).is_empty()
    }
}
