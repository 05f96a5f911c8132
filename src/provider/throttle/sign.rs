//! Where a worker's output shows a throttle.

use crate::contract::Outcome;

#[derive(Clone, Copy)]
pub struct Sign {
    pub outcome: Outcome,
    pub at: usize,
}

impl Sign {
    /// `found` names its kind by a group, `cap` or `rate`, and was found in text that is `offset` in.
    pub fn of(found: &regex::Captures, offset: usize) -> Self {
        let outcome = match (found.name("cap"), found.name("rate")) {
            (Some(_), _) => Outcome::UsageCap,
            (_, Some(_)) => Outcome::RateLimited,
            _ => Outcome::Overloaded,
        };
        Self { outcome, at: offset + found.get_match().start() }
    }
}
