//! How much is at stake in a file or a lead.

use std::sync::LazyLock;

use regex::Regex;

use crate::contract::{Claim, Lens, Priority, Severity};
use crate::source::{FileId, FileKind, Inventory, Language, Role, Signal, SourceFile};

/// The tag of a packet that has leads, and the reason in its model hint.
pub(super) const LEADS_TAG: &str = "external_analyzer_signal";
const HIGH_POINTS: u32 = 6;
/// This bonus makes any file with both request input and a sink a high priority.
const INJECTION_POINTS: u32 = 2;
const SINKS: &[Signal] = {
    use Signal::*;
    &[Sql, Process, Deserialization, DynamicCode, RawMarkup, FileAccess, Network]
};
/// No evidence adds up to as much.
const RANKED_POINTS: u32 = 200;
const REACHED_POINTS: u32 = 2;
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
        let mut points = content.sum::<u32>()
            + u32::from(input_meets_sink) * INJECTION_POINTS
            + u32::from(widely_used) * WIDELY_USED_POINTS;
        if file.kind == FileKind::Source && file.language != Language::Other {
            points +=
                u32::from(file.role == Role::Reached) * REACHED_POINTS + name_points(&file.path);
        }
        // Browser code runs with its user's own rights, and build scripts meet no outside input.
        if file.kind != FileKind::Source
            || (is_browser_code(&file.path) && !has(&[Signal::Sql, Signal::Process]))
        {
            points /= 3;
        }
        match file.role {
            Role::RankedHigh => {
                return Self { priority: Priority::High, points: points + RANKED_POINTS };
            }
            Role::RankedLow => return Self { priority: Priority::Low, points: 0 },
            Role::Plain | Role::Reached | Role::NearCopy => {}
        }
        let priority = match file.kind {
            _ if file.role == Role::NearCopy => Priority::Low,
            FileKind::Test | FileKind::Example => Priority::Low,
            _ if points >= HIGH_POINTS => Priority::High,
            _ => Priority::Medium,
        };
        let points = if file.role == Role::NearCopy {
            0
        } else {
            points + u32::from(file.kind == FileKind::Source)
        };
        Self { priority, points }
    }
}

/// A file is named after its job, and some jobs are where defects matter most.
fn name_points(path: &str) -> u32 {
    static WORDS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        let guards = "auth|login|session|token|passw|permission|acl|csrf|saniti|crypt|oauth|middleware|upload|secur";
        let input = "parse|decod|proto|scrape|handler|controller|api|webhook|networking|fetch";
        // A word counts anywhere in the file's name, and at the start of its folder's.
        let pattern = |words| format!("(?i)^(?:{words})|(?:{words})[^/]*$");
        [guards, input]
            .map(|words| Regex::new(&pattern(words)).expect("the pattern is a valid constant"))
    });
    let folder_start = path.rmatch_indices('/').nth(1).map_or(0, |(slash, _)| slash + 1);
    3 * WORDS.iter().filter(|words| words.is_match(&path[folder_start..])).count() as u32
}

fn is_browser_code(path: &str) -> bool {
    let is_script = [".js", ".ts"].iter().any(|it| path.ends_with(it));
    [".tsx", ".jsx", ".vue", ".svelte"].iter().any(|it| path.ends_with(it))
        || (is_script
            && path.split('/').any(|it| {
                ["ui", "static", "public", "assets", "frontend", "javascripts", "scripts"]
                    .contains(&it)
            }))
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
