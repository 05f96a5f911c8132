//! Whether two findings speak of the same defect. Models rarely word one the same way twice.

use std::collections::BTreeSet;

use crate::contract::{Finding, Lens};

const FILLER: &[&str] = &[
    "and",
    "are",
    "but",
    "can",
    "code",
    "could",
    "for",
    "from",
    "function",
    "has",
    "into",
    "its",
    "may",
    "missing",
    "not",
    "possible",
    "potential",
    "that",
    "the",
    "this",
    "use",
    "used",
    "uses",
    "via",
    "when",
    "which",
    "with",
    "without",
];

/// How alike two findings read, wherever they point.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Likeness {
    /// They name different weaknesses, and have nothing else in common.
    Opposed,
    Unrelated,
    Related,
    Alike,
}

/// What a finding says, reduced to what can be compared.
#[derive(Debug, Clone)]
pub struct Gist {
    pub lens: Option<Lens>,
    category: BTreeSet<String>,
    weaknesses: BTreeSet<String>,
    title: BTreeSet<String>,
}

impl Gist {
    pub fn of(finding: &Finding) -> Self {
        Self::new(Some(finding.lens.clone()), &finding.title, &finding.category, &finding.cwe)
    }

    pub fn new(lens: Option<Lens>, title: &str, category: &str, weaknesses: &[String]) -> Self {
        let weaknesses = weaknesses.iter().cloned().collect();
        Self { lens, category: stems(category), weaknesses, title: stems(title) }
    }

    /// The share of their titles' words that they have in common, in percent.
    pub fn wording(&self, other: &Self) -> usize {
        let all = self.title.union(&other.title).count();
        (100 * self.title.intersection(&other.title).count()).checked_div(all).unwrap_or(100)
    }

    /// Whether they name the same weakness or the same category.
    pub fn is_of_one_kind(&self, other: &Self) -> bool {
        !self.weaknesses.is_disjoint(&other.weaknesses)
            || (!self.category.is_empty() && self.category == other.category)
    }

    pub fn likeness(&self, other: &Self) -> Likeness {
        let wording = self.wording(other);
        let same_weakness = !self.weaknesses.is_disjoint(&other.weaknesses);
        let other_weakness =
            !same_weakness && !self.weaknesses.is_empty() && !other.weaknesses.is_empty();
        let same_category = !self.category.is_empty() && self.category == other.category;
        if wording >= 60 || (same_weakness && (same_category || wording > 0)) {
            Likeness::Alike
        } else if other_weakness && wording < 30 {
            Likeness::Opposed
        } else if same_weakness || same_category || wording > 0 {
            Likeness::Related
        } else {
            Likeness::Unrelated
        }
    }
}

/// The openings of the telling words, so that "divides" meets "division".
fn stems(text: &str) -> BTreeSet<String> {
    let lower = text.to_lowercase();
    let is_telling = |word: &&str| {
        (word.len() > 2 || word.ends_with(|it: char| it.is_ascii_digit())) && !FILLER.contains(word)
    };
    let stem = |word: &str| match word.chars().all(char::is_alphabetic) {
        true => word.chars().take(4).collect(),
        false => word.to_owned(),
    };
    lower.split(|it: char| !it.is_alphanumeric()).filter(is_telling).map(stem).collect()
}
