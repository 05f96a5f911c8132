//! Names kept as hashes, and the tables that look them up.

use std::collections::HashMap;
use std::hash::{BuildHasher, Hasher};

use foldhash::fast::{FixedState, RandomState};
use rayon::prelude::*;

use super::edge::FileId;

pub type Map<K, V> = HashMap<K, V, RandomState>;

/// An identifier, or a chain of them. The default is the empty chain.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Name(u64);

impl Name {
    pub fn of(word: &str) -> Self {
        let mut hasher = FixedState::default().build_hasher();
        hasher.write(word.as_bytes());
        Self(hasher.finish())
    }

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

/// Sorts `items` and drops the duplicates.
pub fn distinct<T: Ord>(mut items: Vec<T>) -> Vec<T> {
    items.sort_unstable();
    items.dedup();
    items.shrink_to_fit();
    items
}

/// The names that a file uses, less those to which it gives a meaning of its own.
#[derive(Default)]
pub struct Uses(Map<Name, bool>);

impl Uses {
    pub fn add(&mut self, word: &str) {
        self.0.entry(Name::of(word)).or_insert(true);
    }

    pub fn shadow(&mut self, word: &str) {
        self.0.insert(Name::of(word), false);
    }

    /// Returns the names in no particular order.
    pub fn finish(self) -> Vec<Name> {
        self.0.into_iter().filter_map(|(name, free)| free.then_some(name)).collect()
    }
}

/// A name within a package, namespace or folder.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct QualifiedName {
    pub container: Name,
    pub name: Name,
}

impl QualifiedName {
    pub fn new(container: Name, name: &str) -> Self {
        Self { container, name: Name::of(name) }
    }

    /// The last part of `path`, within the others.
    pub fn at(path: &str, separator: char) -> Self {
        let (container, name) = path.rsplit_once(separator).unwrap_or(("", path));
        Self::new(Name::chain(container, separator), name)
    }
}

/// Records which files define each name, grouped by the container of the name.
pub struct Definitions {
    containers: Map<Name, (usize, usize)>,
    names: Vec<Name>,
    files: Vec<FileId>,
}

impl Definitions {
    pub fn new(definitions: impl ParallelIterator<Item = (QualifiedName, FileId)>) -> Self {
        let mut definitions: Vec<_> = definitions.collect();
        definitions.par_sort_unstable();
        definitions.dedup();
        let mut containers = Map::default();
        let mut start = 0;
        for run in definitions.chunk_by(|(a, _), (b, _)| a.container == b.container) {
            containers.extend(
                run.first().map(|(first, _)| (first.container, (start, start + run.len()))),
            );
            start += run.len();
        }
        let (names, files) = definitions.iter().map(|(symbol, file)| (symbol.name, file)).unzip();
        Self { containers, names, files }
    }

    pub fn container(&self, container: Name) -> Option<Container<'_>> {
        let &(start, end) = self.containers.get(&container)?;
        Some(Container { names: self.names.get(start..end)?, files: self.files.get(start..end)? })
    }

    /// Returns the files that define `symbol`, in path order.
    pub fn find(&self, symbol: QualifiedName) -> &[FileId] {
        self.container(symbol.container).map_or(&[], |container| container.find(symbol.name))
    }
}

/// The definitions within one package, namespace or folder.
#[derive(Clone, Copy)]
pub struct Container<'a> {
    names: &'a [Name],
    files: &'a [FileId],
}

impl<'a> Container<'a> {
    pub fn find(self, name: Name) -> &'a [FileId] {
        let start = self.names.partition_point(|&other| other < name);
        if self.names.get(start) != Some(&name) {
            return &[];
        }
        let end = self.names.partition_point(|&other| other <= name);
        self.files.get(start..end).unwrap_or_default()
    }
}
