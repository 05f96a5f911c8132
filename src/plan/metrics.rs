//! Figures by which a plan can be judged. The same plan gives the same figures.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Serialize;

use super::description::{Cohesion, ratio};
use super::packing::Size;
use super::{Packet, PacketFile, PacketLimits};
use crate::contract::{Lens, Priority, Tier};
use crate::source::{EdgeKind, FileId, Inventory};

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct PlanMetrics {
    pub task_count: usize,
    pub packet_count: usize,
    /// The launches that are saved by sending a packet's tasks together.
    pub estimated_agent_reduction: usize,
    pub estimated_agent_reduction_ratio: f64,
    pub unique_file_count: usize,
    pub task_file_reference_count: usize,
    /// Tasks name a file once for each lens, though its source is sent once.
    pub repeated_file_reference_count: usize,
    pub repeated_line_reference_count: u64,
    pub total_task_lines: u64,
    pub total_packet_lines: u64,
    pub min_task_lines: u64,
    pub max_task_lines: u64,
    pub average_task_lines: f64,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub largest_task_id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub largest_packet_id: Option<String>,
    pub lens_task_counts: BTreeMap<Lens, usize>,
    pub priority_task_counts: BTreeMap<Priority, usize>,
    pub estimated_tokens: u64,
    pub tiers: BTreeMap<Tier, TierShare>,
    pub packet_quality: PacketQuality,
    pub packet_size: PacketSize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, JsonSchema)]
pub struct TierShare {
    pub packets: usize,
    pub estimated_tokens: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct PacketQuality {
    /// Over the packets of several files: the share taken of the limit on lines or on tokens.
    pub mean_fill: f64,
    pub average_cohesion_score: f64,
    pub unexplained_file_count: usize,
    pub import_edges: EdgeShare,
    /// Imports, references and links from tests.
    pub all_edges: EdgeShare,
}

/// How many of the edges between planned files stay inside a packet.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct EdgeShare {
    pub count: usize,
    pub share_inside: f64,
    /// The same, had packets been filled one after the other in the order of the paths.
    pub share_inside_in_path_order: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, JsonSchema)]
pub struct PacketSize {
    pub single_task_packets: usize,
    pub multi_task_packets: usize,
    pub large_file_packets: usize,
    pub max_tasks_per_packet: usize,
    pub max_files_per_packet: usize,
}

/// `limits` are those that `packets` were packed with.
pub fn metrics(packets: &[Packet], inventory: &Inventory, limits: PacketLimits) -> PlanMetrics {
    let (mut lens_task_counts, mut priority_task_counts) = (BTreeMap::new(), BTreeMap::new());
    let mut tiers = BTreeMap::<_, TierShare>::new();
    let mut tasks = Vec::new();
    for packet in packets {
        let lenses = packet.lenses();
        *priority_task_counts.entry(packet.priority()).or_default() += lenses.len();
        for lens in lenses {
            *lens_task_counts.entry(lens.clone()).or_default() += 1;
            let files = packet.files.iter().filter(|file| file.lenses.contains(lens));
            tasks.push((files.map(|it| u64::from(it.source.lines)).sum::<u64>(), packet, lens));
        }
        let tier = tiers.entry(packet.tier()).or_default();
        tier.packets += 1;
        tier.estimated_tokens += packet.estimated_tokens();
    }
    let files = || packets.iter().flat_map(|packet| &packet.files);
    let task_lines = || tasks.iter().map(|&(lines, ..)| lines);
    let references: usize = files().map(|file| file.lenses.len()).sum();
    let total_task_lines: u64 = task_lines().sum();
    let total_packet_lines = packets.iter().map(Packet::lines).sum();
    let reduction = tasks.len().saturating_sub(packets.len());
    let largest_task = tasks.iter().max_by_key(|(lines, ..)| lines);
    PlanMetrics {
        task_count: tasks.len(),
        packet_count: packets.len(),
        estimated_agent_reduction: reduction,
        estimated_agent_reduction_ratio: ratio(reduction as f64, tasks.len()),
        unique_file_count: files().count(),
        task_file_reference_count: references,
        repeated_file_reference_count: references.saturating_sub(files().count()),
        repeated_line_reference_count: total_task_lines.saturating_sub(total_packet_lines),
        total_task_lines,
        total_packet_lines,
        min_task_lines: task_lines().min().unwrap_or_default(),
        max_task_lines: task_lines().max().unwrap_or_default(),
        average_task_lines: ratio(total_task_lines as f64, tasks.len()),
        largest_task_id: largest_task.map(|(_, packet, lens)| packet.task_id(lens)),
        largest_packet_id: packets.iter().max_by_key(|it| it.lines()).map(|it| it.id.clone()),
        lens_task_counts,
        priority_task_counts,
        estimated_tokens: tiers.values().map(|tier| tier.estimated_tokens).sum(),
        tiers,
        packet_quality: quality(packets, inventory, limits),
        packet_size: size(packets),
    }
}

fn size(packets: &[Packet]) -> PacketSize {
    let tasks: Vec<_> = packets.iter().map(|packet| packet.lenses().len()).collect();
    PacketSize {
        single_task_packets: tasks.iter().filter(|&&count| count == 1).count(),
        multi_task_packets: tasks.iter().filter(|&&count| count > 1).count(),
        large_file_packets: packets.iter().filter(|packet| packet.is_large()).count(),
        max_tasks_per_packet: tasks.into_iter().max().unwrap_or_default(),
        max_files_per_packet: packets.iter().map(|it| it.files.len()).max().unwrap_or_default(),
    }
}

fn quality(packets: &[Packet], inventory: &Inventory, limits: PacketLimits) -> PacketQuality {
    let shared = || packets.iter().filter(|packet| packet.files.len() > 1);
    let fill = |packet: &Packet| packet.files.iter().map(Size::of).sum::<Size>().fill(limits);
    let places = places(packets, inventory, limits);
    let unlinked = |it: &Packet| Cohesion { files: it.files.len(), linked: 0, edges: 0 };
    let mut each: Vec<_> = packets.iter().map(unlinked).collect();
    let mut is_linked = vec![false; places.len()];
    let (mut imports, mut all) = (EdgeTally::default(), EdgeTally::default());
    for (id, from) in (0..).zip(&places) {
        let Some(from) = from else { continue };
        for edge in inventory.graph.outgoing(FileId(id)) {
            let Some(Some(to)) = places.get(edge.other.0 as usize) else { continue };
            all.add(from, to);
            if edge.kind == EdgeKind::Import {
                imports.add(from, to);
            }
            if from.planned == to.planned {
                each[from.planned].edges += 1;
                (is_linked[id as usize], is_linked[edge.other.0 as usize]) = (true, true);
            }
        }
    }
    let linked = places.iter().zip(is_linked).filter_map(|(place, is)| place.filter(|_| is));
    linked.for_each(|place| each[place.planned].linked += 1);
    PacketQuality {
        mean_fill: ratio(shared().map(fill).sum(), shared().count()),
        average_cohesion_score: ratio(each.iter().map(|it| it.score()).sum(), each.len()),
        unexplained_file_count: each.iter().map(|it| it.unexplained_files()).sum(),
        import_edges: imports.share(),
        all_edges: all.share(),
    }
}

/// The number of a file's packet in the plan, and in path order.
#[derive(Clone, Copy)]
struct Placement {
    planned: usize,
    in_path_order: usize,
}

/// Returns the placement of each file, by file id. In path order, as in the plan, a large file gets
/// its own packet and does not close the open one.
fn places(
    packets: &[Packet],
    inventory: &Inventory,
    limits: PacketLimits,
) -> Vec<Option<Placement>> {
    let mut planned: Vec<Option<(usize, &PacketFile)>> = vec![None; inventory.files.len()];
    for (number, packet) in packets.iter().enumerate() {
        for file in &packet.files {
            if let Some(FileId(id)) = inventory.id_of(&file.source.path) {
                planned[id as usize] = Some((number, file));
            }
        }
    }
    // A packet is numbered by its first file.
    let mut open: Option<(usize, Size)> = None;
    let place = |(id, entry): (usize, Option<(usize, &PacketFile)>)| {
        let (planned, size) = entry.map(|(number, file)| (number, Size::of(file)))?;
        if !size.fits(limits) {
            return Some(Placement { planned, in_path_order: id });
        }
        let grown = open.map(|(first, held)| (first, held + size));
        let (first, _) = *open.insert(grown.filter(|it| it.1.fits(limits)).unwrap_or((id, size)));
        Some(Placement { planned, in_path_order: first })
    };
    planned.into_iter().enumerate().map(place).collect()
}

#[derive(Default)]
struct EdgeTally {
    count: usize,
    inside: usize,
    inside_in_path_order: usize,
}

impl EdgeTally {
    fn add(&mut self, from: &Placement, to: &Placement) {
        self.count += 1;
        self.inside += usize::from(from.planned == to.planned);
        self.inside_in_path_order += usize::from(from.in_path_order == to.in_path_order);
    }

    fn share(&self) -> EdgeShare {
        EdgeShare {
            count: self.count,
            share_inside: ratio(self.inside as f64, self.count),
            share_inside_in_path_order: ratio(self.inside_in_path_order as f64, self.count),
        }
    }
}
