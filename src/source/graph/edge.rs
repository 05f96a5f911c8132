//! The edges of the graph.

/// A file with more edges than this keeps the most certain kinds, and among those the nearest files.
pub const MAX_OUTGOING: usize = 256;

/// An index into [`crate::source::Inventory::files`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct FileId(pub u32);

/// The most certain kind comes first, and wins where several apply.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, strum::Display, serde::Serialize)]
#[serde(rename_all = "snake_case")]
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

/// One import of one file.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Import {
    /// The imported file. For Go, it is any one file of the package.
    pub target: FileId,
    /// The offset in the decoded text of the import's keyword, or for Go of the end of its path.
    pub offset: u32,
}

/// The edges and the imports of one file while they are gathered.
#[derive(Default)]
pub struct EdgeList {
    pub edges: Vec<Edge>,
    pub imports: Vec<Import>,
}

impl EdgeList {
    pub fn add(&mut self, kind: EdgeKind, targets: impl IntoIterator<Item = FileId>) {
        self.edges.extend(targets.into_iter().map(|other| Edge { other, kind }));
    }

    pub fn add_imports<'a>(
        &mut self,
        imports: impl Iterator<Item = (u32, &'a str)>,
        resolve: impl Fn(&str) -> Option<FileId>,
    ) {
        for (offset, name) in imports {
            let Some(target) = resolve(name) else { continue };
            self.add(EdgeKind::Import, [target]);
            self.imports.push(Import { target, offset });
        }
    }

    pub fn finish(self, from: FileId) -> (Box<[Edge]>, Box<[Import]>) {
        let Self { mut edges, mut imports } = self;
        imports.dedup();
        edges.retain(|edge| edge.other != from);
        edges.sort_unstable_by_key(|edge| (edge.other, edge.kind));
        edges.dedup_by_key(|edge| edge.other);
        if edges.len() > MAX_OUTGOING {
            edges.sort_by_key(|edge| (edge.kind, edge.other.0.abs_diff(from.0)));
            edges.truncate(MAX_OUTGOING);
            edges.sort_unstable_by_key(|edge| edge.other);
        }
        (edges.into(), imports.into())
    }
}
