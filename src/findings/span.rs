//! A run of lines as digests, which can be found again after an edit.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::HashMap;

use super::listing::Lines;

/// The weights of the two lines before the code and the two after it.
const CONTEXT_WEIGHTS: [u32; 4] = [1, 2, 2, 1];
/// Context agrees when half of the weight does, such as all of one side.
const ENOUGH_CONTEXT: u32 = 3;

/// A digest of code without its whitespace. 0 stands for the edge of the file.
pub(super) type Digest = u64;

fn digest<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Digest {
    let mut hasher = blake3::Hasher::new();
    parts.into_iter().for_each(|part| _ = hasher.update(part));
    hasher.finalize().as_bytes()[..5].iter().fold(0, |digest, &byte| digest << 8 | u64::from(byte))
}

/// Some lines and their surroundings. Blank lines count for nothing in it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Span {
    pub first_line: Digest,
    pub whole: Digest,
    length: u64,
    /// Which of the `twins` places with this same code it is, from 0.
    pub occurrence: u64,
    pub twins: u64,
    pub context: [Digest; 4],
}

impl Span {
    pub fn to_numbers(self) -> [u64; 9] {
        let [a, b, c, d] = self.context;
        [self.first_line, self.whole, self.length, self.occurrence, self.twins, a, b, c, d]
    }

    pub fn from_numbers(numbers: &[u64]) -> Option<Self> {
        match *numbers {
            [first_line, whole, length @ 1..=0xffff_ffff, occurrence, twins, a, b, c, d] => {
                Some(Self { first_line, whole, length, occurrence, twins, context: [a, b, c, d] })
            }
            _ => None,
        }
    }
}

/// The digests of the lines that are not blank, and their numbers.
pub(super) struct Layer {
    numbers: Vec<u32>,
    digests: Vec<Digest>,
    /// The indexes at which each digest is.
    places: OnceCell<HashMap<Digest, Vec<usize>>>,
}

impl Layer {
    pub fn new(text: &str) -> Self {
        let lines = (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        let digested = lines
            .map(|(number, line)| (number, digest(line.split_whitespace().map(str::as_bytes))));
        let (numbers, digests) = digested.unzip();
        Self { numbers, digests, places: OnceCell::new() }
    }

    pub fn lines(&self) -> impl Iterator<Item = Digest> {
        self.digests.iter().copied()
    }

    /// The span of `lines`, or of the next code if they are blank.
    pub fn span(&self, lines: &Lines) -> Option<Span> {
        let start = self.numbers.partition_point(|number| number < lines.start());
        let start = start.min(self.numbers.len().checked_sub(1)?);
        let end = self.numbers.partition_point(|number| number <= lines.end()).max(start + 1);
        let code = self.digests.get(start..end)?;
        let twins = || self.opening_with(code[0], code.len()).filter(|(_, other)| *other == code);
        Some(Span {
            first_line: *code.first()?,
            whole: combined(code),
            length: code.len() as u64,
            occurrence: twins().filter(|(at, _)| *at < start).count() as u64,
            twins: twins().count() as u64,
            context: self.context(start, code.len()),
        })
    }

    /// The line that has the surroundings of code which is not intact.
    pub fn edited_at(&self, span: &Span) -> Option<u32> {
        let likeness = |start: usize| {
            self.agreement(span, start) + 2 * u32::from(self.digests[start] == span.first_line)
        };
        let starts = (0..self.digests.len()).filter(|&start| likeness(start) >= ENOUGH_CONTEXT);
        let best = starts.min_by_key(|&start| Reverse(likeness(start)));
        best.map(|start| self.numbers[start])
    }

    /// Whether the code is here among its old neighbours, as it would be in a renamed file.
    pub fn holds_in_context(&self, span: &Span) -> bool {
        self.intact(span).is_some_and(|start| self.agreement(span, start) >= ENOUGH_CONTEXT)
    }

    pub fn intact_lines(&self, span: &Span) -> Option<Lines> {
        let start = self.intact(span)?;
        Some(self.numbers[start]..=self.numbers[start + span.length as usize - 1])
    }

    pub fn has_code_in(&self, lines: &Lines) -> bool {
        let next = self.numbers.partition_point(|number| number < lines.start());
        self.numbers.get(next).is_some_and(|number| lines.contains(number))
    }

    /// A digest of each two neighbouring lines, the edges of the file included, with the line number.
    pub fn pairs(&self) -> Vec<(u32, Digest)> {
        let padded = [&[0], &self.digests[..], &[0]].concat();
        let numbers = self.numbers.iter().chain(self.numbers.last()).copied();
        numbers.zip(padded.windows(2).map(combined)).collect()
    }

    fn intact(&self, span: &Span) -> Option<usize> {
        let is_same = |code: &[Digest]| code[0] == span.first_line && combined(code) == span.whole;
        let places = self.opening_with(span.first_line, span.length as usize);
        let twins: Vec<_> =
            places.filter(|(_, code)| is_same(code)).map(|(start, _)| start).collect();
        let fit = |&(occurrence, start): &(u64, usize)| {
            (Reverse(self.agreement(span, start)), occurrence.abs_diff(span.occurrence))
        };
        let (_, start) = (0..).zip(twins.iter().copied()).min_by_key(fit)?;
        // With one of several twins gone, only its surroundings tell whether it was this one.
        let none_is_gone = twins.len() as u64 >= span.twins;
        (none_is_gone || self.agreement(span, start) >= ENOUGH_CONTEXT).then_some(start)
    }

    /// Each run of `length` lines that opens with `first`, and its index.
    fn opening_with(
        &self,
        first: Digest,
        length: usize,
    ) -> impl Iterator<Item = (usize, &[Digest])> {
        let places = self.places.get_or_init(|| {
            let mut places: HashMap<_, Vec<_>> = HashMap::new();
            self.digests
                .iter()
                .enumerate()
                .for_each(|(index, it)| places.entry(*it).or_default().push(index));
            places
        });
        let starts = places.get(&first).into_iter().flatten();
        starts.filter_map(move |&start| {
            Some((start, self.digests.get(start..start.checked_add(length.max(1))?)?))
        })
    }

    fn context(&self, start: usize, length: usize) -> [Digest; 4] {
        let end = start.saturating_add(length);
        let places = [start.checked_sub(2), start.checked_sub(1), Some(end), end.checked_add(1)];
        places.map(|place| place.and_then(|place| self.digests.get(place).copied()).unwrap_or(0))
    }

    fn agreement(&self, span: &Span, start: usize) -> u32 {
        let context = self.context(start, span.length as usize);
        (0..context.len())
            .filter(|&it| context[it] == span.context[it])
            .map(|it| CONTEXT_WEIGHTS[it])
            .sum()
    }
}

fn combined(lines: &[Digest]) -> Digest {
    let bytes: Vec<u8> = lines.iter().flat_map(|line| line.to_le_bytes()).collect();
    digest([&bytes[..]])
}
