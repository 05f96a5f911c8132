//! Chat Completions, as OpenAI and the servers that imitate it speak it.

use serde_json::{Value, json};

use super::turn::{Question, RunTool, Stop, Turn, append};
use crate::{prompt, tools};

pub fn body(question: &Question) -> anyhow::Result<Value> {
    let Question { features, history, .. } = question;
    let opening = [
        json!({"role": "system", "content": question.system}),
        json!({"role": "user", "content": question.prompt}),
    ];
    let messages: Value = opening.into_iter().chain(history.iter().cloned()).collect();
    let mut body = json!({"model": question.model, "stream": true, "messages": messages});
    body[if features.old_limit_name { "max_tokens" } else { "max_completion_tokens" }] =
        question.output_tokens.into();
    if features.usage_option {
        body["stream_options"] = json!({"include_usage": true});
    }
    if features.tools {
        let tool = |it: tools::Definition| json!({"type": "function", "function": {"name": it.name, "description": it.description, "parameters": it.schema}});
        body["tools"] = tools::definitions().map(tool).into();
        if question.must_answer {
            body["tool_choice"] = "none".into();
        }
    }
    if features.schema {
        body["response_format"] = json!({"type": "json_schema", "json_schema": {"name": "review", "schema": prompt::answer_schema(false)?.to_value()}});
    }
    Ok(body)
}

pub fn on_event(chunk: &Value, turn: &mut Turn) {
    let (choice, usage) = (&chunk["choices"][0], &chunk["usage"]);
    if let Some(input) = usage["prompt_tokens"].as_u64() {
        // Gemini leaves reasoning out of the completion's count, but not out of the total.
        let beyond_input = usage["total_tokens"].as_u64().map(|total| total.saturating_sub(input));
        (turn.input_tokens, turn.output_tokens) =
            (Some(input), usage["completion_tokens"].as_u64().max(beyond_input));
        turn.cache_read_tokens =
            usage["prompt_tokens_details"]["cached_tokens"].as_u64().unwrap_or(0);
        turn.cache_write_tokens =
            usage["prompt_tokens_details"]["cache_write_tokens"].as_u64().unwrap_or(0);
        // A negative cost would add to the budget.
        turn.cost_usd = usage["cost"].as_f64().filter(|cost| *cost >= 0.0);
    }
    let delta = &choice["delta"];
    turn.text += delta["content"].as_str().unwrap_or_default();
    turn.reasoning += delta["reasoning_content"].as_str().unwrap_or_default();
    delta["tool_calls"]
        .as_array()
        .into_iter()
        .flatten()
        .for_each(|piece| add_to_call(piece, &mut turn.parts));
    if delta["refusal"].as_str().is_some_and(|it| !it.is_empty()) {
        "content_filter".clone_into(&mut turn.stop_reason);
    }
    if let Some(reason) =
        choice["finish_reason"].as_str().filter(|it| !it.is_empty() && turn.stop.is_none())
    {
        turn.stop = match if turn.stop_reason.is_empty() { reason } else { &turn.stop_reason } {
            "error" => None,
            "content_filter" => Some(Stop::Refused),
            "stop" | "tool_calls" | "eos" if !turn.parts.is_empty() => Some(Stop::Tools),
            "stop" | "eos" => Some(Stop::Answered),
            _ => Some(Stop::OutputLimit),
        };
    }
}

/// A piece belongs to the latest call with its index, unless it brings an id of its own.
fn add_to_call(piece: &Value, calls: &mut Vec<Value>) {
    let id = piece["id"].as_str().filter(|it| !it.is_empty());
    match calls
        .iter_mut()
        .rfind(|it| it["index"] == piece["index"] && id.is_none_or(|id| it["id"] == id))
    {
        Some(call) => call
            .get_mut("function")
            .into_iter()
            .for_each(|it| append(it, "arguments", &piece["function"]["arguments"])),
        // The whole piece is kept, since Gemini wants its signature back.
        None => calls.extend(piece["function"].is_object().then(|| piece.clone())),
    }
}

pub fn follow_up(Turn { parts: mut calls, text, reasoning, .. }: Turn, run: RunTool) -> Vec<Value> {
    let mut results = Vec::new();
    for (number, call) in calls.iter_mut().enumerate() {
        call.as_object_mut().map(|it| it.remove("index"));
        (call["type"], call["id"]) = (
            "function".into(),
            call["id"]
                .as_str()
                .filter(|it| !it.is_empty())
                .map_or(format!("call_{number}"), str::to_owned)
                .into(),
        );
        let function = &mut call["function"];
        let arguments =
            function["arguments"].as_str().filter(|it| !it.is_empty()).unwrap_or("{}").to_owned();
        let (Ok(content) | Err(content)) =
            run(function["name"].as_str().unwrap_or_default(), &arguments);
        // Servers parse the arguments of earlier calls, and reject the request if they cannot.
        function["arguments"] = serde_json::from_str(&arguments)
            .ok()
            .filter(Value::is_object)
            .unwrap_or(json!({}))
            .to_string()
            .into();
        results.push(json!({"role": "tool", "tool_call_id": call["id"], "content": content}));
    }
    let mut message = json!({"role": "assistant", "content": text, "tool_calls": calls});
    if !reasoning.is_empty() {
        message["reasoning_content"] = reasoning.into();
    }
    [message].into_iter().chain(results).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_negative_cost_counts_as_unreported() {
        for (cost, expected) in [(-1.0, None), (0.0, Some(0.0)), (0.5, Some(0.5))] {
            let mut turn = Turn::default();
            on_event(&json!({"usage": {"prompt_tokens": 9, "cost": cost}}), &mut turn);
            assert_eq!(turn.cost_usd, expected);
        }
    }
}
