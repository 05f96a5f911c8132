//! Finds hundreds of short texts in one pass.
//!
//! An automaton waits for each state before it can read the next byte. Here every position is
//! tested on its own, against a table of how the texts begin, which is several times as fast.

use std::collections::HashMap;

use foldhash::fast::RandomState;

const SLOT_BITS: u32 = 14;

type Prefix = [u8; 3];

pub struct Finder {
    /// By the hash of three bytes, the set of fourth bytes that may follow, modulo 16.
    sieve: Box<[u16; 1 << SLOT_BITS]>,
    texts: HashMap<Prefix, Vec<(usize, &'static [u8])>, RandomState>,
}

impl Finder {
    /// A text of under three bytes is never found.
    pub fn new(texts: impl Iterator<Item = &'static str>) -> Self {
        let mut finder = Self { sieve: Box::new([0; _]), texts: HashMap::default() };
        for (number, text) in texts.map(str::as_bytes).enumerate() {
            let Some((&[a, b, c], rest)) = text.split_first_chunk() else { continue };
            finder.sieve[slot([a, b, c, 0])] |= rest.first().map_or(u16::MAX, |&it| bit(it));
            finder.texts.entry([a, b, c]).or_default().push((number, text));
        }
        finder
    }

    /// Calls `found` with the offset and the number of each occurrence, from left to right.
    pub fn each(&self, haystack: &[u8], mut found: impl FnMut(usize, usize)) {
        let mut at = 0;
        while at < haystack.len() {
            at += self.skip(&haystack[at..]);
            let rest = &haystack[at..];
            let texts = rest.first_chunk().and_then(|prefix: &Prefix| self.texts.get(prefix));
            for &(number, text) in texts.into_iter().flatten() {
                if rest.get(text.len() - 1) == text.last() && rest.starts_with(text) {
                    found(at, number);
                }
            }
            at += 1;
        }
    }

    /// The length of a start of `bytes` in which no text begins.
    fn skip(&self, bytes: &[u8]) -> usize {
        let may_begin = |&four: &[u8; 4]| self.sieve[slot(four)] & bit(four[3]) != 0;
        bytes.array_windows().position(may_begin).unwrap_or(bytes.len().saturating_sub(3))
    }
}

/// The zeros at the end of the factor shift the fourth byte out.
fn slot(four: [u8; 4]) -> usize {
    (u32::from_le_bytes(four).wrapping_mul(0x9e37_7900) >> (32 - SLOT_BITS)) as usize
}

fn bit(byte: u8) -> u16 {
    1 << (byte % 16)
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
