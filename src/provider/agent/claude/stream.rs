//! Reads the events of `claude -p --output-format stream-json`.

use std::collections::HashMap;
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use serde::Deserialize;
use serde_json::Value;

use super::command::tool_name;
use crate::config::KnownModel;
use crate::contract::{Ending, Limit, Outcome, Usage};
use crate::process::Stream;
use crate::provider::agent::event::{Decoder, Event, foreign_tool, no_source_tools, plain, total};
use crate::provider::ending::Fault;
use crate::provider::ending::reset_time::wait_until;
use crate::provider::ending::retry_after::LONGEST;
use crate::tools;

/// The tool through which the model gives an answer that has a schema.
const ANSWER_TOOL: &str = "StructuredOutput";
/// How full a limit is taken to be when a warning gives no figure.
const WARNING_LEVEL: f64 = 0.9;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Line {
    System(System),
    Assistant(Assistant),
    RateLimitEvent { rate_limit_info: Allowance },
    Result(Box<Summary>),
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
enum System {
    Init(Init),
    ApiRetry(Retry),
    CompactBoundary,
}

#[derive(Deserialize)]
struct Init {
    #[serde(default)]
    tools: Vec<String>,
    #[serde(default)]
    mcp_servers: Vec<Value>,
}

#[derive(Deserialize)]
struct Retry {
    attempt: Option<u32>,
    retry_delay_ms: Option<f64>,
    error_status: Option<u16>,
    error: Option<String>,
}

#[derive(Deserialize)]
struct Assistant {
    message: Message,
    /// Set when the message is the program's own report of an error.
    error: Option<String>,
    api_error_status: Option<u16>,
}

#[derive(Deserialize)]
struct Message {
    id: Option<String>,
    model: Option<String>,
    #[serde(default)]
    content: Vec<Block>,
    usage: Option<Tokens>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Block {
    Text {
        text: String,
    },
    ToolUse {
        name: String,
        #[serde(default)]
        input: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Tokens {
    #[serde(alias = "inputTokens")]
    input_tokens: Option<u64>,
    #[serde(alias = "cacheReadInputTokens")]
    cache_read_input_tokens: Option<u64>,
    #[serde(alias = "cacheCreationInputTokens")]
    cache_creation_input_tokens: Option<u64>,
    #[serde(alias = "outputTokens")]
    output_tokens: Option<u64>,
}

/// The state of a subscription's limit.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Allowance {
    status: String,
    /// `five_hour`, `seven_day`, or one of those with a model's name after it.
    rate_limit_type: Option<String>,
    resets_at: Option<i64>,
    utilization: Option<f64>,
    is_using_overage: Option<bool>,
    overage_status: Option<String>,
}

#[derive(Deserialize)]
struct Summary {
    /// Says "success" after an API error too.
    subtype: Option<String>,
    is_error: Option<bool>,
    result: Option<String>,
    errors: Option<Vec<String>>,
    structured_output: Option<Value>,
    api_error: Option<String>,
    api_error_status: Option<u16>,
    terminal_reason: Option<String>,
    stop_reason: Option<String>,
    usage: Option<Tokens>,
    /// Unlike `usage`, this counts every request.
    #[serde(rename = "modelUsage")]
    model_usage: Option<HashMap<String, Tokens>>,
    total_cost_usd: Option<f64>,
}

#[derive(Default)]
pub struct Events {
    /// A message comes as one event for each of its blocks.
    message_id: Option<String>,
    text: String,
    has_structured_answer: bool,
    /// The name of the last error, which the summary does not repeat.
    error: Option<String>,
    capped_until: Option<Timestamp>,
    is_model_capped: bool,
}

impl Decoder for Events {
    fn decode(&mut self, stream: Stream, line: &str, now: &ZonedDateTime) -> Vec<Event> {
        match (stream, serde_json::from_str(line)) {
            (Stream::Stderr, _) | (_, Err(_)) => plain(line),
            (_, Ok(Line::System(System::Init(init)))) => on_init(&init),
            (_, Ok(Line::System(System::ApiRetry(retry)))) => vec![self.on_retry(&retry, now)],
            (_, Ok(Line::System(System::CompactBoundary))) => {
                let detail = "the context overflowed, and the source was replaced by a summary";
                vec![Event::Failed(Ending::new(Outcome::ContextTooLong, detail))]
            }
            (_, Ok(Line::Assistant(assistant))) => self.on_assistant(assistant, now),
            (_, Ok(Line::RateLimitEvent { rate_limit_info })) => {
                self.on_allowance(&rate_limit_info, now).into_iter().collect()
            }
            (_, Ok(Line::Result(summary))) => self.on_summary(*summary, now),
        }
    }
}

impl Events {
    fn on_retry(&self, retry: &Retry, now: &ZonedDateTime) -> Event {
        let name = retry.error.as_deref().unwrap_or("unknown");
        let message = match retry.error_status {
            Some(status) => format!("the API answered {status} ({name})"),
            None => format!("the API did not answer ({name})"),
        };
        let fault = Fault { status: retry.error_status, ..Fault::saying(&message) };
        let mut cause = self.ending(fault, None, now);
        if cause.outcome == Outcome::Crash {
            cause.outcome = Outcome::Network;
        }
        let sleep = retry.retry_delay_ms.and_then(|ms| Duration::try_from_secs_f64(ms / 1e3).ok());
        let sleep = sleep.filter(|sleep| *sleep <= LONGEST);
        let stated = sleep.filter(|sleep| *sleep > longest_own_backoff(retry.attempt.unwrap_or(1)));
        cause.retry_after = cause.retry_after.or(stated);
        Event::Retry { cause, sleep }
    }

    fn on_assistant(&mut self, assistant: Assistant, now: &ZonedDateTime) -> Vec<Event> {
        let Assistant { message, error, api_error_status: status } = assistant;
        let mut events = vec![Event::Progress];
        if message.id.is_none() || message.id != self.message_id {
            self.message_id = message.id;
            self.text.clear();
            events.push(Event::Step);
            // The cost comes only with the summary, which a budget cannot wait for.
            let prices =
                message.model.as_deref().and_then(KnownModel::named).and_then(KnownModel::prices);
            events.extend(message.usage.map(|tokens| Event::Spent(tokens.usage().priced(prices))));
        }
        for block in message.content {
            match block {
                Block::Text { text } => self.text.push_str(&text),
                Block::ToolUse { name, input } if name == ANSWER_TOOL => {
                    self.has_structured_answer = true;
                    events.push(Event::Message(input.to_string()));
                }
                // What it said before a tool call was not its answer.
                Block::ToolUse { name, .. } => {
                    let detail = format!("the model called {name:?}, a tool that it was not given");
                    events.extend(
                        (!is_given(&name))
                            .then(|| Event::WrongTools(Ending::new(Outcome::BadOutput, detail))),
                    );
                    self.has_structured_answer = false;
                    events.push(Event::Message(std::mem::take(&mut self.text)));
                }
                Block::Other => {}
            }
        }
        self.error = error;
        if let Some(name) = &self.error {
            let fault = Fault { status, ..Fault::saying(&self.text) };
            return vec![Event::Hint(self.ending(fault, Some(name), now))];
        }
        if !self.has_structured_answer {
            events.push(Event::Message(self.text.clone()));
        }
        events
    }

    fn on_allowance(&mut self, allowance: &Allowance, now: &ZonedDateTime) -> Option<Event> {
        let resets_at = allowance.resets_at.and_then(|second| Timestamp::from_second(second).ok());
        let goes_on = allowance.is_using_overage == Some(true)
            || allowance.overage_status.as_deref().is_some_and(|it| it.starts_with("allowed"));
        // A passing 429 is "rejected" too, but has no reset time.
        self.capped_until = resets_at.filter(|_| allowance.status == "rejected" && !goes_on);
        let kind = allowance.rate_limit_type.as_deref().unwrap_or_default();
        self.is_model_capped = ["five_hour_", "seven_day_"].iter().any(|it| kind.starts_with(it))
            && !kind.contains("overage")
            && !kind.contains("oauth");
        if let Some(reset) = self.capped_until {
            let retry_after = wait_until(reset, now.timestamp());
            let cause = Ending::new(Outcome::UsageCap, "the subscription's usage limit is reached");
            return Some(Event::Retry {
                cause: Ending { retry_after, limit: self.capped_limit(), ..cause },
                sleep: None,
            });
        }
        let used = allowance.utilization.unwrap_or(WARNING_LEVEL).clamp(0.0, 1.0);
        (allowance.status == "allowed_warning").then_some(Event::NearCap { used, resets_at })
    }

    fn on_summary(&self, summary: Summary, now: &ZonedDateTime) -> Vec<Event> {
        let mut events = vec![Event::SpentInAll(summary.usage())];
        let subtype = summary.subtype.as_deref().unwrap_or_default();
        let is_refusal = summary.stop_reason.as_deref() == Some("refusal");
        if summary.is_error != Some(true) && !subtype.starts_with("error") && !is_refusal {
            let structured = summary.structured_output.map(|answer| answer.to_string());
            let text = summary.result.filter(|it| !it.is_empty() && !self.has_structured_answer);
            events.extend(structured.or(text).map(Event::Message));
            events.push(Event::Finished);
            return events;
        }
        let reason = summary.terminal_reason.as_deref().unwrap_or_default();
        let known = match (subtype, reason) {
            _ if is_refusal => Some(Outcome::Refused),
            ("error_max_structured_output_retries", _) => Some(Outcome::BadOutput),
            _ if subtype.starts_with("error_max_") => Some(Outcome::RunCap),
            (_, "prompt_too_long" | "blocking_limit") => Some(Outcome::ContextTooLong),
            _ if reason.starts_with("aborted") => Some(Outcome::Killed),
            _ => None,
        };
        let errors = summary.errors.unwrap_or_default().join("; ");
        let said = [summary.result.as_deref().unwrap_or_default(), &errors, subtype];
        let fault = Fault {
            message: said.into_iter().find(|it| !it.is_empty()).unwrap_or("it reported an error"),
            codes: &[summary.api_error.as_deref().unwrap_or_default()],
            status: summary.api_error_status,
        };
        let ending = self.ending(fault, self.error.as_deref(), now);
        events.push(Event::Failed(match known {
            Some(outcome) => Ending::new(outcome, ending.detail),
            None => ending,
        }));
        events
    }

    fn capped_limit(&self) -> Limit {
        if self.is_model_capped { Limit::Model } else { Limit::Unnamed }
    }

    fn ending(&self, fault: Fault, name: Option<&str>, now: &ZonedDateTime) -> Ending {
        let mut ending = fault.ending(now);
        // The name is the last resort: a server that was never reached is a "server_error" too.
        if let (Outcome::Crash, Some(name)) = (ending.outcome, name) {
            ending.outcome = Fault::saying(name).ending(now).outcome;
        }
        // The exact reset time outranks the rounded one in the words.
        match (self.capped_until, ending.outcome) {
            (Some(reset), Outcome::RateLimited | Outcome::UsageCap) => Ending {
                outcome: Outcome::UsageCap,
                limit: self.capped_limit(),
                retry_after: wait_until(reset, now.timestamp()),
                ..ending
            },
            _ => ending,
        }
    }
}

fn is_given(tool: &str) -> bool {
    tool == ANSWER_TOOL || tools::NAMES.iter().any(|name| tool_name(name) == tool)
}

fn on_init(Init { tools, mcp_servers }: &Init) -> Vec<Event> {
    let has_failed = mcp_servers.iter().any(|server| server["status"] == "failed");
    let foreign = tools.iter().find(|tool| !is_given(tool)).map(|tool| foreign_tool(tool));
    [Event::Started].into_iter().chain(foreign).chain(has_failed.then(no_source_tools)).collect()
}

/// Unasked, the program doubles half a second up to 32, and adds up to a quarter. Only a longer
/// sleep shows what the provider asked for.
fn longest_own_backoff(attempt: u32) -> Duration {
    Duration::from_millis(630) * (1 << (attempt.clamp(1, 7) - 1))
}

impl Tokens {
    fn usage(&self) -> Usage {
        let input =
            [self.input_tokens, self.cache_read_input_tokens, self.cache_creation_input_tokens];
        Usage {
            input_tokens: total(input),
            output_tokens: self.output_tokens,
            cache_read_tokens: self.cache_read_input_tokens.unwrap_or(0),
            cache_write_tokens: self.cache_creation_input_tokens.unwrap_or(0),
            ..Usage::default()
        }
    }
}

impl Summary {
    fn usage(&self) -> Usage {
        let mut usage = Usage::default();
        match self.model_usage.as_ref().filter(|models| !models.is_empty()) {
            Some(models) => models.values().for_each(|tokens| usage += tokens.usage()),
            None => usage = self.usage.as_ref().map(Tokens::usage).unwrap_or_default(),
        }
        // Tokens that cost nothing are tokens with no known price.
        let is_known = |cost: &f64| *cost > 0.0 || (*cost == 0.0 && usage.input_tokens == Some(0));
        Usage { cost_usd: self.total_cost_usd.filter(is_known), ..usage }
    }
}
