//! Reads the events of `opencode run --format json`, and its log, which alone shows retries.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use jiff::{Timestamp, ZonedDateTime};
use regex::Regex;
use serde::Deserialize;

use crate::contract::{Ending, Outcome, Usage};
use crate::process::Stream;
use crate::provider::agent::event::{Decoder, Event, foreign_tool, no_source_tools, plain, total};
use crate::provider::agent::limits::limits_in;
use crate::provider::ending::reset_time::wait_until;
use crate::provider::ending::retry_after::{self, pattern};
use crate::provider::ending::{Fault, is_throttle};
use crate::tools::{self, SERVER_NAME};

/// After a stream that ends early it asks again at once, and for ever.
const MAX_BROKEN_STEPS: u32 = 3;

static LOG_FIELD: LazyLock<Regex> =
    LazyLock::new(|| pattern(r#"([A-Za-z_.]+)=("(?:[^"\\]|\\.)*"|[^ ]*)"#));

#[derive(Deserialize)]
struct Line {
    /// In milliseconds.
    timestamp: Option<i64>,
    #[serde(flatten)]
    kind: Kind,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Kind {
    StepStart,
    ToolUse {
        #[serde(default)]
        part: serde_json::Value,
    },
    Text {
        part: Text,
    },
    StepFinish {
        part: Finish,
    },
    Error {
        error: Error,
    },
}

#[derive(Deserialize)]
struct Text {
    text: String,
    /// Written by the program, not the model.
    synthetic: Option<bool>,
}

#[derive(Deserialize)]
struct Finish {
    reason: Option<String>,
    #[serde(default)]
    tokens: Tokens,
    cost: Option<f64>,
}

/// No count includes another.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Tokens {
    input: Option<u64>,
    output: Option<u64>,
    reasoning: Option<u64>,
    cache: Cache,
}

#[derive(Default, Deserialize)]
struct Cache {
    read: Option<u64>,
    write: Option<u64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Error {
    name: String,
    data: ErrorData,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ErrorData {
    message: Option<String>,
    status_code: Option<u16>,
    response_headers: Option<BTreeMap<String, String>>,
    response_body: Option<String>,
}

#[derive(Default)]
pub struct Events {
    text: String,
    step_used_tool: bool,
    broken_steps: u32,
    /// The log and the events come apart, so only their times tell which came first.
    last_progress: Option<Timestamp>,
}

impl Decoder for Events {
    fn decode(&mut self, stream: Stream, line: &str, now: &ZonedDateTime) -> Vec<Event> {
        if stream == Stream::Stderr && line.starts_with("timestamp=") {
            return self.on_log(line, now).into_iter().collect();
        }
        let (Stream::Stdout, Ok(Line { timestamp, kind })) = (stream, serde_json::from_str(line))
        else {
            return plain(line);
        };
        match kind {
            Kind::StepStart => {
                self.text.clear();
                self.step_used_tool = false;
                self.last_progress = timestamp.and_then(|ms| Timestamp::from_millisecond(ms).ok());
                // In a loop a new request is no progress.
                let progress = (self.broken_steps < MAX_BROKEN_STEPS).then_some(Event::Progress);
                progress.into_iter().chain([Event::Step, Event::Message(String::new())]).collect()
            }
            Kind::ToolUse { part } => {
                self.step_used_tool = true;
                // A call of a tool that does not exist comes as one of "invalid".
                let is_given = |tool: &&str| {
                    *tool == "invalid"
                        || tools::NAMES.iter().any(|it| format!("{SERVER_NAME}_{it}") == *tool)
                };
                let foreign = part["tool"]
                    .as_str()
                    .filter(|tool| !is_given(tool) && part["state"]["status"] != "error");
                foreign.map(foreign_tool).into_iter().collect()
            }
            Kind::Text { part } if part.synthetic == Some(true) => vec![],
            Kind::Text { part } => {
                self.text.push_str(&part.text);
                vec![Event::Message(self.text.clone())]
            }
            Kind::StepFinish { part } => vec![Event::Spent(part.usage()), self.on_finish(&part)],
            Kind::Error { error } => on_error(error, now),
        }
    }
}

impl Events {
    fn on_finish(&mut self, finish: &Finish) -> Event {
        let broken_before = std::mem::take(&mut self.broken_steps);
        let failed = |outcome, detail| Event::Failed(Ending::new(outcome, detail));
        match finish.reason.as_deref().unwrap_or("unknown") {
            "content-filter" => {
                failed(Outcome::Refused, "the provider's filter blocked the answer")
            }
            // Some providers say "stop" after a tool call too.
            _ if self.step_used_tool => Event::Progress,
            "stop" => Event::Finished,
            "length" => failed(Outcome::BadOutput, "the answer was cut off by the token limit"),
            "tool-calls" => Event::Progress,
            _ => {
                self.broken_steps = broken_before.saturating_add(1);
                let cause = Ending::new(Outcome::Network, "the model's stream ended early");
                match self.broken_steps {
                    ..MAX_BROKEN_STEPS => Event::Retry { cause, sleep: None },
                    _ => Event::Looping(cause),
                }
            }
        }
    }

    fn on_log(&self, line: &str, now: &ZonedDateTime) -> Option<Event> {
        let field = |wanted: &str| {
            let mut fields = LOG_FIELD.captures_iter(line).map(|found| found.extract().1);
            let [_, value] = fields.find(|[name, _]| *name == wanted)?;
            let quoted = value.starts_with('"').then(|| serde_json::from_str(value).ok());
            Some(quoted.flatten().unwrap_or_else(|| value.to_owned()))
        };
        if field("key").as_deref() == Some(SERVER_NAME)
            && ["failed", "unavailable"].iter().any(|it| line.contains(it))
        {
            return Some(no_source_tools());
        }
        let at = field("timestamp").and_then(|time| time.parse::<Timestamp>().ok());
        let is_over = at.zip(self.last_progress).is_some_and(|(at, progress)| at < progress);
        // The small model only writes titles.
        if is_over || field("small").as_deref() == Some("true") {
            return None;
        }
        let error = field("error.error").or_else(|| field("error"))?;
        let error = error.trim_start_matches("AI_APICallError: ");
        let mut cause = Fault::saying(error).ending(now);
        match field("message")?.as_str() {
            "stream error" => {
                // With no headers to see, these words are all that marks a subscription's cap.
                if cause.outcome == Outcome::RateLimited && error.contains("account's rate limit") {
                    cause.outcome = Outcome::UsageCap;
                }
                Some(Event::Retry { cause, sleep: None })
            }
            "failed" => Some(Event::Hint(cause)),
            _ => None,
        }
    }
}

fn on_error(Error { name, data }: Error, now: &ZonedDateTime) -> Vec<Event> {
    let fault = Fault {
        message: data.message.as_deref().unwrap_or(&name),
        codes: &[&name, data.response_body.as_deref().unwrap_or_default()],
        status: data.status_code,
    };
    let mut ending = fault.ending(now);
    if name == "MessageAbortedError" {
        ending.outcome = Outcome::Killed;
    }
    let headers = data.response_headers.unwrap_or_default();
    let shown: String = headers.iter().map(|(name, value)| format!("{name}: {value}\n")).collect();
    if is_throttle(ending.outcome) {
        ending.retry_after = retry_after::find(&shown, now.timestamp()).or(ending.retry_after);
    }
    if let (Outcome::RateLimited, Some(reset)) = (ending.outcome, subscription_reset(&headers)) {
        ending.outcome = Outcome::UsageCap;
        ending.retry_after = wait_until(reset, now.timestamp());
    }
    limits_in(&shown).map(Event::Limits).into_iter().chain([Event::Failed(ending)]).collect()
}

/// When an Anthropic subscription that is used up resets.
fn subscription_reset(headers: &BTreeMap<String, String>) -> Option<Timestamp> {
    headers.get("anthropic-ratelimit-unified-status").filter(|status| *status == "rejected")?;
    Timestamp::from_second(headers.get("anthropic-ratelimit-unified-reset")?.parse().ok()?).ok()
}

impl Finish {
    fn usage(&self) -> Usage {
        let Tokens { input, output, reasoning, ref cache } = self.tokens;
        Usage {
            input_tokens: total([input, cache.read, cache.write]),
            output_tokens: total([output, reasoning]),
            cache_read_tokens: cache.read.unwrap_or(0),
            cache_write_tokens: cache.write.unwrap_or(0),
            // A model with no known price costs 0.
            cost_usd: self.cost.filter(|cost| *cost > 0.0),
            ..Usage::default()
        }
    }
}
