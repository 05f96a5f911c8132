//! What each lens means, and which ones an audit applies.

use std::collections::BTreeMap;

use anyhow::{Context, anyhow, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::default_lenses;
use crate::config::Settings;
use crate::contract::Lens;
use crate::source::{Patterns, SourceFile};
use crate::support::text;

#[derive(Debug, Deserialize)]
pub struct Definition {
    version: u32,
    pub look_for: String,
    pub leave_out: String,
    /// The only files that a user's lens applies to.
    #[serde(skip)]
    paths: Option<Patterns>,
}

/// The built-in lenses and the user's, and the choice among them.
#[derive(Debug)]
pub struct Lenses {
    definitions: BTreeMap<Lens, Definition>,
    /// Empty if each file gets the lenses that its content calls for.
    chosen: Vec<Lens>,
}

impl Lenses {
    pub fn new(settings: &Settings) -> anyhow::Result<Self> {
        let mut definitions: BTreeMap<Lens, Definition> =
            toml::from_str(include_str!("../../config/lenses.toml"))?;
        for (name, custom) in &settings.custom_lenses {
            let define = || {
                let lens = name.parse().map_err(|problem: String| anyhow!(problem))?;
                ensure!(
                    matches!(lens, Lens::Custom(_)),
                    "that lens is built in; choose another name"
                );
                let look_for = custom.look_for.clone().context("say what to review in look_for")?;
                let leave_out = custom.leave_out.clone().unwrap_or_default();
                let paths = Patterns::unless_empty(&custom.paths)?;
                Ok((lens, Definition { version: custom.version, look_for, leave_out, paths }))
            };
            definitions.extend([define().with_context(|| format!("custom_lenses.{name}"))?]);
        }
        let mut chosen = Vec::new();
        for name in &settings.lenses {
            let spelled = name.trim().to_lowercase().replace('-', "_");
            let named =
                definitions.keys().filter(|lens| spelled == "all" || lens.name() == spelled);
            let known = || text::join(definitions.keys(), ", ");
            ensure!(
                named.clone().next().is_some(),
                "there is no lens {name:?}; choose from all, {}",
                known()
            );
            chosen.extend(named.cloned());
        }
        chosen.sort();
        chosen.dedup();
        Ok(Self { definitions, chosen })
    }

    pub fn definition(&self, lens: &Lens) -> Option<&Definition> {
        self.definitions.get(lens)
    }

    /// The lenses that `file` needs, in their order.
    pub fn for_file(&self, file: &SourceFile) -> Vec<Lens> {
        let mut lenses = self.chosen.clone();
        if lenses.is_empty() {
            let custom = self.definitions.keys().skip(Lens::BUILT_IN.len()).cloned();
            lenses.extend(default_lenses(file).chain(custom));
            lenses.sort();
        }
        lenses.retain(|lens| {
            let paths = self.definition(lens).and_then(|definition| definition.paths.as_ref());
            paths.is_none_or(|paths| paths.matches(&file.path))
        });
        lenses
    }

    pub fn versions_for_models(&self) -> LensVersions {
        let versions = self.definitions.iter().map(|(lens, it)| (lens, it.version.to_string()));
        self.lens_versions(ReviewerKind::Model, versions)
    }

    pub fn versions_for_rules(&self, judged: &[Lens], version: &str) -> LensVersions {
        self.lens_versions(
            ReviewerKind::Rules,
            judged.iter().map(|lens| (lens, version.to_owned())),
        )
    }

    fn lens_versions<'a>(
        &self,
        kind: ReviewerKind,
        versions: impl Iterator<Item = (&'a Lens, String)>,
    ) -> LensVersions {
        let wanted =
            versions.filter(|(lens, _)| self.chosen.is_empty() || self.chosen.contains(lens));
        LensVersions {
            kind,
            versions: wanted.map(|(lens, version)| (lens.clone(), version)).collect(),
        }
    }
}

/// Any model's review stands in for another's, but rules and models never stand in for each other.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ReviewerKind {
    Model,
    Rules,
}

/// What a review must have been to count: by which kind of reviewer, at which lens versions.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct LensVersions {
    pub kind: ReviewerKind,
    pub versions: BTreeMap<Lens, String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_lens_is_defined() {
        let lenses = Lenses::new(&Settings::default()).unwrap();
        assert!(lenses.definitions.keys().eq(Lens::BUILT_IN));
    }
}
