//! What Java, Kotlin, C# and PHP share: types that are found by namespace, wherever their files lie.

use rayon::prelude::*;

use super::edge::{EdgeKind, EdgeList, FileId};
use super::files::Files;
use super::names::{Definitions, Name, QualifiedName};
use super::scans::{NamespaceScan, Scan};

/// How many namespaces are searched for a bare name.
pub const MAX_OPEN: usize = 48;
/// A partial class or an overloaded function may lie in several files of a folder.
const MAX_PARTS: usize = 4;

pub struct Resolver<'a> {
    files: &'a Files<'a>,
    definitions: Definitions,
}

impl<'a> Resolver<'a> {
    /// `select` picks the files of one language.
    pub fn new(files: &'a Files<'a>, select: fn(&Scan) -> Option<&NamespaceScan>) -> Self {
        let definitions = files.scans().flat_map_iter(|(id, scan)| {
            select(scan).into_iter().flat_map(|unit| &unit.defines).map(move |&symbol| (symbol, id))
        });
        Self { files, definitions: Definitions::new(definitions) }
    }

    /// `inherited` are the namespaces that other files open for this one.
    pub fn link(
        &self,
        from: FileId,
        unit: &NamespaceScan,
        inherited: &[Name],
        links: &mut EdgeList,
    ) {
        for &symbol in &unit.imports {
            self.choose(from, self.definitions.find(symbol), EdgeKind::Import, links);
        }
        let own = unit.within.iter().map(|&name| (name, EdgeKind::Reference));
        let opened = unit.opened.iter().chain(inherited).map(|&name| (name, EdgeKind::Import));
        let containers: Vec<_> = own
            .chain(opened)
            .filter_map(|(name, kind)| Some((self.definitions.container(name)?, kind)))
            .take(MAX_OPEN)
            .collect();
        for &name in &unit.uses {
            let mut found =
                containers.iter().map(|&(container, kind)| (container.find(name), kind));
            if let Some((candidates, kind)) = found.find(|(files, _)| !files.is_empty()) {
                self.choose(from, candidates, kind, links);
            }
        }
    }

    pub fn choose(
        &self,
        from: FileId,
        candidates: &[FileId],
        kind: EdgeKind,
        links: &mut EdgeList,
    ) {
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

    pub fn find(&self, symbol: QualifiedName) -> &[FileId] {
        self.definitions.find(symbol)
    }
}
