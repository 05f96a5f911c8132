//! A partition of the files, and the steps that improve it. No step makes a group exceed the limits.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::mem;
use std::ops::Range;

use rayon::prelude::*;

use super::size::{PacketLimits, Size};
use super::ties::Tie;

/// How many unfinished packets a leftover may choose from. More would be fuller, and less local.
const OPEN_PACKETS: usize = 32;
/// Below this mean load, groups are broken up to save packets.
const WELL_FILLED: f64 = 0.75;
/// Few, since a stretch may be one file or thousands.
const STRETCHES_A_JOB: usize = 4;

#[derive(Clone, Default)]
struct Group {
    members: Vec<usize>,
    size: Size,
}

#[derive(Clone)]
pub struct Groups<'a> {
    sizes: &'a [Size],
    ties: &'a [Vec<Tie>],
    limits: PacketLimits,
    groups: Vec<Group>,
    group_of: Vec<usize>,
}

/// The weight of the ties from some files to each group. It is reused, to spare allocations.
struct Pull {
    weights: Vec<u32>,
    groups: Vec<usize>,
}

impl Pull {
    fn new(groups: usize) -> Self {
        Self { weights: vec![0; groups], groups: Vec::new() }
    }

    fn measure(&mut self, files: &[usize], partition: &Groups) {
        for group in self.groups.drain(..) {
            self.weights[group] = 0;
        }
        for ties in files.iter().map(|&file| &partition.ties[file]) {
            // Each group is written, and kept only if it is new: a branch could not be predicted.
            let mut count = self.groups.len();
            self.groups.resize(count + ties.len(), 0);
            let (groups, weights) = (&mut self.groups[..], &mut self.weights[..]);
            for tie in ties {
                let group = partition.group_of[tie.other as usize];
                groups[count] = group;
                count += usize::from(weights[group] == 0);
                weights[group] = weights[group].saturating_add(tie.weight);
            }
            self.groups.truncate(count);
        }
    }
}

impl<'a> Groups<'a> {
    /// Each file alone. Files that are near in the repository must be near in `sizes`.
    pub fn new(sizes: &'a [Size], ties: &'a [Vec<Tie>], limits: PacketLimits) -> Self {
        let alone = |(file, &size)| Group { members: vec![file], size };
        let groups = sizes.iter().enumerate().map(alone).collect();
        Self { sizes, ties, limits, groups, group_of: (0..sizes.len()).collect() }
    }

    pub fn into_members(self) -> impl Iterator<Item = Vec<usize>> {
        self.groups.into_iter().map(|group| group.members).filter(|members| !members.is_empty())
    }

    /// Merges the two groups that are most tied for their size, until no tied groups fit together,
    /// and then lets them [settle](Self::settle).
    ///
    /// A score is checked only when it reaches the top of the heap, which spares most updates.
    pub fn merge_related(&mut self) {
        // A stretch of files with no tie to the rest is merged by itself, on any core.
        let (mut stretches, mut start, mut reach) = (Vec::new(), 0, 0);
        for (file, ties) in self.ties.iter().enumerate() {
            reach = ties.iter().map(|tie| tie.other as usize).fold(reach, usize::max);
            if reach <= file {
                stretches.push(start..file + 1);
                start = file + 1;
            }
        }
        let stretches = stretches.into_par_iter().with_max_len(STRETCHES_A_JOB);
        self.groups = stretches.flat_map_iter(|files| self.merged(files)).collect();
        for (number, group) in self.groups.iter().enumerate() {
            group.members.iter().for_each(|&file| self.group_of[file] = number);
        }
    }

    /// The groups that a stretch of lone files merges into.
    fn merged(&self, files: Range<usize>) -> Vec<Group> {
        let first = files.start;
        let local = |tie: &Tie| Tie { other: tie.other - first as u32, ..*tie };
        let ties = self.ties[files.clone()].iter().map(|ties| ties.iter().map(local).collect());
        let ties: Vec<_> = ties.collect();
        let mut part = Groups::new(&self.sizes[files], &ties, self.limits);
        part.merge_all();
        part.settle();
        part.groups.retain(|group| !group.members.is_empty());
        part.groups.iter_mut().flat_map(|group| &mut group.members).for_each(|file| *file += first);
        part.groups
    }

    fn merge_all(&mut self) {
        let pull = &mut Pull::new(self.groups.len());
        let entry = |group| Some((self.best_partner(group, pull)?.0, Reverse(group)));
        let mut heap: BinaryHeap<_> = (0..self.groups.len()).filter_map(entry).collect();
        while let Some((promised, Reverse(group))) = heap.pop() {
            let Some((score, partner)) = self.best_partner(group, pull) else { continue };
            if score >= promised {
                self.merge(partner, group);
            }
            heap.push((score, Reverse(group)));
        }
    }

    fn best_partner(&self, group: usize, pull: &mut Pull) -> Option<(u64, usize)> {
        let Group { members, size } = &self.groups[group];
        pull.measure(members, self);
        let load = size.load(self.limits);
        let partners = pull.groups.iter().filter(|&&it| it != group && self.has_room(it, *size));
        let scored = partners.map(|&other| {
            let loads = load * self.groups[other].size.load(self.limits);
            // Positive floats are ordered like their bits.
            ((f64::from(pull.weights[other]) / loads.sqrt()).to_bits(), other)
        });
        scored.max_by_key(|&(score, other)| (score, Reverse(other.abs_diff(group))))
    }

    /// Moves single files to the group that they are most tied to, where it has room.
    pub fn settle(&mut self) {
        let mut pull = Pull::new(self.groups.len());
        for file in 0..self.sizes.len() {
            pull.measure(&[file], self);
            let at_home = pull.weights[self.group_of[file]];
            let better = pull.groups.iter().copied().filter(|&group| {
                pull.weights[group] > at_home && self.has_room(group, self.sizes[file])
            });
            if let Some(group) = better.max_by_key(|&group| pull.weights[group]) {
                self.transfer(file, group);
            }
        }
    }

    /// Packs whole groups that are loaded below `load` with their neighbours, where their files
    /// are of the same `class`.
    pub fn join_neighbours<C: Ord + Copy>(&mut self, load: f64, class: impl Fn(usize) -> C) {
        let class_of = |group: usize| self.groups[group].members.iter().map(|&it| class(it)).max();
        let mut line: Vec<_> = self.below(load).into_iter().map(|it| (class_of(it), it)).collect();
        line.sort_by_key(|&(class, _)| class);
        for alike in line.chunk_by(|a, b| a.0 == b.0) {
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
    /// pours each into the one before it, provided that this saves a packet.
    pub fn top_up(&mut self) {
        let shared = self.groups.iter().filter(|group| group.members.len() > 1);
        if shared.map(|group| group.size.load(self.limits) - WELL_FILLED).sum::<f64>() >= 0.0 {
            return;
        }
        let mut poured = self.clone();
        let mut line = self.below(WELL_FILLED).into_iter();
        let Some(mut open) = line.next() else { return };
        for group in line {
            for &file in &self.groups[group].members {
                if poured.has_room(open, self.sizes[file]) {
                    poured.transfer(file, open);
                }
            }
            if !poured.groups[group].members.is_empty() {
                open = group;
            }
        }
        if poured.count() < self.count() {
            *self = poured;
        }
    }

    fn count(&self) -> usize {
        self.groups.iter().filter(|group| !group.members.is_empty()).count()
    }

    /// The groups that are loaded below `load`, in the order of their first files.
    fn below(&self, load: f64) -> Vec<usize> {
        let light =
            self.groups.iter().enumerate().filter(|(_, it)| it.size.load(self.limits) < load);
        let mut line: Vec<_> =
            light.filter_map(|(index, it)| Some((it.members.iter().min()?, index))).collect();
        line.sort_unstable();
        line.into_iter().map(|(_, index)| index).collect()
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
