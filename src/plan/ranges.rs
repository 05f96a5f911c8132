//! Ranges of lines, and what they cost in a prompt.

pub type Lines = std::ops::RangeInclusive<u32>;

/// Code runs at about four bytes a token, and each line gains a number, a mark and a break.
pub fn estimate_tokens(bytes: u64, lines: u32) -> u64 {
    bytes / 4 + 3 * u64::from(lines)
}

/// The ranges in order, within a file of `length` lines, and joined where at most a line parts them.
pub(super) fn joined(ranges: Vec<Lines>, length: u32) -> Vec<Lines> {
    let clamped = ranges.into_iter().map(|it| (*it.start()).max(1)..=(*it.end()).min(length));
    merge_ranges(clamped.filter(|it| !it.is_empty()).collect(), 1)
}

/// The ranges in order, and joined where at most `gap` lines part them.
pub fn merge_ranges(mut ranges: Vec<Lines>, gap: u32) -> Vec<Lines> {
    ranges.sort_by_key(|it| *it.start());
    ranges.dedup_by(|next, kept| {
        let touches = *next.start() <= kept.end().saturating_add(gap + 1);
        if touches {
            *kept = *kept.start()..=*kept.end().max(next.end());
        }
        touches
    });
    ranges
}

pub(super) fn tokens_in(text: &str, ranges: &[Lines]) -> u64 {
    let shown =
        text.lines().zip(1..).filter(|(_, number)| ranges.iter().any(|it| it.contains(number)));
    estimate_tokens(shown.map(|(line, _)| line.len() as u64).sum(), line_count(ranges))
}

pub(super) fn line_count(ranges: &[Lines]) -> u32 {
    ranges.iter().map(|it| it.end() + 1 - it.start()).sum()
}
