//! What each lens means, and which ones a file needs.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::contract::Lens;
use crate::source::{FileKind, SourceFile};

#[derive(Debug, Deserialize)]
pub struct Definition {
    version: u32,
    pub look_for: String,
    pub leave_out: String,
}

// A test proves that the embedded file parses and defines every lens.
static DEFINITIONS: LazyLock<BTreeMap<Lens, Definition>> =
    LazyLock::new(|| toml::from_str(include_str!("../../config/lenses.toml")).unwrap_or_default());

pub fn definition(lens: &Lens) -> Option<&'static Definition> {
    DEFINITIONS.get(lens)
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
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Rubric {
    pub kind: ReviewerKind,
    pub versions: BTreeMap<Lens, String>,
}

impl Rubric {
    pub fn for_models() -> Self {
        let versions = DEFINITIONS.iter().map(|(lens, it)| (lens.clone(), it.version.to_string()));
        Self { kind: ReviewerKind::Model, versions: versions.collect() }
    }

    pub fn for_rules(lenses: &[Lens], version: &str) -> Self {
        let versions = lenses.iter().map(|lens| (lens.clone(), version.to_owned()));
        Self { kind: ReviewerKind::Rules, versions: versions.collect() }
    }

    /// The lenses that `file` needs and this kind of reviewer can apply.
    pub fn lenses_for(&self, file: &SourceFile) -> impl Iterator<Item = Lens> {
        let particular = match file.kind {
            FileKind::Source => Some(Lens::Reliability),
            FileKind::Test => Some(Lens::Tests),
            FileKind::Script => Some(Lens::Operability),
            FileKind::Config | FileKind::Deployment => Some(Lens::ConfigDeployment),
            FileKind::Schema => Some(Lens::DataIntegrity),
            FileKind::Example => None,
        };
        let needed = [Lens::Security, Lens::Correctness].into_iter().chain(particular);
        needed.filter(|lens| self.versions.contains_key(lens))
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantArray;

    use super::*;

    #[test]
    fn every_lens_is_defined() {
        for lens in Lens::VARIANTS {
            assert!(definition(lens).is_some(), "{lens}");
        }
    }
}
