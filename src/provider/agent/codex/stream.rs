//! Reads the events of `codex exec --json`.

use jiff::ZonedDateTime;
use serde::Deserialize;

use crate::contract::{Outcome, Usage};
use crate::process::Stream;
use crate::provider::agent::event::{Decoder, Event, foreign_tool, plain};
use crate::provider::ending::Fault;
use crate::tools::SERVER_NAME;

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Line {
    #[serde(rename = "turn.started")]
    TurnStarted,
    #[serde(rename = "item.started")]
    ItemStarted { item: Option<Item> },
    #[serde(rename = "item.completed")]
    ItemCompleted { item: Item },
    #[serde(rename = "turn.completed")]
    TurnCompleted { usage: Option<Tokens> },
    #[serde(rename = "turn.failed")]
    TurnFailed { error: Error },
    /// Also seen in runs that succeed.
    #[serde(rename = "error")]
    Error(Error),
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item {
    AgentMessage {
        text: String,
    },
    CommandExecution,
    WebSearch,
    McpToolCall {
        server: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Error {
    message: String,
}

#[derive(Deserialize)]
struct Tokens {
    /// Includes what was cached.
    input_tokens: Option<u64>,
    cached_input_tokens: Option<u64>,
    /// Includes the reasoning.
    output_tokens: Option<u64>,
}

/// Requests are not shown, so each round of tool calls counts as a step.
#[derive(Default)]
pub struct Events {
    is_in_round: bool,
}

impl Decoder for Events {
    fn decode(&mut self, stream: Stream, line: &str, now: &ZonedDateTime) -> Vec<Event> {
        let (Stream::Stdout, Ok(event)) = (stream, serde_json::from_str(line)) else {
            return plain(line);
        };
        let mut events = Vec::new();
        if let Line::ItemStarted { item: Some(item) } | Line::ItemCompleted { item } = &event {
            match item {
                Item::CommandExecution => events.push(foreign_tool("shell")),
                Item::WebSearch => events.push(foreign_tool("web_search")),
                // Its own tools for MCP resources come under its name, and our server has no resources.
                Item::McpToolCall { server } if ![SERVER_NAME, "codex"].contains(&&**server) => {
                    events.push(foreign_tool(server))
                }
                _ => {}
            }
        }
        events.extend(match event {
            Line::TurnStarted => vec![Event::Started],
            Line::ItemStarted { .. } if self.is_in_round => vec![Event::Progress],
            Line::ItemStarted { .. } => {
                self.is_in_round = true;
                // What it said before a tool call was not its answer.
                vec![Event::Progress, Event::Step, Event::Message(String::new())]
            }
            Line::ItemCompleted { item } => {
                self.is_in_round = false;
                match item {
                    Item::AgentMessage { text } => vec![Event::Progress, Event::Message(text)],
                    _ => vec![Event::Progress],
                }
            }
            Line::TurnCompleted { usage } => {
                let spent =
                    usage.map(|Tokens { input_tokens, cached_input_tokens, output_tokens }| {
                        let cache_read_tokens = cached_input_tokens.unwrap_or(0);
                        Event::Spent(Usage {
                            input_tokens,
                            output_tokens,
                            cache_read_tokens,
                            ..Usage::default()
                        })
                    });
                spent.into_iter().chain([Event::Finished]).collect()
            }
            Line::TurnFailed { error } => {
                vec![Event::Failed(Fault::saying(&error.message).ending(now))]
            }
            Line::Error(error) => vec![on_error(&error.message, now)],
        });
        events
    }
}

fn on_error(message: &str, now: &ZonedDateTime) -> Event {
    let Some(notice) = message.strip_prefix("Reconnecting") else {
        return Event::Hint(Fault::saying(message).ending(now));
    };
    let reason = notice.split_once('(').and_then(|(_, rest)| rest.strip_suffix(')'));
    let mut cause = Fault::saying(reason.unwrap_or(message)).ending(now);
    if cause.outcome == Outcome::Crash {
        cause.outcome = Outcome::Network;
    }
    // Where a proxy bars WebSockets, every run begins like this and then falls back to HTTPS.
    let is_websocket =
        ["WebSocket", "websocket", "wss://", "ws://"].iter().any(|it| notice.contains(it));
    if is_websocket && !matches!(cause.outcome, Outcome::RateLimited | Outcome::UsageCap) {
        return Event::Hint(cause);
    }
    Event::Retry { sleep: cause.retry_after, cause }
}
