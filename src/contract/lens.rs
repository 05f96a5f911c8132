//! The angles from which code is reviewed.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The angle from which code is reviewed.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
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
}
