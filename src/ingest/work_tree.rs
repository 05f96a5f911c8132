//! The repository's files on disk, as they were when it was scanned.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::findings::Files;
use crate::rules::{KnownSecrets, RepeatedSecrets, RuleSet};
use crate::source::{self, ContentHash, Inventory, SourceFile, SourceText};

/// Thousands of files can have the same content, and each lookup would then take that long.
const MAX_TWINS: usize = 256;

pub struct WorkTree {
    pub root: PathBuf,
    pub inventory: Arc<Inventory>,
    /// What they report as a credential is masked.
    pub rules: Arc<RuleSet>,
    /// The files, sorted by their hashes.
    by_hash: OnceLock<Vec<Arc<SourceFile>>>,
    repeated_secrets: OnceLock<RepeatedSecrets>,
}

impl WorkTree {
    pub fn new(root: PathBuf, inventory: Arc<Inventory>, rules: Arc<RuleSet>) -> Self {
        Self { root, inventory, rules, by_hash: OnceLock::new(), repeated_secrets: OnceLock::new() }
    }

    /// The credentials of all the files that a reviewer may read.
    pub fn repeated_secrets(&self) -> &RepeatedSecrets {
        // This uses one thread, since a thread of rayon's could wait for itself here.
        self.repeated_secrets.get_or_init(|| {
            let read = |path| Some((path, source::read(&self.root, path).ok()?.text));
            RepeatedSecrets::found_in(
                self.inventory.readable().filter_map(read),
                self.inventory.readable(),
            )
        })
    }

    /// The credentials that the files at `paths` hold now.
    pub fn secrets_in<'a>(&self, paths: impl Iterator<Item = &'a str>) -> KnownSecrets {
        self.rules.secrets_in(
            paths.filter_map(|path| Some((path, source::read(&self.root, path).ok()?.text))),
        )
    }

    /// The text of this version of a file, under its own name or the one that it has since been given.
    pub fn content_of(&self, file: &SourceFile) -> Option<SourceText> {
        let read =
            |path: &str| source::read(&self.root, path).ok().filter(|it| it.hash == file.hash);
        file.read(&self.root).or_else(|| self.with_hash(file.hash).into_iter().find_map(read))
    }
}

impl Files for WorkTree {
    fn hash(&self, path: &str) -> Option<ContentHash> {
        self.inventory.file(path).map(|file| file.hash)
    }

    fn text(&self, path: &str) -> Option<String> {
        Some(self.inventory.file(path)?.read(&self.root)?.text)
    }

    fn is_gone(&self, path: &str) -> bool {
        self.hash(path).is_none()
            && match self.root.join(path).symlink_metadata() {
                Ok(file) => file.is_file() && file.len() == 0,
                Err(error) => error.kind() != ErrorKind::PermissionDenied,
            }
    }

    fn with_hash(&self, hash: ContentHash) -> Vec<&str> {
        let files = self.by_hash.get_or_init(|| {
            let mut files = self.inventory.files.clone();
            files.sort_by_key(|file| file.hash);
            files
        });
        let rest = files[files.partition_point(|file| file.hash < hash)..].iter();
        rest.take_while(|file| file.hash == hash)
            .take(MAX_TWINS)
            .map(|it| it.path.as_str())
            .collect()
    }

    fn all(&self) -> Box<dyn Iterator<Item = (&str, ContentHash)> + '_> {
        Box::new(self.inventory.files.iter().map(|file| (file.path.as_str(), file.hash)))
    }

    fn neighbours(&self, path: &str) -> Vec<&str> {
        let (inventory, graph) = (&self.inventory, &self.inventory.graph);
        let edges = inventory.id_of(path).into_iter();
        let edges = edges.flat_map(|id| graph.incoming(id).iter().chain(graph.outgoing(id)));
        edges.filter_map(|edge| Some(inventory.get(edge.other)?.path.as_str())).collect()
    }
}
