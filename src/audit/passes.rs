//! The brief and the flows, which add to the review of files.

use std::cmp::Reverse;
use std::collections::HashSet;

use super::{Scope, packing};
use crate::config::Pass;
use crate::contract::{Lens, Tier};
use crate::findings::Files;
use crate::plan::{self, CodeIndex, Flow, Packet, PacketFile, ReviewerKind, is_brief_source};
use crate::provider::Lane;
use crate::source::{self, FileKind, Signal, SourceFile};
use crate::store::Coverage;

/// The flows may take this share of the reviewed source, in percent.
const FLOWS_SHARE: u64 = 20;
const MAX_ENTRY_FILES: usize = 200;
const LARGEST_FLOWS_PACKET: u64 = 20_000;

fn is_on(scope: &Scope, pass: Pass) -> bool {
    let by_default = || scope.lanes.is_hosted || !scope.lanes.all.iter().all(Lane::is_template);
    scope.kind == ReviewerKind::Model
        && scope.settings.passes.as_ref().map_or_else(by_default, |it| it.contains(&pass))
}

/// What every prompt says of the project. It is empty if that pass is off.
pub(super) fn brief(scope: &Scope) -> &str {
    scope.brief.get_or_init(|| write_brief(scope))
}

/// The brief, with its credentials masked. Under `--since`, the change has no say in it.
fn write_brief(scope: &Scope) -> String {
    if !is_on(scope, Pass::Brief) {
        return String::new();
    }
    let is_changed = |path: &str| scope.change.as_ref().is_some_and(|it| it.paths.contains(path));
    let is_allowed = |path: &str| !scope.selection.is_excluded(path);
    let present =
        scope.inventory.readable().filter(|path| is_brief_source(path) && !is_changed(path));
    let present = present.filter_map(|path| {
        Some((path.to_owned(), source::read(&scope.layout.root, path).ok()?.text))
    });
    let at_base = scope
        .change
        .iter()
        .flat_map(|it| &it.documents)
        .map(|it| (it.path.clone(), it.text.clone()));
    let mask = |(path, text): (String, String)| {
        let text = scope.rule_set.mask_source(&path, &text);
        (path, text)
    };
    let mut documents: Vec<_> =
        present.chain(at_base).filter(|(path, _)| is_allowed(path)).map(mask).collect();
    documents.sort_by_key(|(path, _)| {
        (!path.to_lowercase().starts_with("readme"), path.len(), path.clone())
    });
    // The other READMEs are translations.
    documents.dedup_by(|next, _| next.0.to_lowercase().starts_with("readme"));
    plan::brief(&documents, &scope.inventory, |path| is_allowed(path) && !is_changed(path))
}

/// The packets for each flow that `coverage` lacks and that `is_wanted`.
/// A change is shown with its callers instead.
pub(super) fn flows(
    scope: &Scope,
    coverage: &Coverage,
    is_wanted: impl Fn(&Flow) -> bool,
) -> Vec<Packet> {
    let has_lens = |file: &SourceFile| scope.lenses_of(scope.kind, file).contains(&Lens::Security);
    if !is_on(scope, Pass::Flows) || scope.change.is_some() {
        return Vec::new();
    }
    let is_entry = |file: &&SourceFile| {
        file.kind == FileKind::Source && file.signals.has(Signal::Route) && has_lens(file)
    };
    let mut entries: Vec<_> = scope.files().map(AsRef::as_ref).filter(is_entry).collect();
    entries.sort_by_key(|file| Reverse(file.signals.iter().count()));
    entries.truncate(MAX_ENTRY_FILES);
    let read = |file: &SourceFile| scope.tree.text(&scope.file(&file.path)?.path);
    let index = CodeIndex::new(&scope.inventory, &read);
    let budget = scope.reviewed_files().map(|file| file.bytes / 4).sum::<u64>() * FLOWS_SHARE / 100;
    let mut flows = plan::flows(&entries, &index, budget);
    if flows.iter().all(|flow| coverage.has_flow(flow.entry, &flow.digest)) {
        return Vec::new();
    }

    if fit_one_packet(scope, &flows) {
        return Vec::new();
    }
    flows.retain(|flow| is_wanted(flow) && !coverage.has_flow(flow.entry, &flow.digest));
    flows.sort_by_key(|flow| &flow.entry.path);
    let limit = (scope.lanes.prompt_tokens(Tier::Deep) / 2).min(LARGEST_FLOWS_PACKET);
    plan::flow_packets(&flows, &scope.inventory, limit)
}

/// Whether one packet of a first audit shows all of the `flows` whole, so that they need no second look.
fn fit_one_packet(scope: &Scope, flows: &[Flow]) -> bool {
    let is_reviewed = |path: &&str| scope.file(path).is_some_and(|file| !scope.withholds(file));
    let paths: HashSet<_> = flows.iter().flat_map(Flow::paths).filter(is_reviewed).collect();
    let lines = paths.iter().filter_map(|path| scope.file(path)).map(|file| u64::from(file.lines));
    // Packing the whole repository is slow, and most flows are too long to need it.
    if paths.len() > 1 && lines.sum::<u64>() > scope.settings.packet_target_lines.into() {
        return false;
    }
    let files =
        scope.reviewed_files().map(|file| PacketFile::whole(file.clone(), Vec::new())).collect();
    let packets = plan::pack(files, &scope.inventory, packing::packet_limits(scope));
    packets.iter().any(|packet| paths.iter().all(|path| packet.holds(path)))
}
