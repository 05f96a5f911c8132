//! Exports a plan. The lists are serialized as they are made, since they can be very long.

use std::io::Write;
use std::path::Path;

use serde::Serialize;

use super::Scope;
use crate::plan::{self, Packet};
use crate::support::files;
use crate::support::json::Lazy;

pub fn export_plan(scope: &Scope, packets: &[Packet]) -> anyhow::Result<()> {
    match super::passes::brief(scope) {
        "" => files::remove(&scope.layout.artifacts.brief())?,
        brief => {
            files::write_atomic(&scope.layout.artifacts.brief(), format!("{brief}\n").as_bytes())?
        }
    }
    let (graph, packets) = rayon::join(|| export_graph(scope), || export_packets(scope, packets));
    graph.and(packets)
}

fn export_graph(scope: &Scope) -> anyhow::Result<()> {
    let bundle = plan::GraphBundle::of(&scope.inventory, &scope.layout.root);
    export(&scope.layout.artifacts.graph(), bundle)
}

fn export_packets(scope: &Scope, packets: &[Packet]) -> anyhow::Result<()> {
    let (artifacts, inventory) = (&scope.layout.artifacts, &scope.inventory);
    let describe = |packet| plan::describe(packet, inventory, &scope.layout.root);
    let (described, tasks) = rayon::join(
        || export(&artifacts.packets(), Lazy(|| packets.iter().map(describe))),
        || export(&artifacts.tasks(), Lazy(|| packets.iter().flat_map(Packet::tasks))),
    );
    described.and(tasks)?;
    let metrics = plan::metrics(packets, inventory, super::packing::packet_limits(scope));
    files::write_json(&artifacts.plan_metrics(), &metrics)
}

/// Writes JSON without indentation, which would add much to files of this size.
fn export(path: &Path, value: impl Serialize) -> anyhow::Result<()> {
    files::replace(path, |out| {
        serde_json::to_writer(&mut *out, &value)?;
        out.write_all(b"\n")
    })
}
