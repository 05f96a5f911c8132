//! What a run says when only the offline rules review.

use crate::contract::Lens;
use crate::rules;
use crate::support::text;

pub fn unjudged_lenses() -> Vec<Lens> {
    Lens::BUILT_IN.iter().filter(|lens| !rules::lenses().contains(lens)).cloned().collect()
}

/// What every output of a run without a model must say.
pub fn notice() -> String {
    format!(
        "No model took part in this run. The builtin rules match known patterns for {}, and cannot \
         judge {}.",
        text::join(rules::lenses(), " and "),
        text::join(unjudged_lenses(), ", ")
    )
}
