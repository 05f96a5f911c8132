//! The code outside a packet that its risky files rely on.

use super::code_index::{CodeIndex, Place, is_guard};
use super::{Excerpts, Packet, Task};
use crate::source::{FileKind, Signal, SourceFile};

/// The definitions may take this share of the packet's own source, in percent.
const SHARE: u64 = 15;
/// One guard fits beside the smallest packet.
const LEAST_TOKENS: u64 = 300;

fn is_risky(file: &SourceFile) -> bool {
    file.kind == FileKind::Source
        && file.signals.iter().any(|it| !matches!(it, Signal::Main | Signal::Concurrency))
}

fn budget(packet: &Packet) -> u64 {
    let is_due = packet.task == Task::Review && packet.files.iter().any(|it| is_risky(&it.source));
    if is_due { (packet.source_tokens() * SHARE / 100).max(LEAST_TOKENS) } else { 0 }
}

/// First where its routes are mounted, then its guards and base classes, the templates that it
/// renders, and the sensitive functions that it calls.
pub fn definitions(packet: &Packet, room: u64, index: &CodeIndex) -> Excerpts {
    let mut ranked: Vec<(u8, Place)> = Vec::new();
    for file in packet.files.iter().filter(|it| is_risky(&it.source)) {
        let Some((whole, lines)) = index.whole(&file.source.path).zip(file.lines().pop()) else {
            continue;
        };
        let place = Place { lines, ..whole };
        if file.source.signals.has(Signal::Route) {
            ranked.extend(index.mounts_of(&place).into_iter().map(|it| (0, it)));
        }
        let code = place.code();
        let headers: Vec<_> = code
            .lines()
            .filter(|it| it.contains("class ") || it.trim_start().starts_with('@'))
            .collect();
        for (name, used) in
            index.used_by(&place).into_iter().filter(|(_, it)| !packet.holds(it.path()))
        {
            match is_guard(&name) || headers.iter().any(|it| it.contains(&name)) {
                true => ranked.push((1, used)),
                false => ranked.extend((used.sensitivity() > 1).then_some((3, used))),
            }
        }
        ranked.extend(index.rendered_by(&place).into_iter().map(|it| (2, it)));
    }
    ranked.retain(|(_, place)| !packet.holds(place.path()));
    ranked.sort_by_key(|(rank, place)| (*rank, place.lines.clone().count()));
    let mut excerpts = Excerpts::within(budget(packet).min(room));
    for (_, place) in ranked {
        excerpts.offer(place.path(), &place.source.text, vec![place.lines.clone()]);
    }
    excerpts
}
