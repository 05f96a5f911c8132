//! Words that mark the places where defects gather.

use crate::source;

const SEVERE: [&str; 11] = [
    "auth",
    "password",
    "secret",
    "permission",
    "sql",
    "exec",
    "spawn",
    "eval",
    "deserialize",
    "encrypt",
    "decrypt",
];
const COMMON: [&str; 8] =
    ["token", "role", "query", "cache", "retry", "timeout", "transaction", "lock"];
/// These words count in a comment too, since they mark the author's own doubts.
const COMMENT_WORDS: [&str; 3] = ["race", "TODO", "FIXME"];

/// How much of a long line is shown before the word.
const MAX_LEAD_BYTES: usize = 100;

pub struct Mention<'a> {
    pub word: &'static str,
    pub line: u32,
    pub excerpt: &'a str,
    pub weight: f64,
}

/// The weightiest word of each line that has one, in the order of the file.
pub fn find<'a>(lines: &[&'a str]) -> Vec<Mention<'a>> {
    (1..=u32::MAX).zip(lines).filter_map(|(number, line)| mention(number, line)).collect()
}

fn mention(number: u32, line: &str) -> Option<Mention<'_>> {
    let in_code = if source::is_comment(line) { 0.15 } else { 1.0 };
    let classes: [(&[&'static str], f64); 3] =
        [(&SEVERE, 9.0 * in_code), (&COMMON, 5.0 * in_code), (&COMMENT_WORDS, 8.0)];
    let is_gap = |it: char| !it.is_alphanumeric() && it != '_';
    let mut best: Option<Mention> = None;
    let mut offset = 0;
    for piece in line.split_inclusive(is_gap) {
        let written = piece.trim_end_matches(is_gap);
        for (words, weight) in classes {
            if let Some(word) = words.iter().find(|word| word.eq_ignore_ascii_case(written))
                && best.as_ref().is_none_or(|best| weight > best.weight)
            {
                let start = line.floor_char_boundary(usize::saturating_sub(offset, MAX_LEAD_BYTES));
                best = Some(Mention { word, line: number, excerpt: &line[start..], weight });
            }
        }
        offset += piece.len();
    }
    best
}
