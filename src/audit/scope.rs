//! The repository as read, with the settings and the part of it that is audited. It never changes.

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use rayon::prelude::*;

use super::Layout;
use super::manifest::ShardManifest;
use super::selection::{Selection, names_tests};
use super::since::Change;
use crate::config::Settings;
use crate::contract::Lens;
use crate::findings::{Dismissal, Files, Tracked};
use crate::ingest::WorkTree;
use crate::plan::{LensVersions, Lenses, ReviewerKind};
use crate::provider::Lanes;
use crate::report::Skipped;
use crate::rules::RuleSet;
use crate::source::{FileKind, Inventory, Omission, SourceFile};
use crate::tools::{Catalog, SourceTools};

/// [`survey`](super::survey) is its one constructor.
pub struct Scope {
    pub layout: Layout,
    pub settings: Settings,
    pub lanes: Lanes,
    pub inventory: Arc<Inventory>,
    pub tree: WorkTree,
    pub lenses: Lenses,
    pub rule_set: Arc<RuleSet>,
    /// The kind of reviewer that this audit asks for.
    pub kind: ReviewerKind,
    pub(super) model_versions: LensVersions,
    pub(super) rule_versions: LensVersions,
    /// If there is one, changes are told against it and not against the accepted snapshot.
    pub(super) baseline: Option<Vec<Tracked>>,
    pub(super) dismissals: Vec<Dismissal>,
    /// With `--since`, the change that is audited.
    pub(super) change: Option<Change>,
    /// With `--shard`, the part that is audited.
    pub(super) shard: Option<ShardManifest>,
    pub(super) selection: Selection,
    /// The path arguments that name a test, or a folder of nothing but tests.
    pub(super) named_tests: Vec<PathBuf>,
    /// For each file of the inventory, why it is not audited, if it is not.
    pub(super) left_out: Vec<Option<&'static str>>,
    /// Whether files that earlier runs gave up on are tried again.
    pub(super) retry_failed: bool,
    /// Whether changed files are reviewed whole.
    pub(super) is_fresh: bool,
    /// The ids of the findings that `recheck` asks about.
    pub(super) rechecks: Vec<String>,
    /// What went wrong as the files were listed, and may have changed the scope.
    pub warnings: Vec<String>,
    pub(super) surveyed_at: Instant,
    pub(super) brief: OnceLock<String>,
    pub(super) tools: OnceLock<anyhow::Result<SourceTools>>,
}

impl Scope {
    pub fn catalog(&self) -> Catalog {
        let overlay = self.change.as_ref().map(|it| it.own_rules.clone()).unwrap_or_default();
        Catalog::of(
            &self.inventory,
            (&self.settings.rules, overlay),
            &self.tree.repeated_secrets().sources,
        )
    }

    /// The source tools, for reviewers that run in this process.
    pub fn tools(&self) -> anyhow::Result<&SourceTools> {
        let open = || SourceTools::new(self.layout.root.clone(), self.catalog());
        self.tools.get_or_init(open).as_ref().map_err(|error| anyhow::anyhow!("{error:#}"))
    }

    /// The text of `file`, if a prompt may show a part of it beside other files.
    pub(super) fn context_text(&self, file: &SourceFile) -> Option<String> {
        (!self.selection.is_excluded(&file.path)).then(|| self.tree.text(&file.path))?
    }

    /// The files in scope.
    pub fn files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        let files = self.inventory.files.iter().zip(&self.left_out);
        files.filter(|(_, left_out)| left_out.is_none()).map(|(file, _)| file)
    }

    pub(super) fn par_files(&self) -> impl ParallelIterator<Item = &Arc<SourceFile>> {
        let files = self.inventory.files.par_iter().zip(&self.left_out);
        files.filter(|(_, left_out)| left_out.is_none()).map(|(file, _)| file)
    }

    /// The file at `path`, if it is in scope.
    pub fn file(&self, path: &str) -> Option<&Arc<SourceFile>> {
        let index = self.inventory.id_of(path)?.0 as usize;
        self.inventory.files.get(index).filter(|_| self.left_out.get(index) == Some(&None))
    }

    /// What is out of scope, and what is in scope but cannot be read.
    pub fn omissions(&self) -> (Vec<Skipped>, Vec<Skipped>) {
        let skipped = |path: &String, reason: String| Skipped { path: path.clone(), reason };
        let omitted = |it: &Omission| skipped(&it.path, it.reason.to_string());
        let is_selected = |it: &&Omission| self.selection.omits(&it.path).is_none();
        let (unreadable, unwanted): (Vec<_>, Vec<_>) =
            self.inventory.unreadable.iter().partition(is_selected);
        let files = self.inventory.files.iter().zip(&self.left_out);
        let unselected = files.filter_map(|(file, why)| {
            let why = why.or_else(|| self.withholds(file).then_some("test"))?;
            Some(skipped(&file.path, why.to_owned()))
        });
        let excluded = self.inventory.excluded.iter().chain(unwanted).map(omitted);
        let mut excluded: Vec<_> = excluded.chain(unselected).collect();
        excluded.sort_by(|a, b| a.path.cmp(&b.path));
        (excluded, unreadable.into_iter().map(omitted).collect())
    }

    pub fn versions(&self, kind: ReviewerKind) -> &LensVersions {
        match kind {
            ReviewerKind::Model => &self.model_versions,
            ReviewerKind::Rules => &self.rule_versions,
        }
    }

    pub(super) fn rules_version(&self) -> &str {
        self.rule_versions.versions.values().next().map_or(self.rule_set.version(), String::as_str)
    }

    /// The lenses that `file` needs and that this kind of reviewer can apply.
    pub fn lenses_of(&self, kind: ReviewerKind, file: &SourceFile) -> Vec<Lens> {
        let mut lenses = self.lenses.for_file(file);
        if kind == ReviewerKind::Model
            && file.kind == FileKind::Test
            && !self.is_named_test(&file.path)
            && self.change.as_ref().is_none_or(|it| !it.paths.contains(&file.path))
        {
            lenses.retain(|lens| match self.settings.custom_lenses.get(lens.name()) {
                Some(custom) => custom.paths.iter().any(|pattern| names_tests(pattern)),
                None => *lens == Lens::Tests && !self.settings.lenses.is_empty(),
            });
        }
        lenses.retain(|lens| self.versions(kind).versions.contains_key(lens));
        lenses
    }

    fn is_named_test(&self, path: &str) -> bool {
        self.named_tests.iter().any(|named| Path::new(path).starts_with(named))
            || self.selection.asks_for_test(path)
    }

    /// Whether `file` is a test that the model of this audit is not sent. The rules still search it.
    pub fn withholds(&self, file: &SourceFile) -> bool {
        file.kind == FileKind::Test && self.lenses_of(self.kind, file).is_empty()
    }

    /// The files in scope that this audit's reviewer is given.
    pub fn reviewed_files(&self) -> impl Iterator<Item = &Arc<SourceFile>> {
        self.files().filter(|file| !self.withholds(file))
    }

    /// Whether findings under `lens` are listed.
    pub(super) fn shows(&self, lens: &Lens) -> bool {
        self.settings.lenses.is_empty() || self.model_versions.versions.contains_key(lens)
    }
}
