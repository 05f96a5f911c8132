//! Packs the files whose reviews have failed in earlier runs, so that they hold up no other.

use std::collections::BTreeMap;

use super::Scope;
use crate::plan::{self, Packet, PacketFile};
use crate::store::{Failures, TrackRecord};

impl Scope {
    /// Takes them out of `files`. One that was set aside goes alone. The others may only have been
    /// in bad company, or met an outage, so their packets are halved once for each such run.
    pub(super) fn pack_failed(
        &self,
        files: &mut Vec<PacketFile>,
        failures: &Failures,
    ) -> Vec<Packet> {
        let record = |file: &PacketFile| failures.track_record(&file.source);
        let mut alike: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for file in files.extract_if(.., |file| record(file) != TrackRecord::default()) {
            alike.entry(record(&file)).or_default().push(file);
        }
        let mut packets = Vec::new();
        for (record, files) in alike {
            let halvings = if record.is_suspect { u32::MAX } else { record.failed_runs };
            for packet in plan::pack(files, &self.inventory, self.packet_limits()) {
                halve(packet, halvings, &mut packets);
            }
        }
        packets
    }
}

fn halve(packet: Packet, times: u32, parts: &mut Vec<Packet>) {
    match packet.halves().filter(|_| times > 0) {
        Some(halves) => halves.into_iter().for_each(|half| halve(half, times - 1, parts)),
        None => parts.push(packet),
    }
}
