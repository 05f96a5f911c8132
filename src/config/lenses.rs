//! Lenses of the user's own.

use super::template::NOT_BLANK;

section! {
    /// A lens that is applied beside the built-in ones.
    #[derive(serde::Serialize)]
    pub struct CustomLens {
        /// What the reviewer should report. It is required.
        #[schemars(pattern(NOT_BLANK))]
        pub look_for: Option<String> = None,

        /// What the reviewer should not report.
        pub leave_out: Option<String> = None,

        /// The only files that it applies to, as patterns in the syntax of `.gitignore`.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub paths: Vec<String> = Vec::new(),

        /// Raise it to have the lens applied again. Rewording alone keeps the stored reviews.
        #[schemars(range(min = 1))]
        pub version: u32 = 1,
    }
}
