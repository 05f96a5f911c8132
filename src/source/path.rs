//! Paths as they are shown, compared and taken apart.

use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

/// The parts of a relative path that classification looks at.
#[derive(Clone, Copy)]
pub struct Parts<'a> {
    folder: &'a str,
    pub name: &'a str,
    /// The name up to its last dot.
    pub stem: &'a str,
    pub extension: &'a str,
}

impl<'a> Parts<'a> {
    pub fn of(path: &'a str) -> Self {
        let (folder, name) = split_last(path, b'/').unwrap_or(("", path));
        let (stem, extension) =
            split_last(name, b'.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""));
        Self { folder, name, stem, extension }
    }

    /// The folders above, nearest first.
    pub fn folders(self) -> impl Iterator<Item = &'a str> {
        let mut rest = Some(self.folder);
        std::iter::from_fn(move || {
            let split = split_last(rest?, b'/');
            let name = split.map_or(rest, |(_, name)| Some(name));
            rest = split.map(|(above, _)| above);
            name
        })
    }

    pub fn is_under(self, folders: Words) -> bool {
        self.folders().any(|folder| folders.has(folder))
    }
}

/// `rsplit_once` for an ASCII `mark`. On texts as short as names, a plain loop is far quicker.
#[inline]
pub fn split_last(text: &str, mark: u8) -> Option<(&str, &str)> {
    let at = text.bytes().rposition(|byte| byte == mark)?;
    text.get(..at).zip(text.get(at + 1..))
}

/// Makes constant [`Words`] of names that are separated by spaces.
macro_rules! words {
    ($text:literal $(,)?) => {{
        use $crate::source::path::{Names, Words};
        static NAMES: Names = Names::new(|| $text.split_ascii_whitespace().collect());
        const { Words { names: &NAMES, endings: &Words::endings($text) } }
    }};
}
pub(super) use words;

/// A table of names.
#[derive(Clone, Copy)]
pub struct Words {
    pub(super) names: &'static Names,
    pub(super) endings: &'static Endings,
}

pub(super) type Names = LazyLock<Vec<&'static str>>;

/// By a name's last byte, the bytes that may precede it, both modulo 64. It rules out most words.
type Endings = [u64; 64];

impl Words {
    pub(super) const fn endings(text: &str) -> Endings {
        let (mut endings, mut rest, mut previous) = ([0; _], text.as_bytes(), b' ');
        while let [byte, tail @ ..] = rest {
            if !byte.is_ascii_whitespace() && matches!(tail, [] | [b' ' | b'\n', ..]) {
                endings[*byte as usize % 64] |=
                    if previous.is_ascii_whitespace() { u64::MAX } else { 1 << (previous % 64) };
            }
            (rest, previous) = (tail, *byte);
        }
        endings
    }

    #[inline]
    fn may_end(self, name: &str) -> bool {
        let mut bytes = name.bytes().rev().map(|byte| byte % 64);
        let before = bytes.next().map_or(0, |last| self.endings[usize::from(last)]);
        before & (1 << bytes.next().unwrap_or_default()) != 0
    }

    #[inline]
    pub fn has(self, word: &str) -> bool {
        self.may_end(word) && self.iter().any(|entry| entry == word)
    }

    #[inline]
    pub fn ends(self, name: &str) -> bool {
        self.may_end(name) && self.iter().any(|suffix| name.ends_with(suffix))
    }

    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.names.iter().copied()
    }
}

/// The path as text, with `\xNN` for each byte that is not UTF-8.
pub fn shown(path: &Path) -> String {
    if let Some(text) = path.to_str() {
        return text.to_owned();
    }
    let mut text = String::new();
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// Where `path` is and where it leads, with no links above either. It need not exist.
pub fn locations(path: &Path) -> impl Iterator<Item = PathBuf> {
    let entry = path
        .ancestors()
        .skip(1)
        .find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
    entry.into_iter().chain(path.canonicalize().ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_match_whole_or_as_endings() {
        let table = words!("o .min.js\n  7z");
        assert_eq!(["o", ".min.js", "7z"].map(|it| table.has(it)), [true; 3]);
        assert_eq!(["", "so", "js", "o .min.js"].map(|it| table.has(it)), [false; 4]);
        assert_eq!(
            ["so", "a.min.js", "a.js", ""].map(|it| table.ends(it)),
            [true, true, false, false]
        );
    }

    #[test]
    fn folders_come_nearest_first() {
        let folders = |path| Parts::of(path).folders().collect::<Vec<_>>();
        assert_eq!(folders("a/é/c.rs"), ["é", "a"]);
        assert_eq!(folders("c.rs"), [""]);
    }
}
