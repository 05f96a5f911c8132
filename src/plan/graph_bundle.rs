//! The contents of `graph_bundle.json`.

use std::path::Path;

use schemars::JsonSchema;
use serde::Serialize;

use super::description::{KeyEdge, RouteEntry, routes};
use crate::source::{EdgeKind, FileId, Inventory};

#[derive(Serialize, JsonSchema)]
pub struct GraphBundle<'a> {
    graphs: Graphs<'a>,
}

#[derive(Serialize, JsonSchema)]
struct Graphs<'a> {
    #[schemars(with = "Vec<KeyEdge>")]
    imports: Vec<Edge<'a>>,
    /// Always empty: files are scanned, not parsed.
    calls: Vec<KeyEdge>,
    #[schemars(with = "Vec<KeyEdge>")]
    references: Vec<Edge<'a>>,
    routes: Vec<RouteEntry>,
}

/// This is a [`KeyEdge`] that borrows its paths, since a graph can have millions of edges.
#[derive(Serialize)]
struct Edge<'a> {
    from: &'a str,
    to: &'a str,
    kind: EdgeKind,
    confidence: f64,
}

impl<'a> GraphBundle<'a> {
    pub fn of(inventory: &'a Inventory, root: &Path) -> Self {
        let edges = (0..).map(FileId).zip(&inventory.files).flat_map(|(id, file)| {
            inventory.graph.outgoing(id).iter().filter_map(|edge| {
                let (to, kind) = (&inventory.get(edge.other)?.path, edge.kind);
                Some(Edge { from: &file.path, to, kind, confidence: kind.confidence() })
            })
        });
        let (imports, references) = edges.partition(|edge| edge.kind == EdgeKind::Import);
        let routes = routes(inventory, root);
        Self { graphs: Graphs { imports, calls: Vec::new(), references, routes } }
    }
}
