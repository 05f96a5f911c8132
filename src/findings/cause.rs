//! Recognises a change by its lines, so that a finding stays tied to it through later pushes and rebases.

use crate::source::Hunk;

/// A shorter line, such as a closing brace, is part of too many changes.
const TELLING_BYTES: usize = 8;

/// A digest of each line that `hunks` remove from a file, or add to make `text`.
pub fn cause_of(hunks: &[Hunk], text: &str) -> Vec<u32> {
    let lines: Vec<_> = text.lines().collect();
    let sides = hunks.iter().flat_map(|hunk| {
        let added = lines.iter().skip(hunk.line as usize - 1).take(hunk.added as usize);
        hunk.removed
            .iter()
            .map(|line| ('-', line.trim()))
            .chain(added.map(|line| ('+', line.trim())))
    });
    let (telling, short): (Vec<_>, Vec<_>) =
        sides.partition(|(_, line)| line.len() >= TELLING_BYTES);
    telling.into_iter().chain(short).map(digest).collect()
}

/// A digest that stands for the renaming of the file at `old_path`, which may change no line.
pub fn cause_of_rename(old_path: &str) -> u32 {
    digest(('>', old_path))
}

fn digest((side, line): (char, &str)) -> u32 {
    let hash = blake3::hash(format!("{side}{line}").as_bytes());
    u32::from_le_bytes(hash.as_bytes().first_chunk().copied().unwrap_or_default())
}
