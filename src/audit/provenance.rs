//! When each finding was first seen, and who owns its file.

use std::collections::HashMap;
use std::path::Path;

use super::{Scope, root_in_checkout};
use crate::findings::{self, Defect, FirstSeen, Snapshot, Tracked};
use crate::source::{self, Owners};

/// Carries over what the `parent` or the baseline knows of each finding in `snapshot`. The others
/// are first seen `now`, and any that did not count before has arrived in this `run`.
pub(super) fn stamp(
    scope: &Scope,
    parent: &Snapshot,
    snapshot: &mut Snapshot,
    now: &FirstSeen,
    run: i64,
) {
    let earlier: HashMap<_, _> =
        scope.baseline.iter().flatten().chain(&parent.findings).map(|it| (it.id(), it)).collect();
    let counts = |it: &Tracked| it.is_open() && it.listed().stands();
    for finding in &mut snapshot.findings {
        let known = earlier.get(finding.id());
        let first_seen = known.map_or_else(
            || finding.defect.first_seen.clone().or(Some(now.clone())),
            |it| it.defect.first_seen.clone(),
        );
        let is_old = |it: &&&Tracked| {
            !counts(finding)
                || (counts(it) && it.defect.finding.severity >= finding.defect.finding.severity)
        };
        finding.arrived_in = known.filter(is_old).map_or(run, |it| it.arrived_in);
        finding.defect.first_seen = first_seen;
    }
}

pub(super) fn name_owners<'a>(scope: &Scope, defects: impl Iterator<Item = &'a mut Defect>) {
    let root = &scope.layout.root;
    let owners = Owners::read(source::top_of(root).unwrap_or(root));
    let folder: &Path = root_in_checkout(root);
    for defect in defects {
        defect.owners =
            owners.of(&folder.join(findings::path_of(&defect.finding).trim_start_matches('/')));
    }
}
