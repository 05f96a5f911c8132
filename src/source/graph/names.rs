//! Names kept as hashes, and the tables that look them up.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::{FixedState, RandomState};
use rayon::prelude::*;

use super::FileId;

pub type Map<K, V> = HashMap<K, V, RandomState>;

/// An identifier, or a chain of them. The default is the empty chain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u64);

impl Name {
    #[inline]
    pub fn of(word: &str) -> Self {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(word.as_bytes());
        Self(hasher.finish())
    }

    #[inline]
    pub fn join(self, child: Self) -> Self {
        Self(FixedState::default().hash_one((self.0, child.0)))
    }

    /// This chain, continued by the parts of `path`.
    pub fn along(self, path: &str, separator: char) -> Self {
        let parts = path.split([separator]).filter(|part| !part.is_empty());
        parts.fold(self, |chain, part| chain.join(Self::of(part)))
    }

    pub fn chain(path: &str, separator: char) -> Self {
        Self::default().along(path, separator)
    }

    /// The chains of `path` and of all that encloses it, from the longest to the empty one.
    pub fn enclosing(path: &str, separator: char) -> Vec<Self> {
        let mut chain = Self::default();
        let mut chains = vec![chain];
        for part in path.split([separator]).filter(|part| !part.is_empty()) {
            chain = chain.join(Self::of(part));
            chains.push(chain);
        }
        chains.reverse();
        chains
    }
}

pub fn is_capitalised(word: &str) -> bool {
    word.as_bytes().first().is_some_and(u8::is_ascii_uppercase)
}

/// Sorted, and each once.
pub fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items.shrink_to_fit();
    items
}

/// The names that a file uses, less those to which it gives a meaning of its own.
pub struct Uses(Map<Name, bool>);

impl Uses {
    pub fn new() -> Self {
        Self(Map::with_capacity_and_hasher(100, RandomState::default()))
    }

    #[inline]
    pub fn add(&mut self, word: &str) {
        self.0.entry(Name::of(word)).or_insert(true);
    }

    pub fn shadow(&mut self, word: &str) {
        self.0.insert(Name::of(word), false);
    }

    /// In no particular order.
    pub fn finish(self) -> Vec<Name> {
        let mut names = Vec::with_capacity(self.0.values().filter(|&&free| free).count());
        names.extend(self.0.into_iter().filter_map(|(name, free)| free.then_some(name)));
        names
    }
}

/// Short strings in one allocation.
#[derive(Debug, Default)]
pub struct Lines(String);

impl Lines {
    /// No path that resolves is longer.
    const MAX_BYTES: usize = 1024;

    pub fn push(&mut self, parts: &[&str]) {
        self.try_push(parts);
    }

    /// Says whether the string was kept.
    pub fn try_push(&mut self, parts: &[&str]) -> bool {
        let bytes: usize = parts.iter().map(|part| part.len()).sum();
        let fits = bytes <= Self::MAX_BYTES && !parts.iter().any(|part| part.contains('\n'));
        if fits {
            // Room for a typical file's imports, so that they are not copied at each doubling.
            self.0.reserve(if self.0.is_empty() { 256 } else { 0 });
            self.0.extend(parts.iter().copied());
            self.0.push('\n');
        }
        fits
    }

    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.split_terminator('\n')
    }
}

/// A name within a package, namespace or folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Symbol {
    pub scope: Name,
    pub name: Name,
}

impl Symbol {
    pub fn new(scope: Name, name: &str) -> Self {
        Self { scope, name: Name::of(name) }
    }

    /// The last part of `path`, within the others.
    pub fn at(path: &str, separator: char) -> Self {
        let (scope, name) = path.rsplit_once(separator).unwrap_or(("", path));
        Self::new(Name::chain(scope, separator), name)
    }
}

/// Which files define each symbol. The symbols of a scope lie together, as they are asked for together.
pub struct Index {
    scopes: Map<Name, (usize, usize)>,
    names: Vec<Name>,
    files: Vec<FileId>,
}

impl Index {
    pub fn new(definitions: impl ParallelIterator<Item = (Symbol, FileId)>) -> Self {
        let mut definitions: Vec<_> = definitions.collect();
        definitions.par_sort_unstable();
        definitions.dedup();
        let mut scopes = Map::default();
        let mut start = 0;
        for run in definitions.chunk_by(|(a, _), (b, _)| a.scope == b.scope) {
            scopes.extend(run.first().map(|(first, _)| (first.scope, (start, start + run.len()))));
            start += run.len();
        }
        let (names, files) = definitions.iter().map(|(symbol, file)| (symbol.name, file)).unzip();
        Self { scopes, names, files }
    }

    pub fn scope(&self, scope: Name) -> Option<Scope<'_>> {
        let &(start, end) = self.scopes.get(&scope)?;
        Some(Scope { names: self.names.get(start..end)?, files: self.files.get(start..end)? })
    }

    /// In the order of their paths.
    pub fn find(&self, symbol: Symbol) -> &[FileId] {
        self.scope(symbol.scope).map_or(&[], |scope| scope.find(symbol.name))
    }
}

#[derive(Clone, Copy)]
pub struct Scope<'a> {
    names: &'a [Name],
    files: &'a [FileId],
}

impl<'a> Scope<'a> {
    pub fn find(self, name: Name) -> &'a [FileId] {
        let start = self.names.partition_point(|&other| other < name);
        if self.names.get(start) != Some(&name) {
            return &[];
        }
        let end = self.names.partition_point(|&other| other <= name);
        self.files.get(start..end).unwrap_or_default()
    }
}
