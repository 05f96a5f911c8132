//! Plans the verifications and rechecks that are due.

use std::collections::{BTreeMap, HashSet};

use super::Scope;
use super::tracker::Standing;
use crate::contract::{Claim, Tier};
use crate::findings::{self, Defect};
use crate::plan::{CodeIndex, Packet, Task};
use crate::source::SourceFile;

/// A verifier that is given more than this at once checks each less well.
const MOST_CLAIMS: usize = 10;
/// Further places are left out of a batch beyond this many tokens.
const LARGEST_BATCH: u64 = 30_000;

/// The batches for the findings of the files that are ready, and for those that `recheck` names.
pub(super) fn due(
    scope: &Scope,
    standing: &Standing,
    is_ready: impl Fn(&str) -> bool,
) -> Vec<Packet> {
    let read = |file: &SourceFile| scope.context_text(file);
    let index = CodeIndex::new(&scope.inventory, &read);
    let limit = (scope.lanes.prompt_tokens(Tier::Deep) / 2).min(LARGEST_BATCH);
    let mut packets = Vec::new();
    for (task, claims) in claims_due(scope, standing, is_ready) {
        let mut batches: Vec<_> = claims.chunks(MOST_CLAIMS).rev().collect();
        while let Some(batch) = batches.pop() {
            match Packet::of_claims(task.clone(), batch, (&scope.inventory, &index), limit) {
                Some(packet) if batch.len() > 1 && packet.source_tokens() > limit => {
                    batches.extend(batch.chunks(batch.len().div_ceil(2)).rev());
                }
                packet => packets.extend(packet),
            }
        }
    }
    packets
}

/// How many findings await a verification or a recheck.
pub(super) fn count_due(scope: &Scope, standing: &Standing) -> usize {
    claims_due(scope, standing, |_| true).iter().map(|(_, claims)| claims.len()).sum()
}

/// The claims for each kind of task, each with its file.
fn claims_due<'a>(
    scope: &'a Scope,
    standing: &'a Standing,
    is_ready: impl Fn(&str) -> bool,
) -> Vec<(Task, Vec<(&'a str, Claim)>)> {
    let is_withheld = |path| scope.inventory.file(path).is_some_and(|it| scope.withholds(it));
    let asked = standing.tracking.in_view().filter(|it| {
        scope.rechecks.iter().any(|id| id == it.id()) && it.is_open() && !it.defect.is_from_rules()
    });
    let rechecks = standing
        .tracking
        .rechecks()
        .filter(|it| is_ready(&it.path) && !is_withheld(&it.path))
        .chain(asked);
    let rechecks = rechecks
        .filter_map(|it| Some((&*it.path, it.defect.claim(it.id().to_owned(), &scope.tree)?)));
    let verifications = unverified(scope, standing, &is_ready)
        .into_iter()
        .map(|(reviewer, claims)| (Task::Verify(reviewer), claims));
    verifications.chain([(Task::Recheck, rechecks.collect())]).collect()
}

/// By reviewer, the severe claims that have no verdict, each with its file.
fn unverified<'a>(
    scope: &'a Scope,
    standing: &'a Standing,
    is_ready: impl Fn(&str) -> bool,
) -> BTreeMap<String, Vec<(&'a str, Claim)>> {
    let mut by_reviewer: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let Some(threshold) = scope.settings.verify.threshold() else { return by_reviewer };
    let files: BTreeMap<_, _> = standing.facts.files.iter().collect();
    let files = files.into_iter().filter_map(|(path, facts)| Some((scope.file(path)?, facts)));
    let found = files.flat_map(|(file, facts)| {
        facts.defects(file.hash, &scope.tree).into_iter().map(move |it| (file, it))
    });
    let (files, defects): (Vec<_>, Vec<Defect>) = found.unzip();
    let leaders = findings::leaders(&defects.iter().collect::<Vec<_>>());
    // Identical files share their claims, so the first stands for all.
    let mut asked = HashSet::new();
    for ((file, defect), leader) in files.into_iter().zip(&defects).zip(leaders) {
        let is_due =
            defect.stands() && defect.verdict_reason.is_none() && !defect.is_import_cycle();
        let is_reviewed = || {
            !scope.withholds(file) && standing.reviews.missing(scope, scope.kind, file).is_empty()
        };
        if is_due
            && defect.finding.severity >= threshold
            && leader.is_none()
            && is_ready(&file.path)
            && is_reviewed()
            && asked.insert(defect.claim_id())
        {
            let claim = defect.claim(defect.claim_id(), &scope.tree);
            by_reviewer
                .entry(defect.reviewer.clone())
                .or_default()
                .extend(claim.map(|it| (&*file.path, it)));
        }
    }
    by_reviewer
}
