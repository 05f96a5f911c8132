//! Turns the settings into the lanes of a run, and decides what `auto` means.

use std::collections::HashMap;
use std::path::Path;

use anyhow::{Context, ensure};
use strum::VariantArray;

use super::agent::{Agent, launch};
use super::lane::Lane;
use crate::config::{AgentSettings, LaneSettings, ProviderName, Settings};
use crate::contract::Tier;
use crate::plan::{Packet, ReviewerKind};
use crate::support::text;

#[derive(Debug, Clone)]
pub struct Lanes {
    /// Never empty.
    pub all: Vec<Lane>,
    /// What `auto` chose, and why.
    pub note: Option<String>,
    /// A model's review was asked for, and only the rules are at hand.
    pub lacks_agent: bool,
    /// A host supplies the reviewers. The lanes then only size the packets and the waves.
    pub is_hosted: bool,
}

impl Lanes {
    pub fn from_settings(settings: &Settings, root: &Path) -> anyhow::Result<Self> {
        let only = [LaneSettings::default()];
        let mut lanes = Self { all: Vec::new(), note: None, lacks_agent: false, is_hosted: false };
        for (index, own) in
            settings.lanes.iter().chain(&only).take(settings.lanes.len().max(1)).enumerate()
        {
            let mut provider = own.provider.unwrap_or(settings.provider);
            if provider == ProviderName::Auto {
                ensure!(
                    own.launcher.is_empty(),
                    "lanes[{index}]: auto cannot see what is installed beyond a launcher; name \
                     the lane's provider"
                );
                let installed =
                    |agent: Agent| launch::locate(agent, agent.settings(settings), root).is_ok();
                let (chosen, note) = choose(settings, |name| std::env::var(name).ok(), installed);
                provider = chosen;
                lanes.note = Some(note);
                lanes.lacks_agent = chosen == ProviderName::Builtin;
            }
            let lane = Lane::new(provider, own, settings);
            lanes.all.push(if settings.lanes.is_empty() {
                lane
            } else {
                lane.with_context(|| format!("lanes[{index}]"))
            }?);
        }
        lanes.is_hosted = lanes.all.iter().any(|it| it.provider == ProviderName::LocalSubprocess);
        lanes.validate()?;
        lanes.name_apart();
        Ok(lanes)
    }

    /// The configured lanes if they are models', as the host likely draws on the same account.
    pub fn for_host(settings: &Settings, root: &Path) -> anyhow::Result<Self> {
        let configured = Self::from_settings(settings, root)?;
        let mut lanes = match configured.kind() {
            ReviewerKind::Model => configured.all,
            ReviewerKind::Rules => {
                vec![Lane::new(ProviderName::LocalSubprocess, &LaneSettings::default(), settings)?]
            }
        };
        for lane in &mut lanes {
            lane.spec.ceiling = super::lane::HOST_CEILING;
        }
        Ok(Self { all: lanes, note: None, lacks_agent: false, is_hosted: true })
    }

    pub fn kind(&self) -> ReviewerKind {
        self.all.first().map_or(ReviewerKind::Rules, Lane::reviewer_kind)
    }

    /// Whether some lane's reviewer would get the packet's anchors in the place of its source.
    pub fn cannot_hold(&self, packet: &Packet) -> bool {
        self.all.iter().any(|lane| lane.spec.takes(packet.tier()) && lane.is_too_small_for(packet))
    }

    /// The largest prompt that every lane for `tier` can take.
    pub fn prompt_tokens(&self, tier: Tier) -> u64 {
        self.all
            .iter()
            .filter(|lane| lane.spec.takes(tier))
            .map(|lane| lane.prompt_tokens)
            .min()
            .unwrap_or(u64::MAX)
    }

    fn validate(&self) -> anyhow::Result<()> {
        ensure!(
            self.all.len() == 1
                || self.all.iter().all(|it| it.reviewer_kind() == ReviewerKind::Model),
            "builtin cannot be one of several lanes, as rules do not stand in for a model; give \
             each lane an agent or a template as its provider"
        );
        ensure!(
            self.all.len() == 1 || !self.is_hosted,
            "local-subprocess cannot be one of several lanes, as it launches no workers"
        );
        for tier in Tier::VARIANTS {
            ensure!(
                self.all.iter().any(|it| it.spec.takes(*tier)),
                "lanes: none takes the tier \"{tier}\"; add it to a lane's tiers"
            );
        }
        Ok(())
    }

    /// Events and the display tell lanes apart by name.
    fn name_apart(&mut self) {
        let mut seen = HashMap::new();
        for lane in &mut self.all {
            let count = seen.entry(lane.spec.name.clone()).and_modify(|it| *it += 1).or_insert(1);
            if *count > 1 {
                lane.spec.name += &format!("#{count}");
            }
        }
    }
}

/// The provider that `auto` stands for, and a sentence that says why.
fn choose(
    settings: &Settings,
    variable: impl Fn(&str) -> Option<String>,
    is_installed: impl Fn(Agent) -> bool,
) -> (ProviderName, String) {
    let installed: Vec<_> =
        Agent::VARIANTS.iter().copied().filter(|&it| is_installed(it)).collect();
    let inside = |name, agent| {
        let set = variable(name).is_some_and(|value| !value.is_empty());
        (set && installed.contains(&agent))
            .then(|| (Agent::provider(agent), format!("{name} is set")))
    };
    let in_vscode = variable("TERM_PROGRAM").is_some_and(|it| it.eq_ignore_ascii_case("vscode"));
    let configured = |provider: ProviderName| (provider, "it is configured".to_owned());
    let first_installed = installed.split_first().map(|(first, others)| {
        let others = text::join(others.iter().map(|agent| agent.provider()), " and ");
        let why = match others.as_str() {
            "" => "it is installed".to_owned(),
            _ => format!("it comes before {others}, also installed; --provider names another"),
        };
        (first.provider(), why)
    });
    let set_up =
        installed.iter().find(|agent| *agent.settings(settings) != AgentSettings::default());
    let chosen = inside("OPENCODE", Agent::Opencode)
        .or_else(|| inside("CLAUDECODE", Agent::ClaudeCode))
        .or((in_vscode && settings.vscode_task.is_some())
            .then(|| configured(ProviderName::VscodeTask)))
        .or(settings
            .subprocess_template
            .as_ref()
            .map(|_| configured(ProviderName::SubprocessTemplate)))
        .or(set_up.map(|agent| configured(agent.provider())))
        .or(first_installed);
    match chosen {
        Some((provider, why)) => (provider, format!("auto chose {provider}, as {why}")),
        None => (
            ProviderName::Builtin,
            "auto found none of claude, opencode and codex on PATH, so only the builtin rules run"
                .to_owned(),
        ),
    }
}

#[cfg(test)]
mod tests {
    use super::Agent::*;
    use super::*;

    fn chosen(settings: &Settings, set: &str, installed: &[Agent]) -> (String, String) {
        let variable = |name: &str| (name == set).then(|| "vscode".to_owned());
        let (provider, note) = choose(settings, variable, |agent| installed.contains(&agent));
        (provider.to_string(), note)
    }

    #[test]
    fn auto_goes_by_the_host_then_the_config_then_the_path() {
        let mut settings = Settings::default();
        assert_eq!(chosen(&settings, "CLAUDECODE", &[]).0, "builtin");
        let (provider, note) = chosen(&settings, "", &[Codex, Opencode]);
        assert_eq!(provider, "opencode");
        assert!(note.contains("before codex"), "{note}");

        settings.codex.extra_args.push("--oss".into());
        assert_eq!(chosen(&settings, "", &[ClaudeCode, Codex]).0, "codex");
        settings.subprocess_template = Some(Default::default());
        settings.vscode_task = Some(Default::default());
        assert_eq!(chosen(&settings, "", &[Codex]).0, "subprocess-template");
        assert_eq!(chosen(&settings, "TERM_PROGRAM", &[Codex]).0, "vscode-task");
        assert_eq!(chosen(&settings, "OPENCODE", &[ClaudeCode, Opencode]).0, "opencode");
    }
}
