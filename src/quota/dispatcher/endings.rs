//! Answers each way in which an attempt can end, and the setbacks that it reports on the way.

use jiff::Timestamp;

use super::{Attempt, Dispatcher, Disposition};
use crate::contract::{Ending, Limit, Outcome};
use crate::quota::account::Setback;
use crate::quota::queue::Entry;
use crate::quota::spec::AttemptId;
use crate::quota::timing::retry_delay;
use crate::support::time::{after, between};

/// The failures after which a job is split or set aside.
const MAX_FAILURES: u32 = 3;
/// A job that times out this often is charged for it, however long the provider's queue is.
const MAX_QUEUED_TIMEOUTS: u32 = 4;
const NO_COST_REPORTED: &str =
    "it reports no cost, so it cannot be held to --max-cost; use --max-tokens instead";

impl Dispatcher {
    /// Ends an attempt. `None` if it is unknown, or has ended before.
    pub fn settle(
        &mut self,
        id: AttemptId,
        ending: &Ending,
        now: Timestamp,
    ) -> Option<Disposition> {
        let attempt = self.running.remove(&id)?;
        self.pay(&attempt, ending);
        let lane = &mut self.lanes[attempt.lane];
        let disposition = match ending.outcome {
            Outcome::Success => self.accept(&attempt, ending, now),
            Outcome::Killed if attempt.is_stopped => self.requeue(attempt.entry),
            Outcome::Timeout
                if lane.on_timeout(attempt.launched, now)
                    && attempt.entry.setbacks < MAX_QUEUED_TIMEOUTS =>
            {
                lane.rates.settle(attempt.reservation, ending.usage, now);
                self.requeue(Entry { setbacks: attempt.entry.setbacks + 1, ..attempt.entry })
            }
            Outcome::RateLimited | Outcome::Overloaded | Outcome::Network | Outcome::UsageCap => {
                self.cool_down(attempt, ending, now)
            }
            Outcome::Auth | Outcome::Billing | Outcome::ConfigError => {
                lane.closed.get_or_insert_with(|| explain(ending));
                self.requeue(attempt.entry)
            }
            Outcome::ContextTooLong => {
                lane.rates.refund(attempt.reservation, ending.usage, now);
                self.give_up()
            }
            Outcome::Refused => self.charge(&attempt, ending, 1, now),
            Outcome::BadOutput
            | Outcome::Crash
            | Outcome::Timeout
            | Outcome::Killed
            | Outcome::RunCap => self.charge(&attempt, ending, MAX_FAILURES, now),
        };
        self.release(&attempt, true, now);
        Some(disposition)
    }

    /// Forgets an attempt that never reached the provider, and its job. Nothing is learned.
    pub fn withdraw(&mut self, id: AttemptId) {
        let Some(attempt) = self.running.remove(&id) else { return };
        self.attempts_withdrawn += 1;
        let rates = &mut self.lanes[attempt.lane].rates;
        rates.refund(attempt.reservation, Default::default(), attempt.launched.at);
        self.release(&attempt, false, attempt.launched.at);
    }

    /// A running attempt was turned away, and is trying again by itself.
    pub fn throttled(&mut self, id: AttemptId, ending: &Ending, now: Timestamp) {
        use Outcome::{Network, Overloaded, RateLimited, UsageCap};
        if let Some(mut attempt) = self.running.get(&id).copied()
            && matches!(ending.outcome, RateLimited | Overloaded | Network | UsageCap)
        {
            self.back_off(&mut attempt, ending, now);
            self.running.insert(id, attempt);
        }
    }

    fn requeue(&mut self, entry: Entry) -> Disposition {
        self.queue.push(entry);
        Disposition::Requeued { retry_at: None }
    }

    fn pay(&mut self, attempt: &Attempt, ending: &Ending) {
        let lane = &mut self.lanes[attempt.lane];
        self.spent = self.spent + lane.costs.settle(attempt.entry.job.input_tokens, ending);
        let hides_cost = ending.outcome == Outcome::Success && !lane.costs.reports_cost();
        if hides_cost && self.policy.budget.cost_usd.is_some() {
            lane.closed.get_or_insert_with(|| NO_COST_REPORTED.to_owned());
        }
    }

    /// The provider turned the attempt away. The job is not charged.
    fn cool_down(&mut self, mut attempt: Attempt, ending: &Ending, now: Timestamp) -> Disposition {
        let cool_at = self.cool_at(&self.lanes[attempt.lane]);
        let waits_longer = ending.retry_after.is_some_and(|wait| after(now, wait) > cool_at);
        if attempt.setback != Some(ending.outcome) || waits_longer || cool_at <= now {
            self.back_off(&mut attempt, ending, now);
        }
        self.lanes[attempt.lane].rates.refund(attempt.reservation, ending.usage, now);
        let setbacks = attempt.entry.setbacks.saturating_add(1);
        self.queue.push(Entry { setbacks, ..attempt.entry });
        Disposition::Requeued { retry_at: Some(self.cool_at(&self.lanes[attempt.lane]).max(now)) }
    }

    /// Cools the account down and, at an attempt's first throttle, cuts the window.
    fn back_off(&mut self, attempt: &mut Attempt, ending: &Ending, now: Timestamp) {
        let lane = &mut self.lanes[attempt.lane];
        let stated_wait = ending.retry_after.filter(|wait| !wait.is_zero());
        let is_throttle = matches!(ending.outcome, Outcome::RateLimited | Outcome::Overloaded);
        let is_pause = !is_throttle || stated_wait.is_some_and(|wait| lane.timing.is_pause(wait));
        if attempt.setback.replace(ending.outcome).is_none() {
            lane.timing.on_refusal(between(attempt.launched.at, now));
        }
        if lane.adaptive && is_throttle && !attempt.has_cut {
            attempt.has_cut = true;
            lane.on_throttle(attempt.launched, ending, is_pause, now);
        }
        let stated_wait =
            stated_wait.or(lane.paced_wait().filter(|_| ending.outcome == Outcome::RateLimited));
        let setback =
            Setback { attempt: attempt.launched.id, stated_wait, is_pause, jitter: self.rng.f64() };
        let account = if ending.limit == Limit::Model { lane.model_account } else { lane.account };
        self.accounts[account].on_setback(setback, &lane.timing, now);
    }

    fn accept(&mut self, attempt: &Attempt, ending: &Ending, now: Timestamp) -> Disposition {
        let lane = &mut self.lanes[attempt.lane];
        lane.on_success(attempt.launched, now);
        lane.rates.settle(attempt.reservation, ending.usage, now);
        lane.rates.calibrate(attempt.reservation, ending.usage, now);
        for account in [lane.account, lane.model_account] {
            self.accounts[account].on_success(attempt.setback.is_some(), &lane.timing, now);
        }
        self.note_progress();
        Disposition::Done
    }

    /// The attempt failed, and the job may be the cause. It is given up at `most` failures.
    fn charge(
        &mut self,
        attempt: &Attempt,
        ending: &Ending,
        most: u32,
        now: Timestamp,
    ) -> Disposition {
        let lane = &mut self.lanes[attempt.lane];
        lane.rates.settle(attempt.reservation, ending.usage, now);
        lane.health.on_failure(attempt.launched.id, &attempt.entry, &explain(ending));
        let failures = attempt.entry.failures + 1;
        if failures >= most {
            return self.give_up();
        }
        self.note_progress();
        let retry_at = after(now, retry_delay(failures));
        self.queue.push_delayed(Entry { failures, ..attempt.entry }, retry_at);
        Disposition::Requeued { retry_at: Some(retry_at) }
    }

    fn give_up(&mut self) -> Disposition {
        self.note_progress();
        Disposition::GivenUp
    }

    /// A charged failure is progress too: a job can have only so many.
    fn note_progress(&mut self) {
        self.accounts.iter_mut().for_each(|account| account.stalled_since = None);
    }

    fn release(&mut self, attempt: &Attempt, reached: bool, now: Timestamp) {
        let lane = &mut self.lanes[attempt.lane];
        lane.running -= 1;
        lane.health.on_end(attempt.launched.id);
        if lane.running == 0 && lane.closed.is_none() {
            lane.closed = lane.health.diagnosis();
        }
        lane.evidence.on_end(attempt.launched.id, now);
        for account in [lane.account, lane.model_account] {
            self.accounts[account].on_end(attempt.launched.id, reached, lane.peers.runs() > 1, now);
        }
    }
}

fn explain(ending: &Ending) -> String {
    if ending.detail.is_empty() { ending.outcome.to_string() } else { ending.detail.clone() }
}
