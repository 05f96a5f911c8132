//! The `tests` section.

use std::collections::BTreeMap;
use std::time::Duration;

use super::durations;
use super::template::{NOT_BLANK, variables};

section! {
    /// How `--run-tests` runs the project's tests. Without that flag, nothing is run.
    pub struct SuiteSettings {
        /// The program and its arguments. No shell reads them. Unset, the project's files decide.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub command: Vec<String> = Vec::new(),

        /// How long the suite may take, in milliseconds.
        #[serde(rename = "timeout_ms", with = "durations::millis")]
        #[schemars(with = "u64", range(min = 1))]
        pub timeout: Duration = Duration::from_mins(15),

        /// Environment variables that the tests get, beside the few that they inherit.
        #[serde(deserialize_with = "variables")]
        pub env: BTreeMap<String, String> = BTreeMap::new(),

        /// More names of environment variables that the tests inherit. A final `*` matches any ending.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub env_passthrough: Vec<String> = Vec::new(),
    }
}
