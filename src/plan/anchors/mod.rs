//! The anchors of a file that is reviewed alone because of its size.

mod keywords;
mod selection;
#[cfg(test)]
mod tests;

use crate::contract::{Anchor, AnchorCounts, AnchorKind, Claim, FileAnchors};
use crate::rules::KnownSecrets;
use crate::source::{self, Edge, Inventory, SourceFile, Symbol, SymbolKind};
use crate::support::text;
use keywords::Mention;

const SCOPE_BASIS: [&str; 2] = [
    "The whole file is under review, and no other.",
    "Anchors are places to start reading. They are not findings, and do not limit the review.",
];

/// A possible anchor. Its text is neither clipped nor safe to show.
struct Candidate<'a> {
    kind: AnchorKind,
    name: String,
    line: Option<u32>,
    last_line: Option<u32>,
    detail: &'a str,
    /// How much it tells a reviewer: about 10 for a long function.
    weight: f64,
}

/// Outlines `file`, whose content is `text`. The same input gives the same anchors.
pub fn anchors(
    file: &SourceFile,
    text: &str,
    inventory: &Inventory,
    leads: &[Claim],
) -> FileAnchors {
    // Before anything is cut out of its context, without which a secret is not recognised.
    let secrets = KnownSecrets::found_in([text]);
    let text = secrets.mask_known(text);
    let lines: Vec<_> = text.lines().collect();
    let mentions = keywords::find(&lines);
    let symbols = source::symbols(&file.path, file.language, &text);

    let mut candidates = Vec::new();
    for (name, line) in [("file_start", 1), ("file_end", file.lines)] {
        candidates.push(Candidate::new(AnchorKind::Boundary, name, Some(line), "", f64::INFINITY));
    }
    candidates.extend(leads.iter().map(|lead| {
        Candidate::new(
            AnchorKind::AnalyzerSignal,
            &lead.title,
            lead.location.line_start,
            &lead.summary,
            500.0,
        )
    }));
    candidates.extend(symbols.iter().map(|symbol| Candidate::symbol(symbol, &lines, &mentions)));
    candidates.extend(mentions.iter().map(|it| {
        Candidate::new(AnchorKind::Keyword, it.word, Some(it.line), it.excerpt, it.weight)
    }));
    candidates.extend(edges(file, inventory));

    let chosen = selection::most_telling(&candidates, file.lines, FileAnchors::MAX_ANCHORS);
    let mut anchors: Vec<_> =
        chosen.into_iter().enumerate().map(|(rank, it)| it.anchor(rank, &secrets)).collect();
    anchors.sort_by_cached_key(|it| (it.line.is_none(), it.line, it.kind, it.name.clone()));
    let count = |kind| candidates.iter().filter(|it| it.kind == kind).count();
    FileAnchors {
        contract_version: FileAnchors::VERSION,
        path: file.path.clone(),
        total_lines: file.lines,
        review_mode: FileAnchors::REVIEW_MODE,
        scope_basis: SCOPE_BASIS.into(),
        omitted_anchor_count: candidates.len() - anchors.len(),
        anchors,
        counts: AnchorCounts {
            symbols: count(AnchorKind::Symbol) + count(AnchorKind::Export),
            routes: count(AnchorKind::Route),
            keywords: count(AnchorKind::Keyword),
            graph_edges: count(AnchorKind::Graph),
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
        Some(Candidate::new(AnchorKind::Graph, &name, None, "", if is_product { 6.0 } else { 2.0 }))
    };
    let outbound = inventory.graph.outgoing(id).iter().map(|edge| candidate("outbound", edge));
    let inbound = inventory.graph.incoming(id).iter().map(|edge| candidate("inbound", edge));
    outbound.chain(inbound).flatten().collect()
}

impl<'a> Candidate<'a> {
    fn new(kind: AnchorKind, name: &str, line: Option<u32>, detail: &'a str, weight: f64) -> Self {
        Self { kind, name: name.to_owned(), line, last_line: None, detail, weight }
    }

    /// A declaration tells more the more code it holds, and the riskier its words.
    fn symbol(symbol: &Symbol, lines: &[&'a str], mentions: &[Mention]) -> Self {
        let &Symbol { line, last_line, .. } = symbol;
        let onward = &mentions[mentions.partition_point(|it| it.line < line)..];
        let within = onward.iter().take_while(|it| it.line <= last_line).take(50);
        let risk = within.map(|it| it.weight).fold(0.0, f64::max);
        let body =
            lines.get((line as usize).saturating_sub(1)..last_line as usize).unwrap_or_default();
        let is_code = |it: &&&str| it.trim().len() > 1 && !source::is_comment(it);
        let code = body.iter().take(1000).filter(is_code).take(225);
        let size = (code.count() as f64).sqrt();
        let (kind, weight) = match symbol.kind {
            SymbolKind::Import => (AnchorKind::Import, 2.0),
            SymbolKind::Export => (AnchorKind::Export, 2.0 + size + risk / 3.0),
            SymbolKind::Declaration => (AnchorKind::Symbol, 1.0 + size + risk / 3.0),
            SymbolKind::Route => (AnchorKind::Route, 20.0),
        };
        let written = body.first().copied().unwrap_or_default();
        Self {
            last_line: Some(last_line).filter(|_| last_line > line),
            ..Self::new(kind, &symbol.name, Some(line), written, weight)
        }
    }

    fn anchor(&self, rank: usize, secrets: &KnownSecrets) -> Anchor {
        let shown = |raw: &str, limit: usize| {
            let masked = secrets.mask(&text::clip(raw.trim(), 10 * limit));
            text::clip(&text::printable(&text::squeeze(&masked)), limit).into_owned()
        };
        let detail = match self.last_line {
            Some(last_line) => format!("to line {last_line}: {}", self.detail),
            None => self.detail.to_owned(),
        };
        Anchor {
            kind: self.kind,
            name: shown(&self.name, Anchor::MAX_NAME_CHARS),
            line: self.line,
            detail: Some(shown(&detail, Anchor::MAX_DETAIL_CHARS)).filter(|it| !it.is_empty()),
            rank,
        }
    }
}
