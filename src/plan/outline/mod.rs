//! The outline of a file that is reviewed alone because of its size.

mod candidate;
mod keywords;
mod selection;
#[cfg(test)]
mod tests;

use crate::contract::{Claim, Outline, OutlineCounts, OutlineKind};
use crate::rules::KnownSecrets;
use crate::source::{self, Edge, Inventory, SourceFile};
use candidate::Candidate;

const SCOPE_BASIS: [&str; 2] = [
    "The whole file is under review, and no other.",
    "Anchors are places to start reading. They are not findings, and do not limit the review.",
];

/// Outlines `file`, whose content is `text`. The same input gives the same outline.
pub fn outline(file: &SourceFile, text: &str, inventory: &Inventory, leads: &[Claim]) -> Outline {
    // Secrets are masked first, because one that is cut out of its context is not recognised.
    let secrets = KnownSecrets::found_in([text]);
    let text = secrets.mask_known(text);
    let lines: Vec<_> = text.lines().collect();
    let mentions = keywords::find(&lines);
    let symbols = source::symbols(&file.path, file.language, &text);

    let mut candidates = Vec::new();
    for (name, line) in [("file_start", 1), ("file_end", file.lines)] {
        candidates.push(Candidate::new(OutlineKind::Boundary, name, Some(line), "", f64::INFINITY));
    }
    candidates.extend(leads.iter().map(|lead| {
        Candidate::new(
            OutlineKind::AnalyzerSignal,
            &lead.title,
            lead.location.line_start,
            &lead.summary,
            500.0,
        )
    }));
    candidates.extend(symbols.iter().map(|symbol| Candidate::symbol(symbol, &lines, &mentions)));
    candidates.extend(mentions.iter().map(|it| {
        Candidate::new(OutlineKind::Keyword, it.word, Some(it.line), it.excerpt, it.weight)
    }));
    candidates.extend(edges(file, inventory));

    let chosen = selection::most_informative(&candidates, file.lines, Outline::MAX_ENTRIES);
    let mut anchors: Vec<_> =
        chosen.into_iter().enumerate().map(|(rank, it)| it.entry(rank, &secrets)).collect();
    anchors.sort_by_cached_key(|it| (it.line.is_none(), it.line, it.kind, it.name.clone()));
    let count = |kind| candidates.iter().filter(|it| it.kind == kind).count();
    Outline {
        contract_version: Outline::VERSION,
        path: file.path.clone(),
        total_lines: file.lines,
        review_mode: Outline::REVIEW_MODE,
        scope_basis: SCOPE_BASIS.into(),
        omitted_anchor_count: candidates.len() - anchors.len(),
        anchors,
        counts: OutlineCounts {
            symbols: count(OutlineKind::Symbol) + count(OutlineKind::Export),
            routes: count(OutlineKind::Route),
            keywords: count(OutlineKind::Keyword),
            graph_edges: count(OutlineKind::Graph),
            analyzer_signals: leads.len(),
        },
    }
}

fn edges(file: &SourceFile, inventory: &Inventory) -> Vec<Candidate<'static>> {
    let Some(id) = inventory.id_of(&file.path) else { return Vec::new() };
    let candidate = |direction, edge: &Edge| {
        let other = inventory.get(edge.other)?;
        let is_product = other.kind == source::FileKind::Source;
        let name = format!("{direction}: {}", other.path);
        Some(Candidate::new(
            OutlineKind::Graph,
            &name,
            None,
            "",
            if is_product { 6.0 } else { 2.0 },
        ))
    };
    let outbound = inventory.graph.outgoing(id).iter().map(|edge| candidate("outbound", edge));
    let inbound = inventory.graph.incoming(id).iter().map(|edge| candidate("inbound", edge));
    outbound.chain(inbound).flatten().collect()
}
