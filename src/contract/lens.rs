//! The angles from which code is reviewed.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize, Serializer};

/// The angle from which code is reviewed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, strum::IntoStaticStr)]
#[serde(try_from = "String")]
#[strum(serialize_all = "snake_case", const_into_str)]
pub enum Lens {
    Security,
    Correctness,
    Reliability,
    DataIntegrity,
    Performance,
    Operability,
    ConfigDeployment,
    Observability,
    Maintainability,
    Tests,
    Architecture,
    /// One that the user's config defines.
    Custom(Arc<String>),
}

impl Lens {
    pub const BUILT_IN: &[Self; 11] = &[
        Self::Security,
        Self::Correctness,
        Self::Reliability,
        Self::DataIntegrity,
        Self::Performance,
        Self::Operability,
        Self::ConfigDeployment,
        Self::Observability,
        Self::Maintainability,
        Self::Tests,
        Self::Architecture,
    ];

    pub fn name(&self) -> &str {
        match self {
            Self::Custom(name) => name,
            built_in => built_in.into_str(),
        }
    }
}

impl strum::VariantNames for Lens {
    const VARIANTS: &[&str] = &{
        let mut names = [""; Self::BUILT_IN.len()];
        let mut index = 0;
        while index < names.len() {
            names[index] = Self::BUILT_IN[index].into_str();
            index += 1;
        }
        names
    };
}

impl FromStr for Lens {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        if let Some(lens) = Self::BUILT_IN.iter().find(|lens| lens.name() == name) {
            return Ok(lens.clone());
        }
        let is_word = name.starts_with(|it: char| it.is_ascii_lowercase())
            && name.bytes().all(|it| matches!(it, b'a'..=b'z' | b'0'..=b'9' | b'_'));
        let custom = is_word.then(|| Self::Custom(Arc::new(name.to_owned())));
        custom.ok_or_else(|| format!("{name:?} cannot name a lens; use a-z, then also 0-9 and _"))
    }
}

impl TryFrom<String> for Lens {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        name.parse()
    }
}

impl fmt::Display for Lens {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

impl Serialize for Lens {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

impl JsonSchema for Lens {
    fn schema_name() -> Cow<'static, str> {
        "Lens".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "description": "One of the built-in lenses, or one that the config defines.",
            "type": "string",
            "pattern": "^[a-z][a-z0-9_]*$",
            "examples": Self::BUILT_IN,
        })
    }
}
