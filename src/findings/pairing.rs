//! Pairs findings of one file with those of another time, one to one.

use std::cmp::Reverse;
use std::collections::HashMap;

use super::Anchor;
use super::anchor::Whereabouts::{self, Edited, Intact, Lost};
use super::likeness::{Gist, Likeness};
use super::listing::{Lines, distance};
use super::nearby::Nearby;
use crate::contract::Severity;

/// A model may point this many lines off.
const NEAR_LINES: u32 = 2;
/// Or this many, if it says much the same.
const FAR_LINES: u32 = 6;

/// What a finding is recognised by.
#[derive(Debug, Clone)]
pub struct Mark {
    /// Ours, if it has one.
    pub id: Option<String>,
    /// In the file as it is now; absent if it never pointed at lines.
    pub whereabouts: Option<Whereabouts>,
    /// Its code, if it quotes the file as it is now.
    pub quoted: Option<Anchor>,
    /// Its anchor then and now, if it comes from another time and its code is intact.
    pub carried: Option<(Anchor, Anchor)>,
    pub gist: Gist,
    pub severity: Option<Severity>,
    pub is_grounded: bool,
    /// An open finding is the likelier match than one that was resolved.
    pub is_open: bool,
}

impl Mark {
    fn lines(&self) -> Option<Lines> {
        match self.whereabouts.as_ref()? {
            Intact(lines) => Some(lines.clone()),
            Edited(line) => Some(*line..=*line),
            Lost => None,
        }
    }

    /// Whether `other` quotes code that was not there when this was found. That is no model
    /// pointing a line off, but a new neighbour.
    fn predates(&self, other: &Self, other_is_above: bool) -> bool {
        let anchors = self.carried.zip(other.quoted);
        anchors.is_some_and(|((then, now), quoted)| then.has_gained(&now, &quoted, other_is_above))
    }

    /// Under another lens and far more severe or milder, as an injection is beside a remark on style.
    fn differs_in_lens_and_severity(&self, other: &Self) -> bool {
        self.gist.lens != other.gist.lens && self.is_far_in_severity(other)
    }

    fn is_far_in_severity(&self, other: &Self) -> bool {
        let severities = self.severity.zip(other.severity);
        severities.is_some_and(|(a, b)| (a as u8).abs_diff(b as u8) >= 2)
    }

    /// How alike they must be if they are close but not on one line. Neighbouring lines use the same
    /// names, so one word in common tells little.
    fn needed_nearby(&self, other: &Self) -> Likeness {
        let differs = self.gist.lens != other.gist.lens || self.is_far_in_severity(other);
        if differs && !self.gist.is_of_one_kind(&other.gist) {
            Likeness::Alike
        } else {
            Likeness::Related
        }
    }
}

/// For each of `theirs`, the index of its partner in `ours`. The best pairs are made first.
pub fn pair(ours: &[&Mark], theirs: &[Mark]) -> Vec<Option<usize>> {
    let mut candidates = Vec::new();
    let mut nearby = Nearby::default();
    theirs
        .iter()
        .enumerate()
        .for_each(|(index, their)| nearby.insert(index, their.lines().as_ref()));
    let by_id: HashMap<_, _> = theirs
        .iter()
        .enumerate()
        .rev()
        .filter_map(|(index, it)| Some((it.id.as_ref()?, index)))
        .collect();
    for (our_index, our) in ours.iter().enumerate() {
        let same_id = our.id.as_ref().and_then(|id| by_id.get(id).copied());
        let near = nearby.around(our.lines().as_ref(), FAR_LINES).into_iter().chain(same_id);
        candidates.extend(
            near.filter_map(|index| Some((Reverse(score(our, &theirs[index])?), our_index, index))),
        );
    }
    candidates.sort_unstable();
    let (mut partners, mut taken) = (vec![None; theirs.len()], vec![false; ours.len()]);
    for (_, our_index, their_index) in candidates {
        if !taken[our_index] && partners[their_index].is_none() {
            (taken[our_index], partners[their_index]) = (true, Some(our_index));
        }
    }
    partners
}

/// Higher is better; `None` if they cannot be the same defect.
fn score(a: &Mark, b: &Mark) -> Option<usize> {
    if a.id.is_some() && a.id == b.id {
        return Some(usize::MAX);
    }
    let (closeness, needed) = match (&a.whereabouts, &b.whereabouts) {
        _ if a.is_grounded != b.is_grounded => return None,
        (Some(Intact(at_a)), Some(Intact(at_b))) => match distance(at_a, at_b) {
            _ if at_a.start() == at_b.start() && a.differs_in_lens_and_severity(b) => {
                (400, Likeness::Related)
            }
            _ if at_a.start() == at_b.start() => (400, Likeness::Unrelated),
            0 => (330, a.needed_nearby(b)),
            _ if a.predates(b, at_b.start() < at_a.start()) => return None,
            _ if b.predates(a, at_a.start() < at_b.start()) => return None,
            gap if gap <= NEAR_LINES => (300 - 10 * gap as usize, a.needed_nearby(b)),
            gap if gap <= FAR_LINES => (100, Likeness::Alike),
            _ => return None,
        },
        (Some(Intact(lines)), Some(Edited(line))) | (Some(Edited(line)), Some(Intact(lines))) => {
            match distance(lines, &(*line..=*line)) {
                0 => (200, a.needed_nearby(b)),
                gap if gap <= FAR_LINES => (100, Likeness::Alike),
                _ => return None,
            }
        }
        // With no place to go by, only nearly the same words will do.
        (Some(Lost) | None, _) | (_, Some(Lost) | None) if a.gist.wording(&b.gist) >= 60 => {
            (0, Likeness::Alike)
        }
        _ => return None,
    };
    let likeness = a.gist.likeness(&b.gist);
    let bonus = 30 * likeness as usize
        + a.gist.wording(&b.gist) / 2
        + usize::from(a.gist.lens == b.gist.lens);
    (likeness >= needed).then_some(closeness + bonus + 5 * usize::from(a.is_open && b.is_open))
}
