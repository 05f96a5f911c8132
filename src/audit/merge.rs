//! Joins the work of shards into one run.

use std::collections::BTreeSet;

use anyhow::ensure;

use super::shards::{revision, rule_folders};
use super::{Closing, Scope, Session, ShardManifest, ShardOutput, flows_left, runtime};
use crate::support::text;

/// Fails if the rules' findings in shards like `typical` would not count here.
pub fn check_rules_of(scope: &Scope, typical: &ShardManifest) -> anyhow::Result<()> {
    let named = |folders: &[String]| match folders {
        [] => "the built-in rules alone".to_owned(),
        _ => format!("the rules in {}", text::printable(&folders.join(", "))),
    };
    ensure!(
        typical.rules_version == scope.rules_version(),
        "the shards ran with other rules than this merge, so their findings would be lost: they \
         had {}, and it has {}; give all the same --rules, with the same content, and use one \
         version of audit-code",
        named(&typical.rule_folders),
        named(&rule_folders(scope))
    );
    Ok(())
}

/// Adds the shards' work to the session's run. `problems` are with shards that could not be read.
pub fn join_shards(
    scope: &Scope,
    session: &Session,
    outputs: &[ShardOutput],
    mut problems: Vec<String>,
) -> anyhow::Result<Closing> {
    let (mut store, run) = (session.store()?, session.run);
    let revision = revision(scope);
    let misfit = |it: &ShardOutput| misfit(scope, &it.manifest, &revision);
    let (sound, foreign): (Vec<_>, Vec<_>) = outputs.iter().partition(|it| misfit(it).is_none());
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
    let expected = sound.iter().chain(&foreign).take(1).flat_map(|it| it.manifest.shard.siblings());
    let missing = expected.filter(|&shard| outputs.iter().all(|it| it.manifest.shard != shard));
    problems.extend(missing.map(|shard| format!("shard {shard} is missing")));

    let paths = scope.files().map(|file| &file.path);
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
    problems.extend(runtime::adopt_test_result(scope, results)?);
    Ok(Closing {
        stopped_by: Some("its shard did not finish; run that shard again".to_owned()),
        unaccounted: paths.into_iter().map(|path| (path, reason.clone())).collect(),
        flows_left: Some(
            sound.iter().flat_map(|it| flows_left::as_reported(&it.artifacts)).collect(),
        ),
        warnings: problems,
    })
}

/// Why a shard's work does not answer for its part of this audit.
fn misfit(scope: &Scope, manifest: &ShardManifest, revision: &str) -> Option<String> {
    let cause = if manifest.reviewer_kind != scope.kind {
        "had another kind of reviewer"
    } else if manifest.rules_version != scope.rules_version() {
        "ran with other rules"
    } else if manifest.lens_versions != scope.versions(scope.kind).versions {
        "ran with other lenses, or other versions of them"
    } else if manifest.revision != revision {
        "is from another revision or scope"
    } else {
        return None;
    };
    Some(format!("shard {} {cause}", manifest.shard))
}
