//! What the import graph and the other files show about each file.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::path::Path;
use std::sync::Arc;

use super::graph::{EdgeKind, FileId, Graph};
use super::{FileKind, Language, Role, Signal, SourceFile, reader};

const SKETCH_LINES: usize = 16;
/// Files are near copies if their sketches share this many lines.
const SHARED_LINES: usize = 13;
/// In a smaller file, the licence header alone may be most of the lines.
const SMALLEST_SKETCHED: usize = 4000;
const MOST_COMPARED: usize = 8;

/// The smallest hashes of a file's lines. Two files share about as many of them as of their lines.
pub struct Sketch(Vec<u64>);

impl Sketch {
    pub fn of(text: &str) -> Option<Self> {
        let hasher = foldhash::fast::FixedState::default();
        let lines = text.lines().take_while(|_| text.len() >= SMALLEST_SKETCHED).map(str::trim);
        let mut hashes: Vec<_> =
            lines.filter(|line| line.len() > 10).map(|line| hasher.hash_one(line)).collect();
        hashes.sort_unstable();
        hashes.dedup();
        Some(Self(hashes.get(..SKETCH_LINES)?.to_vec()))
    }

    fn is_near(&self, other: &Self) -> bool {
        self.0.iter().filter(|hash| other.0.contains(hash)).count() >= SHARED_LINES
    }
}

/// `sketches` has an entry for each of `files`.
pub fn assign(
    root: &Path,
    files: &mut [Arc<SourceFile>],
    graph: &Graph,
    sketches: &[Option<Sketch>],
) {
    promote_imported_tests(root, files, graph);
    let used_by = |index: usize| {
        graph.outgoing(FileId(index as u32)).iter().map(|edge| edge.other.0 as usize)
    };
    let is_entry = |it: &SourceFile| it.kind == FileKind::Source && it.signals.has(Signal::Route);
    let mut reached: Vec<_> = (0..files.len()).filter(|&index| is_entry(&files[index])).collect();
    for _ in 0..2 {
        reached = reached.into_iter().flat_map(used_by).collect();
        reached.retain(|&index| {
            std::mem::replace(&mut Arc::make_mut(&mut files[index]).role, Role::Reached)
                == Role::Plain
        });
    }

    // The last by name is most often the newest version, so it keeps its rank.
    let mut originals: HashMap<_, Vec<&Sketch>> = HashMap::new();
    for (file, sketch) in files.iter_mut().zip(sketches).rev() {
        let Some(sketch) = sketch else { continue };
        let keys = [0, 1, 2].map(|index| (file.kind, sketch.0[index]));
        let mut alike = keys
            .iter()
            .filter_map(|key| originals.get(key))
            .flat_map(|it| it.iter().take(MOST_COMPARED));
        if alike.any(|original| original.is_near(sketch)) {
            Arc::make_mut(file).role = Role::NearCopy;
        } else {
            keys.into_iter().for_each(|key| originals.entry(key).or_default().push(sketch));
        }
    }
}

/// A file that product code imports is no test, whatever its folder.
fn promote_imported_tests(root: &Path, files: &mut [Arc<SourceFile>], graph: &Graph) {
    let mut product: Vec<_> =
        (0..files.len()).filter(|&index| files[index].kind == FileKind::Source).collect();
    while let Some(importer) = product.pop() {
        for edge in
            graph.outgoing(FileId(importer as u32)).iter().filter(|it| it.kind == EdgeKind::Import)
        {
            let (user, used) = (&files[importer], edge.other.0 as usize);
            // Rust declares its test modules in the product, and Go compiles none into a package.
            let is_only_for_tests = || match user.language {
                Language::Rust => reader::read(root, &user.path).is_ok_and(|it| {
                    it.text.contains("cfg(test)") || it.text.contains("cfg(any(test")
                }),
                _ => files[used].path.ends_with("_test.go"),
            };
            if files[used].kind == FileKind::Test && !is_only_for_tests() {
                Arc::make_mut(&mut files[used]).kind = FileKind::Source;
                product.push(used);
            }
        }
    }
}
