//! Holds running attempts to the budget, by what they report as they spend.

use super::Dispatcher;
use crate::contract::Usage;
use crate::quota::spec::AttemptId;
use crate::quota::spending::Amount;

impl Dispatcher {
    /// Notes all that an attempt has spent so far, and gives the attempts that must now be stopped
    /// so that one more request of each of the others still fits. The newest go first.
    pub fn on_spending(&mut self, id: AttemptId, usage: Usage) -> Vec<AttemptId> {
        let Some(attempt) = self.running.get_mut(&id) else { return Vec::new() };
        let so_far = self.lanes[attempt.lane].costs.so_far(attempt.entry.job.input_tokens, usage);
        attempt.largest_request = attempt.largest_request.most(so_far.since(attempt.spent));
        attempt.spent = so_far;

        let spent = self.spent + self.running.values().map(|it| it.spent).sum();
        let largest = self
            .running
            .values()
            .map(|it| it.largest_request)
            .fold(Amount::default(), Amount::most);
        let mut stopped = Vec::new();
        loop {
            // A stopped attempt may have a request in flight too, but starts no other.
            let going_on = self.running.values().filter(|it| !it.is_stopped).count();
            let needed = std::iter::repeat_n(largest, going_on).sum();
            let Some(reason) = self.policy.budget.shortfall(spent, Amount::default(), needed)
            else {
                break;
            };
            let Some(newest) = self.running.values_mut().rfind(|it| !it.is_stopped) else { break };
            newest.is_stopped = true;
            stopped.push(newest.launched.id);
            self.exhausted = Some(reason);
        }
        stopped
    }

    /// The dollars that a new attempt may spend at the most.
    pub fn cost_left(&self) -> Option<f64> {
        let running: Amount = self.running.values().map(|it| it.spent).sum();
        Some(self.policy.budget.cost_usd? - self.spent.cost - running.cost)
    }
}
