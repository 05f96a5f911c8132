//! How each API words a model's turn, and a refusal.

use jiff::Timestamp;
use serde_json::{Value, json};

use super::http::{Request, Response};
use super::model::{ToolCall, Turn};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Api {
    /// Anthropic's.
    Messages,
    /// OpenAI's.
    Responses,
    /// OpenAI's older one, which gateways speak.
    ChatCompletions,
}

#[derive(Debug, Clone, Copy)]
pub enum Refusal {
    /// With the seconds to wait, if they are stated.
    RateLimit(Option<i64>),
    /// A subscription is used up until then.
    UsageCap(Timestamp),
    BadKey,
}

pub const INPUT_TOKENS: u64 = 900;
pub const OUTPUT_TOKENS: u64 = 70;

impl Api {
    pub fn of(request: &Request) -> Option<Self> {
        match (request.method.as_str(), request.target.split('?').next()?) {
            ("POST", "/v1/messages") => Some(Self::Messages),
            ("POST", "/v1/responses") => Some(Self::Responses),
            ("POST", "/v1/chat/completions") => Some(Self::ChatCompletions),
            _ => None,
        }
    }

    /// `serial` makes the ids unique.
    pub fn stream(self, turn: &Turn, model: &Value, input_tokens: u64, serial: usize) -> Response {
        let id = |prefix: &str| format!("{prefix}_{serial}");
        Response::events(&match self {
            Self::Messages => messages(turn, model, input_tokens, id),
            Self::Responses => responses(turn, model, input_tokens, id),
            Self::ChatCompletions => chat_completions(turn, model, input_tokens, id),
        })
    }

    pub fn refuse(self, refusal: Refusal, now: Timestamp) -> Response {
        let error = |status, anthropic_type: &str, openai_code: &str, message: &str| {
            let body = match self {
                Self::Messages => {
                    json!({"type": "error", "error": {"type": anthropic_type, "message": message}})
                }
                _ => json!({"error": {"code": openai_code, "message": message}}),
            };
            Response::json(status, &body)
        };
        let too_many =
            |message: &str| error(429, "rate_limit_error", "rate_limit_exceeded", message);
        match refusal {
            Refusal::BadKey => {
                error(401, "authentication_error", "invalid_api_key", "Unknown key.")
            }
            Refusal::RateLimit(wait) => wait
                .into_iter()
                .fold(too_many("Rate limit reached."), |it, wait| it.header("retry-after", wait)),
            Refusal::UsageCap(until) => {
                let (reset, wait) = (until.as_second(), until.as_second() - now.as_second());
                match self {
                    Self::Messages => too_many("Rate limit reached.")
                        .header("retry-after", wait)
                        .header("anthropic-ratelimit-unified-status", "rejected")
                        .header("anthropic-ratelimit-unified-representative-claim", "five_hour")
                        .header("anthropic-ratelimit-unified-reset", reset),
                    Self::Responses => {
                        let error = json!({"type": "usage_limit_reached", "resets_at": reset});
                        Response::json(429, &json!({"error": error}))
                    }
                    Self::ChatCompletions => {
                        too_many(&format!("Usage limit reached. It will reset in {wait} seconds."))
                            .header("retry-after", wait)
                    }
                }
            }
        }
    }
}

fn messages(
    turn: &Turn,
    model: &Value,
    input_tokens: u64,
    id: impl Fn(&str) -> String,
) -> Vec<Value> {
    let (block, delta, stop_reason) = match turn {
        Turn::Say(text) => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": text}),
            "end_turn",
        ),
        Turn::Call(ToolCall { name, input }) => (
            json!({"type": "tool_use", "id": id("toolu"), "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": input.to_string()}),
            "tool_use",
        ),
    };
    vec![
        json!({"type": "message_start", "message": {
            "type": "message", "id": id("msg"), "role": "assistant", "model": model, "content": [],
            "usage": {"input_tokens": input_tokens, "output_tokens": 0},
        }}),
        json!({"type": "content_block_start", "index": 0, "content_block": block}),
        json!({"type": "content_block_delta", "index": 0, "delta": delta}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({
            "type": "message_delta", "delta": {"stop_reason": stop_reason},
            "usage": {"output_tokens": OUTPUT_TOKENS},
        }),
        json!({"type": "message_stop"}),
    ]
}

/// Only codex is served this one. It takes whole items, and its tools take free text.
fn responses(
    turn: &Turn,
    model: &Value,
    input_tokens: u64,
    id: impl Fn(&str) -> String,
) -> Vec<Value> {
    let item = match turn {
        Turn::Say(text) => json!({
            "type": "message", "id": id("msg"), "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }),
        Turn::Call(ToolCall { name, input }) => {
            json!({"type": "custom_tool_call", "call_id": id("call"), "name": name, "input": input})
        }
    };
    let usage = json!({
        "input_tokens": input_tokens,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": input_tokens + OUTPUT_TOKENS,
    });
    vec![
        json!({"type": "response.created", "response": {"id": id("resp"), "model": model}}),
        json!({"type": "response.output_item.done", "output_index": 0, "item": item}),
        json!({"type": "response.completed", "response": {"id": id("resp"), "usage": usage}}),
    ]
}

fn chat_completions(
    turn: &Turn,
    model: &Value,
    input_tokens: u64,
    id: impl Fn(&str) -> String,
) -> Vec<Value> {
    let (delta, finish_reason) = match turn {
        Turn::Say(text) => (json!({"content": text}), "stop"),
        Turn::Call(ToolCall { name, input }) => {
            let function = json!({"name": name, "arguments": input.to_string()});
            let call =
                json!({"index": 0, "id": id("call"), "type": "function", "function": function});
            (json!({"tool_calls": [call]}), "tool_calls")
        }
    };
    let chunk = json!({
        "id": id("chatcmpl"),
        "model": model,
        "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}],
        "usage": {"prompt_tokens": input_tokens, "completion_tokens": OUTPUT_TOKENS},
    });
    vec![chunk, "[DONE]".into()]
}
