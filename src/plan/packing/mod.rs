//! Groups files into packets: by the graph first, and what is left by folder.

mod groups;
mod size;
#[cfg(test)]
mod tests;
mod ties;

use std::cmp::Reverse;

use rayon::prelude::*;

use super::risk::{self, Risk};
use super::{Packet, PacketFile};
use crate::source::Inventory;
use groups::Groups;
pub use size::PacketLimits;
pub(super) use size::Size;
use ties::Node;

/// Puts each file in exactly one packet, and the riskiest packets first. A file over the limits
/// gets a packet of its own. `files` may be any part of the inventory, in any order.
pub fn pack(
    mut files: Vec<PacketFile>,
    inventory: &Inventory,
    limits: PacketLimits,
) -> Vec<Packet> {
    files.par_sort_by(|a, b| (a.folder(), &a.source.path).cmp(&(b.folder(), &b.source.path)));
    let sizes: Vec<_> = files.iter().map(Size::of).collect();
    let nodes: Vec<_> = files.into_par_iter().map(|file| node(file, inventory)).collect();
    let ties = ties::between(&nodes, inventory);

    let mut groups = Groups::new(&sizes, &ties, limits);
    groups.merge_related();
    groups.settle();
    // Like joins like, so that one risky file does not take a packet of others to the deep tier.
    groups.join_neighbours(1.0, |file| nodes[file].risk.priority);
    groups.join_neighbours(1.0, |file| risk::is_product(&nodes[file].file.source));
    groups.join_neighbours(0.5, |_| ());
    groups.settle();
    groups.top_up();

    let mut nodes: Vec<_> = nodes.into_iter().map(Some).collect();
    let assemble = |mut members: Vec<usize>| {
        members.sort_unstable();
        packet(members.into_iter().filter_map(|file| nodes[file].take()).collect(), limits)
    };
    let mut packets: Vec<_> = groups.into_members().map(assemble).collect();
    packets.sort_by_cached_key(|packet| Reverse(packet.risks().max()));
    packets
}

fn node(file: PacketFile, inventory: &Inventory) -> Node {
    let id = inventory.id_of(&file.source.path);
    let widely_used = id.is_some_and(|id| risk::is_widely_used(inventory, id));
    Node { risk: Risk::of(&file.source, widely_used), file, id, widely_used }
}

fn packet(nodes: Vec<Node>, limits: PacketLimits) -> Packet {
    let widely_used = nodes.iter().filter(|node| node.widely_used);
    Packet {
        large: nodes.iter().any(|node| !Size::of(&node.file).fits(limits)),
        widely_used: widely_used.map(|node| node.file.source.path.clone()).collect(),
        ..Packet::new(nodes.into_iter().map(|node| node.file).collect())
    }
}
