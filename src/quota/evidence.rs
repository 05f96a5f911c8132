//! Tells "too many at once" from "too many a second", by which attempts were admitted.
//!
//! A limit on concurrency never admits an attempt beside as many others as it has just refused one.

use std::collections::VecDeque;
use std::time::Duration;

use jiff::Timestamp;

use super::spec::AttemptId;
use crate::support::time::{after, between};

const REMEMBERED_ATTEMPTS: usize = 1024;
/// This many refusals in a row at one level, which nothing has passed, show a limit on concurrency.
const REFUSALS_AT_ONE_LEVEL: usize = 4;

#[derive(Debug, Clone, Copy)]
struct Span {
    id: AttemptId,
    start: Timestamp,
    end: Option<Timestamp>,
    is_refused: bool,
    /// The attempts of other runs at its launch.
    foreign: u32,
}

#[derive(Debug, Default)]
pub struct Evidence {
    spans: VecDeque<Span>,
    /// The latest refusals that no admission has contradicted.
    refusals: VecDeque<Span>,
    /// Attempts up to this one have been compared with the refusals.
    examined: Option<AttemptId>,
    /// The longest that a recent refusal took to come back.
    latency: Duration,
}

impl Evidence {
    pub fn on_launch(&mut self, id: AttemptId, foreign: u32, now: Timestamp) {
        self.spans.drain(..self.spans.len().saturating_sub(REMEMBERED_ATTEMPTS));
        self.spans.push_back(Span { id, start: now, end: None, is_refused: false, foreign });
    }

    pub fn on_end(&mut self, id: AttemptId, now: Timestamp) {
        self.spans
            .iter_mut()
            .rfind(|it| it.id == id)
            .into_iter()
            .for_each(|it| _ = it.end.get_or_insert(now));
    }

    /// A refusal that `is_telling` came as the attempt arrived, and named no long wait.
    pub fn on_refusal(
        &mut self,
        id: AttemptId,
        is_telling: bool,
        foreign: u32,
        job: Option<Duration>,
        now: Timestamp,
    ) {
        let Some(span) = self.spans.iter_mut().rfind(|it| it.id == id) else { return };
        (span.end, span.is_refused) = (Some(now), true);
        // Attempts that other runs launched later may have arrived first.
        span.foreign = span.foreign.max(foreign);
        if is_telling {
            let span = *span;
            let least = job.unwrap_or_default() / 12;
            // The first launches of a run may be so slow that no admission would count as overlapping.
            let earlier = (self.latency / 4 * 3).min(job.map_or(Duration::MAX, |job| job / 6));
            self.latency = between(span.start, now).max(earlier).max(least);
            // Refusals with no completion between them are one piece of evidence.
            let last = self.refusals.back().and_then(|it| it.end);
            if !self.admitted().any(|it| it.end > last) {
                self.refusals.pop_back();
            }
            self.refusals.drain(..self.refusals.len().saturating_sub(REFUSALS_AT_ONE_LEVEL - 1));
            self.refusals.push_back(span);
            self.examined = self.spans.back().map(|it| it.id);
        }
    }

    /// The level that an admission must reach to contradict the latest refusal.
    pub fn refused_level(&self) -> Option<u32> {
        self.refusals.back().map(|it| self.others_at(it))
    }

    /// The time between a `start` and the nearest launch that was not refused.
    pub fn distance_from(&self, start: Timestamp) -> Option<Duration> {
        self.admitted().map(|it| between(it.start.min(start), it.start.max(start))).min()
    }

    fn admitted(&self) -> impl DoubleEndedIterator<Item = &Span> {
        self.spans.iter().filter(|it| !it.is_refused)
    }

    /// The most that can have been running when `refused` arrived.
    fn others_at(&self, refused: &Span) -> u32 {
        let overlaps = |it: &&Span| {
            Some(it.start) <= refused.end && it.end.is_none_or(|end| end > refused.start)
        };
        // Another run's count may be out of date by one.
        self.admitted().filter(overlaps).count() as u32 + refused.foreign + refused.foreign.min(1)
    }

    /// The attempts that were surely running when `admitted` arrived.
    fn beside(&self, admitted: &Span) -> impl Iterator<Item = &Span> {
        let (id, arrived) = (admitted.id, after(admitted.start, self.latency.saturating_mul(2)));
        self.admitted().filter(move |it| it.id < id && it.end.is_none_or(|end| end >= arrived))
    }

    fn next_unexamined(&self) -> Option<(Span, Timestamp)> {
        self.refusals.back()?;
        let next = self.admitted().find(|it| Some(it.id) > self.examined)?;
        Some((*next, after(next.start, self.latency.saturating_mul(2))))
    }

    /// When the next attempt will have run long enough to count as admitted.
    pub fn next_due(&self) -> Option<Timestamp> {
        self.next_unexamined().map(|(_, due)| due)
    }

    /// If an admission has contradicted the latest refusal, the mean time between the launches then.
    /// The launches of other runs are not seen, so this is at least the gap that a trial has `tried`.
    pub fn rate_shown(&mut self, tried: Option<Duration>, now: Timestamp) -> Option<Duration> {
        while let Some((span, _)) = self.next_unexamined().filter(|(_, due)| *due <= now) {
            self.examined = Some(span.id);
            let beside = self.beside(&span).count() as u32;
            let refused_beside = self.others_at(self.refusals.back()?);
            let has_gap = beside > 0 || tried.is_some();
            if refused_beside > 0 && has_gap && beside + span.foreign >= refused_beside {
                // A limit that held so often and then gave way has been raised.
                let has_risen = self.level_of(2).is_some_and(|level| level > 1);
                self.refusals.clear();
                if has_risen {
                    return None;
                }
                let oldest = self.beside(&span).next().map(|it| it.start);
                return oldest
                    .map(|it| between(it, span.start) / (beside + span.foreign))
                    .max(tried);
            }
        }
        None
    }

    /// The limit on concurrency, if the latest refusals have all come at it.
    pub fn concurrency_shown(&self) -> Option<u32> {
        self.level_of(REFUSALS_AT_ONE_LEVEL)
    }

    fn level_of(&self, count: usize) -> Option<u32> {
        let latest = || self.refusals.iter().rev().take(count);
        let least = latest().map(|it| self.others_at(it)).min()?;
        let (first, last) = (latest().next_back()?.id, latest().next()?.id);
        let mut between = self
            .admitted()
            .rev()
            .filter(|it| it.id < last)
            .take_while(|it| it.id > first)
            .peekable();
        let fill = |it: &Span| self.beside(it).count() as u32 + it.foreign;
        let is_steady = latest().all(|it| self.others_at(it) <= least + 1 + least / 8);
        let has_held = between.peek().is_some() && between.take(64).all(|it| fill(it) < least);
        (self.refusals.len() >= count && is_steady && has_held && least > 0).then_some(least)
    }
}
