//! Builds the graph: scans each file in its language, then resolves the scans into edges.

use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;

use super::edge::{Edge, EdgeKind, EdgeList, FileId, Import};
use super::files::Files;
use super::names::Map;
use super::scans::Scan;
use super::{c, csharp, go, javascript, jvm, namespaces, node, php, python, ruby, rust, subjects};
use crate::source::{Language, SourceFile};

pub fn scan_file(path: &str, language: Language, text: &str) -> Option<Scan> {
    Some(match language {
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
        _ if javascript::is_component(path) => Scan::JavaScript(javascript::scan_component(text)),
        _ => return None,
    })
}

/// Two files have at most one edge in each direction, and no file has one to itself.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Graph {
    ids: Map<String, FileId>,
    outgoing: Vec<Box<[Edge]>>,
    incoming: Vec<Vec<Edge>>,
    imports: Vec<Box<[Import]>>,
}

impl Graph {
    /// `scans` is in the order of `files`, which are sorted by path.
    pub fn build(root: &Path, files: &[Arc<SourceFile>], scans: Vec<Option<Scan>>) -> Self {
        let ids = files.iter().map(|file| file.path.clone()).zip((0..).map(FileId)).collect();
        let files = Files { root, files, scans: &scans, ids: &ids };
        let resolvers = Resolvers::new(&files);
        let (outgoing, imports): (Vec<_>, Vec<_>) =
            files.par_iter().map(|(id, _)| resolvers.edges(id)).unzip();
        Self { incoming: reversed(&outgoing), ids, outgoing, imports }
    }

    pub fn id_of(&self, path: &str) -> Option<FileId> {
        self.ids.get(path).copied()
    }

    /// Returns the edges to the files that `file` uses, sorted by id.
    pub fn outgoing(&self, file: FileId) -> &[Edge] {
        self.outgoing.get(file.0 as usize).map_or(&[], |edges| edges)
    }

    /// Returns the edges from the files that use `file`, sorted by id.
    pub fn incoming(&self, file: FileId) -> &[Edge] {
        self.incoming.get(file.0 as usize).map_or(&[], |edges| edges)
    }

    /// Returns the imports of a Python, JavaScript, TypeScript or Go file, in the order of its text.
    pub fn imports(&self, file: FileId) -> &[Import] {
        self.imports.get(file.0 as usize).map_or(&[], |imports| imports)
    }

    #[cfg(test)]
    pub fn edge_count(&self) -> usize {
        self.outgoing.iter().map(|edges| edges.len()).sum()
    }
}

fn reversed(outgoing: &[Box<[Edge]>]) -> Vec<Vec<Edge>> {
    let mut incoming = vec![Vec::new(); outgoing.len()];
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
        Self {
            files,
            c: c::Resolver::new(files),
            csharp: csharp::Resolver::new(files),
            go: go::Resolver::new(files),
            javascript: node::Resolver::new(files),
            jvm: jvm::resolver(files),
            php: php::Resolver::new(files),
            python: python::Resolver::new(files),
            ruby: ruby::Resolver::new(files),
            rust: rust::Resolver::new(files),
            subjects: subjects::Resolver::new(files),
        }
    }

    fn edges(&self, from: FileId) -> (Box<[Edge]>, Box<[Import]>) {
        let mut links = EdgeList::default();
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
        let subject = self.subjects.of(from, &links.edges);
        links.add(EdgeKind::Test, subject);
        links.finish(from)
    }
}
