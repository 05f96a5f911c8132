//! Merges the sightings of one defect, and names it after its code.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use super::listing::{Lines, Listing};
use super::{Defect, Sighting, line_of, path_of};
use crate::contract::Finding;

/// The code that a finding points at, apart from where it is in the file.
#[derive(Debug, Clone, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Anchor {
    /// A digest of the first line that is not blank.
    code: String,
    /// How many identical lines come before it.
    occurrence: usize,
}

impl Anchor {
    pub(super) fn at(listing: &Listing, lines: &Lines) -> Self {
        let line = lines.clone().find(|&line| !listing.dense_line(line).is_empty());
        let line = line.unwrap_or(*lines.start());
        let code = listing.dense_line(line);
        Self {
            code: blake3::hash(code.as_bytes()).to_hex()[..16].to_owned(),
            occurrence: (1..line).filter(|&earlier| listing.dense_line(earlier) == code).count(),
        }
    }
}

/// The distinct defects among `sightings`, the gravest first.
pub fn identify(mut sightings: Vec<Sighting>) -> Vec<Defect> {
    sightings.sort_by(|a, b| rank(&a.finding).cmp(&rank(&b.finding)));
    let mut by_code: BTreeMap<(String, Anchor), Vec<Defect>> = BTreeMap::new();
    for Sighting { finding, grounding, anchor, reviewer } in sightings {
        let points_at_code = anchor != Anchor::default();
        let is_same = |known: &Defect| match points_at_code {
            true => same_defect(&known.finding, &finding),
            false => known.grounding == grounding && known.finding.title == finding.title,
        };
        let place = by_code.entry((path_of(&finding).to_owned(), anchor)).or_default();
        match place.iter_mut().find(|known| is_same(known)) {
            Some(known) => absorb(&mut known.finding, finding),
            None => place.push(Defect { finding, reviewer, grounding }),
        }
    }
    let mut defects = Vec::new();
    for ((path, anchor), place) in by_code {
        for (ordinal, mut defect) in place.into_iter().enumerate() {
            let name = format!("{path}\0{}\0{}\0{ordinal}", anchor.code, anchor.occurrence);
            defect.finding.id = format!("F-{}", &blake3::hash(name.as_bytes()).to_hex()[..12]);
            defects.push(defect);
        }
    }
    defects.sort_by(|a, b| rank(&a.finding).cmp(&rank(&b.finding)));
    defects
}

fn rank(finding: &Finding) -> impl Ord {
    let weight = Reverse((finding.severity, finding.confidence));
    (weight, path_of(finding), line_of(finding), &finding.lens, &finding.title, &finding.summary)
}

/// For two findings on the same code.
fn same_defect(a: &Finding, b: &Finding) -> bool {
    let words = |finding: &Finding| -> BTreeSet<String> {
        let words = finding.title.split(|it: char| !it.is_alphanumeric());
        words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
    };
    let (ours, theirs) = (words(a), words(b));
    let worded_alike = 2 * ours.intersection(&theirs).count() >= ours.union(&theirs).count();
    worded_alike || a.cwe.iter().any(|weakness| b.cwe.contains(weakness))
}

fn absorb(kept: &mut Finding, other: Finding) {
    fn unite<T: PartialEq>(kept: &mut Vec<T>, more: impl IntoIterator<Item = T>) {
        for item in more {
            if !kept.contains(&item) {
                kept.push(item);
            }
        }
    }
    unite(&mut kept.evidence, other.evidence);
    unite(&mut kept.cwe, other.cwe);
    unite(&mut kept.affected_files, other.affected_files.into_iter().skip(1));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::findings::Grounder;
    use crate::findings::fixtures::finding;

    fn ids(text: &str, findings: &[(&str, u32)]) -> Vec<String> {
        let grounder = Grounder::new([("a.py", text)]);
        let sight =
            |&(title, line)| grounder.ground(finding(title, "a.py", line, None), "m", |_| true);
        identify(findings.iter().map(sight).collect()).into_iter().map(|it| it.finding.id).collect()
    }

    #[test]
    fn an_id_depends_on_the_code_and_not_on_lines_or_prose() {
        assert_eq!(ids("a / 0\n", &[("Division", 1)]), ids("x\n  a/0\n", &[("It crashes", 2)]));
    }

    #[test]
    fn findings_that_point_at_no_code_are_not_merged_on_a_likeness() {
        assert_eq!(
            ids("a\n", &[("Hard-coded admin user", 8), ("Hard-coded admin key", 9)]).len(),
            2
        );
    }

    #[test]
    fn identical_lines_are_distinct_defects_and_repeats_are_not() {
        let ids = ids(
            "a / 0\na / 0\n",
            &[("Divides by zero", 1), ("Divides by zero", 2), ("divides by zero here", 2)],
        );
        assert_eq!(ids.len(), 2);
        assert_ne!(ids[0], ids[1]);
    }
}
