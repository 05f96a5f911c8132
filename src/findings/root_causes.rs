//! Recognises one defect that was reported at both of its ends, in two files.

use std::collections::HashMap;

use super::likeness::{Gist, Likeness};
use super::{Defect, Verdict, path_of};

/// For each of `defects`, the index of the one that speaks for it, if another does.
///
/// Two are one only if they read alike and the one that is kept names the other's place. Several
/// callers of one function therefore stay apart, unless its own finding lists them.
pub fn leaders(defects: &[&Defect]) -> Vec<Option<usize>> {
    let mut order: Vec<_> = (0..defects.len()).filter(|&it| defects[it].stands()).collect();
    // One that has its verdict leads, so that the other needs none.
    order.sort_by_key(|&it| (defects[it].verdict == Verdict::Unverified, defects[it].rank()));
    let mut by_path: HashMap<_, Vec<_>> = HashMap::new();
    order.iter().for_each(|&it| by_path.entry(path_of(&defects[it].finding)).or_default().push(it));
    let (mut leaders, mut leads) = (vec![None; defects.len()], vec![false; defects.len()]);
    for &index in &order {
        let finding = &defects[index].finding;
        let elsewhere = finding.affected_files.iter().filter(|it| it.path != path_of(finding));
        for place in elsewhere {
            for &other in by_path.get(&*place.path).into_iter().flatten() {
                let theirs = &defects[other].finding;
                let is_free = leaders[index].is_none() && leaders[other].is_none() && !leads[other];
                if is_free
                    && theirs.affected_files.first().is_some_and(|it| it.overlaps(place))
                    && theirs.severity <= finding.severity
                    && Gist::of(finding).likeness(&Gist::of(theirs)) == Likeness::Alike
                {
                    (leaders[other], leads[index]) = (Some(index), true);
                }
            }
        }
    }
    leaders
}

/// The `defects` with each folded into its leader. One that is new never hides behind an old one.
pub fn by_root_cause(defects: Vec<Defect>) -> Vec<Defect> {
    let leaders = leaders(&defects.iter().collect::<Vec<_>>());
    let mut slots: Vec<_> = defects.into_iter().map(Some).collect();
    for (index, leader) in leaders.into_iter().enumerate() {
        let Some([own, Some(leader)]) =
            leader.and_then(|it| slots.get_disjoint_mut([index, it]).ok())
        else {
            continue;
        };
        if let Some(follower) = own.take_if(|it| !it.is_new() || leader.is_new()) {
            leader.join(follower);
        }
    }
    slots.into_iter().flatten().collect()
}
