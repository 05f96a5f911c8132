//! The code that a finding points at, in a form that can be found again after an edit.

use std::cmp::Reverse;
use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::listing::Lines;

/// The weights of the two lines before the code and the two after it.
const CONTEXT_WEIGHTS: [u32; 4] = [1, 2, 2, 1];
/// Half of them: all of one side, or more.
const ENOUGH_CONTEXT: u32 = 3;

/// Of code without its whitespace. 0 stands for the edge of the file.
type Digest = u64;

fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let mut hasher = blake3::Hasher::new();
    parts.into_iter().for_each(|part| _ = hasher.update(part));
    hasher.finalize().as_bytes()[..5].iter().fold(0, |digest, &byte| digest << 8 | u64::from(byte))
}

/// Blank lines count for nothing in it. It is written as one opaque string.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Anchor {
    first_line: Digest,
    whole: Digest,
    length: u64,
    /// Which of the `twins` places with this same code it is, from 0.
    occurrence: u64,
    twins: u64,
    context: [Digest; 4],
}

impl Anchor {
    /// What an id is minted from: it outlasts a change in how many lines are pointed at.
    pub(super) fn seed(&self) -> String {
        format!("{:x}.{}", self.first_line, self.occurrence)
    }

    /// Equal for the same lines of code, wherever they have moved in their file.
    pub fn code_key(&self) -> String {
        format!("{:x}.{}", self.whole, self.occurrence)
    }

    /// Whether `other` is code that has since been written above this code, or else below it.
    /// `now` is the anchor that this code has today.
    pub(super) fn has_gained(&self, now: &Self, other: &Self, is_above: bool) -> bool {
        let side = if is_above { 0..2 } else { 2..4 };
        let is_disturbed = self.context[side.clone()] != now.context[side];
        let is_new_twin = now.twins > self.twins && other.first_line == self.first_line;
        is_new_twin || (is_disturbed && !self.context.contains(&other.first_line))
    }

    /// Whether `text` has this code, unchanged.
    pub fn is_intact_in(&self, text: &str) -> bool {
        LineHashes::new(text).intact(self).is_some()
    }

    /// One of [`LineHashes::lines`], in any file that has this code.
    pub(super) fn opening(&self) -> Digest {
        self.first_line
    }

    pub(super) fn code(&self) -> Digest {
        self.whole
    }
}

impl fmt::Display for Anchor {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("v1")?;
        let own = [self.first_line, self.whole, self.length, self.occurrence, self.twins];
        own.iter().chain(&self.context).try_for_each(|number| write!(out, ".{number:x}"))
    }
}

impl FromStr for Anchor {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.strip_prefix("v1.").into_iter().flat_map(|numbers| numbers.split('.'));
        let numbers: Option<Vec<_>> = numbers.map(|it| u64::from_str_radix(it, 16).ok()).collect();
        match numbers.as_deref() {
            Some(&[first_line, whole, length @ 1..=0xffff_ffff, occurrence, twins, a, b, c, d]) => {
                Ok(Self { first_line, whole, length, occurrence, twins, context: [a, b, c, d] })
            }
            _ => Err("not an anchor that this audit-code wrote; leave it as it was, or upgrade"),
        }
    }
}

impl TryFrom<String> for Anchor {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        text.parse()
    }
}

impl From<Anchor> for String {
    fn from(anchor: Anchor) -> Self {
        anchor.to_string()
    }
}

/// Where anchored code is in some version of its file.
#[derive(Debug, Clone, PartialEq)]
pub enum Whereabouts {
    /// Unchanged, at these lines.
    Intact(Lines),
    /// Changed, and what surrounded it is at this line.
    Edited(u32),
    Lost,
}

/// A file as the digests of its lines that are not blank.
pub struct LineHashes {
    numbers: Vec<u32>,
    digests: Vec<Digest>,
}

impl LineHashes {
    pub fn new(text: &str) -> Self {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let digested = lines
            .map(|(number, line)| (number, digest(line.split_whitespace().map(str::as_bytes))));
        let (numbers, digests) = digested.unzip();
        Self { numbers, digests }
    }

    pub(super) fn lines(&self) -> impl Iterator<Item = Digest> {
        self.digests.iter().copied()
    }

    /// The anchor of `lines`, or of the next code if they are blank.
    pub(super) fn anchor(&self, lines: &Lines) -> Option<Anchor> {
        let start = self.numbers.partition_point(|number| number < lines.start());
        let start = start.min(self.numbers.len().checked_sub(1)?);
        let end = self.numbers.partition_point(|number| number <= lines.end()).max(start + 1);
        let code = self.digests.get(start..end)?;
        let twins = || self.digests.windows(code.len()).map(|other| other == code);
        Some(Anchor {
            first_line: *code.first()?,
            whole: combined(code),
            length: code.len() as u64,
            occurrence: twins().take(start).filter(|&same| same).count() as u64,
            twins: twins().filter(|&same| same).count() as u64,
            context: self.context(start, code.len()),
        })
    }

    pub(super) fn locate(&self, anchor: &Anchor) -> Whereabouts {
        let length = anchor.length as usize;
        if let Some(start) = self.intact(anchor) {
            return Whereabouts::Intact(self.numbers[start]..=self.numbers[start + length - 1]);
        }
        let likeness = |start: usize| {
            self.agreement(anchor, start) + 2 * u32::from(self.digests[start] == anchor.first_line)
        };
        let starts = (0..self.digests.len()).filter(|&start| likeness(start) >= ENOUGH_CONTEXT);
        let best = starts.min_by_key(|&start| Reverse(likeness(start)));
        best.map_or(Whereabouts::Lost, |start| Whereabouts::Edited(self.numbers[start]))
    }

    /// Whether the code is here among its old neighbours, as it would be in a renamed file.
    pub(super) fn holds_in_context(&self, anchor: &Anchor) -> bool {
        self.intact(anchor).is_some_and(|start| self.agreement(anchor, start) >= ENOUGH_CONTEXT)
    }

    fn intact(&self, anchor: &Anchor) -> Option<usize> {
        let is_same =
            |code: &[Digest]| code[0] == anchor.first_line && combined(code) == anchor.whole;
        let places = self.digests.windows(anchor.length as usize).enumerate();
        let twins: Vec<_> =
            places.filter(|(_, code)| is_same(code)).map(|(start, _)| start).collect();
        let fit = |&(occurrence, start): &(u64, usize)| {
            (Reverse(self.agreement(anchor, start)), occurrence.abs_diff(anchor.occurrence))
        };
        let (_, start) = (0..).zip(twins.iter().copied()).min_by_key(fit)?;
        // With one of several twins gone, only its surroundings tell whether it was this one.
        let none_is_gone = twins.len() as u64 >= anchor.twins;
        (none_is_gone || self.agreement(anchor, start) >= ENOUGH_CONTEXT).then_some(start)
    }

    fn context(&self, start: usize, length: usize) -> [Digest; 4] {
        let end = start.saturating_add(length);
        let places = [start.checked_sub(2), start.checked_sub(1), Some(end), end.checked_add(1)];
        places.map(|place| place.and_then(|place| self.digests.get(place).copied()).unwrap_or(0))
    }

    fn agreement(&self, anchor: &Anchor, start: usize) -> u32 {
        let context = self.context(start, anchor.length as usize);
        (0..context.len())
            .filter(|&it| context[it] == anchor.context[it])
            .map(|it| CONTEXT_WEIGHTS[it])
            .sum()
    }
}

fn combined(lines: &[Digest]) -> Digest {
    let bytes: Vec<u8> = lines.iter().flat_map(|line| line.to_le_bytes()).collect();
    digest([&bytes[..]])
}

#[cfg(test)]
mod tests {
    use super::Whereabouts::*;
    use super::*;

    /// Each letter is a line.
    fn hashes(letters: &str) -> LineHashes {
        LineHashes::new(&letters.chars().flat_map(|letter| [letter, '\n']).collect::<String>())
    }

    #[test]
    fn code_is_followed_through_edits_and_told_from_its_twins() {
        for (before, lines, after, expected) in [
            ("abXcd", 3..=3, "nn abXcd", Intact(6..=6)),
            ("abXcd", 3..=3, "cdabqX", Intact(6..=6)),
            ("abXYc", 3..=4, "abX Yc", Intact(3..=5)),
            ("abXcd", 3..=3, "nabQcd", Edited(4)),
            ("abXYc", 3..=4, "abXQc", Edited(3)),
            ("abXcd", 3..=3, "klmnop", Lost),
            ("abXcdXef", 6..=6, "XabXcdXef", Intact(7..=7)),
            ("abXcdXef", 3..=3, "abQcdXef", Edited(3)),
            ("abXcdXef", 6..=6, "abQcdXef", Intact(6..=6)),
            ("abXXcd", 3..=3, "abQXcd", Edited(3)),
            ("abXXcd", 4..=4, "abQXcd", Intact(4..=4)),
        ] {
            let anchor = hashes(before).anchor(&lines).unwrap();
            assert_eq!(anchor.to_string().parse(), Ok(anchor));
            assert_eq!(hashes(after).locate(&anchor), expected, "{before} {lines:?} {after}");
        }
    }
}
