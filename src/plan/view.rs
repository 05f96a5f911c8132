//! How much of a file a packet shows, and how a file that no prompt holds is divided.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Edit;
use super::ranges::{Lines, estimate_tokens, tokens_in};
use crate::source::{self, SourceFile};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum View {
    #[default]
    Whole,
    /// One of the parts in which a large file is reviewed.
    Part { lines: Lines, tokens: u64 },
    /// The difference from an earlier version, with the lines around it.
    Change(Box<Edit>),
    /// Some places of the file, which do not make a review of it.
    Slice {
        lines: Vec<Lines>,
        tokens: u64,
        /// The digest of the flow that begins in this file.
        flow: Option<String>,
    },
}

impl View {
    pub fn is_whole(&self) -> bool {
        *self == Self::Whole
    }

    pub(super) fn slice(text: &str, lines: Vec<Lines>, flow: Option<String>) -> Self {
        Self::Slice { tokens: tokens_in(text, &lines), lines, flow }
    }

    pub fn edit(&self) -> Option<&Edit> {
        match self {
            Self::Change(edit) => Some(edit),
            Self::Whole | Self::Part { .. } | Self::Slice { .. } => None,
        }
    }
}

/// Divides `lines` of a file into parts of at most `limit` tokens. A part ends between two
/// declarations if that leaves it at least half full, and never within a line.
pub fn parts(file: &SourceFile, text: &str, lines: Lines, limit: u64) -> Vec<View> {
    let mut offsets = vec![0];
    offsets.extend(text.split_inclusive('\n').scan(0, |end, line| {
        *end += line.len() as u64;
        Some(*end)
    }));
    let offset = |line: u32| offsets.get(line as usize).copied().unwrap_or(text.len() as u64);
    let tokens =
        |first: u32, last: u32| estimate_tokens(offset(last) - offset(first - 1), last - first + 1);
    let symbols = source::symbols(&file.path, file.language, text).into_iter();
    let declarations = symbols.filter(|it| it.is_declaration());
    let mut ends: Vec<_> = declarations
        .map(|it| if it.last_line > it.line { it.last_line } else { it.line.saturating_sub(1) })
        .collect();
    ends.sort_unstable();

    let (mut parts, mut first, end) = (Vec::new(), (*lines.start()).max(1), *lines.end());
    while first <= end {
        let fitting =
            (first..=end).take_while(|&last| tokens(first, last) <= limit).last().unwrap_or(first);
        let boundary = ends[..ends.partition_point(|&line| line <= fitting)].last();
        let boundary = boundary.filter(|&&line| fitting < end && line >= first.midpoint(fitting));
        let last = boundary.copied().unwrap_or(fitting);
        parts.push(View::Part { lines: first..=last, tokens: tokens(first, last) });
        first = last + 1;
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::fixtures::packet_file;

    #[test]
    fn parts_cover_every_line_once_and_end_between_functions() {
        let text = "def step(x):\n    y = x + 1\n    return y\n".repeat(200);
        let file = packet_file("a.py", &text).source;
        for limit in [1, 100, 777, 100_000] {
            let mut next = 1;
            for part in parts(&file, &text, 1..=600, limit) {
                let View::Part { lines, tokens } = part else { panic!("not a part") };
                assert_eq!(*lines.start(), next);
                assert!(limit == 1 || (tokens <= limit && lines.end() % 3 == 0), "{lines:?}");
                next = lines.end() + 1;
            }
            assert_eq!(next, 601);
        }
    }
}
