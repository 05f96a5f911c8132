//! Reads a repository into a [`Scope`].

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context, bail, ensure};

use super::manifest::ShardManifest;
use super::selection::{self, Selection};
use super::{Dismissals, Layout, Scope, shards, since};
use crate::config::Settings;
use crate::contract::Lens;
use crate::findings::Tracked;
use crate::ingest::WorkTree;
use crate::plan::{LensVersions, Lenses, ReviewerKind, Shard};
use crate::provider::Lanes;
use crate::rules::{self, RuleSet};
use crate::source::{self, FileKind, Inventory, ScanOptions, SourceFile};
use crate::support::{files, text};

/// What a command line asks for, besides the settings.
#[derive(Default)]
pub struct Request {
    /// The kind of reviewer, if it is not that of the lanes.
    pub kind: Option<ReviewerKind>,
    pub paths: Vec<PathBuf>,
    pub since: Option<String>,
    pub baseline: Option<Vec<Tracked>>,
    pub shard: Option<ShardRequest>,
    pub retry_failed: bool,
    /// Whether changed files are to be reviewed whole.
    pub is_fresh: bool,
    /// The ids of findings. If there are any, a model is asked about those and nothing else.
    pub rechecks: Vec<String>,
    /// The version of the rules whose reviews count, if it is not that of the rules at hand.
    pub rules_version: Option<String>,
}

pub enum ShardRequest {
    New {
        shard: Shard,
        renews_tests: bool,
    },
    /// The files that the shard in the artifacts directory had.
    Recorded,
}

/// It is an error if nothing in the repository can be audited.
pub fn survey(
    layout: Layout,
    settings: Settings,
    lanes: Lanes,
    request: Request,
) -> anyhow::Result<Scope> {
    let mut dismissals = Dismissals::read(&layout.dismissals())?.dismissals;
    let mut selection = Selection::new(&layout, &settings, &request.paths)?;
    let (lenses, kind) = (Lenses::new(&settings)?, request.kind.unwrap_or(lanes.kind()));
    let options = scan_options(&layout, &settings);
    let mut inventory = source::scan(&layout.root, &options)?;
    inventory.warnings.extend(selection::idle_patterns(&layout, &settings, &inventory));
    let change = request.since.as_deref().map(|reference| {
        since::read_change(
            reference,
            (&layout, &options),
            (&selection, kind),
            &settings.rules,
            &mut inventory,
            &mut dismissals,
        )
        .with_context(|| format!("--since {reference:?}"))
    });
    let change = change.transpose()?;
    let overlay = change.as_ref().map(|it| it.own_rules.clone()).unwrap_or_default();
    let rule_set = Arc::new(RuleSet::load_with(&settings.rules, &overlay)?);
    let rule_versions =
        rule_versions(&lenses, request.rules_version.as_deref().unwrap_or(rule_set.version()));
    ensure!(
        kind == ReviewerKind::Model || !rule_versions.versions.is_empty(),
        "the builtin rules judge only {}; choose one of those lenses, or an agent with --provider",
        text::join(rules::lenses(), " and ")
    );
    selection::apply_ranks(&layout, &settings, &mut inventory)?;
    let left_out = |selection: &Selection, inventory: &Inventory| {
        let why = |file: &Arc<SourceFile>| {
            let has_no_lens = || !settings.lenses.is_empty() && lenses.for_file(file).is_empty();
            selection
                .omits(&file.path)
                .or_else(|| has_no_lens().then_some("no chosen lens applies"))
        };
        inventory.files.iter().map(why).collect::<Vec<_>>()
    };
    ensure_has_files(&layout, &inventory, &left_out(&selection, &inventory))?;
    selection.changed = change.as_ref().map(|change| change.paths.clone());
    if let Some(ShardRequest::Recorded) = request.shard {
        selection.share = Some(files::read_json::<ShardManifest>(&layout.artifacts.shard())?.files);
    }
    let (left_out, inventory) = (left_out(&selection, &inventory), Arc::new(inventory));
    let holds_only_tests = |path: &&PathBuf| {
        let mut within =
            inventory.files.iter().filter(|file| Path::new(&file.path).starts_with(path));
        within.all(|file| !matches!(file.kind, FileKind::Source)) || source::is_test_path(path)
    };
    let whole = Scope {
        named_tests: selection.paths().iter().filter(holds_only_tests).cloned().collect(),
        tree: WorkTree::new(layout.root.clone(), inventory.clone(), rule_set.clone()),
        model_versions: lenses.versions_for_models(),
        baseline: request.baseline,
        shard: None,
        retry_failed: request.retry_failed,
        is_fresh: request.is_fresh,
        rechecks: request.rechecks,
        warnings: inventory.warnings.clone(),
        surveyed_at: Instant::now(),
        brief: Default::default(),
        tools: Default::default(),
        layout,
        settings,
        lanes,
        inventory,
        lenses,
        rule_set,
        kind,
        rule_versions,
        dismissals,
        change,
        selection,
        left_out,
    };
    ensure!(
        whole.change.is_some()
            || whole.selection.share.is_some()
            || whole.reviewed_files().next().is_some(),
        "nothing to audit: every file in scope is a test; name their folder, or pass --lens tests"
    );
    Ok(match request.shard {
        Some(ShardRequest::New { shard, renews_tests }) => {
            shards::part_of(whole, shard, renews_tests)?
        }
        Some(ShardRequest::Recorded) | None => whole,
    })
}

/// The files alone, for a command that takes in answers and has no scope flags.
pub fn read_tree(layout: &Layout) -> anyhow::Result<WorkTree> {
    let options =
        ScanOptions { max_files: usize::MAX, ..scan_options(layout, &Settings::default()) };
    Ok(WorkTree::new(
        layout.root.clone(),
        Arc::new(source::scan(&layout.root, &options)?),
        Arc::new(RuleSet::open(&[])?),
    ))
}

fn scan_options(layout: &Layout, settings: &Settings) -> ScanOptions {
    let Settings { max_file_bytes, max_files, .. } = *settings;
    ScanOptions { own_paths: layout.own_paths(), max_file_bytes, max_files }
}

fn rule_versions(lenses: &Lenses, version: &str) -> LensVersions {
    let judging = |judged| lenses.versions_for_rules(judged, version);
    // `--lens architecture` alone asks for the import cycles.
    Some(judging(rules::lenses()))
        .filter(|it| !it.versions.is_empty())
        .unwrap_or_else(|| judging(&[Lens::Architecture]))
}

fn ensure_has_files(
    layout: &Layout,
    inventory: &Inventory,
    left_out: &[Option<&str>],
) -> anyhow::Result<()> {
    if inventory.files.is_empty() {
        let omitted = inventory.unreadable.iter().chain(&inventory.excluded);
        let examples = omitted.take(3).map(|it| format!("{} ({})", it.path, it.reason));
        let holds = match text::join(examples, ", ") {
            examples if examples.is_empty() => "no files".to_owned(),
            examples => format!("only files such as {}", text::printable(&examples)),
        };
        bail!(
            "nothing to audit: {} holds {holds}; point --root at source code, and check \
             .gitignore and .auditorignore",
            layout.root.display()
        );
    }
    ensure!(
        left_out.contains(&None),
        "nothing to audit: the paths, --include, --exclude and --lens leave out every source \
         file; `audit-code explain PATH` says why a file is excluded"
    );
    Ok(())
}
