//! Finds the findings that lie near some lines, so that none is compared with all the others.

use std::collections::BTreeMap;

use super::listing::Lines;

/// A longer span is compared with everything, so that it does not widen every search.
const LONGEST_INDEXED: u32 = 40;

#[derive(Default)]
pub struct Nearby {
    by_start: BTreeMap<u32, Vec<usize>>,
    anywhere: Vec<usize>,
}

impl Nearby {
    pub fn insert(&mut self, index: usize, lines: Option<&Lines>) {
        match lines.filter(|it| it.end().saturating_sub(*it.start()) <= LONGEST_INDEXED) {
            Some(lines) => self.by_start.entry(*lines.start()).or_default().push(index),
            None => self.anywhere.push(index),
        }
    }

    /// In order, at least all that are within `reach` of `lines`, and all that have no lines.
    pub fn around(&self, lines: Option<&Lines>, reach: u32) -> Vec<usize> {
        let (first, last) =
            lines.map_or((0, u32::MAX), |it| (*it.start(), *it.end().max(it.start())));
        let range = first.saturating_sub(reach + LONGEST_INDEXED)..=last.saturating_add(reach);
        let mut found: Vec<_> = self
            .by_start
            .range(range)
            .flat_map(|(_, it)| it)
            .chain(&self.anywhere)
            .copied()
            .collect();
        found.sort_unstable();
        found
    }
}
