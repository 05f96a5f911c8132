//! How much each pair of files gains from being read together.

use rayon::prelude::*;

use super::node::Node;
use crate::contract::Priority;
use crate::source::{Edge, EdgeKind, FileId, Inventory};

/// The weight of an ordinary import.
const FULL: u32 = 64;

#[derive(Debug, Clone, Copy)]
pub struct Affinity {
    /// An index into the files that are being packed.
    pub other: u32,
    pub weight: u32,
}

/// The affinities of each node, in both directions.
pub fn between(nodes: &[Node], inventory: &Inventory) -> Vec<Vec<Affinity>> {
    let mut places = vec![None; inventory.files.len()];
    for (place, node) in (0..).zip(nodes) {
        if let Some(FileId(id)) = node.id {
            places[id as usize] = Some(place);
        }
    }
    let place_of = |edge: &Edge| Some((places.get(edge.other.0 as usize).copied()??, edge.kind));
    let affinities_of = |node: &Node| {
        let Some(id) = node.id else { return Vec::new() };
        let (uses, users) = (inventory.graph.outgoing(id), inventory.graph.incoming(id));
        let uses = uses.iter().filter_map(place_of);
        let uses = uses.map(|(other, kind)| (other, weight(node, &nodes[other as usize], kind)));
        let users = users.iter().filter_map(place_of);
        let users = users.map(|(other, kind)| (other, weight(&nodes[other as usize], node, kind)));
        let weighted = uses.chain(users).filter(|&(_, weight)| weight > 0);
        weighted.map(|(other, weight)| Affinity { other, weight }).collect()
    };
    nodes.par_iter().map(affinities_of).collect()
}

fn weight(user: &Node, used: &Node, kind: EdgeKind) -> u32 {
    let weight = match (user.risk.priority, used.risk.priority) {
        // Tests stay apart from risky code, or the strongest model would be paid to read them.
        (Priority::Low, Priority::High) | (Priority::High, Priority::Low) => 0,
        (Priority::Low, Priority::Medium) if kind == EdgeKind::Test => FULL / 2,
        (Priority::Low, Priority::Medium) => FULL / 4,
        _ => FULL,
    };
    // Using a hub says little about a file, unless they are of the same module.
    match used.is_hub {
        false => weight,
        true if user.folder() == used.folder() => weight / 2,
        true => 0,
    }
}
