//! Entry points with their guards, and the code that leads from them to sensitive calls.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use rayon::prelude::*;

use super::code_index::{CodeIndex, Place, is_guard};
use super::ranges::{self, Lines};
use super::view::View;
use super::{Packet, PacketFile, Task};
use crate::contract::Lens;
use crate::source::{Inventory, SourceFile, Symbol, SymbolKind};

/// A path is followed through this many calls.
const DEPTH: usize = 3;
const MAX_HANDLER_LINES: u32 = 40;

/// What is shown of one file of routes, and of the code that they reach.
pub struct Flow<'a> {
    pub entry: &'a SourceFile,
    places: Vec<Place<'a>>,
    /// It changes with the code that is shown, and with nothing else.
    pub digest: String,
}

impl Flow<'_> {
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        self.places.iter().map(|place| place.path())
    }
}

/// The flows from the routes of `entries`. Beyond its table of routes, each may take its share of `budget` tokens, whatever the
/// others need, so that an edit of one does not change another.
pub fn flows<'a>(entries: &[&'a SourceFile], index: &CodeIndex<'a>, budget: u64) -> Vec<Flow<'a>> {
    // The share is rounded down to a power of two, so that it seldom moves as the repository grows.
    let share = 1 << (budget / entries.len().max(1) as u64).max(512).ilog2();
    entries.par_iter().filter_map(|entry| flow(entry, index, share)).collect()
}

fn flow<'a>(
    entry: &'a SourceFile,
    index: &CodeIndex<'a>,
    mut tokens_left: u64,
) -> Option<Flow<'a>> {
    let whole = index.whole(&entry.path)?;
    let at = |lines| Place { lines, ..whole.clone() };
    let mut routes: Vec<_> = whole
        .source
        .symbols()
        .iter()
        .filter(|it| it.kind == SymbolKind::Route)
        .map(|it| it.line)
        .collect();
    routes.dedup();
    if routes.is_empty() {
        return None;
    }
    let code: Vec<_> = whole.source.text.lines().collect();
    let ends = routes.iter().skip(1).map(|next| next - 1).chain([entry.lines]);
    let handlers: Vec<_> = routes
        .iter()
        .zip(ends)
        .map(|(&line, end)| at(line..=end.min(line + MAX_HANDLER_LINES)))
        .collect();

    let mut table = index.mounts_of(&whole);
    let is_shared_guard =
        |line: &str| ["use(", "Use(", "before_", "middleware"].iter().any(|it| line.contains(it));
    table.extend(
        code.iter().zip(1..).filter(|(it, _)| is_shared_guard(it)).map(|(_, line)| at(line..=line)),
    );
    table.extend(handlers.iter().map(|it| heading(it, &code)));
    let mut paths: Vec<_> = handlers
        .iter()
        .filter_map(|it| path_to_sink(it, index, DEPTH, &mut BTreeSet::new()))
        .collect();
    paths.sort_by_key(|(sensitivity, _)| std::cmp::Reverse(*sensitivity));
    let guards = table.iter().flat_map(|it| index.used_by(it)).filter(|(name, _)| is_guard(name));
    let guards: Vec<_> = guards.map(|(_, place)| vec![place]).collect();

    let key = |place: &Place<'a>| (place.path(), place.lines.clone().into_inner());
    let mut taken: BTreeSet<_> = table.iter().map(key).collect();
    // A table with routes left out would hide the one that lacks its guard, so it is always whole.
    let mut places = table;
    for mut group in paths.into_iter().map(|it| it.1).chain(guards) {
        group.retain(|place| !taken.contains(&key(place)));
        if let Some(left) = tokens_left.checked_sub(group.iter().map(Place::tokens).sum()) {
            tokens_left = left;
            taken.extend(group.iter().map(key));
            places.append(&mut group);
        }
    }
    let mut digest = blake3::Hasher::new();
    for place in &places {
        digest.update(crate::source::code_lines(place.path(), &place.code()).concat().as_bytes());
    }
    Some(Flow { entry, places, digest: digest.finalize().to_hex()[..16].to_owned() })
}

/// The route's line, with its decorators and the signature that follows them. `code` is its file's.
fn heading<'a>(handler: &Place<'a>, code: &[&str]) -> Place<'a> {
    // A comment between two decorators must not hide either of them.
    let belongs = |line: &&&str| Symbol::is_decorator(line) || line.trim_start().starts_with('#');
    let first = *handler.lines.start();
    let (before, rest) = code.split_at_checked(first as usize - 1).unwrap_or_default();
    let above = before.iter().rev().take_while(belongs).count();
    let below = rest.iter().take(handler.lines.clone().count()).take_while(belongs).count();
    Place { lines: first - above as u32..=first + below as u32, ..handler.clone() }
}

/// The most sensitive place in another file that `from` leads to, with the declarations on the way.
fn path_to_sink<'a>(
    from: &Place<'a>,
    index: &CodeIndex<'a>,
    depth: usize,
    visited: &mut BTreeSet<(&'a str, u32)>,
) -> Option<(u32, Vec<Place<'a>>)> {
    let mut next: Vec<_> = index
        .used_by(from)
        .into_iter()
        .map(|(_, place)| place)
        .chain(index.rendered_by(from))
        .collect();
    next.retain(|place| visited.insert((place.path(), *place.lines.start())));
    let onwards = |place: Place<'a>| {
        let further =
            (depth > 1).then(|| path_to_sink(&place, index, depth - 1, visited)).flatten();
        let own = Some(place.sensitivity())
            .filter(|&it| it > 0 && (depth < DEPTH || place.path() != from.path()));
        further
            .into_iter()
            .chain(own.map(|it| (it, vec![place])))
            .max_by_key(|(sensitivity, _)| *sensitivity)
    };
    let (sensitivity, path) =
        next.into_iter().filter_map(onwards).max_by_key(|(sensitivity, _)| *sensitivity)?;
    Some((sensitivity, [vec![from.clone()], path].concat()))
}

/// Packs `flows` into packets of about `limit` tokens.
pub fn flow_packets(flows: &[Flow], inventory: &Inventory, limit: u64) -> Vec<Packet> {
    let mut size = 0;
    let tokens = |flow: &Flow| flow.places.iter().map(Place::tokens).sum::<u64>();
    let fits = |last: &Flow, next: &Flow| {
        size += tokens(last);
        let fits = size + tokens(next) <= limit;
        size = if fits { size } else { 0 };
        fits
    };
    let packet = |flows: &[Flow]| {
        let mut by_path: BTreeMap<_, (&str, Vec<Lines>)> = BTreeMap::new();
        for place in flows.iter().flat_map(|flow| &flow.places) {
            by_path
                .entry(place.path())
                .or_insert((&place.source.text, Vec::new()))
                .1
                .push(place.lines.clone());
        }
        let file = |(path, (text, lines)): (&str, (&str, Vec<Lines>))| {
            let source: Arc<SourceFile> = inventory.shared(path)?.clone();
            let flow = flows.iter().find(|it| it.entry.path == path).map(|it| it.digest.clone());
            let view = View::slice(text, ranges::joined(lines, source.lines), flow);
            Some(PacketFile { source, lenses: vec![Lens::Security], view })
        };
        let packet = Packet::new(by_path.into_iter().filter_map(file).collect());
        Packet { id: format!("flows-{}", packet.id), task: Task::Flows, ..packet }
    };
    flows.chunk_by(fits).map(packet).filter(|it| !it.files.is_empty()).collect()
}
