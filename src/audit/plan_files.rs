//! Exports a plan. The lists are written as they are made, as they can be very long.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use rayon::prelude::*;
use serde::Serialize;

use super::Scope;
use crate::plan::{self, Packet};
use crate::source::{EdgeKind, FileId, Inventory};
use crate::store::{Coverage, Store};
use crate::support::files;

/// Enough to keep the cores busy, and few enough to take little memory.
const PACKETS_A_BATCH: usize = 128;
/// Most rows fit, and so are not copied as they grow.
const ROW_BYTES: usize = 6 << 10;

impl Scope {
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
            let failures = store.as_ref().map(|it| it.failures(self.lens_versions.kind));
            let mut packets =
                self.pending(coverage, &failures.transpose()?.unwrap_or_default(), None);
            store.into_iter().try_for_each(|store| self.attach_leads(store, &mut packets))?;
            self.export_packets(&packets).map(|()| packets)
        };
        let (packets, graph) = rayon::join(plan, || self.export_graph());
        graph.and(packets)
    }

    /// `calls` is always empty: files are scanned, not parsed.
    fn export_graph(&self) -> anyhow::Result<()> {
        let inventory = &self.inventory;
        let routes = plan::routes(inventory, &self.layout.root);
        let paths = inventory.files.par_iter().map(|file| serde_json::to_vec(&file.path));
        let edges = Edges { inventory, paths: paths.collect::<Result<_, _>>()? };
        export(&self.layout.artifacts.graph(), |out| {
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
        let (artifacts, inventory) = (&self.layout.artifacts, &self.inventory);
        let describe = |packet: &Packet| [plan::describe(packet, inventory, &self.layout.root)];
        // While one list is being written, the other core makes rows for the other.
        let write_lists = || {
            rayon::join(
                || write_list(&artifacts.packets(), packets, describe),
                || write_list(&artifacts.tasks(), packets, Packet::tasks),
            )
        };
        let measure = || plan::metrics(packets, inventory, self.packet_limits());
        let ((described, tasks), metrics) = rayon::join(write_lists, measure);
        tasks.and(described).and_then(|()| files::write_json(&artifacts.plan_metrics(), &metrics))
    }
}

/// As [`files::replace`], but the old file goes first. ext4 waits for the disk when one file is
/// renamed over another, and a plan that a power cut spoils is simply made again.
fn export(
    path: &Path,
    fill: impl FnOnce(&mut BufWriter<&mut File>) -> io::Result<()>,
) -> anyhow::Result<()> {
    files::replace(path, |out| {
        fill(out)?;
        out.flush()?;
        let _ = fs::remove_file(path);
        Ok(())
    })
}

/// The `items` of each packet as one list, turned into JSON on every core.
fn write_list<Items: IntoIterator<Item: Serialize>>(
    path: &Path,
    packets: &[Packet],
    items: impl Fn(&Packet) -> Items + Sync,
) -> anyhow::Result<()> {
    let row = |item| {
        let mut row = Vec::with_capacity(ROW_BYTES);
        serde_json::to_writer(&mut row, &item).map(|()| row)
    };
    let rows_of = |packet| items(packet).into_iter().map(row);
    let batches = packets.chunks(PACKETS_A_BATCH);
    let rows = batches.flat_map(|it| it.par_iter().flat_map_iter(rows_of).collect::<Vec<_>>());
    export(path, |out| {
        write_rows(out, rows, |out, row| out.write_all(&row?))?;
        out.write_all(b"\n")
    })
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
