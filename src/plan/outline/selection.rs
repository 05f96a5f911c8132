//! Chooses the entries to keep when a file has too many.

use std::cmp::Ordering;
use std::collections::{BinaryHeap, HashMap, HashSet};

use super::candidate::Candidate;
use crate::contract::OutlineKind;

/// The file is cut into this many sections, which compete for entries.
const SECTIONS: u64 = 20;

/// Picks at most `limit` candidates, the best first. Each pick lowers the score of those near it or
/// like it, so that no section and no single word fills the outline.
pub fn most_informative<'a>(
    candidates: &'a [Candidate<'a>],
    total_lines: u32,
    limit: usize,
) -> Vec<&'a Candidate<'a>> {
    let section = |it: &Candidate| {
        it.line.map(|line| {
            u64::from(line.saturating_sub(1)) * SECTIONS / u64::from(total_lines.max(1))
        })
    };
    let (mut near, mut alike) = (HashMap::new(), HashMap::new());
    let mut shown_lines = HashSet::new();
    let scored = |(index, it): (usize, &Candidate)| Scored { score: it.weight, index };
    let mut heap: BinaryHeap<_> = candidates.iter().enumerate().map(scored).collect();
    let mut chosen = Vec::new();
    while chosen.len() < limit
        && let Some(scored) = heap.pop()
    {
        let candidate = &candidates[scored.index];
        let neighbours: &mut f64 = near.entry(section(candidate)).or_default();
        let repeats: &mut f64 = alike.entry((candidate.kind, &candidate.name)).or_default();
        let is_on_shown_line =
            candidate.kind == OutlineKind::Keyword && shown_lines.contains(&candidate.line);
        let discount = (1.0 + *neighbours)
            * (1.0 + *repeats / 4.0)
            * if is_on_shown_line { 10.0 } else { 1.0 };
        // Scores only fall, so the top of the heap is the best candidate if its score is current.
        let score = candidate.weight / discount;
        if score < scored.score {
            heap.push(Scored { score, ..scored });
            continue;
        }
        if candidate.kind != OutlineKind::Boundary {
            *neighbours += 1.0;
            *repeats += 1.0;
            shown_lines.insert(candidate.line);
        }
        chosen.push(candidate);
    }
    chosen
}

#[derive(PartialEq)]
struct Scored {
    score: f64,
    index: usize,
}

impl Scored {
    /// Spreads candidates of equal score over their section. File order would bunch them.
    fn tie_breaker(&self) -> usize {
        self.index.reverse_bits()
    }
}

impl Ord for Scored {
    fn cmp(&self, other: &Self) -> Ordering {
        self.score.total_cmp(&other.score).then(other.tie_breaker().cmp(&self.tie_breaker()))
    }
}

impl PartialOrd for Scored {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Eq for Scored {}
