//! What Java, Kotlin, C# and PHP share: types that are found by namespace, wherever their files lie.

use rayon::prelude::*;

use super::files::Files;
use super::names::{Index, Name, Symbol};
use super::{EdgeKind, FileId, Links, Scan};

/// How many namespaces are searched for a bare name.
pub const MAX_OPEN: usize = 48;
/// A partial class or an overloaded function may lie in several files of a folder.
const MAX_PARTS: usize = 4;

#[derive(Debug, Default)]
pub struct Unit {
    pub defines: Vec<Symbol>,
    /// Imported one by one, or written in full.
    pub imports: Vec<Symbol>,
    /// The namespaces that the file is in, innermost first.
    pub within: Vec<Name>,
    /// The namespaces that it imports whole.
    pub opened: Vec<Name>,
    /// Those that it imports for its whole project.
    pub opened_for_all: Vec<Name>,
    pub uses: Vec<Name>,
}

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    definitions: Index,
}

impl<'a> Resolver<'a> {
    /// `select` picks the files of one language.
    pub fn new(files: &'a Files<'a>, select: fn(&Scan) -> Option<&Unit>) -> Self {
        let definitions = files.scans().flat_map_iter(|(id, scan)| {
            select(scan).into_iter().flat_map(|unit| &unit.defines).map(move |&symbol| (symbol, id))
        });
        Self { files, definitions: Index::new(definitions) }
    }

    /// `inherited` are the namespaces that other files open for this one.
    pub fn link(&self, from: FileId, unit: &Unit, inherited: &[Name], links: &mut Links) {
        for &symbol in &unit.imports {
            self.choose(from, self.definitions.find(symbol), EdgeKind::Import, links);
        }
        let own = unit.within.iter().map(|&name| (name, EdgeKind::Reference));
        let opened = unit.opened.iter().chain(inherited).map(|&name| (name, EdgeKind::Import));
        let scopes: Vec<_> = own
            .chain(opened)
            .filter_map(|(name, kind)| Some((self.definitions.scope(name)?, kind)))
            .take(MAX_OPEN)
            .collect();
        for &name in &unit.uses {
            let mut found = scopes.iter().map(|&(scope, kind)| (scope.find(name), kind));
            if let Some((candidates, kind)) = found.find(|(files, _)| !files.is_empty()) {
                self.choose(from, candidates, kind, links);
            }
        }
    }

    pub fn choose(&self, from: FileId, candidates: &[FileId], kind: EdgeKind, links: &mut Links) {
        let are_parts = || match candidates {
            [first, rest @ ..] if candidates.len() <= MAX_PARTS => {
                rest.iter().all(|&id| self.files.folder(id) == self.files.folder(*first))
            }
            _ => false,
        };
        match self.files.nearest(from, candidates) {
            Some(nearest) => links.add(kind, [nearest]),
            None if are_parts() => links.add(kind, candidates.iter().copied()),
            None => {}
        }
    }

    pub fn find(&self, symbol: Symbol) -> &[FileId] {
        self.definitions.find(symbol)
    }
}
