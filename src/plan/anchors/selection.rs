//! Which anchors to keep, when a file has too many.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, HashMap, HashSet};

use super::Candidate;
use crate::contract::AnchorKind;

/// The file is cut into this many stretches, which compete for anchors.
const STRETCHES: u64 = 20;

/// At most `limit`, the most telling first. Each choice lowers the worth of those that are near
/// it or like it, so that no part of the file and no one word takes all the places.
pub fn most_telling<'a>(
    candidates: &'a [Candidate<'a>],
    total_lines: u32,
    limit: usize,
) -> Vec<&'a Candidate<'a>> {
    let stretch = |it: &Candidate| {
        it.line.map(|line| {
            u64::from(line.saturating_sub(1)) * STRETCHES / u64::from(total_lines.max(1))
        })
    };
    let (mut near, mut alike) = (HashMap::new(), HashMap::new());
    let mut shown_lines = HashSet::new();
    let offer = |(index, it): (usize, &Candidate)| Offer { worth: it.weight, index };
    let mut offers: BinaryHeap<_> = candidates.iter().enumerate().map(offer).collect();
    let mut chosen = Vec::new();
    while chosen.len() < limit
        && let Some(offer) = offers.pop()
    {
        let candidate = &candidates[offer.index];
        let neighbours: &mut f64 = near.entry(stretch(candidate)).or_default();
        let repeats: &mut f64 = alike.entry((candidate.kind, &candidate.name)).or_default();
        let is_echo =
            candidate.kind == AnchorKind::Keyword && shown_lines.contains(&candidate.line);
        let discount =
            (1.0 + *neighbours) * (1.0 + *repeats / 4.0) * if is_echo { 10.0 } else { 1.0 };
        // Worth only ever falls, so an offer that still holds is the best one.
        let worth = candidate.weight / discount;
        if worth < offer.worth {
            offers.push(Offer { worth, ..offer });
            continue;
        }
        if candidate.kind != AnchorKind::Boundary {
            *neighbours += 1.0;
            *repeats += 1.0;
            shown_lines.insert(candidate.line);
        }
        chosen.push(candidate);
    }
    chosen
}

#[derive(PartialEq)]
struct Offer {
    worth: f64,
    index: usize,
}

impl Offer {
    /// Scatters equals over their stretch, where the order of the file would bunch them.
    fn lot(&self) -> usize {
        self.index.reverse_bits()
    }
}

impl Ord for Offer {
    fn cmp(&self, other: &Self) -> Ordering {
        self.worth.total_cmp(&other.worth).then(other.lot().cmp(&self.lot()))
    }
}

impl PartialOrd for Offer {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Offer {}
