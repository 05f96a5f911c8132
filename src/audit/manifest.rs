//! What a shard records about the audit that it was a part of.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::config::{CustomLens, Verify};
use crate::contract::Lens;
use crate::plan::{ReviewerKind, Shard};
use crate::rules::RuleSet;
use crate::store::{Artifacts, Store};
use crate::support::files;

/// `shard.json`: what the latest run in this directory was a part of.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub struct ShardManifest {
    pub(super) format: u32,
    #[schemars(with = "String")]
    pub shard: Shard,
    /// A digest of every file in the whole audit's scope, with its content and its lenses.
    pub(super) revision: String,
    pub reviewer_kind: ReviewerKind,
    /// The rules' reviews count only at this version, whoever the reviewer is.
    pub(super) rules_version: String,
    /// Absent in the first release.
    #[serde(default)]
    pub(super) rules_engine: u32,
    /// Where its rules of the user's own were. Only for messages: other machines have other paths.
    pub(super) rule_folders: Vec<String>,
    /// Its reviewer's work counts only at these.
    pub(super) lens_versions: BTreeMap<Lens, String>,
    /// It was asked to run the tests or to take in their result, so the result is not from a cache.
    pub(super) renews_tests: bool,
    /// A model's review was asked for, and no agent was found.
    pub lacks_agent: bool,
    pub scope: ShardScope,
    /// Its own part.
    pub(super) files: BTreeSet<String>,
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

impl ShardManifest {
    /// The version of the rules that an earlier release ran. This one cannot have them, so it takes
    /// their reviews as they are.
    pub fn earlier_rules(&self) -> Option<String> {
        (self.rules_engine < RuleSet::ENGINE).then(|| self.rules_version.clone())
    }

    pub(super) const FORMAT: u32 = 1;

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
