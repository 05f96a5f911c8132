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
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let (stem, extension) =
            name.rsplit_once('.').filter(|(stem, _)| !stem.is_empty()).unwrap_or((name, ""));
        Self { folder, name, stem, extension }
    }

    /// The folders above, nearest first.
    pub fn folders(self) -> impl Iterator<Item = &'a str> {
        self.folder.rsplit('/')
    }

    pub fn is_under(self, folders: Words) -> bool {
        self.folders().any(|folder| folders.has(folder))
    }
}

/// Makes constant [`Words`] of names that are separated by white space.
macro_rules! words {
    ($text:literal $(,)?) => {{
        static NAMES: std::sync::LazyLock<Vec<&str>> =
            std::sync::LazyLock::new(|| $text.split_ascii_whitespace().collect());
        $crate::source::path::Words(&NAMES)
    }};
}
pub(super) use words;

/// A list of names.
#[derive(Clone, Copy)]
pub struct Words(pub(super) &'static LazyLock<Vec<&'static str>>);

impl Words {
    pub fn has(self, word: &str) -> bool {
        self.0.contains(&word)
    }

    /// Whether `name` ends with one of the words.
    pub fn ends(self, name: &str) -> bool {
        self.iter().any(|suffix| name.ends_with(suffix))
    }

    pub fn iter(self) -> impl Iterator<Item = &'static str> {
        self.0.iter().copied()
    }
}

/// The path as text, with `\xNN` for each byte that is not UTF-8.
pub fn shown(path: &Path) -> String {
    let mut text = String::new();
    for chunk in path.as_os_str().as_bytes().utf8_chunks() {
        text.push_str(chunk.valid());
        for byte in chunk.invalid() {
            let _ = write!(text, "\\x{byte:02x}");
        }
    }
    text
}

/// Returns `path` with the links in its folders resolved, and then, if it exists, with its own
/// link resolved too.
pub fn locations(path: &Path) -> impl Iterator<Item = PathBuf> {
    let entry = path
        .ancestors()
        .skip(1)
        .find_map(|folder| Some(folder.canonicalize().ok()?.join(path.strip_prefix(folder).ok()?)));
    entry.into_iter().chain(path.canonicalize().ok())
}

/// The name by which other files import the file at `path`.
pub fn module_name(path: &str) -> &str {
    let stems = path.rsplit('/').map(|name| name.split('.').next().unwrap_or(name));
    stems.into_iter().find(|stem| !["index", "mod", "__init__"].contains(stem)).unwrap_or(path)
}
