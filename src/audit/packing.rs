//! Packs the files that are still to be reviewed.

use std::collections::BTreeMap;
use std::sync::Arc;

use rayon::prelude::*;
use strum::VariantArray;

use super::Scope;
use crate::contract::Tier;
use crate::plan::{self, Packet, PacketFile, PacketLimits, ReviewerKind};
use crate::source::SourceFile;
use crate::store::{Coverage, Failure, Failures, TrackRecord};

/// A file that has been set aside in this many runs is not paid for again until it changes.
pub(super) const RUNS_BEFORE_GIVING_UP: u32 = 2;

/// The packets for what `coverage` lacks, less the files whose failure `is_final`.
pub fn pending(
    scope: &Scope,
    coverage: &Coverage,
    failures: &Failures,
    is_final: impl Fn(&Failure) -> bool + Sync,
) -> Vec<Packet> {
    let wanted = scope.par_files().filter(|file| !failures.of(file).is_some_and(&is_final));
    let files = wanted.filter_map(|file| {
        let lenses = coverage.missing(file, &scope.lenses_of(scope.kind, file));
        (!lenses.is_empty()).then(|| PacketFile { source: file.clone(), lenses })
    });
    let (limits, mut files) = (packet_limits(scope), files.collect());
    let failed = pack_failed(scope, &mut files, failures);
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

pub fn is_given_up(failure: &Failure) -> bool {
    failure.runs >= RUNS_BEFORE_GIVING_UP
}

pub(super) fn packet_limits(scope: &Scope) -> PacketLimits {
    let lines = scope.settings.packet_target_lines;
    PacketLimits { lines, tokens: scope.lanes.prompt_tokens(Tier::Deep) }
}

/// The files in scope that are too large for a prompt, of which a model reads only parts.
pub fn read_in_parts(scope: &Scope) -> Vec<&str> {
    let is_too_large = |file: &&Arc<SourceFile>| {
        let alone =
            || Packet::new(vec![PacketFile { source: (*file).clone(), lenses: Vec::new() }]);
        let is_long = file.lines > scope.settings.packet_target_lines || file.bytes > 50_000;
        scope.kind == ReviewerKind::Model && is_long && scope.lanes.cannot_hold(&alone())
    };
    scope.files().filter(is_too_large).map(|file| file.path.as_str()).collect()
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
