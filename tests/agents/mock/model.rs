//! The scripted model: it calls some tools, then answers the tasks that the prompt lists.

use std::collections::BTreeSet;

use regex::Regex;
use serde_json::{Value, json};

/// The model reports this line, if the prompt shows it, as the second of [`FLAWED_FILE`].
pub const FLAW: &str = "    os.system(command)";
pub const FLAWED_FILE: &str = "src/shell.py";
pub const TITLE: &str = "A caller's text reaches the shell";

#[derive(Clone)]
pub struct ToolCall {
    pub name: String,
    pub input: Value,
}

pub enum Turn {
    Call(ToolCall),
    Say(String),
}

/// The tool through which claude takes an answer that has a schema.
const ANSWER_TOOL: &str = "StructuredOutput";

pub fn next_turn(request: &Value, calls: &[ToolCall]) -> Turn {
    let offers = |name| items(&request["tools"]).any(|tool| tool["name"] == name);
    match tool_results(request).len() {
        made if made < calls.len() => Turn::Call(calls[made].clone()),
        made if made == calls.len() && offers(ANSWER_TOOL) => {
            Turn::Call(ToolCall { name: ANSWER_TOOL.into(), input: answer(request) })
        }
        _ => Turn::Say(answer(request).to_string()),
    }
}

/// What tools have returned so far in the conversation, in any of the APIs.
pub fn tool_results(request: &Value) -> Vec<String> {
    let entries = items(&request["messages"]).chain(items(&request["input"]));
    let parts = entries.flat_map(|entry| items(&entry["content"]).chain([entry]));
    let is_result = |part: &&Value| {
        part["role"] == "tool"
            || matches!(part["type"].as_str(), Some("tool_result" | "custom_tool_call_output"))
    };
    parts.filter(is_result).map(Value::to_string).collect()
}

fn items(array: &Value) -> impl Iterator<Item = &Value> {
    array.as_array().into_iter().flatten()
}

fn answer(request: &Value) -> Value {
    let prompt = request.to_string();
    if let Some(found) =
        Regex::new(r"verify-src-[0-9a-f]+-(C-[0-9a-f]+):[a-z_]+").unwrap().captures(&prompt)
    {
        let verdict = json!({"id": found[1], "reason": "No caller passes outside text.", "verdict": "refuted"});
        return json!({"results": [{"task_id": found[0], "findings": [], "verdicts": [verdict]}]});
    }
    let task_id = Regex::new(r"src-[0-9a-f]+:[a-z_]+").unwrap();
    let tasks: BTreeSet<_> = task_id.find_iter(&prompt).map(|found| found.as_str()).collect();
    let result = |task: &str| {
        let flawed = task.ends_with(":security") && prompt.contains(FLAW);
        json!({"task_id": task, "findings": Vec::from_iter(flawed.then(finding))})
    };
    json!({"results": tasks.into_iter().map(result).collect::<Value>()})
}

fn finding() -> Value {
    json!({
        "title": TITLE,
        "category": "command-injection",
        "severity": "high",
        "confidence": "high",
        "summary": "Whoever chooses the argument runs any command.",
        "affected_files": [{"path": FLAWED_FILE, "line_start": 2, "line_end": 2, "quote": FLAW}],
        "evidence": ["The argument is passed on unchecked."],
        "cwe": ["CWE-78"],
        "remediation": "Pass a list of arguments to subprocess.run.",
    })
}
