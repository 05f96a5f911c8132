//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::turn::{Question, RunTool, Stop, Turn, append};
use crate::{prompt, tools};

/// A tool's arguments are gathered under this key, and parsed when they are whole.
const ARGUMENTS: &str = "partial_json";

pub fn body(question: &Question) -> anyhow::Result<Value> {
    let cached = json!({"type": "ephemeral"});
    let (shared, own) = prompt::split_shared(question.prompt);
    let blocks = [
        json!({"type": "text", "text": shared, "cache_control": cached}),
        json!({"type": "text", "text": own}),
    ];
    let opening =
        json!({"role": "user", "content": blocks[usize::from(shared.trim().is_empty())..]});
    let mut history = question.history.to_vec();
    // Writing to the cache costs extra, so the source goes there only once the model has asked for more.
    let last_block = history
        .last_mut()
        .and_then(|it| it.get_mut("content")?.as_array_mut()?.last_mut()?.as_object_mut());
    last_block.map(|block| block.insert("cache_control".to_owned(), cached.clone()));
    let mut body = json!({
        "model": question.model,
        "max_tokens": question.output_tokens,
        "stream": true,
        "system": [{"type": "text", "text": question.system, "cache_control": cached}],
        "messages": Value::from_iter([opening].into_iter().chain(history)),
    });
    if question.features.tools {
        let tool = |it: tools::Definition| json!({"name": it.name, "description": it.description, "input_schema": it.schema});
        body["tools"] = tools::definitions().map(tool).into();
        if question.must_answer {
            body["tool_choice"] = json!({"type": "none"});
        }
    }
    if question.features.schema {
        body["output_config"] = json!({"format": {"type": "json_schema", "schema": closed(prompt::answer_schema(false)?.to_value())}});
    }
    Ok(body)
}

/// The API takes only schemas whose objects allow no other keys.
fn closed(mut schema: Value) -> Value {
    if let Some(fields) = schema.as_object_mut() {
        fields.values_mut().for_each(|it| *it = closed(it.take()));
        if fields.get("type").is_some_and(|it| it == "object") {
            fields.insert("additionalProperties".to_owned(), false.into());
        }
    }
    schema
}

pub fn on_event(event: &Value, turn: &mut Turn) {
    match event["type"].as_str().unwrap_or_default() {
        "message_start" => count(&event["message"]["usage"], turn),
        "content_block_start" => turn.parts.push(event["content_block"].clone()),
        "content_block_delta" => {
            let block =
                event["index"].as_u64().and_then(|index| turn.parts.get_mut(index as usize));
            if let Some((block, delta)) = block.zip(event.get("delta")) {
                ["text", "thinking", "signature", ARGUMENTS]
                    .iter()
                    .for_each(|key| append(block, key, &delta[key]));
                turn.text += delta["text"].as_str().unwrap_or_default();
            }
        }
        "message_delta" => {
            count(&event["usage"], turn);
            event["delta"]["stop_reason"]
                .as_str()
                .inspect(|it| (*it).clone_into(&mut turn.stop_reason));
        }
        "message_stop" => {
            turn.stop = match &*turn.stop_reason {
                "" => None,
                "end_turn" | "stop_sequence" | "tool_use" if turn.parts.iter().any(is_call) => {
                    Some(Stop::Tools)
                }
                "end_turn" | "stop_sequence" => Some(Stop::Answered),
                "refusal" => Some(Stop::Refused),
                "model_context_window_exceeded" => Some(Stop::ContextFull),
                _ => Some(Stop::OutputLimit),
            }
        }
        _ => {}
    }
}

/// Later counts replace earlier ones, and `input_tokens` is only the uncached rest.
fn count(usage: &Value, turn: &mut Turn) {
    let cached = |turn: &Turn| turn.cache_read_tokens.saturating_add(turn.cache_write_tokens);
    let uncached = usage["input_tokens"]
        .as_u64()
        .filter(|&it| it > 0)
        .or(turn.input_tokens.map(|all| all.saturating_sub(cached(turn))));
    turn.cache_read_tokens =
        turn.cache_read_tokens.max(usage["cache_read_input_tokens"].as_u64().unwrap_or(0));
    turn.cache_write_tokens =
        turn.cache_write_tokens.max(usage["cache_creation_input_tokens"].as_u64().unwrap_or(0));
    turn.input_tokens =
        Some(uncached.unwrap_or(0).saturating_add(cached(turn))).filter(|&it| it > 0);
    turn.output_tokens = usage["output_tokens"].as_u64().or(turn.output_tokens);
}

fn is_call(block: &Value) -> bool {
    block["type"] == "tool_use"
}

pub fn follow_up(Turn { parts: mut blocks, .. }: Turn, run: RunTool) -> Vec<Value> {
    // The API rejects an empty text block, though it may send one.
    blocks.retain(|it| {
        it["type"] != "text" || it["text"].as_str().is_some_and(|text| !text.trim().is_empty())
    });
    let mut results = Vec::new();
    for block in blocks.iter_mut().filter(|it| is_call(it)) {
        let streamed = block.as_object_mut().and_then(|it| it.remove(ARGUMENTS));
        let streamed = streamed.as_ref().and_then(Value::as_str).filter(|it| !it.is_empty());
        let arguments = streamed.map_or_else(|| block["input"].to_string(), str::to_owned);
        block["input"] =
            serde_json::from_str(&arguments).ok().filter(Value::is_object).unwrap_or(json!({}));
        let output = run(block["name"].as_str().unwrap_or_default(), &arguments);
        let is_error = output.is_err();
        let (Ok(content) | Err(content)) = output;
        results.push(json!({"type": "tool_result", "tool_use_id": block["id"], "content": content, "is_error": is_error}));
    }
    vec![
        json!({"role": "assistant", "content": blocks}),
        json!({"role": "user", "content": results}),
    ]
}
