//! One audit on many machines: a shard's part of the scope.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::manifest::{ShardManifest, ShardScope};
use super::{Scope, packing};
use crate::plan::Shard;
use crate::store::{Coverage, Failures};
use crate::support::text;

/// Narrows the scope to one shard's part. What is stored plays no part in that, so shards
/// agree even if only some of them have a cache.
pub(super) fn part_of(mut whole: Scope, shard: Shard, renews_tests: bool) -> anyhow::Result<Scope> {
    let scope = &whole;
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
        files: share(scope, shard)?,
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

/// The paths of the shard's files. Every file in scope has a shard, also one that is in no packet.
fn share(scope: &Scope, shard: Shard) -> anyhow::Result<BTreeSet<String>> {
    let packets =
        packing::undivided(scope, None, &Coverage::default(), &Failures::default(), |_| false)?;
    let packed: Vec<_> =
        packets.iter().flat_map(|it| &it.files).map(|it| it.source.clone()).collect();
    let mut paths: BTreeSet<_> =
        shard.share(packets).into_iter().map(|file| file.source.path.clone()).collect();

    // A copy goes with the file whose review it shares. The rest, such as tests, are only for the rules.
    let is_here: HashMap<_, _> =
        packed.iter().map(|file| ((file.hash, file.kind), paths.contains(&file.path))).collect();
    let packed: HashSet<_> = packed.iter().map(|file| &file.path).collect();
    let others = scope.files().filter(|file| !packed.contains(&file.path));
    for (file, turn) in others.zip(shard.siblings().collect::<Vec<_>>().into_iter().cycle()) {
        if is_here.get(&(file.hash, file.kind)).copied().unwrap_or(turn == shard) {
            paths.insert(file.path.clone());
        }
    }
    Ok(paths)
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
