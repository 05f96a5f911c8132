//! The input of a review by the rules.

use crate::source::Language;

/// One file to review.
#[derive(Debug, Clone, Copy)]
pub struct Subject<'a> {
    pub path: &'a str,
    pub language: Language,
    pub is_test: bool,
    pub text: &'a str,
}
