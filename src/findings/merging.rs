//! Merges the sightings of one defect in one version of a file.

use std::collections::HashMap;

use super::likeness::{Gist, Likeness};
use super::listing::distance;
use super::nearby::Nearby;
use super::{Change, Defect, Judgement, Sighting, Verdict};
use crate::contract::Lens;
use crate::source::ContentHash;

/// A reviewer that confirms a lead may report it too, at its own choice of line.
const CONFIRMED_REACH: u32 = 6;

/// A model's review by its lens and number, and a tool's by its lens and name.
type ReviewKey = (Lens, String);

struct Cluster {
    defect: Defect,
    gist: Gist,
    /// The reviews that it has been seen in.
    seen_in: Vec<ReviewKey>,
    /// The leads that it took in only for being on its line.
    unrelated_leads: Vec<Defect>,
}

/// The distinct defects among the sightings in one file, each with its verdict. They have no ids
/// of ours yet.
pub fn merge(
    sightings: Vec<Sighting>,
    file_hash: ContentHash,
    judgements: &HashMap<String, Judgement>,
) -> Vec<Defect> {
    let as_defect =
        |Sighting { finding, grounding, anchor, reviewer, depends_on, cause, .. }| Defect {
            cause,
            finding,
            reviewer,
            grounding,
            verdict: Verdict::Unverified,
            verdict_reason: None,
            verified_by: None,
            claimed_severity: None,
            depends_on,
            change: Change::New,
            first_seen: None,
            owners: Vec::new(),
            dismissed: None,
            anchor,
            file_hash: Some(file_hash),
        };
    let judge = |defect: &mut Defect| {
        judgements.get(&defect.claim_id()).inspect(|judgement| judgement.apply_to(defect));
    };
    // Leads were put to the reviewer as they are among themselves, so they are judged first.
    let numbered =
        sightings.into_iter().map(|sighting: Sighting| (sighting.review, as_defect(sighting)));
    let (leads, mut defects): (Vec<_>, Vec<_>) = numbered.partition(|(_, it)| it.is_from_tool());
    let mut leads = judged_leads(cluster(leads), judgements);
    let refuted: Vec<_> = leads.extract_if(.., |it| it.verdict == Verdict::Refuted).collect();
    if defects.is_empty() {
        return [leads, refuted].concat();
    }
    defects.extend(leads.into_iter().map(|lead| (0, lead)));

    let mut merged = Vec::with_capacity(defects.len() + refuted.len());
    for Cluster { mut defect, unrelated_leads, .. } in cluster(defects) {
        if !defect.is_from_tool() {
            judge(&mut defect);
        }
        // A refutation speaks of the model's account, and not of whatever else is on that line.
        let is_refuted = defect.verdict == Verdict::Refuted;
        merged.push(defect);
        merged.extend(unrelated_leads.into_iter().filter(|_| is_refuted));
    }
    merged.extend(refuted);
    merged
}

/// Applies the verdicts on `leads`, and joins those that a reviewer has called one defect.
fn judged_leads(leads: Vec<Cluster>, judgements: &HashMap<String, Judgement>) -> Vec<Defect> {
    let mut judged = Vec::new();
    for mut lead in leads {
        let id = lead.defect.claim_id();
        let judgement = judgements.get(&id).inspect(|it| it.apply_to(&mut lead.defect));
        let confirmed = judgement.filter(|it| it.ruling.verdict == Verdict::Confirmed);
        judged.push((confirmed.map(|it| it.ruling.same_as.clone().unwrap_or(id)), lead.defect));
    }
    let (mut kept, mut places) = (Vec::<Defect>::new(), HashMap::new());
    for (root, lead) in judged {
        match root
            .map(|id| *places.entry(id).or_insert(kept.len()))
            .and_then(|index| kept.get_mut(index))
        {
            Some(first) => first.join(lead),
            None => kept.push(lead),
        }
    }
    kept
}

/// Each defect comes with the number of its review.
fn cluster(mut defects: Vec<(i64, Defect)>) -> Vec<Cluster> {
    // A model's account leads, as it is about this very code.
    defects
        .sort_by(|(_, a), (_, b)| (a.is_from_tool(), a.rank()).cmp(&(b.is_from_tool(), b.rank())));
    let (mut clusters, mut nearby) = (Vec::<Cluster>::new(), Nearby::default());
    for (number, defect) in defects {
        let source =
            if defect.is_from_tool() { defect.reviewer.clone() } else { number.to_string() };
        let review = (defect.finding.lens.clone(), source);
        let gist = Gist::of(&defect.finding);
        let near = nearby.around(defect.lines().as_ref(), CONFIRMED_REACH).into_iter();
        let fits =
            near.filter_map(|index| Some((clusters[index].fit(&defect, &gist, &review)?, index)));
        match fits.min_by_key(|(fit, _)| std::cmp::Reverse(*fit)) {
            Some(((_, likeness, _), index)) => {
                let cluster = &mut clusters[index];
                if defect.is_from_tool() && likeness < Likeness::Related {
                    cluster.unrelated_leads.push(defect.clone());
                }
                cluster.seen_in.push(review);
                cluster.defect.absorb(defect);
            }
            None => {
                nearby.insert(clusters.len(), defect.lines().as_ref());
                let seen_in = vec![review];
                clusters.push(Cluster { defect, gist, seen_in, unrelated_leads: Vec::new() });
            }
        }
    }
    clusters
}

impl Cluster {
    /// How well `other` fits, if it is the same defect.
    fn fit(
        &self,
        other: &Defect,
        gist: &Gist,
        review: &ReviewKey,
    ) -> Option<(bool, Likeness, usize)> {
        let gap =
            self.defect.lines().zip(other.lines()).map(|(ours, theirs)| distance(&ours, &theirs));
        if gap > Some(CONFIRMED_REACH) {
            return None;
        }
        let (likeness, wording) = (self.gist.likeness(gist), self.gist.wording(gist));
        // A reviewer that lists two findings means two, unless it plainly repeats itself.
        let listed_apart = self.seen_in.contains(review);
        let (ours, theirs) = (self.defect.lines(), other.lines());
        let same_start = ours.as_ref().map(|it| it.start()) == theirs.as_ref().map(|it| it.start());
        let is_same = match (ours, theirs) {
            (Some(_), Some(_)) if listed_apart => same_start && wording == 100,
            // A linter's remark, or a model's on another matter, often shares its line with a lead.
            (Some(ours), Some(theirs)) if other.is_from_tool() && self.gist.lens != gist.lens => {
                let least =
                    if self.defect.is_from_tool() { Likeness::Alike } else { Likeness::Related };
                distance(&ours, &theirs) == 0 && likeness >= least
            }
            (Some(_), Some(_)) if same_start => likeness > Likeness::Opposed,
            (Some(ours), Some(theirs)) => {
                let repeats_a_lead =
                    other.verdict == Verdict::Confirmed && !self.defect.is_from_tool();
                distance(&ours, &theirs) <= if repeats_a_lead { CONFIRMED_REACH } else { 0 }
                    && likeness >= Likeness::Related
            }
            (None, None) => self.defect.grounding == other.grounding && wording == 100,
            _ => false,
        };
        is_same.then_some((same_start, likeness, wording))
    }
}

impl Defect {
    /// Takes in the same defect as it was seen at another place.
    pub(super) fn join(&mut self, mut other: Defect) {
        let known = &self.finding.affected_files;
        other.finding.affected_files.retain(|place| !known.iter().any(|it| it.overlaps(place)));
        self.finding.affected_files.append(&mut other.finding.affected_files);
        self.absorb(other);
    }

    fn absorb(&mut self, other: Defect) {
        fn unite<T: PartialEq>(kept: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
            for item in more {
                if !kept.contains(&item) {
                    kept.push(item);
                }
            }
        }
        unite(&mut self.cause, other.cause);
        unite(&mut self.depends_on, other.depends_on);
        let (kept, other) = (&mut self.finding, other.finding);
        // If the merge is wrong, the reader still learns of both.
        let also =
            format!("Also reported under {}: {}. {}", other.lens, other.title, other.summary);
        unite(
            &mut kept.evidence,
            other.evidence.into_iter().chain((other.title != kept.title).then_some(also)),
        );
        unite(&mut kept.cwe, other.cwe);
        unite(&mut kept.affected_files, other.affected_files.into_iter().skip(1));
        kept.severity = kept.severity.max(other.severity);
    }
}
