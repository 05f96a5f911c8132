//! The agent hosts that can be set up.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Context;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::support::text;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
#[derive(Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::IntoStaticStr, VariantArray)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Host {
    ClaudeCode,
    Codex,
    Opencode,
    Vscode,
    ClaudeDesktop,
    Antigravity,
}

pub type Hosts = BTreeSet<Host>;

#[derive(Clone, Serialize, Deserialize, JsonSchema)]
pub struct Guidance {
    pub label: String,
    /// `supported`, or `untested` where the host itself has not been run with these files.
    support_level: String,
    setup_kind: String,
    pub summary: String,
    pub steps: Vec<String>,
}

impl Host {
    pub fn all() -> Hosts {
        Self::VARIANTS.iter().copied().collect()
    }

    /// The value of `--host` that chooses these.
    pub fn names(hosts: &Hosts) -> String {
        if *hosts == Self::all() { "all".to_owned() } else { text::join(hosts, ",") }
    }

    pub(super) fn guidance(self) -> anyhow::Result<Guidance> {
        let mut all: BTreeMap<Self, Guidance> =
            toml::from_str(include_str!("../../../config/hosts/guidance.toml"))?;
        all.remove(&self).with_context(|| format!("there is no guidance for {self}"))
    }
}
