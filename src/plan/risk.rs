//! How much is at stake in a file or a lead.

use crate::contract::{Claim, Lens, Priority, Severity};
use crate::source::{FileId, FileKind, Inventory, Signal, SourceFile};

/// The tag of a packet that has leads, and the reason in its model hint.
pub(super) const LEADS_TAG: &str = "external_analyzer_signal";
const HIGH_POINTS: u32 = 6;
/// This bonus makes any file with both request input and a sink a high priority.
const INJECTION_POINTS: u32 = 2;
const SINKS: &[Signal] = {
    use Signal::*;
    &[Sql, Process, Deserialization, DynamicCode, RawMarkup, FileAccess, Network]
};
const WIDELY_USED_POINTS: u32 = 4;
const WIDELY_USED_BY: usize = 20;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Risk {
    pub priority: Priority,
    pub points: u32,
}

impl Risk {
    /// Every kind of evidence is added up here, and nowhere else.
    pub fn of(file: &SourceFile, widely_used: bool) -> Self {
        let signals = file.signals;
        let content = signals.iter().map(|it| points(it) * (1 + u32::from(signals.repeats(it))));
        let has = |wanted: &[Signal]| signals.iter().any(|signal| wanted.contains(&signal));
        let input_meets_sink = has(&[Signal::RequestInput]) && has(SINKS);
        let points = content.sum::<u32>()
            + u32::from(input_meets_sink) * INJECTION_POINTS
            + u32::from(widely_used) * WIDELY_USED_POINTS;
        let priority = match file.kind {
            FileKind::Test | FileKind::Example => Priority::Low,
            _ if points >= HIGH_POINTS => Priority::High,
            _ => Priority::Medium,
        };
        Self { priority, points }
    }
}

/// Returns the risk points of a signal. A signal that repeats counts twice.
pub(super) fn points(signal: Signal) -> u32 {
    use Signal::*;
    match signal {
        Route | RequestInput | Sql | Process | Deserialization => 3,
        Auth | DynamicCode | Crypto | UnsafeCode | RawMarkup => 2,
        FileAccess | Network | Concurrency | Transaction => 1,
        Main => 0,
    }
}

pub(super) fn is_product(file: &SourceFile) -> bool {
    !matches!(file.kind, FileKind::Test | FileKind::Example)
}

pub(super) fn is_widely_used(inventory: &Inventory, file: FileId) -> bool {
    let edges = inventory.graph.incoming(file);
    let users = edges.iter().filter_map(|edge| inventory.get(edge.other));
    edges.len() >= WIDELY_USED_BY
        && users.filter(|user| is_product(user)).nth(WIDELY_USED_BY - 1).is_some()
}

/// The least priority of a packet that has this lead.
pub(super) fn lead_priority(lead: &Claim) -> Priority {
    let is_sensitive =
        matches!(lead.lens, Lens::Security | Lens::DataIntegrity | Lens::Reliability);
    match lead.severity {
        Severity::Critical | Severity::High => Priority::High,
        Severity::Medium if is_sensitive => Priority::High,
        Severity::Medium | Severity::Low => Priority::Medium,
        Severity::Info => Priority::Low,
    }
}
