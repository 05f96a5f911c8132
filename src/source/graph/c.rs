//! C and C++: includes, and the implementation of a header.

use memchr::memmem;
use rayon::prelude::*;

use super::edge::{EdgeKind, EdgeList, FileId};
use super::files::Files;
use super::lexer::Lexer;
use super::names::{Definitions, Name, QualifiedName};
use super::scans::{Mentions, Scan};
use crate::source::Language;
use crate::source::path::{Parts, Words, words};

/// Files are indexed by this many of their path's last parts.
const SUFFIX_PARTS: usize = 3;
const IMPLEMENTATIONS: Words = words!("c cc cpp cxx c++");
/// Files with these endings can be included, though they do not count as C.
const FRAGMENTS: [&str; 3] = [".def", ".inc", ".tcc"];
/// A header in one of these folders is the project's own, even when included as `<a.h>`.
const INCLUDE_FOLDERS: Words = words!("include includes inc public");
/// Projects have headers of these names too, but a distant one is not what is meant.
const SYSTEM_HEADERS: Words = words!(
    "assert.h ctype.h errno.h fcntl.h float.h inttypes.h limits.h locale.h math.h memory.h pthread.h
     signal.h stdarg.h stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h unistd.h",
);

/// Returns the path of each include, with its opening `"` or `<`.
pub fn scan(text: &str) -> Mentions {
    let mut includes = Mentions::default();
    let mut lexer = Lexer::new(text, Language::C);
    for offset in memmem::find_iter(text.as_bytes(), "include") {
        let Some((before, after)) = text.split_at_checked(offset) else { continue };
        if before.trim_end().ends_with('#') && lexer.seek_word(offset, "include".len()) {
            let target = after.trim_start_matches("include").trim_start();
            let mut closers = target.bytes().take(256).skip(1);
            if target.starts_with(['"', '<'])
                && let Some(length) = closers.position(|byte| matches!(byte, b'"' | b'>'))
            {
                includes.push(&[target.get(..=length).unwrap_or_default()]);
            }
        }
    }
    includes
}

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    by_suffix: Definitions,
    implementations: Definitions,
}

impl<'a> Resolver<'a> {
    pub fn new(files: &'a Files<'a>) -> Self {
        let ours = || files.scans().filter(|(_, scan)| matches!(scan, Scan::C(_)));
        let fragments =
            files.par_iter().filter(|(_, path)| FRAGMENTS.iter().any(|it| path.ends_with(it)));
        let by_suffix = ours()
            .map(|(id, _)| id)
            .chain(fragments.map(|(id, _)| id))
            .flat_map_iter(|id| suffixes(files.path(id)).map(move |suffix| (suffix, id)));
        let implementations = ours().filter_map(|(id, _)| {
            let file = Parts::of(files.path(id));
            IMPLEMENTATIONS.has(file.extension).then(|| (QualifiedName::at(file.stem, '/'), id))
        });
        Self {
            files,
            by_suffix: Definitions::new(by_suffix),
            implementations: Definitions::new(implementations),
        }
    }

    pub fn link(&self, from: FileId, includes: &Mentions, links: &mut EdgeList) {
        links.add(EdgeKind::Import, includes.iter().filter_map(|it| self.resolve(from, it)));
        links.add(EdgeKind::Reference, self.implementation(from));
    }

    fn resolve(&self, from: FileId, include: &str) -> Option<FileId> {
        let (opener, path) = include.split_at_checked(1)?;
        let quoted = opener == "\"";
        if quoted && let Some(beside) = self.files.at(self.files.folder(from), path) {
            return Some(beside);
        }
        let found = self.files.nearest(from, self.by_suffix.find(suffixes(path).last()?))?;
        let base = self.files.path(found).strip_suffix(path)?;
        let base = if base.is_empty() { base } else { base.strip_suffix('/')? };
        let is_ours = quoted
            || base.is_empty()
            || INCLUDE_FOLDERS.has(Parts::of(base).name)
            || (path.contains('/') && !path.starts_with("sys/"));
        (is_ours && !SYSTEM_HEADERS.has(path)).then_some(found)
    }

    /// The nearest source file that has the header's name and includes it.
    fn implementation(&self, header: FileId) -> Option<FileId> {
        let file = Parts::of(self.files.path(header));
        let namesakes = self.implementations.find(QualifiedName::at(file.stem, '/'));
        let found = self.files.nearest(header, namesakes).filter(|&found| found != header)?;
        let Scan::C(includes) = self.files.scan(found)? else { return None };
        let mut named = includes.iter().take(256).filter(|include| include.ends_with(file.name));
        named.any(|include| self.resolve(found, include) == Some(header)).then_some(found)
    }
}

/// For the path `a/b/c`, returns the keys of `c`, `b/c` and `a/b/c`.
fn suffixes(path: &str) -> impl Iterator<Item = QualifiedName> {
    path.rsplit('/').take(SUFFIX_PARTS).scan(Name::default(), |chain, part| {
        let symbol = QualifiedName::new(*chain, part);
        *chain = chain.join(symbol.name);
        Some(symbol)
    })
}
