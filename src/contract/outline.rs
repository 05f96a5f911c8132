//! The outline of a large file: places from which to start reading. Its JSON calls them anchors.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Outline {
    pub contract_version: &'static str,
    pub path: String,
    pub total_lines: u32,
    pub review_mode: &'static str,
    /// Sentences that tell the reviewer how to use the outline.
    pub scope_basis: Vec<&'static str>,
    /// The entries are sorted by line (those with none last), kind and name.
    #[schemars(length(max = Outline::MAX_ENTRIES))]
    pub anchors: Vec<OutlineEntry>,
    pub omitted_anchor_count: usize,
    /// The counts include the omitted entries.
    pub counts: OutlineCounts,
}

impl Outline {
    pub const VERSION: &str = "audit-code-file-anchors/v1alpha1";
    pub const REVIEW_MODE: &str = "isolated_large_file";
    pub const MAX_ENTRIES: usize = 160;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct OutlineEntry {
    pub kind: OutlineKind,
    #[schemars(length(max = OutlineEntry::MAX_NAME_CHARS))]
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = OutlineEntry::MAX_DETAIL_CHARS))]
    pub detail: Option<String>,
    /// The number of entries that are more informative than this one.
    #[serde(skip)]
    pub rank: usize,
}

impl OutlineEntry {
    pub const MAX_NAME_CHARS: usize = 80;
    pub const MAX_DETAIL_CHARS: usize = 180;
}

/// The variants are in alphabetical order, which entries are sorted by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum OutlineKind {
    AnalyzerSignal,
    Boundary,
    Export,
    Graph,
    Import,
    Keyword,
    Route,
    Symbol,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct OutlineCounts {
    /// Exports count as symbols.
    pub symbols: usize,
    pub routes: usize,
    pub keywords: usize,
    pub graph_edges: usize,
    pub analyzer_signals: usize,
}
