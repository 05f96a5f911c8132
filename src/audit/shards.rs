//! One audit on many machines: a shard's part of the scope, and the join of their stores.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Scope;
use crate::config::{CustomLens, Verify};
use crate::contract::Lens;
use crate::plan::{ReviewerKind, Shard};
use crate::store::{Artifacts, Coverage, RunNumber, Store};
use crate::support::{files, text};

/// `shard.json`: what the latest run in this directory was a part of.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShardManifest {
    format: u32,
    #[schemars(with = "String")]
    pub shard: Shard,
    /// A digest of every file in the whole audit's scope, with its content and its lenses.
    revision: String,
    pub reviewer_kind: ReviewerKind,
    /// The rules' reviews count only at this version, whoever the reviewer is.
    rules_version: String,
    /// Where its rules of the user's own were. Only for messages: other machines have other paths.
    rule_folders: Vec<String>,
    /// Its reviewer's work counts only at these.
    lens_versions: BTreeMap<Lens, String>,
    /// It was asked to run the tests or to take in their result, so the result is not from a cache.
    renews_tests: bool,
    /// A model's review was asked for, and no agent was found.
    pub lacks_agent: bool,
    pub scope: ShardScope,
    /// Its own part.
    files: BTreeSet<String>,
}

/// What the whole audit was asked to do. The merge takes it over.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct ShardScope {
    pub paths: Vec<PathBuf>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub lenses: Vec<String>,
    pub custom_lenses: BTreeMap<String, CustomLens>,
    pub verify: Verify,
    pub max_file_bytes: u64,
    pub since: Option<String>,
}

/// The artifacts directory that a shard has left.
pub struct ShardOutput {
    pub artifacts: Artifacts,
    pub manifest: ShardManifest,
}

/// The files of a merge that no sound shard answers for, and why.
#[derive(Debug)]
pub(super) struct Unaccounted {
    pub paths: BTreeSet<String>,
    pub reason: String,
}

impl ShardManifest {
    const FORMAT: u32 = 1;

    /// Whether both are parts of an audit with the same settings.
    pub fn agrees_with(&self, other: &Self) -> bool {
        self.scope == other.scope
            && self.reviewer_kind == other.reviewer_kind
            && self.rules_version == other.rules_version
    }
}

impl ShardOutput {
    pub fn read(folder: &Path) -> anyhow::Result<Self> {
        let folder =
            folder.canonicalize().with_context(|| format!("cannot open {}", folder.display()))?;
        let places = [folder.clone(), folder.join(Artifacts::DEFAULT_NAME)].map(Artifacts::at);
        let artifacts = places.into_iter().find(|it| it.shard().exists() && it.database().exists());
        let artifacts = artifacts.with_context(|| {
            format!("{} is not the artifacts directory of a run with --shard", folder.display())
        })?;
        let manifest: ShardManifest = files::read_json(&artifacts.shard())?;
        ensure!(
            manifest.format == ShardManifest::FORMAT,
            "{} is from another version of audit-code; use one version for the shards and the merge",
            folder.display()
        );
        Store::open_checked(&artifacts)?;
        Ok(Self { artifacts, manifest })
    }
}

impl Scope {
    /// Narrows the scope to one shard's part. What is stored plays no part in that, so shards
    /// agree even if only some of them have a cache.
    pub fn limit_to_shard(&mut self, shard: Shard, renews_tests: bool) {
        let share = shard.share(self.pending(&Coverage::default(), &Default::default(), None));
        let manifest = ShardManifest {
            format: ShardManifest::FORMAT,
            shard,
            revision: self.revision(),
            reviewer_kind: self.lens_versions.kind,
            rules_version: self.rule_set.version().to_owned(),
            rule_folders: self.rule_folders(),
            lens_versions: self.lens_versions.versions.clone(),
            renews_tests,
            lacks_agent: self.lanes.lacks_agent,
            scope: ShardScope {
                paths: self.selection.paths().to_vec(),
                include: self.settings.include.clone(),
                exclude: self.settings.exclude.clone(),
                lenses: self.settings.lenses.clone(),
                custom_lenses: self.settings.custom_lenses.clone(),
                verify: self.settings.verify,
                max_file_bytes: self.settings.max_file_bytes,
                since: self.since.as_ref().map(|since| since.reference.clone()),
            },
            files: share.into_iter().map(|file| file.source.path.clone()).collect(),
        };
        self.selection.limit_to_shard(manifest.files.clone());
        self.apply_selection();
        self.inventory.warnings.push(format!(
            "this is shard {shard}, with {}; `audit-code merge` gives the report of the whole",
            text::count(manifest.files.len(), "file")
        ));
        self.shard = Some(manifest);
    }

    /// Narrows the scope to the files that the shard in the artifacts directory had.
    pub fn limit_to_recorded_shard(&mut self) -> anyhow::Result<()> {
        let manifest: ShardManifest = files::read_json(&self.layout.artifacts.shard())?;
        self.selection.limit_to_shard(manifest.files);
        self.apply_selection();
        Ok(())
    }

    /// Says in the artifacts directory whether it now holds a shard.
    pub fn record_shard(&self) -> anyhow::Result<()> {
        let path = self.layout.artifacts.shard();
        self.shard.as_ref().map_or_else(|| files::remove(&path), |it| files::write_json(&path, it))
    }

    /// Fails if the rules' findings in shards like `typical` would not count here.
    pub fn check_rules_of(&self, typical: &ShardManifest) -> anyhow::Result<()> {
        let named = |folders: &[String]| match folders {
            [] => "the built-in rules alone".to_owned(),
            _ => format!("the rules in {}", text::printable(&folders.join(", "))),
        };
        ensure!(
            typical.rules_version == self.rule_set.version(),
            "the shards ran with other rules than this merge, so their findings would be lost: they \
             had {}, and it has {}; give all the same --rules, with the same content, and use one \
             version of audit-code",
            named(&typical.rule_folders),
            named(&self.rule_folders())
        );
        Ok(())
    }

    /// Adds the shards' work to the store, as one run. `problems` are with shards that could not be read.
    pub fn join_shards(
        &mut self,
        outputs: &[ShardOutput],
        mut problems: Vec<String>,
        now: Timestamp,
    ) -> anyhow::Result<(Store, RunNumber)> {
        let databases: Vec<_> = outputs.iter().map(|it| it.artifacts.database()).collect();
        Store::seed_from_shards(&self.layout.artifacts.database(), &databases)?;
        let mut store = Store::open_checked(&self.layout.artifacts)?;
        let run = store.begin_run(self.lens_versions.kind.into(), now)?;
        let revision = self.revision();
        let misfit = |it: &ShardOutput| self.misfit(&it.manifest, &revision);
        let (sound, foreign): (Vec<_>, Vec<_>) =
            outputs.iter().partition(|it| misfit(it).is_none());
        // Reviews are tied to content, so a foreign shard's do no harm, and some may spare a launch.
        for ShardOutput { artifacts, manifest } in foreign.iter().chain(&sound) {
            store.absorb_shard(
                run,
                &artifacts.database(),
                &manifest.shard.to_string(),
                &manifest.files,
            )?;
        }
        problems.extend(foreign.iter().copied().filter_map(misfit));
        let expected =
            sound.iter().chain(&foreign).take(1).flat_map(|it| it.manifest.shard.siblings());
        let missing = expected.filter(|&shard| outputs.iter().all(|it| it.manifest.shard != shard));
        problems.extend(missing.map(|shard| format!("shard {shard} is missing")));

        let paths = self.files().map(|file| &file.path);
        let paths = paths.filter(|&path| sound.iter().all(|it| !it.manifest.files.contains(path)));
        let paths: BTreeSet<_> = paths.cloned().collect();
        // The others may have had the wider scope, and then their findings would be dropped unseen.
        ensure!(
            foreign.is_empty() || !paths.is_empty(),
            "{}; run all the shards on this revision with the same settings",
            problems.join("; ")
        );
        let reason = match problems.is_empty() {
            true => "in no shard; run all the shards with the same settings".to_owned(),
            false => format!(
                "{}; run that again on this revision, with the merge's settings",
                problems.join("; ")
            ),
        };
        let results = outputs.iter().map(|it| (&it.artifacts, it.manifest.renews_tests));
        problems.extend(self.adopt_test_result(results)?);
        self.unaccounted = Some(Unaccounted { paths, reason });
        self.inventory.warnings.extend(problems);
        self.coverage(&mut store)?;
        Ok((store, run))
    }

    /// Why a shard's work does not answer for its part of this audit.
    fn misfit(&self, manifest: &ShardManifest, revision: &str) -> Option<String> {
        let cause = if manifest.reviewer_kind != self.lens_versions.kind {
            "had another kind of reviewer"
        } else if manifest.rules_version != self.rule_set.version() {
            "ran with other rules"
        } else if manifest.lens_versions != self.lens_versions.versions {
            "ran with other lenses, or other versions of them"
        } else if manifest.revision != revision {
            "is from another revision or scope"
        } else {
            return None;
        };
        Some(format!("shard {} {cause}", manifest.shard))
    }

    fn rule_folders(&self) -> Vec<String> {
        self.settings.rules.iter().map(|folder| folder.display().to_string()).collect()
    }

    fn revision(&self) -> String {
        let mut digest = blake3::Hasher::new();
        for file in self.files() {
            let lenses = text::join(self.lenses_under(&self.lens_versions, file), ",");
            digest.update(format!("{}\0{}\0{lenses}\0", file.path, file.hash).as_bytes());
        }
        digest.finalize().to_hex().to_string()
    }
}
