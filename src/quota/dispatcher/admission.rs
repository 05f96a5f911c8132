//! Which job launches on which lane and when, and why none does.

use std::time::Duration;

use jiff::Timestamp;

use super::{Attempt, Dispatcher, Launch};
use crate::contract::Tier;
use crate::quota::lane::Lane;
use crate::quota::queue::{Entry, Rank, Route};
use crate::quota::spec::{AttemptId, LaneId};
use crate::quota::spending::Amount;
use crate::quota::status::StopReason;
use crate::support::time::after;

const SHORTEST_POLL: Duration = Duration::from_millis(20);
const LONGEST_POLL: Duration = Duration::from_millis(250);

/// The job that a lane would take next.
struct Offer {
    lane: usize,
    rank: Rank,
    entry: Entry,
    ready_at: Timestamp,
}

/// Why a lane makes no offer.
enum Hold {
    /// It has no job or no room, or is closed or overdue.
    Unavailable,
    Budget(StopReason),
}

impl Dispatcher {
    /// The next attempt to start: the riskiest job for which a lane has room. Call it until `None`
    /// after every event, and at [`Self::next_wake`].
    pub fn poll_launch(&mut self, now: Timestamp) -> Option<Launch> {
        self.queue.release_due(now);
        self.lanes.iter_mut().for_each(|lane| lane.weigh_evidence(now));
        let mut offers: Vec<_> =
            self.offers(now).flatten().filter(|it| it.ready_at <= now).collect();
        // Lanes of unknown price take turns, so that a broken one does not shut out the others.
        offers.sort_by_key(|offer| {
            let lane = &self.lanes[offer.lane];
            (offer.rank, if self.is_unpriced(lane) { lane.costs.tries } else { 0 })
        });
        offers.into_iter().find_map(|offer| self.launch(&offer, now))
    }

    /// When time alone may next allow a launch.
    pub fn next_wake(&self, now: Timestamp) -> Option<Timestamp> {
        let lanes = self.offers(now).flatten().map(|offer| offer.ready_at);
        let waiting = (0..self.lanes.len()).filter(|&index| self.wants_to_launch(index, now));
        let waiting = waiting.map(|index| &self.lanes[index]).flat_map(|lane| {
            // Nothing tells this run when another frees a slot.
            let poll = (lane.peers.runs() > 1).then(|| {
                after(now, (lane.timing.typical_job() / 32).clamp(SHORTEST_POLL, LONGEST_POLL))
            });
            poll.into_iter()
                .chain(lane.evidence.next_due().filter(|due| *due > now && lane.running > 1))
        });
        lanes.chain(waiting).chain(self.queue.next_due()).min().map(|wake| wake.max(now))
    }

    /// `Some` only when work remains, nothing is running, and nothing more can launch.
    pub fn stop_reason(&self, now: Timestamp) -> Option<StopReason> {
        if self.is_finished() || !self.running.is_empty() {
            return None;
        }
        if self.open_lanes().next().is_none() {
            return Some(self.outage(&self.lanes.iter().collect::<Vec<_>>(), now));
        }
        if let Some(reason) =
            self.spent_launch_limit().map(StopReason::MaxLaunches).or(self.exhausted.clone())
        {
            return Some(reason);
        }
        let waits_for_peers = |index: usize| {
            self.wants_to_launch(index, now) && self.lanes[index].ready_at(0).is_none()
        };
        if (0..self.lanes.len()).any(waits_for_peers) {
            return None;
        }
        let can_serve =
            |due: Timestamp| self.lanes.iter().any(|it| self.can_serve(it, due.max(now)));
        if self.queue.next_due().is_some_and(can_serve) {
            return None;
        }
        // A lane that was held only for the sake of a riskier job does not name the cause.
        let mut held = Vec::new();
        for (lane, offer) in self.offers(now).enumerate() {
            if let Hold::Budget(reason) = offer.err()? {
                held.push((self.peek(lane, false, now).map(|(rank, _)| rank), reason));
            }
        }
        let first = held.into_iter().min_by_key(|(rank, _)| *rank);
        Some(first.map_or_else(|| self.stranded(now), |(_, reason)| reason))
    }

    /// Why the lanes that take the remaining tiers do not.
    fn stranded(&self, now: Timestamp) -> StopReason {
        let tiers = Vec::from_iter(self.queue.tiers());
        let takes_any = |lane: &&Lane| tiers.iter().any(|&tier| lane.spec.takes(tier));
        let lanes: Vec<_> = self.lanes.iter().filter(takes_any).collect();
        if let Some(deadline) = self.policy.budget.deadline
            && lanes.iter().any(|lane| self.is_in_service(lane, now))
        {
            return StopReason::Deadline(deadline);
        }
        if lanes.len() == self.lanes.len() {
            return self.outage(&lanes, now);
        }
        let cause = (!lanes.is_empty()).then(|| Box::new(self.outage(&lanes, now)));
        StopReason::TiersLeft { tiers, cause }
    }

    /// Describes `lanes`, of which each is closed or overdue.
    fn outage(&self, lanes: &[&Lane], now: Timestamp) -> StopReason {
        let open = lanes.iter().filter(|lane| lane.closed.is_none());
        let Some(cool_at) = open.map(|lane| self.cool_at(lane)).min() else {
            let closed = |lane: &&Lane| Some((lane.spec.name.clone(), lane.closed.clone()?));
            return StopReason::LanesClosed(lanes.iter().filter_map(closed).collect());
        };
        StopReason::WaitTooLong { resumes_at: cool_at.max(now), max_wait: self.policy.max_wait }
    }

    fn offers(&self, now: Timestamp) -> impl Iterator<Item = Result<Offer, Hold>> {
        (0..self.lanes.len()).map(move |lane| self.offer(lane, now))
    }

    fn offer(&self, index: usize, now: Timestamp) -> Result<Offer, Hold> {
        let lane = &self.lanes[index];
        if !self.wants_to_launch(index, now) {
            return Err(Hold::Unavailable);
        }
        let (rank, entry) =
            self.peek(index, lane.health.in_doubt(), now).ok_or(Hold::Unavailable)?;
        let [account, model] = self.accounts_of(lane);
        let ready_at = (lane.ready_at(entry.job.input_tokens).ok_or(Hold::Unavailable)?)
            .max(account.ready_at().max(model.ready_at()))
            .max(account.spares_at(lane.running, lane.size()));
        if let Some(deadline) = self.missed_deadline(lane, ready_at.max(now)) {
            return Err(Hold::Budget(StopReason::Deadline(deadline)));
        }
        if self.policy.budget.caps_spending() {
            self.afford(index, &entry, now)?;
        }
        Ok(Offer { lane: index, rank, entry, ready_at })
    }

    pub(super) fn wants_to_launch(&self, index: usize, now: Timestamp) -> bool {
        self.spent_launch_limit().is_none()
            && self.exhausted.is_none()
            && self.is_in_service(&self.lanes[index], now)
            && self.peek(index, false, now).is_some()
    }

    fn peek(&self, lane: usize, in_doubt: bool, now: Timestamp) -> Option<(Rank, Entry)> {
        let takes = |route| self.takes(lane, route, now);
        match in_doubt {
            true => self.queue.least_like(takes, |entry| self.lanes[lane].health.likeness(entry)),
            false => self.queue.first(takes),
        }
    }

    fn takes(&self, index: usize, route: Route, now: Timestamp) -> bool {
        let stands_in = |(other, lane): (usize, &Lane)| {
            other != index
                && lane.spec.takes(route.tier)
                && self.can_serve(lane, now)
                && !self.accounts_of(lane).iter().any(|it| it.is_paused(now))
        };
        self.lanes[index].spec.takes(route.tier)
            && !(route.avoid == Some(LaneId(index)) && self.lanes.iter().enumerate().any(stands_in))
    }

    /// Whether the budget covers `entry`, besides what is running and the riskier work that waits.
    fn afford(&self, index: usize, entry: &Entry, now: Timestamp) -> Result<(), Hold> {
        let lane = &self.lanes[index];
        // Each attempt of unknown price could overshoot by its whole cost, so they go one by one.
        if self.is_unpriced(lane)
            && self.lanes.iter().any(|it| it.running > 0 && self.is_unpriced(it))
        {
            return Err(Hold::Unavailable);
        }
        let in_flight = self.running.values().map(|attempt| {
            self.lanes[attempt.lane]
                .costs
                .at_worst(attempt.entry.job.input_tokens as f64)
                .most(attempt.spent + attempt.largest_request)
        });
        // A lane in doubt takes a job out of turn, but only while the first in line fits too.
        let first = self.peek(index, false, now).map_or(entry.job, |(_, first)| first.job);
        let riskier = self.queue.passed_over(|route| self.takes(index, route, now), first.priority);
        let riskier = riskier.map(|(tier, tokens)| self.cheapest(tier, tokens, now));
        let estimate = first.input_tokens.max(entry.job.input_tokens) as f64;
        let needed = match self.running.is_empty() {
            true => lane.costs.at_best(estimate),
            false => lane.costs.expected(estimate),
        };
        let shortfall =
            self.policy.budget.shortfall(self.spent, in_flight.chain(riskier).sum(), needed);
        shortfall.map_or(Ok(()), |reason| Err(Hold::Budget(reason)))
    }

    /// The least that this much work is expected to take. Nothing, if no lane can do it.
    fn cheapest(&self, tier: Tier, tokens: f64, now: Timestamp) -> Amount {
        let lanes = self.lanes.iter().filter(|it| it.spec.takes(tier) && self.can_serve(it, now));
        let prices = lanes.map(|it| it.costs.expected(tokens));
        prices.reduce(Amount::least).unwrap_or_default()
    }

    fn is_unpriced(&self, lane: &Lane) -> bool {
        !lane.costs.is_known(&self.policy.budget)
    }

    fn is_in_service(&self, lane: &Lane, now: Timestamp) -> bool {
        lane.closed.is_none()
            && !self.accounts_of(lane).iter().any(|it| it.is_overdue(self.policy.max_wait, now))
    }

    /// Whether the lane may yet finish a job in this run.
    fn can_serve(&self, lane: &Lane, now: Timestamp) -> bool {
        let start = self.cool_at(lane).max(now);
        self.is_in_service(lane, now) && self.missed_deadline(lane, start).is_none()
    }

    /// The deadline, if a typical job that began at `start` would not end before it.
    fn missed_deadline(&self, lane: &Lane, start: Timestamp) -> Option<Timestamp> {
        let end = after(start, lane.timing.measured_job().unwrap_or_default());
        self.policy.budget.deadline.filter(|&deadline| end >= deadline)
    }

    fn spent_launch_limit(&self) -> Option<u64> {
        let launches = self.attempts_begun - self.attempts_withdrawn;
        self.policy.max_launches.filter(|&limit| launches >= limit)
    }

    fn launch(&mut self, offer: &Offer, now: Timestamp) -> Option<Launch> {
        let Offer { lane: index, rank, entry, .. } = *offer;
        let (id, lane) = (AttemptId(self.attempts_begun + 1), &mut self.lanes[index]);
        let reservation = lane.rates.reserve(id, entry.job.input_tokens, now)?;
        self.attempts_begun += 1;
        self.queue.remove(rank, &entry.job);
        let launched = lane.on_launch(id, entry.job.input_tokens, now);
        for account in [lane.account, lane.model_account] {
            self.accounts[account].on_launch(id, &lane.timing, now);
        }
        let (spent, largest_request) = Default::default();
        let attempt = Attempt {
            launched,
            entry,
            lane: index,
            reservation,
            setback: None,
            has_cut: false,
            spent,
            largest_request,
            is_stopped: false,
        };
        self.running.insert(id, attempt);
        Some(Launch { attempt: id, job: entry.job.id, lane: LaneId(index) })
    }
}
