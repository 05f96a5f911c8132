//! Which files use which.
//!
//! Each language has a `scan`, which sees one text, and a resolver, which sees every file's scan.

mod c;
mod csharp;
mod files;
mod go;
mod ids;
mod imports;
mod javascript;
mod jvm;
mod lexer;
mod names;
mod namespaces;
mod node;
mod php;
mod python;
mod ruby;
mod rust;
mod subjects;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use self::files::Files;
use self::ids::Ids;
pub use self::imports::Import;
use self::imports::Imports;
use self::names::Lines;
use super::{Language, SourceFile};

/// A file that uses more keeps its surest edges, and among those the nearest.
const MAX_OUTGOING: usize = 256;

/// An index into [`super::Inventory::files`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// The surest comes first, and wins where several apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub enum EdgeKind {
    /// An import, include or module declaration.
    Import,
    /// A use of something that needs no import, such as a class of the same package.
    Reference,
    /// From a test to the code that it is named after.
    Test,
}

impl EdgeKind {
    /// A fixed weight from 0 to 1 that ranks the kinds. It is not a measured probability.
    pub fn confidence(self) -> f64 {
        match self {
            Self::Import => 0.95,
            Self::Reference => 0.8,
            Self::Test => 0.7,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Edge {
    /// The file at the other end.
    pub other: FileId,
    pub kind: EdgeKind,
}

/// The edges and the imports of one file while they are gathered.
struct Links(Vec<Edge>, Vec<Import>);

impl Links {
    fn add(&mut self, kind: EdgeKind, targets: impl IntoIterator<Item = FileId>) {
        self.0.extend(targets.into_iter().map(|other| Edge { other, kind }));
    }

    fn add_imports(&mut self, imports: &Imports, resolve: impl Fn(&str) -> Option<FileId>) {
        for (offset, name) in imports.iter() {
            let Some(target) = resolve(name) else { continue };
            self.add(EdgeKind::Import, [target]);
            self.1.push(Import { target, offset });
        }
    }

    fn settle(self, from: FileId) -> (Box<[Edge]>, Box<[Import]>) {
        let Self(mut edges, mut imports) = self;
        imports.dedup();
        edges.retain(|edge| edge.other != from);
        edges.sort_unstable_by_key(|edge| (edge.other, edge.kind));
        edges.dedup_by_key(|edge| edge.other);
        if edges.len() > MAX_OUTGOING {
            edges.sort_by_key(|edge| (edge.kind, edge.other.0.abs_diff(from.0)));
            edges.truncate(MAX_OUTGOING);
            edges.sort_unstable_by_key(|edge| edge.other);
        }
        (edges.as_slice().into(), imports.into())
    }
}

/// What one file's text says about other files, not yet resolved.
#[derive(Debug, Default)]
pub(super) struct Mentions(Option<Scan>);

#[derive(Debug)]
enum Scan {
    C(Lines),
    CSharp(Box<namespaces::Unit>),
    Go(Box<go::Unit>),
    JavaScript(Imports),
    Jvm(Box<namespaces::Unit>),
    Php(Box<php::Unit>),
    Python(Imports),
    Ruby(Box<ruby::Unit>),
    Rust(Box<rust::Unit>),
}

impl Mentions {
    pub fn scan(path: &str, language: Language, text: &str) -> Self {
        Self(Some(match language {
            Language::C | Language::Cpp => Scan::C(c::scan(text)),
            Language::CSharp => Scan::CSharp(csharp::scan(text).into()),
            Language::Go => Scan::Go(go::scan(path, text).into()),
            Language::Java | Language::Kotlin => Scan::Jvm(jvm::scan(text, language).into()),
            Language::JavaScript | Language::TypeScript | Language::Tsx => {
                Scan::JavaScript(javascript::scan(text))
            }
            Language::Php => Scan::Php(php::scan(text).into()),
            Language::Python => Scan::Python(python::scan(text)),
            Language::Ruby => Scan::Ruby(ruby::scan(path, text).into()),
            Language::Rust => Scan::Rust(rust::scan(text).into()),
            _ if javascript::is_component(path) => {
                Scan::JavaScript(javascript::scan_component(text))
            }
            _ => return Self(None),
        }))
    }
}

/// Two files have at most one edge in each direction, and no file has one to itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Graph {
    ids: Ids,
    outgoing: Vec<Box<[Edge]>>,
    incoming: Vec<Vec<Edge>>,
    imports: Vec<Box<[Import]>>,
}

impl Graph {
    /// `mentions` is in the order of `files`, which are sorted by path.
    pub(super) fn build(root: &Path, files: &[Arc<SourceFile>], mentions: Vec<Mentions>) -> Self {
        let ids = Ids::new(files);
        let (outgoing, imports): (Vec<_>, Vec<_>) = {
            let files = Files::new(root, files, &mentions, &ids);
            let resolvers = Resolvers::new(&files);
            files.par_iter().map(|(id, _)| resolvers.edges(id)).unzip()
        };
        let (incoming, ()) =
            rayon::join(|| reversed(&outgoing), || mentions.into_par_iter().for_each(drop));
        Self { ids, outgoing, incoming, imports }
    }

    pub(super) fn id_of(&self, path: &str) -> Option<FileId> {
        self.ids.get(path)
    }

    /// To the files that `file` uses, by id.
    pub fn outgoing(&self, file: FileId) -> &[Edge] {
        self.outgoing.get(file.0 as usize).map_or(&[], |edges| edges)
    }

    /// From the files that use `file`, by id.
    pub fn incoming(&self, file: FileId) -> &[Edge] {
        self.incoming.get(file.0 as usize).map_or(&[], |edges| edges)
    }

    /// Those of a Python, JavaScript, TypeScript or Go file, in the order of its text.
    pub fn imports(&self, file: FileId) -> &[Import] {
        self.imports.get(file.0 as usize).map_or(&[], |imports| imports)
    }

    #[cfg(test)]
    fn edge_count(&self) -> usize {
        self.outgoing.iter().map(|edges| edges.len()).sum()
    }
}

fn reversed(outgoing: &[Box<[Edge]>]) -> Vec<Vec<Edge>> {
    let mut counts = vec![0; outgoing.len()];
    for edge in outgoing.iter().flatten() {
        counts[edge.other.0 as usize] += 1;
    }
    let mut incoming: Vec<_> = counts.into_iter().map(Vec::with_capacity).collect();
    for (other, edges) in (0..).map(FileId).zip(outgoing) {
        for edge in edges {
            incoming[edge.other.0 as usize].push(Edge { other, kind: edge.kind });
        }
    }
    incoming
}

struct Resolvers<'a> {
    files: &'a Files<'a>,
    c: c::Resolver<'a>,
    csharp: csharp::Resolver<'a>,
    go: go::Resolver<'a>,
    javascript: node::Resolver<'a>,
    jvm: namespaces::Resolver<'a>,
    php: php::Resolver<'a>,
    python: python::Resolver<'a>,
    ruby: ruby::Resolver<'a>,
    rust: rust::Resolver<'a>,
    subjects: subjects::Resolver<'a>,
}

impl<'a> Resolvers<'a> {
    fn new(files: &'a Files<'a>) -> Self {
        // Each has parts that take one core, so two are built at a time.
        let ((c, go, php, python, ruby), (csharp, javascript, jvm, rust, subjects)) = rayon::join(
            || {
                (
                    c::Resolver::new(files),
                    go::Resolver::new(files),
                    php::Resolver::new(files),
                    python::Resolver::new(files),
                    ruby::Resolver::new(files),
                )
            },
            || {
                (
                    csharp::Resolver::new(files),
                    node::Resolver::new(files),
                    jvm::resolver(files),
                    rust::Resolver::new(files),
                    subjects::Resolver::new(files),
                )
            },
        );
        Self { files, c, csharp, go, javascript, jvm, php, python, ruby, rust, subjects }
    }

    fn edges(&self, from: FileId) -> (Box<[Edge]>, Box<[Import]>) {
        let mut links = Links(Vec::with_capacity(32), Vec::new());
        match self.files.scan(from) {
            Some(Scan::C(includes)) => self.c.link(from, includes, &mut links),
            Some(Scan::CSharp(unit)) => self.csharp.link(from, unit, &mut links),
            Some(Scan::Go(unit)) => self.go.link(from, unit, &mut links),
            Some(Scan::JavaScript(imports)) => self.javascript.link(from, imports, &mut links),
            Some(Scan::Jvm(unit)) => self.jvm.link(from, unit, &[], &mut links),
            Some(Scan::Php(unit)) => self.php.link(from, unit, &mut links),
            Some(Scan::Python(imports)) => self.python.link(from, imports, &mut links),
            Some(Scan::Ruby(unit)) => self.ruby.link(from, unit, &mut links),
            Some(Scan::Rust(unit)) => self.rust.link(from, unit, &mut links),
            None => {}
        }
        let subject = self.subjects.of(from, &links.0);
        links.add(EdgeKind::Test, subject);
        links.settle(from)
    }
}
