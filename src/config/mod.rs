//! Settings: read, checked and resolved once.
//!
//! A key is declared in one place: its field, in a `section!`. The field's type, attributes and
//! doc comment make the JSON Schema, and files are checked against that schema.

/// Declares an object of the config file, with each key's default beside it.
macro_rules! section {
    (
        $(#[$about:meta])*
        pub struct $name:ident {
            $($(#[$rule:meta])* pub $field:ident: $kind:ty = $default:expr,)*
        }
    ) => {
        $(#[$about])*
        #[derive(Debug, Clone, PartialEq, serde::Deserialize, schemars::JsonSchema)]
        #[serde(default)]
        pub struct $name {
            $($(#[$rule])* pub $field: $kind,)*
        }

        impl Default for $name {
            fn default() -> Self {
                Self { $($field: $default,)* }
            }
        }
    };
}

mod check;
mod durations;
mod lanes;
mod lenses;
mod load;
mod models;
mod problem;
mod provider;
mod quota;
#[cfg(test)]
pub mod reference;
mod schema;
mod settings;
mod suite;
mod template;
#[cfg(test)]
mod tests;
mod trust;
mod violations;

pub use lanes::LaneSettings;
pub use lenses::CustomLens;
pub use load::{Loaded, Origin, load, load_with};
pub use models::KnownModel;
pub use problem::{Invalid, Problem};
pub use provider::{AgentSettings, ApiSettings, ProviderName};
pub use quota::{Confidence, LimitSource};
#[cfg(test)]
pub use schema::schema;
pub use settings::{Overrides, Pass, Settings, UiMode, Verify};
pub use suite::SuiteSettings;
pub use template::{Placeholder, Template};
pub use trust::{Author, POLICY_NAME};
