//! How strong a model a packet deserves.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Serialize;

use super::Packet;
use super::risk::{LEADS_TAG, is_product, points};
use crate::contract::{AuditTask, Priority, Tier};
use crate::source::FileKind;

impl Packet {
    pub fn model_hint(&self) -> ModelHint {
        ModelHint::of(self)
    }

    pub fn tier(&self) -> Tier {
        ModelHint::rule(self).0
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
pub struct ModelHint {
    pub tier: Tier,
    /// The rule that chose the tier, then the signals in the files of high priority.
    pub reasons: Vec<String>,
}

impl ModelHint {
    /// The tier, and the name of the rule that chose it.
    fn rule(packet: &Packet) -> (Tier, &'static str) {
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

    fn of(packet: &Packet) -> Self {
        let (tier, rule) = Self::rule(packet);
        let sources = packet.files.iter().map(|file| &file.source);
        let risky = sources.zip(packet.risks()).filter(|(_, it)| it.priority == Priority::High);
        let signals: BTreeSet<_> = risky.flat_map(|(file, _)| file.signals.iter()).collect();
        let evidence = signals.into_iter().filter(|&it| points(it) > 0).map(|it| it.to_string());
        let rules = [rule].into_iter().chain(packet.has_leads().then_some(LEADS_TAG));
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
