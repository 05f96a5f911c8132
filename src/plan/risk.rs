//! How much is at stake in a file, and how strong a model a packet deserves.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::Packet;
use crate::contract::{AuditTask, Priority, Tier};
use crate::source::{FileId, FileKind, Inventory, Signal, SourceFile};

const HIGH_POINTS: u32 = 6;
/// With the least that input and a sink are worth themselves, this makes a file high.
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

/// What one sighting is worth. A signal that repeats counts twice.
fn points(signal: Signal) -> u32 {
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ModelHint {
    pub tier: Tier,
    /// The rule that chose the tier, then the signals in the files of high priority.
    pub reasons: Vec<String>,
}

impl ModelHint {
    /// The tier, and the name of the rule that chose it.
    pub(super) fn rule(packet: &Packet) -> (Tier, &'static str) {
        let mut sources = packet.files.iter().map(|file| &file.source);
        let mut only_settings = || sources.all(|it| it.kind == FileKind::Config || !is_product(it));
        match packet.priority() {
            _ if packet.is_verification() => (Tier::Deep, AuditTask::VERIFICATION_TAG),
            Priority::High => (Tier::Deep, "high_priority"),
            Priority::Medium if only_settings() => (Tier::Small, "settings_only"),
            Priority::Medium if packet.is_large() => (Tier::Standard, "isolated_large_file"),
            Priority::Medium => (Tier::Standard, "medium_priority"),
            Priority::Low => (Tier::Small, "small_low_priority_packet"),
        }
    }

    pub(super) fn of(packet: &Packet) -> Self {
        let (tier, rule) = Self::rule(packet);
        let sources = packet.files.iter().map(|file| &file.source);
        let risky = sources.zip(packet.risks()).filter(|(_, it)| it.priority == Priority::High);
        let signals: BTreeSet<_> = risky.flat_map(|(file, _)| file.signals.iter()).collect();
        let evidence = signals.into_iter().filter(|&it| points(it) > 0).map(|it| it.to_string());
        let rules = [rule].into_iter().chain(packet.has_leads().then_some(super::leads::TAG));
        Self { tier, reasons: rules.map(str::to_owned).chain(evidence).collect() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::plan::fixtures::packet_of;

    const RISKY: &str = "os.system(request.args['x'])\n";

    #[test]
    fn content_decides_and_tests_rank_last() {
        let rank = |path, text| {
            let packet = packet_of(&[(path, text)]);
            (packet.priority(), packet.tier())
        };
        assert_eq!(rank("colours.py", RISKY), (Priority::High, Tier::Deep));
        for (path, injection) in [
            ("a.php", "<?php eval($_POST['p']);\n"),
            ("b.php", "<?php include($_GET['p']);\n"),
            ("a.rb", "User.where(\"id = #{params[:id]}\")\n"),
            ("A.java", "Runtime.getRuntime().exec(request.getParameter(\"a\"));\n"),
        ] {
            assert_eq!(rank(path, injection).0, Priority::High, "{path}");
        }
        assert_eq!(rank("auth/login.py", "x = 1\n"), (Priority::Medium, Tier::Standard));
        assert_eq!(rank("test_login.py", RISKY), (Priority::Low, Tier::Small));
    }

    #[test]
    fn a_hint_names_its_evidence() {
        let hint = packet_of(&[("a.py", RISKY), ("b.py", "open(a)\n")]).model_hint();
        assert_eq!(hint.reasons, ["high_priority", "request_input", "process"]);
    }

    #[test]
    fn wide_use_counts_after_saving_and_splitting() {
        let mut packet = packet_of(&[("a.py", "os.system(open(a))\n"), ("b.py", "x = 1\n")]);
        assert_eq!(packet.tier(), Tier::Standard);
        packet.widely_used.insert("a.py".to_owned());
        let saved: Packet = serde_json::from_value(serde_json::to_value(packet).unwrap()).unwrap();
        assert_eq!(saved.halves().unwrap().map(|half| half.tier()), [Tier::Deep, Tier::Standard]);
        assert_eq!(saved.narrowed(|file, _| file.path == "b.py").tier(), Tier::Standard);
    }
}
