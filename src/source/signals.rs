//! Evidence in a file's content of what can go wrong in it.

use serde::{Deserialize, Serialize};

use super::Language;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Signals {}

impl Signals {
    pub fn scan(_language: Language, _text: &str) -> Self {
        Self {}
    }
}
