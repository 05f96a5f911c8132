//! The file that a test is named after.

use std::collections::HashSet;

use foldhash::fast::RandomState;
use rayon::prelude::*;

use super::edge::{Edge, FileId};
use super::files::Files;
use super::names::{Definitions, Name, QualifiedName};
use super::scans::Scan;
use crate::source::path::{Parts, Words, words};

const ENDINGS: [&str; 11] = [
    "_test",
    "_tests",
    "_unittest",
    "_spec",
    ".test",
    ".spec",
    "-test",
    "Test",
    "Tests",
    "Spec",
    "IT",
];
/// These file names are too common to link a test to a file in another folder.
const VAGUE: Words =
    words!("__init__ base common core helper helpers index lib main mod util utils");

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    /// Each file that a test may be named after, under its language, and under that and its
    /// folder's name.
    by_stem: Definitions,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let stem_of = |id| Parts::of(files.path(id)).stem;
        let tests = files.scans().filter(|&(id, _)| files.is_test(id)).map(|(id, _)| stem_of(id));
        let named: HashSet<_, RandomState> =
            tests.map(|it| named_after(it).unwrap_or(it)).collect();
        let subjects =
            files.scans().filter(|&(id, _)| !files.is_test(id) && named.contains(stem_of(id)));
        let by_stem = subjects.flat_map_iter(|(id, scan)| {
            let file = Parts::of(files.path(id));
            // A header would tie with its implementation.
            let count = if matches!(file.extension, "h" | "hh" | "hpp") { 0 } else { 2 };
            let containers = containers(scan, file).into_iter().take(count);
            containers.map(move |container| (QualifiedName::new(container, file.stem), id))
        });
        Self { files, by_stem: Definitions::new(by_stem) }
    }

    /// Finds the file that `test` is named after. `known` are the edges that its text gave.
    pub fn of(&self, test: FileId, known: &[Edge]) -> Option<FileId> {
        let scan = self.files.scan(test).filter(|_| self.files.is_test(test))?;
        let file = Parts::of(self.files.path(test));
        let stem = named_after(file.stem);
        let beside = |stem| format!("{stem}.{}", file.extension);
        let sibling = stem.and_then(|stem| self.files.at(self.files.folder(test), &beside(stem)));
        if sibling.is_some() || matches!(scan, Scan::Go(_)) {
            return sibling;
        }
        let is_named_plainly = matches!(scan, Scan::Rust(_) | Scan::JavaScript(_));
        let stem = stem.or(is_named_plainly.then_some(file.stem))?;
        let is_namesake = |edge: &Edge| {
            let other = Parts::of(self.files.path(edge.other));
            other.stem == stem && !other.extension.starts_with('h')
        };
        if known.iter().any(is_namesake) {
            return None;
        }
        let [anywhere, alike] =
            containers(scan, file).map(|it| self.by_stem.find(QualifiedName::new(it, stem)));
        self.files.nearest(test, alike).or_else(|| {
            let found = self.files.nearest(test, anywhere).filter(|_| !VAGUE.has(stem))?;
            // Without a test's prefix or ending, it may be a fixture deep among the tests.
            let is_test = stem != file.stem || file.folders().take(1).any(|it| it.contains("test"));
            (is_test && self.is_related(test, self.files.folder(found), known)).then_some(found)
        })
    }

    /// A name alone is too little: the folder must be a main one, or one that the test uses or names.
    fn is_related(&self, test: FileId, folder: &str, known: &[Edge]) -> bool {
        let name = Parts::of(folder).name;
        matches!(name, "" | "src" | "lib")
            || self.files.folder(test).split(['/', '_', '-', '.']).any(|word| word == name)
            || known.iter().any(|edge| self.files.folder(edge.other) == folder)
    }
}

/// The stem of a test's name without its prefix or ending, if it has one.
fn named_after(stem: &str) -> Option<&str> {
    let shortened = ENDINGS.iter().find_map(|ending| stem.strip_suffix(ending));
    shortened.or_else(|| stem.strip_prefix("test_"))
}

fn containers(scan: &Scan, file: Parts) -> [Name; 2] {
    let language = Name::of(match scan {
        Scan::C(_) => "c",
        Scan::CSharp(_) => "c#",
        Scan::Go(_) => "go",
        Scan::JavaScript(_) => "javascript",
        Scan::Jvm(_) => "jvm",
        Scan::Php(_) => "php",
        Scan::Python(_) => "python",
        Scan::Ruby(_) => "ruby",
        Scan::Rust(_) => "rust",
    });
    [language, language.join(Name::of(file.folders().next().unwrap_or_default()))]
}
