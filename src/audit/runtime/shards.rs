//! The one result that a merge shows, of those that its shards hold.

use super::results::{save_result, source_state, stored_result};
use crate::audit::Scope;
use crate::contract::RuntimeStatus;
use crate::store::Artifacts;
use crate::support::files;

/// Far more than a keeper keeps of a suite's output.
const MAX_FILE_BYTES: u64 = 256 << 20;

/// Each shard comes with whether its run renewed its result. Gives a warning for each result
/// that cannot be read. The caller holds the run lock.
pub(in crate::audit) fn adopt_test_result<'a>(
    scope: &'a Scope,
    shards: impl Iterator<Item = (&'a Artifacts, bool)>,
) -> anyhow::Result<Vec<String>> {
    let (own, state) = (&scope.layout.artifacts, source_state(scope));
    let (mut results, mut warnings) = (Vec::new(), Vec::new());
    for (artifacts, is_renewed) in shards.chain([(own, false)]) {
        match stored_result(artifacts) {
            Ok(result) => results.extend(result.map(|it| (artifacts, is_renewed, it))),
            // The report tells of the merge's own.
            Err(_) if artifacts.folder() == own.folder() => {}
            Err(error) => warnings.push(format!("{error:#}")),
        }
    }
    let best = results.into_iter().max_by_key(|(_, is_renewed, result)| {
        (result.source_state.as_ref() == Some(&state), *is_renewed, weight(result.status))
    });
    let Some((shard, _, result)) = best.filter(|(it, ..)| it.folder() != own.folder()) else {
        return Ok(warnings);
    };
    for place in [Artifacts::runtime_tasks, Artifacts::runtime_log] {
        match files::read_bounded(&place(shard), MAX_FILE_BYTES) {
            Ok(content) => files::write_atomic(&place(own), &content)?,
            Err(_) => files::remove(&place(own))?,
        }
    }
    save_result(scope, result).map(|()| warnings)
}

/// A pass on one machine must not hide a failure on another.
fn weight(status: RuntimeStatus) -> u8 {
    match status {
        RuntimeStatus::NotConfirmed => 3,
        RuntimeStatus::Confirmed => 2,
        RuntimeStatus::Inconclusive => 1,
        RuntimeStatus::Pending | RuntimeStatus::NotRequired => 0,
    }
}
