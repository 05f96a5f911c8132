//! Tells a launcher that is down for a moment from one that is wrong or gone.

use std::time::Duration;

use jiff::Timestamp;

use crate::contract::{Ending, Outcome};
use crate::support::time::between;

/// A launcher that has never worked is most likely misconfigured, and gets one more round.
const UNPROVEN_PATIENCE: Duration = Duration::from_secs(2);
/// Each failure cools the whole account down, so a dead host must not hold up other lanes for long.
const PROVEN_PATIENCE: Duration = Duration::from_secs(10 * 60);

#[derive(Debug, Default)]
pub struct Contact {
    has_worked: bool,
    down_since: Option<Timestamp>,
}

impl Contact {
    pub fn on_reached(&mut self) {
        *self = Self { has_worked: true, down_since: None };
    }

    pub fn on_unreached(&mut self, ending: &mut Ending, now: Timestamp) {
        let patience = if self.has_worked { PROVEN_PATIENCE } else { UNPROVEN_PATIENCE };
        if between(*self.down_since.get_or_insert(now), now) >= patience {
            ending.outcome = Outcome::ConfigError;
            ending.detail += ". Check the lane's launcher, and that its remote_program \
                              (audit-code) is installed on the far side";
        } else if !self.has_worked {
            ending.retry_after = Some(UNPROVEN_PATIENCE);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn fail_at(contact: &mut Contact, second: i64) -> Outcome {
        let mut ending = Ending::new(Outcome::Network, "refused");
        contact.on_unreached(&mut ending, Timestamp::from_second(second).unwrap());
        ending.outcome
    }

    #[test]
    fn a_launcher_that_never_worked_closes_its_lane_in_the_second_round() {
        let mut contact = Contact::default();
        let outcomes = [0, 0, 3].map(|second| fail_at(&mut contact, second));
        assert_eq!(outcomes, [Outcome::Network, Outcome::Network, Outcome::ConfigError]);
    }

    #[test]
    fn one_that_worked_has_ten_minutes_for_each_outage() {
        let mut contact = Contact::default();
        for start in [0, 5000] {
            contact.on_reached();
            let outcomes = [0, 599, 600].map(|second| fail_at(&mut contact, start + second));
            assert_eq!(outcomes, [Outcome::Network, Outcome::Network, Outcome::ConfigError]);
        }
    }
}
