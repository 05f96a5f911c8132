//! Finds hundreds of short texts in one pass.
//!
//! An automaton waits for each state before it can read the next byte. Here each pair of bytes is
//! looked up on its own, and the answers are shifted together (shift-or), four positions at a time.

use std::collections::HashMap;

use foldhash::fast::RandomState;

/// The bits of a pair of bytes that are looked at, so that the sieve stays in the cache.
const PAIR_BITS: u16 = 0x1f7f;
/// How many pairs at the start of a text the sieve knows.
const PLACES: usize = 5;
const STEP: usize = 4;

type Prefix = [u8; 3];

pub struct Finder {
    /// The texts are dealt into eight buckets. For a pair of bytes, bit `b` of byte `p` is set if no
    /// text of bucket `b` has the pair at place `p`.
    sieve: Box<[u64; PAIR_BITS as usize + 1]>,
    texts: HashMap<Prefix, Vec<(usize, &'static [u8])>, RandomState>,
}

struct Sifting {
    at: usize,
    /// Its upper half judges the four starts before the last step, and its lower half awaits more pairs.
    ruled_out: u64,
}

impl Finder {
    /// A text of under three bytes is never found.
    pub fn new(texts: impl Iterator<Item = &'static str>) -> Self {
        let mut texts: Vec<_> = texts.map(str::as_bytes).enumerate().collect();
        let sieve = Box::new([(1 << (8 * PLACES)) - 1; _]);
        let mut finder = Self { sieve, texts: HashMap::default() };
        for &(number, text) in &texts {
            let Some(&prefix) = text.first_chunk() else { continue };
            finder.texts.entry(prefix).or_default().push((number, text));
        }
        // A bucket of like texts lets less through. Short ones would blunt the others' last places.
        texts.sort_unstable_by_key(|&(_, text)| text);
        let mut past_the_end = 0;
        for (rank, (_, text)) in texts.iter().enumerate() {
            let bucket = match text.len() {
                ..=4 => 0,
                5..=6 => 1,
                _ => 2 + rank * 6 / texts.len(),
            };
            for place in 0..PLACES {
                let bit = 1 << (8 * place + bucket);
                let mut admit = |first, second| finder.sieve[slot(first, second)] &= !bit;
                match text.get(place..) {
                    Some(&[first, second, ..]) => admit(first, second),
                    Some(&[last]) => (0..=u8::MAX).for_each(|next| admit(last, next)),
                    _ => past_the_end |= bit,
                }
            }
        }
        finder.sieve.iter_mut().for_each(|entry| *entry &= !past_the_end);
        finder
    }

    /// Calls `found` with the offset and the number of each occurrence, from left to right.
    pub fn each(&self, haystack: &[u8], mut found: impl FnMut(usize, usize)) {
        let mut sifting = Sifting { at: 0, ruled_out: u64::MAX };
        while let Some(mut open) = self.sift(haystack, &mut sifting) {
            while open != 0 {
                let start = open.leading_zeros() as usize / 8;
                self.confirm(haystack, sifting.at + start - 2 * STEP, &mut found);
                open &= !(0xff00_0000 >> (8 * start));
            }
        }
        for start in sifting.at.saturating_sub(STEP)..haystack.len() {
            self.confirm(haystack, start, &mut found);
        }
    }

    /// Goes on until it has made a step that some start survives, and gives a byte for each of the
    /// four starts before that step. Alone in its function, the loop stays in registers.
    #[inline(never)]
    fn sift(&self, haystack: &[u8], sifting: &mut Sifting) -> Option<u32> {
        let (mut rest, mut ruled_out) = (haystack.get(sifting.at..)?, sifting.ruled_out);
        let mut open = 0;
        while open == 0
            && let Some(bytes) = rest.first_chunk::<{ STEP + 1 }>()
        {
            let entry = |pair: usize| self.sieve[slot(bytes[pair], bytes[pair + 1])];
            ruled_out =
                ruled_out << 32 | entry(0) << 24 | entry(1) << 16 | entry(2) << 8 | entry(3);
            open = !(ruled_out >> 32) as u32;
            rest = &rest[STEP..];
        }
        *sifting = Sifting { at: haystack.len() - rest.len(), ruled_out };
        (open != 0).then_some(open)
    }

    #[inline(never)]
    fn confirm(&self, haystack: &[u8], at: usize, found: &mut impl FnMut(usize, usize)) {
        let rest = &haystack[at..];
        let texts = rest.first_chunk().and_then(|prefix: &Prefix| self.texts.get(prefix));
        for &(number, text) in texts.into_iter().flatten() {
            if rest.get(text.len() - 1) == text.last() && rest.starts_with(text) {
                found(at, number);
            }
        }
    }
}

fn slot(first: u8, second: u8) -> usize {
    usize::from(u16::from_le_bytes([first, second]) & PAIR_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::signals::clues;

    #[test]
    fn finds_what_a_plain_search_finds() {
        let texts: Vec<_> = clues::all().map(|clue| clue.text).collect();
        let finder = Finder::new(texts.iter().copied());
        for (first, second) in texts.iter().zip(texts.iter().rev()) {
            let haystack = format!("{first}é{}{second}", &first[..first.len() - 1]).into_bytes();
            let mut found = Vec::new();
            finder.each(&haystack, |at, number| found.push((at, number)));
            let all = (0..haystack.len()).flat_map(|at| (0..texts.len()).map(move |it| (at, it)));
            let plain = all.filter(|&(at, it)| haystack[at..].starts_with(texts[it].as_bytes()));
            assert_eq!(found, plain.collect::<Vec<_>>(), "{first} {second}");
        }
    }
}
