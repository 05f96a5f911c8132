//! Groups files into packets: by the graph first, and what is left by folder.

mod affinities;
mod groups;
mod node;
mod size;
#[cfg(test)]
mod tests;

use std::cmp::Reverse;

use rayon::prelude::*;

use super::{Packet, PacketFile};
use crate::source::Inventory;
use groups::Groups;
use node::Node;
pub use size::PacketLimits;
pub(super) use size::Size;

/// Puts each file in exactly one packet, and the riskiest packets first. A file over the limits
/// gets a packet of its own. `files` may be any part of the inventory, in any order.
pub fn pack(files: Vec<PacketFile>, inventory: &Inventory, limits: PacketLimits) -> Vec<Packet> {
    let mut nodes: Vec<_> = files.into_par_iter().map(|it| Node::new(it, inventory)).collect();
    nodes.par_sort_by(|a, b| a.place().cmp(&b.place()));
    let sizes: Vec<_> = nodes.iter().map(|node| node.size).collect();
    let affinities = affinities::between(&nodes, inventory);

    let mut groups = Groups::new(&sizes, &affinities, limits);
    groups.merge_related();
    groups.move_single_files();
    // Files of one priority are joined first, so that one risky file does not take a packet of
    // others to the deep tier.
    groups.join_neighbours(1.0, |file| nodes[file].risk.priority);
    groups.join_neighbours(1.0, |file| nodes[file].is_product);
    groups.join_neighbours(0.5, |_| ());
    groups.move_single_files();
    groups.top_up();

    let mut nodes: Vec<_> = nodes.into_iter().map(Some).collect();
    let assemble = |mut members: Vec<usize>| {
        members.sort_unstable();
        members.into_iter().filter_map(|file| nodes[file].take()).collect()
    };
    let groups: Vec<Vec<Node>> = groups.into_members().map(assemble).collect();
    let mut packets: Vec<_> = groups.into_par_iter().map(|nodes| packet(nodes, limits)).collect();
    packets.par_sort_by_cached_key(|packet| Reverse((packet.priority(), packet.density())));
    packets
}

fn packet(nodes: Vec<Node>, limits: PacketLimits) -> Packet {
    let widely_used = nodes.iter().filter(|node| node.widely_used);
    let widely_used = widely_used.map(|node| node.file.source.path.clone()).collect();
    let large = nodes.iter().any(|node| !node.size.fits(limits));
    let mut files: Vec<_> = nodes.into_iter().map(|node| node.file).collect();
    // `collect` reuses the allocation of the nodes, which is far larger.
    files.shrink_to_fit();
    Packet { large, widely_used, ..Packet::new(files) }
}
