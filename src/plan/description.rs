//! A packet as people and hosts see it: what holds it together, and where it meets the rest.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

use super::{ModelHint, Packet, risk};
use crate::contract::{Lens, Priority};
use crate::source::{self, EdgeKind, FileId, Inventory, Route, Signal, SourceFile};
use crate::support::text;

const MAX_KEY_EDGES: usize = 8;
const MAX_BOUNDARY_FILES: usize = 12;
const MAX_ENTRY_POINTS: usize = 24;

/// The files that one reviewer sees together.
#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct ReviewPacket {
    pub packet_id: String,
    pub task_ids: Vec<String>,
    pub unit_ids: Vec<String>,
    pub pass_ids: Vec<String>,
    pub lenses: Vec<Lens>,
    pub file_paths: Vec<String>,
    pub file_line_counts: BTreeMap<String, u32>,
    pub total_lines: u64,
    pub priority: Priority,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    /// `METHOD /path -> file`, or `main -> file`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub entrypoints: Vec<String>,
    /// Edges between its own files, those of the riskiest files first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub key_edges: Vec<KeyEdge>,
    /// The files outside it that it is most linked with, product code first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub boundary_files: Vec<String>,
    pub quality: Quality,
    pub rationale: String,
    pub estimated_tokens: u64,
    pub model_hint: ModelHint,
}

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct KeyEdge {
    pub from: String,
    pub to: String,
    /// `import`, `reference` or `test`.
    pub kind: String,
    /// Fixed for each kind: an import is stated, while the others are inferred from names.
    pub confidence: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct Quality {
    /// Internal edges over the number that would connect all its files, at most 1.
    pub cohesion_score: f64,
    pub internal_edge_count: usize,
    pub boundary_edge_count: usize,
    /// Files that have no edge to any other of its files.
    pub unexplained_file_count: usize,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct RouteEntry {
    pub path: String,
    /// The file that declares the route.
    pub handler: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub method: Option<String>,
}

/// Describes a packet. Only the files in which the scan saw a route are read again from `root`.
pub fn describe(packet: &Packet, inventory: &Inventory, root: &Path) -> ReviewPacket {
    let links = PacketEdges::of(packet, inventory);
    let quality = links.quality();
    let sources = || packet.files.iter().map(|file| &file.source);
    let lenses = packet.lenses();
    ReviewPacket {
        packet_id: packet.id.clone(),
        task_ids: lenses.iter().map(|lens| packet.task_id(lens)).collect(),
        unit_ids: vec![packet.id.clone()],
        pass_ids: lenses.iter().copied().map(Packet::pass_id).collect(),
        lenses: lenses.into_iter().cloned().collect(),
        file_paths: packet.paths(),
        file_line_counts: sources().map(|file| (file.path.clone(), file.lines)).collect(),
        total_lines: packet.lines(),
        priority: packet.priority(),
        tags: packet.tags(),
        entrypoints: sources()
            .flat_map(|it| entry_points(it, root))
            .take(MAX_ENTRY_POINTS)
            .collect(),
        key_edges: links.key_edges(inventory),
        boundary_files: links.boundary_files(inventory),
        quality,
        rationale: rationale(packet, quality),
        estimated_tokens: packet.estimated_tokens(),
        model_hint: packet.model_hint(),
    }
}

/// The routes of all product code, by file.
pub fn routes(inventory: &Inventory, root: &Path) -> Vec<RouteEntry> {
    inventory.files.par_iter().flat_map_iter(|file| routes_of(file, root)).collect()
}

fn routes_of(file: &SourceFile, root: &Path) -> Vec<RouteEntry> {
    if !file.signals.has(Signal::Route) || !risk::is_product(file) {
        return Vec::new();
    }
    // A file that has become unreadable is reported when its turn for review comes.
    let routes = source::read(root, &file.path).map(|it| Route::all_in(&file.path, &it.text));
    let entry = |Route { method, path }| RouteEntry { path, handler: file.path.clone(), method };
    routes.into_iter().flatten().map(entry).collect()
}

fn entry_points(file: &SourceFile, root: &Path) -> impl Iterator<Item = String> {
    let is_program = file.signals.has(Signal::Main) && risk::is_product(file);
    let routes = routes_of(file, root).into_iter();
    let routes = routes.map(|it| format!("{} {}", it.method.as_deref().unwrap_or("ANY"), it.path));
    let starts = is_program.then(|| "main".to_owned()).into_iter().chain(routes);
    starts.map(|start| format!("{start} -> {}", file.path))
}

fn rationale(packet: &Packet, quality: Quality) -> String {
    let (files, loose) = (packet.files.len(), quality.unexplained_file_count);
    let edges = text::count(quality.internal_edge_count, "edge");
    match files - loose {
        _ if packet.is_large() => "One file that is over the packet limits.".to_owned(),
        _ if files == 1 => "One file.".to_owned(),
        0 => format!("{files} files that are packed by their place in the repository."),
        _ if loose == 0 => format!("{files} files that are linked by {edges}."),
        linked => format!(
            "{linked} files that are linked by {edges}, and {} to fill the packet.",
            text::count(loose, "other")
        ),
    }
}

/// How well the edges inside a packet hold it together.
#[derive(Clone, Copy)]
pub(super) struct Cohesion {
    pub files: usize,
    /// How many files have an edge inside the packet.
    pub linked: usize,
    pub edges: usize,
}

impl Cohesion {
    pub fn score(self) -> f64 {
        if self.files > 1 { ratio(self.edges as f64, self.files - 1).min(1.0) } else { 1.0 }
    }

    pub fn unexplained_files(self) -> usize {
        if self.files > 1 { self.files - self.linked } else { 0 }
    }
}

/// The edges that touch a packet.
struct PacketEdges {
    cohesion: Cohesion,
    /// Each edge inside the packet, after the sum of both files' risk points.
    internal: Vec<(u32, FileId, FileId, EdgeKind)>,
    /// The far end of each edge that leaves or enters.
    outside: Vec<FileId>,
}

impl PacketEdges {
    fn of(packet: &Packet, inventory: &Inventory) -> Self {
        let ids = packet.files.iter().map(|file| inventory.id_of(&file.source.path));
        let mut members: Vec<_> =
            ids.zip(packet.risks()).filter_map(|(id, risk)| Some((id?, risk.points))).collect();
        members.sort_unstable();
        let graph = &inventory.graph;
        let place_of = |file: FileId| members.binary_search_by_key(&file, |&(id, _)| id).ok();
        let (mut internal, mut outside) = (Vec::new(), Vec::new());
        let mut linked = vec![false; members.len()];
        for (place, &(file, points)) in members.iter().enumerate() {
            for edge in graph.outgoing(file) {
                match place_of(edge.other) {
                    Some(other) => {
                        internal.push((points + members[other].1, file, edge.other, edge.kind));
                        (linked[place], linked[other]) = (true, true);
                    }
                    None => outside.push(edge.other),
                }
            }
            let users = graph.incoming(file).iter().map(|edge| edge.other);
            outside.extend(users.filter(|&user| place_of(user).is_none()));
        }
        let (files, linked) = (packet.files.len(), linked.into_iter().filter(|&it| it).count());
        Self { cohesion: Cohesion { files, linked, edges: internal.len() }, internal, outside }
    }

    fn quality(&self) -> Quality {
        Quality {
            cohesion_score: self.cohesion.score(),
            internal_edge_count: self.internal.len(),
            boundary_edge_count: self.outside.len(),
            unexplained_file_count: self.cohesion.unexplained_files(),
        }
    }

    fn key_edges(&self, inventory: &Inventory) -> Vec<KeyEdge> {
        let mut edges = self.internal.clone();
        edges.sort_by_key(|&(points, .., kind)| (Reverse(points), kind));
        let path = |id| inventory.get(id).map(|file| file.path.clone());
        let named = edges.into_iter().filter_map(|(_, from, to, kind)| {
            let confidence = kind.confidence();
            Some(KeyEdge { from: path(from)?, to: path(to)?, kind: kind.to_string(), confidence })
        });
        named.take(MAX_KEY_EDGES).collect()
    }

    fn boundary_files(mut self, inventory: &Inventory) -> Vec<String> {
        self.outside.sort_unstable();
        let counted = self.outside.chunk_by(PartialEq::eq);
        let mut files: Vec<_> =
            counted.filter_map(|same| Some((inventory.get(*same.first()?)?, same.len()))).collect();
        files.sort_by_key(|&(file, edges)| Reverse((risk::is_product(file), edges)));
        files.iter().take(MAX_BOUNDARY_FILES).map(|(file, _)| file.path.clone()).collect()
    }
}

/// Divides and rounds to three decimals. The result is 0 if `count` is.
pub(super) fn ratio(sum: f64, count: usize) -> f64 {
    if count == 0 { 0.0 } else { (sum / count as f64 * 1000.0).round() / 1000.0 }
}
