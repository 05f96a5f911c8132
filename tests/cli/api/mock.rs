//! A model behind a loopback port, which speaks Messages and Chat Completions.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::harness::Sandbox;
use crate::harness::host::Host;

pub const KEY: &str = "made-up-key-5c1e9b7d20aa";
pub const MODEL: &str = "small";
/// The usage of each reply. The input includes the cached tokens.
pub const INPUT: u64 = 20_000;
pub const CACHED: u64 = 15_000;
pub const OUTPUT: u64 = 100;
/// How long a limit that is used up takes to come back.
pub const RESET: Duration = Duration::from_secs(1);

/// What the server does with a request for a completion.
#[derive(Clone)]
pub enum Act {
    /// Reports each source line that holds `BUG(<lens>): <title>`.
    Answer,
    Say(String),
    Call(Vec<(&'static str, Value)>),
    /// Answers, and gives this reason for stopping.
    StopFor(&'static str),
    /// Answers, having read only this many tokens.
    ReadOnly(u64),
    /// Answers, then sends this error in the place of the end event.
    FailInStream(Value),
    /// Answers, and closes the stream with no end event.
    BreakOff,
    /// Sends this status, with an error that has this message.
    Reject(u16, String),
    Redirect(String),
    /// Is silent until the client goes away.
    Hang,
}

#[derive(Clone)]
pub struct Completion {
    pub body: Value,
    pub arrived: Timestamp,
}

#[derive(Default)]
pub struct State {
    /// Once these are done, the server answers.
    pub acts: VecDeque<Act>,
    pub context_tokens: Option<u64>,
    /// The resource that every reply says is used up for [`RESET`].
    pub used_up: Option<&'static str>,
    pub completions: Vec<Completion>,
    /// Requests of any kind.
    pub requests: usize,
}

pub struct Mock {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn start(is_anthropic: bool) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::<Mutex<State>>::default();
        let shared = state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = shared.clone();
                // A client that is stopped may leave at any point.
                std::thread::spawn(move || serve(&stream, is_anthropic, &state).ok());
            }
        });
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }
}

fn serve(mut stream: &TcpStream, is_anthropic: bool, state: &Mutex<State>) -> io::Result<()> {
    let mut reader = BufReader::new(stream);
    let lines = reader.by_ref().lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|it| !it.is_empty()).collect();
    let header = |name: &str| head.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix(": "));
    let mut body = vec![0; header("content-length").map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body)?;
    let Some(path) = head.first().and_then(|it| it.split(' ').nth(1)) else { return Ok(()) };
    let mut send = |status: u16, headers: &str, body: String| {
        let start = format!("HTTP/1.1 {status} X\r\nconnection: close\r\n");
        write!(stream, "{start}{headers}\r\n{body}")
    };
    let error = |message: &str| json!({"error": {"message": message}}).to_string();

    let mut state = state.lock().unwrap();
    state.requests += 1;
    let (key, resource, size) = match is_anthropic {
        true => (header("x-api-key"), "/v1/messages", "max_input_tokens"),
        false => (
            header("authorization").and_then(|it| it.strip_prefix("Bearer ")),
            "/v1/chat/completions",
            "max_model_len",
        ),
    };
    if key != Some(KEY) {
        return send(401, "", error(&format!("Incorrect API key: {}", key.unwrap_or_default())));
    } else if path == "/v1/models" {
        return send(
            200,
            "",
            json!({"data": [{"id": MODEL, size: state.context_tokens}]}).to_string(),
        );
    } else if path != resource {
        return send(404, "", error("Not found"));
    }

    let (body, arrived): (Value, _) = (serde_json::from_slice(&body)?, Timestamp::now());
    state.completions.push(Completion { body: body.clone(), arrived });
    let act = state.acts.pop_front().unwrap_or(Act::Answer);
    let limits = state.used_up.map(|it| used_up(it, is_anthropic, arrived)).unwrap_or_default();
    drop(state);
    match act {
        Act::Reject(status, message) => send(status, "retry-after-ms: 10\r\n", error(&message)),
        Act::Redirect(to) => send(307, &format!("location: {to}{path}\r\n"), String::new()),
        Act::Hang => reader.read(&mut [0]).map(drop),
        act => {
            let events = events(&act, &body, is_anthropic);
            let stream = events.iter().map(|it| format!("data: {it}\n\n")).collect();
            send(200, &format!("content-type: text/event-stream\r\n{limits}"), stream)
        }
    }
}

fn used_up(resource: &str, is_anthropic: bool, now: Timestamp) -> String {
    let reset = match is_anthropic {
        true => Timestamp::from_millisecond(now.as_millisecond() + RESET.as_millis() as i64)
            .unwrap()
            .to_string(),
        false => format!("{RESET:?}"),
    };
    let line = |(field, value)| match is_anthropic {
        true => format!("anthropic-ratelimit-{resource}-{field}: {value}\r\n"),
        false => format!("x-ratelimit-{field}-{resource}: {value}\r\n"),
    };
    [("limit", "1"), ("remaining", "0"), ("reset", &*reset)].map(line).concat()
}

fn answer(body: &Value) -> String {
    let opening = body["messages"].as_array().unwrap().iter().find(|it| it["role"] == "user");
    let prompt: String = match &opening.unwrap()["content"] {
        Value::Array(blocks) => blocks.iter().map(|it| it["text"].as_str().unwrap()).collect(),
        text => text.as_str().unwrap().to_owned(),
    };
    json!({"results": Host::new(&Sandbox::new()).answer(&prompt)}).to_string()
}

fn events(act: &Act, body: &Value, is_anthropic: bool) -> Vec<String> {
    let (text, calls) = match act {
        Act::Call(calls) => (String::new(), &calls[..]),
        Act::Say(text) => (text.clone(), &[][..]),
        _ => (answer(body), &[][..]),
    };
    let reason = match (act, is_anthropic) {
        (Act::StopFor(reason), _) => reason,
        (Act::Call(_), true) => "tool_use",
        (Act::Call(_), false) => "tool_calls",
        (_, true) => "end_turn",
        (_, false) => "stop",
    };
    let input = if let Act::ReadOnly(tokens) = act { (*tokens, 0) } else { (INPUT, CACHED) };
    let protocol = if is_anthropic { messages } else { chat_completions };
    let [mut events, end] = protocol(&text, calls, reason, input);
    match act {
        Act::FailInStream(error) => events.push(json!({"type": "error", "error": error})),
        Act::BreakOff => {}
        _ => events.extend(end),
    }
    let done = (!is_anthropic && !matches!(act, Act::BreakOff)).then(|| "[DONE]".to_owned());
    events.iter().map(Value::to_string).chain(done).collect()
}

fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.len() / 2).into()
}

/// The events of the content, and those that end the stream.
fn messages(
    text: &str,
    calls: &[(&str, Value)],
    reason: &str,
    (input, cached): (u64, u64),
) -> [Vec<Value>; 2] {
    let usage = json!({"input_tokens": input - cached, "cache_read_input_tokens": cached, "output_tokens": 1});
    let mut events = vec![
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "ping"}),
    ];
    let mut block = |index: usize, start: Value, key: &str, content: &str| {
        events.push(json!({"type": "content_block_start", "index": index, "content_block": start}));
        events.extend(
            halves(content).map(
                |it| json!({"type": "content_block_delta", "index": index, "delta": {key: it}}),
            ),
        );
        events.push(json!({"type": "content_block_stop", "index": index}));
    };
    block(0, json!({"type": "text", "text": ""}), "text", text);
    for (index, (name, arguments)) in (1..).zip(calls) {
        let start =
            json!({"type": "tool_use", "id": format!("c{index}"), "name": name, "input": {}});
        block(index, start, "partial_json", &arguments.to_string());
    }
    let stop = json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": OUTPUT}});
    [events, vec![stop, json!({"type": "message_stop"})]]
}

/// The events of the content, and those that end the stream.
fn chat_completions(
    text: &str,
    calls: &[(&str, Value)],
    reason: &str,
    (input, cached): (u64, u64),
) -> [Vec<Value>; 2] {
    let chunk = |delta: Value| json!({"choices": [{"delta": delta, "finish_reason": null}]});
    let mut events = Vec::from(halves(text).map(|it| chunk(json!({"content": it}))));
    for (index, (name, arguments)) in calls.iter().enumerate() {
        let start =
            json!({"index": index, "id": format!("c{}", index + 1), "function": {"name": name}});
        let pieces = halves(&arguments.to_string())
            .map(|it| json!({"index": index, "function": {"arguments": it}}));
        events
            .extend([start].into_iter().chain(pieces).map(|it| chunk(json!({"tool_calls": [it]}))));
    }
    let usage = json!({"prompt_tokens": input, "completion_tokens": OUTPUT, "prompt_tokens_details": {"cached_tokens": cached}});
    let stop = json!({"choices": [{"delta": {}, "finish_reason": reason}]});
    [events, vec![stop, json!({"choices": [], "usage": usage})]]
}
