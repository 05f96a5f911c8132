//! Decides what a model has yet to do: reviews, verifications and rechecks. Nothing here writes.

use std::collections::{HashMap, HashSet};
use std::sync::{Mutex, PoisonError};

use super::edits::Earlier;
use super::tracker::{self, Cycles, Standing};
use super::{Scope, packing, passes, second_opinions};
use crate::contract::Claim;
use crate::findings::{self, Files, Tracked};
use crate::plan::{Flow, Packet, ReviewerKind};
use crate::source::SourceFile;
use crate::store::{Coverage, Failure, Failures, Store};

const MAX_LINKED_FILES: usize = 64;

#[derive(Default)]
pub struct Plan {
    /// The reviews, then the verifications and rechecks that wait for no review.
    pub packets: Vec<Packet>,
    pub follow_ups: FollowUps,
}

/// The findings of the files that await a review, from which the tasks after it are planned.
#[derive(Default)]
pub struct FollowUps {
    known: HashMap<String, Vec<Tracked>>,
    /// The claims that have been planned, since a file can be in a review and in the flows.
    asked: Mutex<HashSet<String>>,
}

/// The reviews that the next run would launch, for commands that only show them.
pub fn preview(scope: &Scope, store: Option<&Store>) -> anyhow::Result<Vec<Packet>> {
    let Some(store) = store else {
        let nothing = Coverage::default();
        let (reviews, flows) = rayon::join(
            || packing::pending(scope, None, &nothing, &Failures::default(), |_| false),
            || passes::flows(scope, &nothing, |_| true),
        );
        return Ok(reviews?.into_iter().chain(flows).collect());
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
    if !scope.rechecks.is_empty() {
        return Ok(Plan {
            packets: second_opinions::due(scope, &standing, |_| false),
            ..Plan::default()
        });
    }
    let failures = store.failures(scope.kind)?;
    let mut packets =
        packing::pending(scope, earlier, standing.reviews.by(scope.kind), &failures, &is_final)?;
    let is_wanted = |flow: &Flow| {
        !failures
            .of_subject(&flow.entry.path, Packet::flow_key(&flow.digest))
            .is_some_and(&is_final)
    };
    let flows = passes::flows(scope, standing.reviews.by(scope.kind), is_wanted);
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
    // What the brief names is what the project itself thinks important.
    let is_named = |packet: &Packet| {
        packet.files.iter().any(|it| passes::brief(scope).contains(&it.source.path))
    };
    packets.sort_by_cached_key(|packet| std::cmp::Reverse((packet.priority(), is_named(packet))));
    packets.extend(flows);
    packets.extend(second_opinions::due(scope, &standing, |path| !pending.contains(path)));
    let claims = packets.iter().filter(|it| it.is_verification()).flat_map(|it| &it.claims);
    let asked = Mutex::new(claims.map(|claim| claim.id.clone()).collect());
    Ok(Plan { packets, follow_ups: FollowUps { known, asked } })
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
            done.iter().flat_map(|it| self.known.get(&it.path)).flatten().cloned().collect();
        // The other end of a defect may have been reported already, in a file that is linked to these.
        let linked = done
            .iter()
            .flat_map(|it| scope.tree.neighbours(&it.path))
            .filter_map(|path| scope.file(path));
        let mut files: Vec<_> = done.iter().copied().chain(linked.take(MAX_LINKED_FILES)).collect();
        files.sort_by_key(|file| &file.path);
        files.dedup_by_key(|file| &file.path);
        let standing = tracker::track_files(scope, store, &files, &known)?;
        let mut due =
            second_opinions::due(scope, &standing, |path| done.iter().any(|it| it.path == path));

        let mut asked = self.asked.lock().unwrap_or_else(PoisonError::into_inner);
        due = due
            .iter()
            .filter_map(|it| it.keeping_claims(|claim| asked.insert(claim.id.clone())))
            .collect();
        Ok(due)
    }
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
