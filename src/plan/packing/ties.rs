//! How much each pair of files gains from being read together.

use super::size::MAX_FILES;
use crate::contract::Priority;
use crate::plan::PacketFile;
use crate::plan::risk::Risk;
use crate::source::{EdgeKind, FileId, Inventory};

/// The weight of an ordinary import.
const FULL: u32 = 64;

#[derive(Debug, Clone, Copy)]
pub struct Tie {
    /// An index into the files that are being packed.
    pub other: u32,
    pub weight: u32,
}

/// A file that is being packed.
pub struct Node {
    pub file: PacketFile,
    /// `None` for a file that the inventory lacks.
    pub id: Option<FileId>,
    pub widely_used: bool,
    pub risk: Risk,
}

/// The ties of each node, in both directions.
pub fn between(nodes: &[Node], inventory: &Inventory) -> Vec<Vec<Tie>> {
    let mut places = vec![None; inventory.files.len()];
    for (place, node) in (0..).zip(nodes) {
        if let Some(FileId(id)) = node.id {
            places[id as usize] = Some(place);
        }
    }
    let graph = &inventory.graph;
    let edges = |id| graph.outgoing(id).len() + graph.incoming(id).len();
    let mut ties: Vec<_> =
        nodes.iter().map(|it| Vec::with_capacity(it.id.map_or(0, edges))).collect();
    for (from, user) in (0..).zip(nodes) {
        for edge in user.id.map_or(&[][..], |id| inventory.graph.outgoing(id)) {
            let Some(&Some(to)) = places.get(edge.other.0 as usize) else { continue };
            let to_hub = is_hub(edge.other, inventory);
            let weight = weight(user, &nodes[to as usize], edge.kind, to_hub);
            if weight > 0 {
                ties[from as usize].push(Tie { other: to, weight });
                ties[to as usize].push(Tie { other: from, weight });
            }
        }
    }
    ties
}

fn weight(user: &Node, used: &Node, kind: EdgeKind, to_hub: bool) -> u32 {
    let weight = match (user.risk.priority, used.risk.priority) {
        // The strongest model would be paid to read tests.
        (Priority::Low, Priority::High) | (Priority::High, Priority::Low) => 0,
        (Priority::Low, Priority::Medium) if kind == EdgeKind::Test => FULL / 2,
        (Priority::Low, Priority::Medium) => FULL / 4,
        _ => FULL,
    };
    // Using a hub says little about a file, unless they are of the same module.
    match to_hub {
        false => weight,
        true if user.file.folder() == used.file.folder() => weight / 2,
        true => 0,
    }
}

/// A hub is used by more than a quarter of the repository, or by more files than a packet holds.
fn is_hub(file: FileId, inventory: &Inventory) -> bool {
    let most_users = (inventory.files.len() / 4).clamp(12, MAX_FILES as usize);
    inventory.graph.incoming(file).len() > most_users
}
