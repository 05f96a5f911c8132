//! Exports a plan. The lists are written as they are made, as they can be very long.

use serde::{Serialize, Serializer};

use super::Audit;
use crate::plan::{self, Packet};
use crate::source::{EdgeKind, FileId};
use crate::store::Coverage;
use crate::support::files;

/// Serializes the items of an iterator that it makes when asked.
struct Lazy<F>(F);

impl<F: Fn() -> I, I: IntoIterator<Item: Serialize>> Serialize for Lazy<F> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0())
    }
}

#[derive(Serialize)]
struct GraphBundle<I, R, T> {
    graphs: Graphs<I, R, T>,
}

#[derive(Serialize)]
struct Graphs<I, R, T> {
    imports: I,
    /// Always empty: files are scanned, not parsed.
    calls: [(); 0],
    references: R,
    routes: T,
}

#[derive(Serialize)]
struct GraphEdge<'a> {
    from: &'a str,
    to: &'a str,
    #[serde(serialize_with = "by_name")]
    kind: EdgeKind,
    confidence: f64,
}

fn by_name<S: Serializer>(kind: &EdgeKind, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(kind.into())
}

impl Audit {
    pub fn export_plan(&self, packets: &[Packet]) -> anyhow::Result<()> {
        let (graph, packets) = rayon::join(|| self.export_graph(), || self.export_packets(packets));
        graph.and(packets)
    }

    /// Packs what is pending and exports it. Packing takes one core, so the graph is written meanwhile.
    pub fn plan_and_export(&self, coverage: &Coverage) -> anyhow::Result<Vec<Packet>> {
        let plan = || {
            let packets = self.pending(coverage, None);
            self.export_packets(&packets).map(|()| packets)
        };
        let (packets, graph) = rayon::join(plan, || self.export_graph());
        graph.and(packets)
    }

    fn export_graph(&self) -> anyhow::Result<()> {
        let graphs = Graphs {
            imports: Lazy(|| self.edges(true)),
            calls: [],
            references: Lazy(|| self.edges(false)),
            routes: plan::routes(&self.inventory, &self.site.root),
        };
        files::write_json_rows(&self.site.artifacts.graph(), &GraphBundle { graphs })
    }

    fn export_packets(&self, packets: &[Packet]) -> anyhow::Result<()> {
        let (artifacts, inventory) = (&self.site.artifacts, &self.inventory);
        let write_tasks_and_metrics = || {
            let tasks = Lazy(|| packets.iter().flat_map(Packet::tasks));
            files::write_json(&artifacts.tasks(), &tasks)?;
            let metrics = plan::metrics(packets, inventory, self.packet_limits());
            files::write_json(&artifacts.plan_metrics(), &metrics)
        };
        let write_packets = || {
            let describe = |packet| plan::describe(packet, inventory, &self.site.root);
            files::write_json(&artifacts.packets(), &Lazy(|| packets.iter().map(describe)))
        };
        let (tasks, packets) = rayon::join(write_tasks_and_metrics, write_packets);
        tasks.and(packets)
    }

    fn edges(&self, imports: bool) -> impl Iterator<Item = GraphEdge<'_>> {
        let inventory = &self.inventory;
        (0..).map(FileId).zip(&inventory.files).flat_map(move |(id, from)| {
            let edges = inventory.graph.outgoing(id).iter();
            edges.filter(move |edge| (edge.kind == EdgeKind::Import) == imports).filter_map(
                |edge| {
                    let (to, kind) = (&inventory.get(edge.other)?.path, edge.kind);
                    Some(GraphEdge { from: &from.path, to, kind, confidence: kind.confidence() })
                },
            )
        })
    }
}
