//! One audit of one repository: what is in scope, what is left to review, and what came of it.
//! Every way of driving an audit goes through here.

mod briefing;
mod closing;
mod conclusion;
mod cycles;
mod dismissals;
mod failed_files;
mod forecast;
mod history;
mod layout;
mod leads;
mod listing;
mod plan_files;
mod recall;
mod references;
mod runtime;
mod selection;
mod shards;
mod sightings;
mod since;
mod triage;
mod verification;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{bail, ensure};
use rayon::prelude::*;
use strum::VariantArray;

#[cfg(test)]
pub use closing::RunLedger;
pub use closing::{blockers, export_run_ledger};
pub use conclusion::Closing;
pub use dismissals::{Dismissals, DismissalsEditor};
pub use forecast::{Prospect, forecast};
pub use layout::Layout;
pub use listing::{Listing, Query};
pub use references::{References, read_baseline};
pub use runtime::Updates;
pub use shards::{ShardManifest, ShardOutput};
pub use triage::{Item, State, Triage, complete_id, retrace};

use self::selection::Selection;
use crate::contract::{FileAnchors, Lens, Tier};
use crate::report::{Since, Skipped};

use crate::config::Settings;
use crate::ingest::Intake;
use crate::plan::{self, LensVersions, Lenses, Packet, PacketFile, PacketLimits, ReviewerKind};
use crate::provider::Lanes;
use crate::rules;
use crate::source::{self, Inventory, Omission, ScanOptions, SourceFile, SourceText};
use crate::store::{Coverage, Failure, Failures, RunNumber, Store};
use crate::support::text;

/// A file that has been set aside in this many runs is not paid for again until it changes.
const RUNS_BEFORE_GIVING_UP: u32 = 2;

pub struct Scope {
    pub layout: Layout,
    pub settings: Settings,
    pub lanes: Lanes,
    pub inventory: Inventory,
    pub lenses: Lenses,
    pub rule_set: rules::RuleSet,
    pub lens_versions: LensVersions,
    pub references: References,
    /// Set if only a change is audited.
    pub since: Option<Since>,
    /// For each file of the inventory, why it is not audited, if it is not.
    left_out: Vec<Option<&'static str>>,
    selection: Selection,
    /// If it is one part of an audit.
    shard: Option<ShardManifest>,
    /// If it joins such parts.
    unaccounted: Option<shards::Unaccounted>,
    surveyed_at: Instant,
    /// Whether files that earlier runs gave up on are tried again.
    pub retry_failed: bool,
}

impl Scope {
    /// Reads the repository. [`Scope::settle_scope`] must follow.
    pub fn survey(
        layout: Layout,
        settings: Settings,
        lanes: Lanes,
        kind: ReviewerKind,
        paths: &[PathBuf],
    ) -> anyhow::Result<Self> {
        let selection = Selection::new(&layout, &settings, paths)?;
        let lenses = Lenses::new(&settings)?;
        let rule_set = rules::RuleSet::load(&settings.rules)?;
        let lens_versions = lens_versions(&lenses, &rule_set, kind);
        ensure!(
            !lens_versions.versions.is_empty(),
            "the builtin rules judge only {}; choose one of those lenses, or an agent with --provider",
            text::join(rules::lenses(), " and ")
        );
        let mut inventory = source::scan(&layout.root, &scan_options(&layout, &settings))?;
        inventory.warnings.extend(selection::idle_patterns(&layout, &settings, &inventory));
        let left_out = left_out(&inventory, &selection, &settings, &lenses);
        Ok(Self {
            layout,
            settings,
            lanes,
            inventory,
            lenses,
            rule_set,
            lens_versions,
            left_out,
            selection,
            shard: None,
            unaccounted: None,
            references: References::default(),
            since: None,
            surveyed_at: Instant::now(),
            retry_failed: false,
        })
    }

    /// Narrows the scope to the changes `since` a ref, if one is given. It is an error if nothing
    /// in the repository can be audited.
    pub fn settle_scope(&mut self, since: Option<&str>) -> anyhow::Result<()> {
        match since {
            Some(reference) => self.limit_to_changes(reference),
            None => self.ensure_has_files(),
        }
    }

    fn ensure_has_files(&self) -> anyhow::Result<()> {
        if self.inventory.files.is_empty() {
            let omitted = self.inventory.unreadable.iter().chain(&self.inventory.excluded);
            let examples = omitted.take(3).map(|it| format!("{} ({})", it.path, it.reason));
            let holds = match text::join(examples, ", ") {
                examples if examples.is_empty() => "no files".to_owned(),
                examples => format!("only files such as {}", text::printable(&examples)),
            };
            bail!(
                "nothing to audit: {} holds {holds}; point --root at source code, and check \
                 .gitignore and .auditorignore",
                self.layout.root.display()
            );
        }
        ensure!(
            self.left_out.contains(&None),
            "nothing to audit: the paths, --include, --exclude and --lens leave out every source \
             file; `audit-code explain PATH` says why a file is excluded"
        );
        Ok(())
    }

    /// After the selection has been narrowed.
    fn apply_selection(&mut self) {
        for (file, left_out) in self.inventory.files.iter().zip(&mut self.left_out) {
            *left_out = left_out.or_else(|| self.selection.omits(&file.path));
        }
    }

    /// The files in scope that are too large for a prompt, of which a model reads only parts.
    pub fn read_in_parts(&self) -> Vec<&str> {
        let is_long = |file: &&Arc<SourceFile>| {
            file.lines > self.settings.packet_target_lines || file.bytes > 50_000
        };
        let alone = |file: &Arc<SourceFile>| {
            Packet::new(vec![PacketFile { source: file.clone(), lenses: Vec::new() }])
        };
        let files =
            self.files().filter(|_| self.lens_versions.kind == ReviewerKind::Model).filter(is_long);
        files
            .filter(|file| self.lanes.cannot_hold(&alone(file)))
            .map(|file| file.path.as_str())
            .collect()
    }

    /// The files in scope.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        let files = self.inventory.files.iter().zip(&self.left_out);
        files.filter(|(_, left_out)| left_out.is_none()).map(|(file, _)| file)
    }

    fn par_files(&self) -> impl ParallelIterator<Item = &Arc<SourceFile>> {
        let files = self.inventory.files.par_iter().zip(&self.left_out);
        files.filter(|(_, left_out)| left_out.is_none()).map(|(file, _)| file)
    }

    /// The file at `path`, if it is in scope.
    pub fn file(&self, path: &str) -> Option<&SourceFile> {
        let id = self.inventory.id_of(path)?;
        self.inventory.get(id).filter(|_| self.left_out.get(id.0 as usize) == Some(&None))
    }

    /// What is out of scope, and what is in scope but cannot be read.
    pub fn omissions(&self) -> (Vec<Skipped>, Vec<Skipped>) {
        let skipped = |path: &String, reason: String| Skipped { path: path.clone(), reason };
        let omitted = |it: &Omission| skipped(&it.path, it.reason.to_string());
        let (unreadable, unwanted): (Vec<_>, Vec<_>) = self
            .inventory
            .unreadable
            .iter()
            .partition(|it| self.selection.omits(&it.path).is_none());
        let files = self.inventory.files.iter().zip(&self.left_out);
        let unselected =
            files.filter_map(|(file, why)| Some(skipped(&file.path, (*why)?.to_owned())));
        let excluded = self.inventory.excluded.iter().chain(unwanted).map(omitted);
        let mut excluded: Vec<_> = excluded.chain(unselected).collect();
        excluded.sort_by(|a, b| a.path.cmp(&b.path));
        (excluded, unreadable.into_iter().map(omitted).collect())
    }

    /// The lenses that `file` needs and that the reviewer of `lens_versions` can apply.
    fn lenses_under(&self, lens_versions: &LensVersions, file: &SourceFile) -> Vec<Lens> {
        let mut lenses = self.lenses.for_file(file);
        lenses.retain(|lens| lens_versions.versions.contains_key(lens));
        lenses
    }

    /// What has been reviewed, under the present names of the files.
    pub fn coverage(&self, store: &mut Store) -> anyhow::Result<Coverage> {
        let mut coverage = store.coverage(&self.lens_versions)?;
        let is_unknown = |file: &&Arc<SourceFile>| !self.missing_lenses(file, &coverage).is_empty();
        let unknown = self.par_files().filter(is_unknown).map(Arc::as_ref).collect();
        if store.follow_renames(unknown, &self.inventory)? {
            coverage = store.coverage(&self.lens_versions)?;
        }
        if self.reopen_reverted(store, &coverage)? {
            store.coverage(&self.lens_versions)
        } else {
            Ok(coverage)
        }
    }

    pub fn missing_lenses(&self, file: &SourceFile, coverage: &Coverage) -> Vec<Lens> {
        coverage.missing(file, &self.lenses_under(&self.lens_versions, file))
    }

    pub fn intake(&self, run: RunNumber) -> Intake<'_> {
        Intake { root: &self.layout.root, inventory: &self.inventory, run }
    }

    /// All that a reviewer has yet to do in `run`: the reviews, then the verifications.
    pub fn agenda(
        &self,
        store: &Store,
        coverage: &Coverage,
        run: RunNumber,
    ) -> anyhow::Result<Vec<Packet>> {
        let mut packets =
            self.pending(coverage, &store.failures(self.lens_versions.kind)?, Some(run));
        self.recall(store, &mut packets)?;
        self.attach_leads(store, &mut packets)?;
        packets.extend(self.verifications(store, coverage)?);
        Ok(packets)
    }

    /// For a model that is given one large file, or only its anchors.
    pub fn anchors(
        &self,
        packet: &Packet,
        sources: &[SourceText],
        anchors_only: bool,
    ) -> Option<FileAnchors> {
        let ([file], [source]) = (&packet.files[..], sources) else { return None };
        ((anchors_only || packet.is_large()) && self.lens_versions.kind == ReviewerKind::Model)
            .then(|| plan::anchors(&file.source, &source.text, &self.inventory, &packet.claims))
    }

    /// The packets that are still to be reviewed, less what `run` has set aside.
    pub fn pending(
        &self,
        coverage: &Coverage,
        failures: &Failures,
        run: Option<RunNumber>,
    ) -> Vec<Packet> {
        let wanted = |file: &SourceFile| {
            failures.of(file).is_none_or(|it| Some(it.last_run) != run && !self.gives_up_on(it))
        };
        let files = self.par_files().filter(|file| wanted(file)).filter_map(|file| {
            let lenses = self.missing_lenses(file, coverage);
            (!lenses.is_empty()).then(|| PacketFile { source: file.clone(), lenses })
        });
        let limits = self.packet_limits();
        let mut files = files.collect();
        let failed = self.pack_failed(&mut files, failures);
        let mut packets = plan::pack(files, &self.inventory, limits);
        packets.extend(failed);
        // A packet's tier is known only now, and a lane for that tier may have less room.
        let room = |tier| self.lanes.prompt_tokens(tier);
        let tokens = Tier::VARIANTS.iter().copied().map(room).min().unwrap_or(limits.tokens);
        if tokens < limits.tokens {
            let overflows =
                |it: &mut Packet| it.files.len() > 1 && it.estimated_tokens() > room(it.tier());
            let loose = packets.extract_if(.., overflows).flat_map(|it| it.files).collect();
            packets.extend(plan::pack(loose, &self.inventory, PacketLimits { tokens, ..limits }));
        }
        packets
    }

    /// Rules cost nothing, so they are always tried again.
    fn gives_up_on(&self, failure: &Failure) -> bool {
        self.lens_versions.kind == ReviewerKind::Model
            && failure.runs >= RUNS_BEFORE_GIVING_UP
            && !self.retry_failed
    }

    fn packet_limits(&self) -> PacketLimits {
        PacketLimits {
            lines: self.settings.packet_target_lines,
            tokens: self.lanes.prompt_tokens(Tier::Deep),
        }
    }
}

fn scan_options(layout: &Layout, settings: &Settings) -> ScanOptions {
    ScanOptions {
        own_paths: layout.own_paths(),
        max_file_bytes: settings.max_file_bytes,
        max_files: settings.max_files,
    }
}

fn left_out(
    inventory: &Inventory,
    selection: &Selection,
    settings: &Settings,
    lenses: &Lenses,
) -> Vec<Option<&'static str>> {
    let why = |file: &Arc<SourceFile>| {
        let has_no_lens = || !settings.lenses.is_empty() && lenses.for_file(file).is_empty();
        selection.omits(&file.path).or_else(|| has_no_lens().then_some("no chosen lens applies"))
    };
    inventory.files.iter().map(why).collect()
}

fn lens_versions(lenses: &Lenses, rule_set: &rules::RuleSet, kind: ReviewerKind) -> LensVersions {
    match kind {
        ReviewerKind::Model => lenses.versions_for_models(),
        ReviewerKind::Rules => {
            let judging = |judged| lenses.versions_for_rules(judged, rule_set.version());
            // `--lens architecture` alone asks for the import cycles.
            Some(judging(rules::lenses()))
                .filter(|lens_versions| !lens_versions.versions.is_empty())
                .unwrap_or_else(|| judging(&[Lens::Architecture]))
        }
    }
}
