//! A partition of the files, and the steps that improve it. No step makes a group exceed the limits.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, VecDeque};
use std::mem;

use foldhash::fast::RandomState;

use super::affinities::Affinity;
use super::size::{PacketLimits, Size};

/// A leftover group chooses among this many open packets. More would fill packets better, but with
/// files from further apart.
const OPEN_PACKETS: usize = 32;
/// Below this mean load, groups are broken up to save packets.
const WELL_FILLED: f64 = 0.75;

#[derive(Clone, Default)]
struct Group {
    members: Vec<usize>,
    size: Size,
}

#[derive(Clone)]
pub struct Groups<'a> {
    sizes: &'a [Size],
    affinities: &'a [Vec<Affinity>],
    limits: PacketLimits,
    groups: Vec<Group>,
    group_of: Vec<usize>,
}

impl<'a> Groups<'a> {
    /// Starts with one group for each file. Files that are near in the repository must be near in `sizes`.
    pub fn new(sizes: &'a [Size], affinities: &'a [Vec<Affinity>], limits: PacketLimits) -> Self {
        let alone = |(file, &size)| Group { members: vec![file], size };
        let groups = sizes.iter().enumerate().map(alone).collect();
        Self { sizes, affinities, limits, groups, group_of: (0..sizes.len()).collect() }
    }

    pub fn into_members(self) -> impl Iterator<Item = Vec<usize>> {
        self.groups.into_iter().map(|group| group.members).filter(|members| !members.is_empty())
    }

    /// Merges the two groups with the most affinity for their size, until no related groups fit
    /// together. A score is checked only when it reaches the top of the heap, which saves updates.
    pub fn merge_related(&mut self) {
        let entry = |group| Some((self.best_partner(group)?.0, Reverse(group)));
        let mut heap: BinaryHeap<_> = (0..self.groups.len()).filter_map(entry).collect();
        while let Some((promised, Reverse(group))) = heap.pop() {
            let Some((score, partner)) = self.best_partner(group) else { continue };
            if score >= promised {
                self.merge(partner, group);
            }
            heap.push((score, Reverse(group)));
        }
    }

    fn best_partner(&self, group: usize) -> Option<(u64, usize)> {
        let Group { members, size } = &self.groups[group];
        let load = size.load(self.limits);
        let related = self.weights_by_group(members).into_iter();
        let partners = related.filter(|&(it, _)| it != group && self.has_room(it, *size));
        let scored = partners.map(|(other, weight)| {
            let loads = load * self.groups[other].size.load(self.limits);
            // Positive floats are ordered like their bits.
            ((f64::from(weight) / loads.sqrt()).to_bits(), other)
        });
        scored.max_by_key(|&(score, other)| (score, Reverse(other.abs_diff(group)), other))
    }

    /// Moves each file to the group with which it has the most affinity, if that group has room.
    pub fn move_single_files(&mut self) {
        for file in 0..self.sizes.len() {
            let weights = self.weights_by_group(&[file]);
            let current = weights.get(&self.group_of[file]).copied().unwrap_or(0);
            let better = weights.into_iter().filter(|&(group, weight)| {
                weight > current && self.has_room(group, self.sizes[file])
            });
            if let Some((group, _)) = better.max_by_key(|&(group, weight)| (weight, group)) {
                self.transfer(file, group);
            }
        }
    }

    /// Adds up the affinity of `files` with each group.
    fn weights_by_group(&self, files: &[usize]) -> HashMap<usize, u32, RandomState> {
        let mut weights = HashMap::default();
        for affinity in files.iter().flat_map(|&file| &self.affinities[file]) {
            *weights.entry(self.group_of[affinity.other as usize]).or_default() += affinity.weight;
        }
        weights
    }

    /// Packs whole groups that are loaded below `load` with their neighbours, where their files
    /// are of the same `class`.
    pub fn join_neighbours<C: Ord + Copy>(&mut self, load: f64, class: impl Fn(usize) -> C) {
        let class_of = |group: usize| self.groups[group].members.iter().map(|&it| class(it)).max();
        let mut queue: Vec<_> = self.below(load).into_iter().map(|it| (class_of(it), it)).collect();
        queue.sort_by_key(|&(class, _)| class);
        for alike in queue.chunk_by(|a, b| a.0 == b.0) {
            let mut open = VecDeque::new();
            for &(_, group) in alike {
                let size = self.groups[group].size;
                match open.iter().find(|&&other| self.has_room(other, size)) {
                    Some(&other) => self.merge(group, other),
                    None => open.push_back(group),
                }
                if open.len() > OPEN_PACKETS {
                    open.pop_front();
                }
            }
        }
    }

    /// Groups of just over half a packet never fit together. If they leave the plan poorly filled,
    /// moves files from each into the one before it, provided that this saves a packet.
    pub fn top_up(&mut self) {
        let shared = self.groups.iter().filter(|group| group.members.len() > 1);
        if shared.map(|group| group.size.load(self.limits) - WELL_FILLED).sum::<f64>() >= 0.0 {
            return;
        }
        let mut repacked = self.clone();
        let mut queue = self.below(WELL_FILLED).into_iter();
        let Some(mut open) = queue.next() else { return };
        for group in queue {
            for &file in &self.groups[group].members {
                if repacked.has_room(open, self.sizes[file]) {
                    repacked.transfer(file, open);
                }
            }
            if !repacked.groups[group].members.is_empty() {
                open = group;
            }
        }
        if repacked.count() < self.count() {
            *self = repacked;
        }
    }

    fn count(&self) -> usize {
        self.groups.iter().filter(|group| !group.members.is_empty()).count()
    }

    /// The groups that are loaded below `load`, in the order of their first files.
    fn below(&self, load: f64) -> Vec<usize> {
        let light =
            self.groups.iter().enumerate().filter(|(_, it)| it.size.load(self.limits) < load);
        let mut queue: Vec<_> =
            light.filter_map(|(index, it)| Some((it.members.iter().min()?, index))).collect();
        queue.sort_unstable();
        queue.into_iter().map(|(_, index)| index).collect()
    }

    fn has_room(&self, group: usize, size: Size) -> bool {
        (self.groups[group].size + size).fits(self.limits)
    }

    fn merge(&mut self, from: usize, into: usize) {
        for file in mem::take(&mut self.groups[from]).members {
            self.add(file, into);
        }
    }

    fn transfer(&mut self, file: usize, into: usize) {
        let home = &mut self.groups[self.group_of[file]];
        home.members.retain(|&member| member != file);
        home.size = home.size - self.sizes[file];
        self.add(file, into);
    }

    fn add(&mut self, file: usize, into: usize) {
        let group = &mut self.groups[into];
        group.members.push(file);
        group.size = group.size + self.sizes[file];
        self.group_of[file] = into;
    }
}
