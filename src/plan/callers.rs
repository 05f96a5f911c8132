//! Finds the code that uses what a change has altered, renamed or deleted.

use std::collections::{BTreeMap, BTreeSet};

use regex::Regex;

use super::{Edit, Excerpts, Packet, PacketFile};
use crate::source::{self, FileKind, Inventory, SourceFile};
use crate::support::text;

const LINES_BEFORE: u32 = 3;
const LINES_AFTER: u32 = 4;
/// No budget holds more places than this, so the rest are only counted.
const MAX_PLACES: usize = 100;

/// The callers may take a quarter as much as the changes, and a few always fit.
fn budget(packet: &Packet) -> u64 {
    let has_names = |file: &PacketFile| file.view.edit().is_some_and(|it| !it.names.is_empty());
    if packet.files.iter().any(has_names) { (packet.source_tokens() / 4).max(1000) } else { 0 }
}

/// Each file's first two uses come before any file's third, and the product before its tests.
pub fn callers(
    packet: &Packet,
    room: u64,
    inventory: &Inventory,
    read: impl Fn(&SourceFile) -> Option<String>,
) -> Excerpts {
    let searches = packet.files.iter().filter_map(|file| {
        let edit = file.view.edit()?;
        Some((pattern(&edit.names)?, possible_users(file, edit, inventory)))
    });
    let searches: Vec<_> = searches.collect();
    // Many changed files share their users, so each user is read once for all of them.
    let mut by_user: BTreeMap<&str, (&SourceFile, Vec<_>)> = BTreeMap::new();
    let pairs =
        searches.iter().flat_map(|(pattern, users)| users.iter().map(move |it| (pattern, it)));
    for (rank, (pattern, &user)) in pairs.enumerate() {
        by_user.entry(&user.path).or_insert((user, Vec::new())).1.push((rank, pattern));
    }

    let (mut texts, mut places) = (Vec::new(), Vec::new());
    for (user, patterns) in by_user.into_values() {
        let Some(text) = read(user) else { continue };
        let is_shown =
            |line| packet.files.iter().any(|it| it.source.path == user.path && it.has_line(line));
        let known = places.len();
        for (rank, pattern) in patterns.into_iter().filter(|(_, it)| it.is_match(&text)) {
            let uses = text.lines().zip(1..).filter(|&(code, line)| {
                pattern.is_match(code) && !source::is_comment(code) && !is_shown(line)
            });
            places.extend(uses.enumerate().map(|(nth, (_, line))| {
                (user.kind == FileKind::Test, nth / 2, rank, texts.len(), line)
            }));
        }
        texts.extend((places.len() > known).then_some((&user.path, text)));
    }
    places.sort_unstable();
    let mut excerpts = Excerpts::within(budget(packet).min(room));
    excerpts.left_out = places.len().saturating_sub(MAX_PLACES);
    for &(.., index, line) in places.iter().take(MAX_PLACES) {
        let (path, text) = &texts[index];
        excerpts.offer(path, text, vec![line.saturating_sub(LINES_BEFORE)..=line + LINES_AFTER]);
    }
    excerpts
}

fn pattern(names: &BTreeSet<String>) -> Option<Regex> {
    let choices =
        text::join(names.iter().filter(|it| it.len() > 1).map(|it| regex::escape(it)), "|");
    Regex::new(&format!(r"(?-u:\b)(?:{choices})(?-u:\b)")).ok().filter(|_| !choices.is_empty())
}

/// The graph no longer has the old name of a renamed file, so then any file of its language may use it.
fn possible_users<'a>(
    file: &PacketFile,
    edit: &Edit,
    inventory: &'a Inventory,
) -> Vec<&'a SourceFile> {
    let edges =
        inventory.id_of(&file.source.path).map_or(&[][..], |id| inventory.graph.incoming(id));
    let importers = edges.iter().filter_map(|edge| inventory.get(edge.other));
    let is_near = |other: &&SourceFile| {
        other.language == file.source.language
            && (edit.renamed_from.is_some()
                || other.path.rsplit_once('/').map_or("", |it| it.0) == file.folder())
    };
    let mut seen = BTreeSet::new();
    let near = inventory.files.iter().map(AsRef::as_ref).filter(is_near);
    importers.chain(near).filter(|it| seen.insert(&it.path)).collect()
}
