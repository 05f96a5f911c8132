//! Packets that ask for verdicts: claims in a batch, with an excerpt of every place that they cite.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::code_index::CodeIndex;
use super::edit::{SMALL_FILE, context_of};
use super::ranges::{self, Lines};
use super::view::View;
use super::{Packet, PacketFile, Task};
use crate::contract::Claim;
use crate::source::{Inventory, SymbolKind};

/// Of a long file that is cited with no lines, only this many are shown.
const MAX_UNPLACED_LINES: u32 = 600;

impl Packet {
    /// One task that asks for a verdict on each claim. With each comes the file that keeps its
    /// verdict. Places beyond those and the claims' own are shown while they fit in `limit` tokens.
    pub fn of_claims(
        task: Task,
        claims: &[(&str, Claim)],
        (inventory, index): (&Inventory, &CodeIndex),
        limit: u64,
    ) -> Option<Self> {
        let (_, first) = claims.first()?;
        let own = claims.iter().flat_map(|(home, claim)| {
            [(*home, Some(1..=1)), (&*claim.location.path, claim.location.lines())]
        });
        let further = claims.iter().flat_map(|(_, claim)| &claim.further_locations);
        let mut further: Vec<_> = further.map(|it| (&*it.path, it.lines())).collect();
        // Code that has changed is cited without lines.
        further.sort_by_key(|(_, lines)| lines.is_some());

        let mut shown: BTreeMap<&str, (Vec<Lines>, View)> = BTreeMap::new();
        let places = own.map(|it| (it, true)).chain(further.into_iter().map(|it| (it, false)));
        for ((path, lines), is_needed) in places {
            let Some(whole) = index.whole(path) else { continue };
            let (source, mut ranges) =
                (&whole.source, shown.get(path).map(|it| it.0.clone()).unwrap_or_default());
            match lines.filter(|_| source.file.lines > SMALL_FILE) {
                None => ranges.push(1..=MAX_UNPLACED_LINES),
                Some(lines) => {
                    let imports =
                        source.symbols().iter().filter(|it| it.kind == SymbolKind::Import);
                    ranges.extend(imports.take(20).map(|it| it.line..=it.line));
                    ranges.extend(context_of(source.symbols(), *lines.start()));
                    ranges.push(
                        *lines.start()
                            ..=(*lines.end()).min(lines.start().saturating_add(SMALL_FILE)),
                    );
                }
            }
            let ranges = ranges::joined(ranges, source.file.lines);
            let view = View::slice(&source.text, ranges.clone(), None);
            let others =
                shown.iter().filter(|(other, _)| **other != path).map(|(_, (_, view))| view);
            let tokens: u64 = others
                .chain([&view])
                .map(|it| if let View::Slice { tokens, .. } = it { *tokens } else { 0 })
                .sum();
            if is_needed || tokens <= limit {
                shown.insert(path, (ranges, view));
            }
        }
        let file = |(path, (ranges, view)): (&str, (Vec<Lines>, View))| {
            let source = Arc::clone(inventory.shared(path)?);
            let view = if ranges == [1..=source.lines] { View::Whole } else { view };
            Some(PacketFile { source, lenses: vec![first.lens.clone()], view })
        };
        let mut files: Vec<_> = shown.into_iter().filter_map(file).collect();
        files.sort_by_key(|file| claims.iter().all(|(home, _)| *home != file.source.path));
        let homes =
            claims.iter().map(|(home, claim)| (claim.id.clone(), (*home).to_owned())).collect();
        let packet = Self { task, homes, ..Self::new(files) };
        packet.with_claims(claims.iter().map(|(_, claim)| claim.clone()).collect())
    }

    /// The same batch with the claims that `keep` accepts, if there are any.
    pub fn keeping_claims(&self, mut keep: impl FnMut(&Claim) -> bool) -> Option<Self> {
        self.with_claims(self.claims.iter().filter(|claim| keep(claim)).cloned().collect())
    }

    /// The same files, for these claims.
    pub(super) fn with_claims(&self, claims: Vec<Claim>) -> Option<Self> {
        let verb = if self.task == Task::Recheck { "recheck" } else { "verify" };
        let id = format!("{verb}-{}-{}", Self::new(self.files.clone()).id, claims.first()?.id);
        Some(Self { id, claims, ..self.clone() }).filter(|it| !it.files.is_empty())
    }

    /// The file that keeps the verdict on `claim`.
    pub fn home_of(&self, claim: &Claim) -> Option<&PacketFile> {
        let path = self.homes.get(&claim.id).unwrap_or(&claim.location.path);
        self.files.iter().find(|file| file.source.path == *path)
    }
}
