//! Exports a plan. The lists are written as they are made, as they can be very long.

use std::io::{self, Write};

use rayon::prelude::*;

use super::Audit;
use crate::plan::{self, Packet};
use crate::source::{EdgeKind, FileId, Inventory};
use crate::store::{Coverage, Store};
use crate::support::files;
use crate::support::json::Lazy;

impl Audit {
    pub fn export_plan(&self, packets: &[Packet]) -> anyhow::Result<()> {
        let (graph, packets) = rayon::join(|| self.export_graph(), || self.export_packets(packets));
        graph.and(packets)
    }

    /// Packs what is pending and exports it. Packing takes one core, so the graph is written meanwhile.
    pub fn plan_and_export(
        &self,
        coverage: &Coverage,
        store: Option<&mut Store>,
    ) -> anyhow::Result<Vec<Packet>> {
        let plan = || {
            let mut packets = self.pending(coverage, None);
            store.into_iter().try_for_each(|store| self.attach_leads(store, &mut packets))?;
            self.export_packets(&packets).map(|()| packets)
        };
        let (packets, graph) = rayon::join(plan, || self.export_graph());
        graph.and(packets)
    }

    /// `calls` is always empty: files are scanned, not parsed.
    fn export_graph(&self) -> anyhow::Result<()> {
        let inventory = &self.inventory;
        let routes = plan::routes(inventory, &self.site.root);
        let paths = inventory.files.par_iter().map(|file| serde_json::to_vec(&file.path));
        let edges = Edges { inventory, paths: paths.collect::<Result<_, _>>()? };
        files::replace(&self.site.artifacts.graph(), |out| {
            out.write_all(br#"{"graphs":{"imports":"#)?;
            edges.write(out, &[EdgeKind::Import])?;
            out.write_all(br#","calls":[],"references":"#)?;
            edges.write(out, &[EdgeKind::Reference, EdgeKind::Test])?;
            out.write_all(br#","routes":"#)?;
            write_rows(out, routes, |out, route| Ok(serde_json::to_writer(out, &route)?))?;
            out.write_all(b"}}\n")
        })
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
}

/// Each path is in many edges, so it is turned into JSON once.
struct Edges<'a> {
    inventory: &'a Inventory,
    paths: Vec<Vec<u8>>,
}

impl Edges<'_> {
    fn write(&self, out: &mut impl Write, kinds: &[EdgeKind]) -> io::Result<()> {
        let ending = |kind: &EdgeKind| {
            (*kind, format!(r#","kind":"{kind}","confidence":{}}}"#, kind.confidence()))
        };
        let endings = &kinds.iter().map(ending).collect::<Vec<_>>();
        let rows = (0..).map(FileId).zip(&self.paths).flat_map(|(id, from)| {
            self.inventory.graph.outgoing(id).iter().filter_map(move |edge| {
                let (_, ending) = endings.iter().find(|(kind, _)| *kind == edge.kind)?;
                Some((from, self.paths.get(edge.other.0 as usize)?, ending))
            })
        });
        write_rows(out, rows, |out, (from, to, ending)| {
            out.write_all(br#"{"from":"#)?;
            out.write_all(from)?;
            out.write_all(br#","to":"#)?;
            out.write_all(to)?;
            out.write_all(ending.as_bytes())
        })
    }
}

/// A JSON list in which each item begins a line.
fn write_rows<W: Write, T>(
    out: &mut W,
    rows: impl IntoIterator<Item = T>,
    write: impl Fn(&mut W, T) -> io::Result<()>,
) -> io::Result<()> {
    out.write_all(b"[")?;
    for (number, row) in rows.into_iter().enumerate() {
        out.write_all(if number == 0 { b"\n" } else { b",\n" })?;
        write(out, row)?;
    }
    out.write_all(b"]")
}
