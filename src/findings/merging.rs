//! Merges the sightings of one defect in one version of a file.

use super::likeness::{Gist, Likeness};
use super::listing::distance;
use super::{Change, Defect, Sighting, Verdict};
use crate::contract::Lens;
use crate::source::ContentHash;

struct Cluster {
    defect: Defect,
    gist: Gist,
    /// The reviews that it has been seen in: by lens, and whether they were the rules'.
    seen_in: Vec<(Lens, bool)>,
}

/// The distinct defects among the sightings in one file. They have no ids of ours yet.
pub fn merge(sightings: Vec<Sighting>, file_hash: ContentHash) -> Vec<Defect> {
    let as_defect = |Sighting { finding, grounding, anchor, reviewer }| Defect {
        finding,
        reviewer,
        grounding,
        verdict: Verdict::Unverified,
        verdict_reason: None,
        verified_by: None,
        change: Change::New,
        dismissed: None,
        anchor,
        file_hash: Some(file_hash),
    };
    let mut defects: Vec<_> = sightings.into_iter().map(as_defect).collect();
    // A model's account leads, as it is about this very code.
    defects.sort_by(|a, b| (a.is_from_rules(), a.rank()).cmp(&(b.is_from_rules(), b.rank())));
    let mut clusters: Vec<Cluster> = Vec::new();
    for defect in defects {
        let gist = Gist::of(&defect.finding);
        let fits = clusters.iter_mut().filter_map(|it| Some((it.fit(&defect, &gist)?, it)));
        match fits.min_by_key(|(fit, _)| std::cmp::Reverse(*fit)) {
            Some((_, cluster)) => cluster.absorb(defect),
            None => clusters.push(Cluster { seen_in: vec![review_of(&defect)], defect, gist }),
        }
    }
    clusters.into_iter().map(|cluster| cluster.defect).collect()
}

fn review_of(defect: &Defect) -> (Lens, bool) {
    (defect.finding.lens.clone(), defect.is_from_rules())
}

impl Cluster {
    /// How well `other` fits, if it is the same defect.
    fn fit(&self, other: &Defect, gist: &Gist) -> Option<(bool, Likeness, usize)> {
        let (likeness, wording) = (self.gist.likeness(gist), self.gist.wording(gist));
        // A reviewer that lists two findings means two, unless it plainly repeats itself.
        let listed_apart = self.seen_in.contains(&review_of(other));
        let (ours, theirs) = (self.defect.lines(), other.lines());
        let same_start = ours.as_ref().map(|it| it.start()) == theirs.as_ref().map(|it| it.start());
        let is_same = match (ours, theirs) {
            (Some(_), Some(_)) if listed_apart => same_start && wording == 100,
            (Some(_), Some(_)) if same_start => likeness > Likeness::Opposed,
            (Some(ours), Some(theirs)) => {
                distance(&ours, &theirs) == 0 && likeness >= Likeness::Related
            }
            (None, None) => self.defect.grounding == other.grounding && wording == 100,
            _ => false,
        };
        is_same.then_some((same_start, likeness, wording))
    }

    fn absorb(&mut self, other: Defect) {
        fn unite<T: PartialEq>(kept: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
            for item in more {
                if !kept.contains(&item) {
                    kept.push(item);
                }
            }
        }
        self.seen_in.push(review_of(&other));
        let (kept, other) = (&mut self.defect.finding, other.finding);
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
