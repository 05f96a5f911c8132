//! What an agent's output says, in terms that are the same for every agent.

use std::time::Duration;

use jiff::ZonedDateTime;

use crate::contract::{Ending, Outcome, Usage};
use crate::process::Stream;
use crate::quota::RateLimits;

#[derive(Debug, Clone, PartialEq)]
pub enum Event {
    /// The agent is up, so nothing that it printed before was fatal.
    Started,
    /// The model is answering one more request.
    Step,
    /// Work goes on, so any earlier trouble is over.
    Progress,
    /// The model's latest message, which is its answer if nothing follows.
    Message(String),
    Spent(Usage),
    /// All that was spent, in place of the parts reported so far.
    SpentInAll(Usage),
    /// A request failed, and the agent tries again after `sleep`, if it says how long.
    Retry {
        cause: Ending,
        sleep: Option<Duration>,
    },
    /// The agent repeats a failing request, and will not stop by itself.
    Looping(Ending),
    /// An error that explains a failure, if one follows.
    Hint(Ending),
    /// A line that is neither an event nor a log record.
    Plain(String),
    NearCap {
        used: f64,
        resets_at: Option<jiff::Timestamp>,
    },
    Limits(RateLimits),
    /// The agent has a tool that we did not give it, or lacks ours.
    WrongTools(Ending),
    Finished,
    Failed(Ending),
}

/// Turns the lines of one run into events. A line that it does not know gives none.
pub trait Decoder: Send + Sync {
    /// `now` is in the zone in which the agent prints its times.
    fn decode(&mut self, stream: Stream, line: &str, now: &ZonedDateTime) -> Vec<Event>;
}

/// The event for a line that could not be decoded, unless it is JSON or a dated log record.
pub fn plain(line: &str) -> Vec<Event> {
    let line = line.trim();
    let is_dated = line.get(..10).is_some_and(|date| date.parse::<jiff::civil::Date>().is_ok());
    let is_json = line.starts_with(['{', '[', '"']);
    if line.is_empty() || is_json || is_dated { vec![] } else { vec![Event::Plain(line.into())] }
}

/// An agent that has such a tool has it in every attempt, so the lane is closed.
pub fn foreign_tool(name: &str) -> Event {
    let detail =
        format!("it has the tool {name:?}, which could show the model files outside the audit");
    Event::WrongTools(Ending::new(Outcome::ConfigError, detail))
}

pub fn no_source_tools() -> Event {
    Event::WrongTools(Ending::new(Outcome::ConfigError, "it could not start the source tools"))
}

/// The sum of the counts that were reported, if any was.
pub fn total(counts: impl IntoIterator<Item = Option<u64>>) -> Option<u64> {
    counts.into_iter().flatten().reduce(u64::saturating_add)
}
