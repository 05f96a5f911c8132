//! Packs the files that are still to be reviewed.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;

use rayon::prelude::*;
use strum::VariantArray;

use super::Scope;
use super::edits::{self, Earlier};
use crate::contract::Tier;
use crate::findings::Files;
use crate::plan::{self, Packet, PacketFile, PacketLimits, ReviewerKind};
use crate::source::{Language, SourceFile};
use crate::store::{Coverage, Failure, Failures, TrackRecord};

/// A file that has been set aside in this many runs is not paid for again until it changes.
pub(super) const RUNS_BEFORE_GIVING_UP: u32 = 2;

/// Recall falls as prompts grow, so a part has no more tokens than this, whatever the context.
const LARGEST_PART: u64 = 50_000;

/// The packets for what `coverage` lacks, less the files whose failure `is_final`.
pub(super) fn pending(
    scope: &Scope,
    earlier: Option<Earlier>,
    coverage: &Coverage,
    failures: &Failures,
    is_final: impl Fn(&Failure) -> bool + Sync,
) -> anyhow::Result<Vec<Packet>> {
    let packets = undivided(scope, earlier, coverage, failures, is_final)?;
    Ok(packets.into_iter().flat_map(|packet| in_parts(scope, coverage, packet)).collect())
}

/// As [`pending`], but with each file in one packet, however large it is.
pub(super) fn undivided(
    scope: &Scope,
    earlier: Option<Earlier>,
    coverage: &Coverage,
    failures: &Failures,
    is_final: impl Fn(&Failure) -> bool + Sync,
) -> anyhow::Result<Vec<Packet>> {
    let wanted = scope.par_files().filter(|file| !failures.of(file).is_some_and(&is_final));
    let files = wanted.filter_map(|file| {
        let lenses = coverage.missing(file, &scope.lenses_of(scope.kind, file));
        (!lenses.is_empty()).then(|| PacketFile::whole(file.clone(), lenses))
    });
    let mut files: Vec<_> = files.collect();
    if scope.kind == ReviewerKind::Model {
        edits::show_as_changes(scope, earlier, &mut files)?;
    }
    // A review holds for the same content under any name.
    let mut seen = HashSet::new();
    files.retain(|PacketFile { source, lenses, view }| {
        let base = view.edit().map(|edit| edit.extent.base);
        seen.insert((
            source.hash,
            base,
            source.kind,
            Language::of(&source.path, ""),
            lenses.clone(),
        ))
    });
    let (changes, whole) = files.into_iter().partition(|file| file.view.edit().is_some());
    Ok([changes, whole].into_iter().flat_map(|files| pack(scope, files, failures)).collect())
}

fn pack(scope: &Scope, mut files: Vec<PacketFile>, failures: &Failures) -> Vec<Packet> {
    let (limits, failed) = (packet_limits(scope), pack_failed(scope, &mut files, failures));
    let mut packets = plan::pack(files, &scope.inventory, limits);
    packets.extend(failed);
    // A packet's tier is known only now, and a lane for that tier may have less room.
    let room = |tier| scope.lanes.prompt_tokens(tier);
    let tokens = Tier::VARIANTS.iter().copied().map(room).min().unwrap_or(limits.tokens);
    if tokens < limits.tokens {
        let overflows =
            |it: &mut Packet| it.files.len() > 1 && it.estimated_tokens() > room(it.tier());
        let loose = packets.extract_if(.., overflows).flat_map(|it| it.files).collect();
        packets.extend(plan::pack(loose, &scope.inventory, PacketLimits { tokens, ..limits }));
    }
    packets
}

/// A file that no prompt holds, or whose review was begun in parts, goes in parts.
fn in_parts(scope: &Scope, coverage: &Coverage, packet: Packet) -> Vec<Packet> {
    let [file] = &packet.files[..] else { return vec![packet] };
    let gaps = coverage.gaps(&file.source, &file.lenses);
    let is_divided = match file.view.edit() {
        Some(_) => scope.lanes.cannot_hold(&packet) || packet.source_tokens() > LARGEST_PART,
        // A host reads a large file for itself.
        None => {
            !scope.lanes.is_hosted && (gaps != file.lines() || scope.lanes.cannot_hold(&packet))
        }
    };
    let Some(text) = is_divided.then(|| scope.tree.text(&file.source.path)).flatten() else {
        return vec![packet];
    };
    // The rest of the context is for the instructions, the anchors and what tools return.
    let limit = (scope.lanes.prompt_tokens(packet.tier()) / 2).min(LARGEST_PART);
    packet.in_parts(&text, gaps, limit)
}

pub(super) fn is_given_up(failure: &Failure) -> bool {
    failure.runs >= RUNS_BEFORE_GIVING_UP
}

pub(super) fn packet_limits(scope: &Scope) -> PacketLimits {
    let lines = scope.settings.packet_target_lines;
    PacketLimits { lines, tokens: scope.lanes.prompt_tokens(Tier::Deep) }
}

/// The files in scope that are too large for one prompt.
pub fn read_in_parts(scope: &Scope) -> Vec<&str> {
    let is_too_large = |file: &&Arc<SourceFile>| {
        let alone = || Packet::new(vec![PacketFile::whole((*file).clone(), Vec::new())]);
        let is_long = file.lines > scope.settings.packet_target_lines || file.bytes > 50_000;
        scope.kind == ReviewerKind::Model
            && scope.change.is_none()
            && is_long
            && scope.lanes.cannot_hold(&alone())
    };
    scope.reviewed_files().filter(is_too_large).map(|file| file.path.as_str()).collect()
}

/// Takes the files that have failed before out of `files`, so that they hold up no other. A suspect
/// goes alone. The others may only have shared a packet with one, so theirs are halved for each failed run.
fn pack_failed(scope: &Scope, files: &mut Vec<PacketFile>, failures: &Failures) -> Vec<Packet> {
    let record = |file: &PacketFile| failures.track_record(&file.source);
    let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for file in files.extract_if(.., |file| record(file) != TrackRecord::default()) {
        alike.entry(record(&file)).or_default().push(file);
    }
    let mut packets = Vec::new();
    for (record, files) in alike {
        let halvings = if record.is_suspect { u32::MAX } else { record.failed_runs };
        for packet in plan::pack(files, &scope.inventory, packet_limits(scope)) {
            halve(packet, halvings, &mut packets);
        }
    }
    packets
}

fn halve(packet: Packet, times: u32, parts: &mut Vec<Packet>) {
    match packet.halves().filter(|_| times > 0) {
        Some(halves) => halves.into_iter().for_each(|half| halve(half, times - 1, parts)),
        None => parts.push(packet),
    }
}
