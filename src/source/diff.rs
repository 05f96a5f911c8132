//! The lines by which two versions of a file differ.

use imara_diff::{Algorithm, Diff, InternedInput};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Language, without_comments};

/// A longer run of changed lines becomes several hunks, so that any change can be divided.
const MAX_HUNK_LINES: u32 = 100;

/// Some lines of the old version, and those that stand in their place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Hunk {
    /// The first added line or, if there is none, the line that follows the removed ones.
    pub line: u32,
    pub added: u32,
    pub old_line: u32,
    pub removed: Vec<String>,
    /// Whether it changes only comments or layout.
    pub is_cosmetic: bool,
}

impl Hunk {
    pub fn adds(&self, line: u32) -> bool {
        (self.line..self.line + self.added).contains(&line)
    }

    /// The added lines, or the two between which lines were removed.
    pub fn span(&self) -> std::ops::RangeInclusive<u32> {
        match self.added {
            0 => self.line.saturating_sub(1).max(1)..=self.line,
            added => self.line..=self.line + added - 1,
        }
    }

    pub fn size(&self) -> u32 {
        self.added.max(self.removed.len() as u32)
    }
}

/// Line ends do not count, since a checkout may convert them.
pub fn hunks(path: &str, old: &str, new: &str) -> Vec<Hunk> {
    let mut input = InternedInput::default();
    input.update_before(old.lines());
    input.update_after(new.lines());
    let mut diff = Diff::compute(Algorithm::Histogram, &input);
    diff.postprocess_lines(&input);

    let old_lines: Vec<_> = old.lines().collect();
    let [old_code, new_code] = [old, new].map(|text| code_lines(path, text));
    let code = |lines: &[String], range: std::ops::Range<u32>| {
        lines.iter().skip(range.start as usize).take(range.len()).map(String::as_str).collect()
    };
    let mut hunks = Vec::new();
    for imara_diff::Hunk { before, after } in diff.hunks() {
        let sides: [String; 2] = [code(&old_code, before.clone()), code(&new_code, after.clone())];
        let longest = before.len().max(after.len()) as u32;
        for offset in (0..longest).step_by(MAX_HUNK_LINES as usize) {
            let [old, new] = [&before, &after].map(|side| {
                (side.start + offset).min(side.end)
                    ..(side.start + offset + MAX_HUNK_LINES).min(side.end)
            });
            let removed = old_lines.iter().skip(old.start as usize).take(old.len());
            hunks.push(Hunk {
                line: new.start + 1,
                added: new.len() as u32,
                old_line: old.start + 1,
                removed: removed.map(|&line| line.to_owned()).collect(),
                is_cosmetic: sides[0] == sides[1],
            });
        }
    }
    // An added comment mark can switch off code on lines that it does not touch.
    if hunks.iter().all(|hunk| hunk.is_cosmetic) && old_code.concat() != new_code.concat() {
        hunks.iter_mut().for_each(|hunk| hunk.is_cosmetic = false);
    }
    hunks
}

/// Each line without comments and spaces. Indentation stays where it has a meaning.
pub fn code_lines(path: &str, text: &str) -> Vec<String> {
    let is_indented = matches!(Language::of(path, text), Language::Python | Language::Yaml);
    let code = |line: &str| {
        let has_indent = is_indented && !line.trim().is_empty();
        let indent = if has_indent { &line[..line.len() - line.trim_start().len()] } else { "" };
        [indent].into_iter().chain(line.split_whitespace()).collect()
    };
    without_comments(path, text).lines().map(code).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_and_layout_are_cosmetic() {
        for (path, old, new, is_cosmetic) in [
            ("a.js", "f(a);\n", "// Why.\nf( a ); // So.\n", true),
            ("a.js", "f(a);\n", "f(b);\n", false),
            ("a.js", "a();\nguard();\nb();\n", "a();\n/*\nguard();\n*/\nb();\n", false),
            ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n", false),
        ] {
            let hunks = hunks(path, old, new);
            assert!(
                !hunks.is_empty() && hunks.iter().all(|it| it.is_cosmetic == is_cosmetic),
                "{new}"
            );
        }
        assert_eq!(hunks("a.py", "a\nb\n", "a\r\nb\r\n"), []);
    }

    #[test]
    fn the_hunks_turn_the_old_text_into_the_new() {
        let mut random = fastrand::Rng::with_seed(17);
        for _ in 0..100 {
            let kinds = random.u32(2..2000);
            let [old, new] = [(); 2].map(|()| {
                (0..random.u32(0..400))
                    .map(|_| random.u32(0..kinds).to_string())
                    .collect::<Vec<_>>()
            });
            let mut lines = old.clone();
            for hunk in hunks("a.txt", &old.join("\n"), &new.join("\n")) {
                let at = hunk.line as usize - 1;
                let added = new[at..][..hunk.added as usize].to_vec();
                assert_eq!(
                    Vec::from_iter(lines.splice(at..at + hunk.removed.len(), added)),
                    hunk.removed
                );
            }
            assert_eq!(lines, new);
        }
    }
}
