//! One audit on many machines: a shard's part of the scope.

use super::manifest::{ShardManifest, ShardScope};
use super::{Scope, packing};
use crate::plan::Shard;
use crate::store::{Coverage, Failures};
use crate::support::text;

/// Narrows the scope to one shard's part. What is stored plays no part in that, so shards
/// agree even if only some of them have a cache.
pub(super) fn part_of(mut whole: Scope, shard: Shard, renews_tests: bool) -> anyhow::Result<Scope> {
    let scope = &whole;
    let share = shard.share(packing::pending(
        scope,
        None,
        &Coverage::default(),
        &Failures::default(),
        |_| false,
    )?);
    let manifest = ShardManifest {
        format: ShardManifest::FORMAT,
        shard,
        revision: revision(scope),
        reviewer_kind: scope.kind,
        rules_version: scope.rule_set.version().to_owned(),
        rules_engine: crate::rules::RuleSet::ENGINE,
        rule_folders: rule_folders(scope),
        lens_versions: scope.versions(scope.kind).versions.clone(),
        renews_tests,
        lacks_agent: scope.lanes.lacks_agent,
        scope: ShardScope {
            paths: scope.selection.paths().to_vec(),
            include: scope.settings.include.clone(),
            exclude: scope.settings.exclude.clone(),
            lenses: scope.settings.lenses.clone(),
            custom_lenses: scope.settings.custom_lenses.clone(),
            verify: scope.settings.verify,
            max_file_bytes: scope.settings.max_file_bytes,
            since: scope.change.as_ref().map(|change| change.since.reference.clone()),
        },
        files: share.into_iter().map(|file| file.source.path.clone()).collect(),
    };
    whole.selection.share = Some(manifest.files.clone());
    for (file, left_out) in whole.inventory.files.iter().zip(&mut whole.left_out) {
        *left_out = left_out.or_else(|| whole.selection.omits(&file.path));
    }
    whole.warnings.push(format!(
        "this is shard {shard}, with {}; `audit-code merge` gives the report of the whole",
        text::count(manifest.files.len(), "file")
    ));
    Ok(Scope { shard: Some(manifest), ..whole })
}

pub(super) fn rule_folders(scope: &Scope) -> Vec<String> {
    scope.settings.rules.iter().map(|folder| folder.display().to_string()).collect()
}

pub(super) fn revision(scope: &Scope) -> String {
    let mut digest = blake3::Hasher::new();
    for file in scope.files() {
        let lenses = text::join(scope.lenses_of(scope.kind, file), ",");
        digest.update(format!("{}\0{}\0{lenses}\0", file.path, file.hash).as_bytes());
    }
    digest.finalize().to_hex().to_string()
}
