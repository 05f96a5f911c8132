//! The anchors file: places in one large file from which to start reading.

use schemars::JsonSchema;
use serde::Serialize;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct FileAnchors {
    pub contract_version: &'static str,
    pub path: String,
    pub total_lines: u32,
    pub review_mode: &'static str,
    /// What the anchors are, and are not, in sentences.
    pub scope_basis: Vec<&'static str>,
    /// By line (none last), kind and name.
    #[schemars(length(max = FileAnchors::MAX_ANCHORS))]
    pub anchors: Vec<Anchor>,
    pub omitted_anchor_count: usize,
    /// Of all anchors, the omitted ones too.
    pub counts: AnchorCounts,
}

impl FileAnchors {
    pub const VERSION: &str = "audit-code-file-anchors/v1alpha1";
    pub const REVIEW_MODE: &str = "isolated_large_file";
    pub const MAX_ANCHORS: usize = 160;
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct Anchor {
    pub kind: AnchorKind,
    #[schemars(length(max = Anchor::MAX_NAME_CHARS))]
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(length(max = Anchor::MAX_DETAIL_CHARS))]
    pub detail: Option<String>,
    /// How many anchors are more telling.
    #[serde(skip)]
    pub rank: usize,
}

impl Anchor {
    pub const MAX_NAME_CHARS: usize = 80;
    pub const MAX_DETAIL_CHARS: usize = 180;
}

/// In the order of their names.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[derive(Serialize, JsonSchema, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum AnchorKind {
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
pub struct AnchorCounts {
    /// Exports too.
    pub symbols: usize,
    pub routes: usize,
    pub keywords: usize,
    pub graph_edges: usize,
    pub analyzer_signals: usize,
}
