//! One request and its answer, in the terms that both protocols share.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::contract::{Ending, Outcome, Usage};

/// What is asked of a server until it says that it cannot do it.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Features {
    pub tools: bool,
    pub schema: bool,
    /// Whether the limit on output goes by the name `max_tokens`.
    pub old_limit_name: bool,
    pub usage_option: bool,
}

impl Features {
    /// The features without the one that a rejection names, if it names one that is on.
    pub fn without_what_is_refused(self, ending: &Ending) -> Option<Self> {
        let said = ending.detail.to_lowercase();
        let names = |words: &[&str]| words.iter().any(|word| said.contains(word));
        let is_unsupported = names(&[
            "support",
            "requires",
            "not enabled",
            "unknown",
            "unrecognized",
            "not permitted",
        ]);
        match ending.outcome {
            Outcome::ContextTooLong | Outcome::RateLimited | Outcome::Auth | Outcome::Billing => {
                None
            }
            // llama.cpp refuses tools with a 500, and any other outage says nothing about features.
            Outcome::Overloaded if !names(&["requires"]) => None,
            _ if names(&["tool_choice"]) => None,
            _ if self.schema
                && names(&[
                    "output_config",
                    "response_format",
                    "schema",
                    "structured",
                    "output format",
                ]) =>
            {
                Some(Self { schema: false, ..self })
            }
            _ if self.old_limit_name && is_unsupported && names(&["max_completion_tokens"]) => {
                Some(Self { old_limit_name: false, ..self })
            }
            _ if self.usage_option && names(&["stream_options"]) => {
                Some(Self { usage_option: false, ..self })
            }
            _ if self.tools && is_unsupported && names(&["tool"]) => {
                Some(Self { tools: false, ..self })
            }
            _ => None,
        }
    }

    pub fn restrict_to(&mut self, other: Self) {
        self.tools &= other.tools;
        self.schema &= other.schema;
        self.old_limit_name &= other.old_limit_name;
        self.usage_option &= other.usage_option;
    }
}

pub struct Question<'a> {
    pub model: &'a str,
    pub system: &'a str,
    pub prompt: &'a str,
    /// The messages after the prompt, as the protocol has them.
    pub history: &'a [Value],
    pub output_tokens: u64,
    pub must_answer: bool,
    pub features: Features,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    Answered,
    Tools,
    OutputLimit,
    ContextFull,
    Refused,
}

/// An answer, as far as it has come in.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Turn {
    /// Without the model's reasoning.
    pub text: String,
    /// `None` until the stream's end event.
    pub stop: Option<Stop>,
    /// All input, cached or not.
    pub input_tokens: Option<u64>,
    /// All output, reasoning included.
    pub output_tokens: Option<u64>,
    pub cache_read_tokens: u64,
    pub cache_write_tokens: u64,
    pub cost_usd: Option<f64>,
    /// The content blocks or tool calls that go back to the model.
    #[serde(skip)]
    pub parts: Vec<Value>,
    #[serde(skip)]
    pub reasoning: String,
    /// The reason that the server gave for stopping.
    #[serde(skip)]
    pub stop_reason: String,
    /// Whether the request got an error status.
    #[serde(skip)]
    pub is_rejected: bool,
}

impl Turn {
    pub fn usage(&self) -> Usage {
        let Self {
            input_tokens,
            output_tokens,
            cache_read_tokens,
            cache_write_tokens,
            cost_usd,
            ..
        } = *self;
        Usage {
            input_tokens,
            output_tokens,
            cache_read_tokens,
            cache_write_tokens,
            cost_usd,
            requests: self.stop.is_some().into(),
        }
    }
}

/// Runs a tool, and gives its output or its complaint.
pub type RunTool<'a> = &'a mut dyn FnMut(&str, &str) -> Result<String, String>;

/// Adds a streamed piece of text to the field `key` of `object`.
pub fn append(object: &mut Value, key: &str, piece: &Value) {
    let (Some(fields), Some(piece)) = (object.as_object_mut(), piece.as_str()) else { return };
    match fields.entry(key).or_insert(Value::Null) {
        Value::String(text) => text.push_str(piece),
        other => *other = piece.into(),
    }
}
