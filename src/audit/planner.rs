//! Decides what a model has yet to do: reviews, verifications and rechecks. Nothing here writes.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::Arc;

use super::edits::Earlier;
use super::tracker::{self, Cycles, Standing};
use super::{Scope, packing};
use crate::contract::{Claim, Tier};
use crate::findings::{self, Defect, Tracked};
use crate::plan::{Packet, ReviewerKind, Task};
use crate::source::SourceFile;
use crate::store::{Coverage, Failure, Failures, Store};

/// A verifier that is given more than this at once checks each less well.
const MOST_CLAIMS: usize = 10;

#[derive(Default)]
pub struct Plan {
    /// The reviews, then the verifications and rechecks that wait for no review.
    pub packets: Vec<Packet>,
    pub follow_ups: FollowUps,
}

/// The findings of the files that await a review, from which the tasks after it are planned.
#[derive(Default)]
pub struct FollowUps(HashMap<String, Vec<Tracked>>);

/// The reviews that the next run would launch, for commands that only show them.
pub fn preview(scope: &Scope, store: Option<&Store>) -> anyhow::Result<Vec<Packet>> {
    let Some(store) = store else {
        return packing::pending(scope, None, &Coverage::default(), &Failures::default(), |_| {
            false
        });
    };
    let mut packets = plan(scope, store, packing::is_given_up)?.packets;
    packets.retain(|packet| !packet.is_verification());
    Ok(packets)
}

/// Plans all that is due, less the files whose failure `is_final`.
pub fn plan(
    scope: &Scope,
    store: &Store,
    is_final: impl Fn(&Failure) -> bool + Sync,
) -> anyhow::Result<Plan> {
    if scope.kind == ReviewerKind::Rules {
        return Ok(Plan::default());
    }
    let snapshot = store.latest_snapshot()?;
    let earlier = Some(Earlier { store, versions: &snapshot.versions });
    let standing = tracker::track(scope, store, &snapshot, Cycles::default(), |_| false)?;
    let failures = store.failures(scope.kind)?;
    let mut packets =
        packing::pending(scope, earlier, standing.reviews.by(scope.kind), &failures, is_final)?;
    let mut known: HashMap<_, Vec<_>> = HashMap::new();
    let pending: HashSet<_> = packets.iter().flat_map(Packet::paths).collect();
    for finding in standing.tracking.in_view().filter(|it| pending.contains(&it.path)) {
        known.entry(finding.path.clone()).or_default().push(finding.clone());
    }
    for packet in &mut packets {
        let files = || packet.files.iter().map(|file| &file.source);
        let leads = files().flat_map(|file| leads(scope, &standing, file)).collect();
        let earlier = files().flat_map(|file| known.get(&file.path)).flatten();
        packet.open_findings =
            earlier.filter_map(open_finding).filter(|it| packet.shows(it)).collect();
        packet.add_leads(leads, scope.lanes.prompt_tokens(packet.tier()));
    }
    packets.extend(second_opinions(scope, &standing, |path| !pending.contains(path)));
    Ok(Plan { packets, follow_ups: FollowUps(known) })
}

impl FollowUps {
    /// The tasks that become due when `packet` has been answered, except for what is `remaining`.
    pub fn after(
        &self,
        scope: &Scope,
        store: &Store,
        packet: &Packet,
        remaining: &Packet,
    ) -> anyhow::Result<Vec<Packet>> {
        let files = packet.files.iter().map(|file| &file.source);
        let done: Vec<_> = files.filter(|file| !remaining.holds(&file.path)).collect();
        if packet.is_verification() || done.is_empty() {
            return Ok(Vec::new());
        }
        let known: Vec<_> =
            done.iter().flat_map(|it| self.0.get(&it.path)).flatten().cloned().collect();
        Ok(second_opinions(scope, &tracker::track_files(scope, store, &done, &known)?, |_| true))
    }
}

/// The verifications and rechecks that are due in the files that are `ready`.
pub(super) fn second_opinions(
    scope: &Scope,
    standing: &Standing,
    is_ready: impl Fn(&str) -> bool,
) -> Vec<Packet> {
    let mut paths: Vec<_> = standing.facts.files.keys().filter(|path| is_ready(path)).collect();
    paths.sort();
    // Identical files share their verdicts, so the first stands for all.
    let mut contents = HashSet::new();
    let reviewed = paths.into_iter().filter_map(|path| scope.file(path));
    let reviewed = reviewed.filter(|file| !scope.withholds(file) && contents.insert(file.hash));
    let reviewed =
        reviewed.filter(|file| standing.reviews.missing(scope, scope.kind, file).is_empty());
    let mut packets: Vec<_> =
        reviewed.flat_map(|file| verifications(scope, standing, file)).collect();
    let mut due: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let is_withheld = |path| scope.inventory.file(path).is_some_and(|it| scope.withholds(it));
    for finding in
        standing.tracking.rechecks().filter(|it| is_ready(&it.path) && !is_withheld(&it.path))
    {
        let claim = finding.defect.claim(finding.id().to_owned(), &scope.tree);
        due.entry(&finding.path).or_default().extend(claim);
    }
    for (path, claims) in due {
        packets
            .extend(claims.chunks(MOST_CLAIMS).filter_map(|claims| recheck(scope, path, claims)));
    }
    packets
}

fn verifications(scope: &Scope, standing: &Standing, file: &Arc<SourceFile>) -> Vec<Packet> {
    let threshold = scope.settings.verify.threshold();
    let Some((facts, threshold)) = standing.facts.files.get(&file.path).zip(threshold) else {
        return Vec::new();
    };
    let (mut defects, mut asked) = (facts.defects(file.hash, &scope.tree), HashSet::new());
    defects.retain(|it| {
        let is_due = it.stands() && it.verdict_reason.is_none() && !it.is_import_cycle();
        it.finding.severity >= threshold && is_due && asked.insert(it.claim_id())
    });
    let packet = |defects: &[Defect]| {
        let claims = defects.iter().filter_map(|it| it.claim(it.claim_id(), &scope.tree)).collect();
        let task = Task::Verify(defects.first()?.reviewer.clone());
        Packet::of_claims(task, std::slice::from_ref(file), claims)
    };
    defects.chunks(MOST_CLAIMS).filter_map(packet).collect()
}

/// The claims' file goes with as many of the files that they depend on as fit.
fn recheck(scope: &Scope, path: &str, claims: &[Claim]) -> Option<Packet> {
    let packet = |files: &[_]| Packet::of_claims(Task::Recheck, files, claims.to_vec());
    let mut files = vec![scope.inventory.shared(path)?.clone()];
    let mut cited: Vec<_> = claims
        .iter()
        .flat_map(|it| [&it.location].into_iter().chain(&it.further_locations))
        .collect();
    // Code that has changed is cited without lines.
    cited.sort_by_key(|location| location.line_start.is_some());
    for file in cited.into_iter().filter_map(|location| scope.inventory.shared(&location.path)) {
        if !files.contains(file) {
            files.push(file.clone());
            if packet(&files)?.estimated_tokens() > scope.lanes.prompt_tokens(Tier::Deep) {
                files.pop();
            }
        }
    }
    packet(&files)
}

/// What tools have found in `file`, as claims for its reviewer.
fn leads(scope: &Scope, standing: &Standing, file: &SourceFile) -> Vec<Claim> {
    let sightings = standing.facts.files.get(&file.path).into_iter().flat_map(|it| &it.sightings);
    let of_tools = sightings.filter(|it| findings::is_tool(&it.reviewer)).cloned().collect();
    let leads = findings::merge(of_tools, file.hash, &HashMap::new());
    leads
        .iter()
        .filter(|it| it.stands())
        .filter_map(|it| it.claim(it.claim_id(), &scope.tree))
        .collect()
}

/// A model's open finding from another version of its file, as a question for that file's reviewer.
fn open_finding(finding: &Tracked) -> Option<Claim> {
    let is_asked = finding.is_open()
        && finding.sighted_in != finding.version
        && finding.listed().is_credible()
        && !finding.defect.is_from_tool();
    let claim = Claim::of(&finding.defect.finding, finding.id().to_owned()).filter(|_| is_asked)?;
    Some(Claim { evidence: Vec::new(), ..claim })
}
