//! A loopback mock of the model APIs, which records every request.

mod api;
mod http;
mod model;

use std::net::{Ipv4Addr, SocketAddr, TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::thread;

use jiff::Timestamp;
use serde_json::Value;

use api::Api;
pub use api::{INPUT_TOKENS, OUTPUT_TOKENS, Refusal};
pub use http::Request;
use http::Response;
pub use model::{FLAW, FLAWED_FILE, TITLE, ToolCall};

/// Decides on a request to the model, given the time of the first one and its own.
type Gate = Box<dyn Fn(Timestamp, Timestamp) -> Option<Refusal> + Send>;

/// It serves until the test program ends, so its port is never another test's.
pub struct Mock {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

struct State {
    calls: Vec<ToolCall>,
    gate: Gate,
    /// The input that it reports, given the length of the request.
    input_tokens: fn(u64) -> u64,
    to_model: Vec<Request>,
    others: Vec<Request>,
}

impl Mock {
    pub fn start(first_call: ToolCall) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let state = State {
            calls: vec![first_call],
            gate: Box::new(|_, _| None),
            input_tokens: |_| INPUT_TOKENS,
            to_model: vec![],
            others: vec![],
        };
        let mock = Self { address: listener.local_addr().unwrap(), state: Arc::new(state.into()) };
        let state = Arc::clone(&mock.state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = Arc::clone(&state);
                thread::spawn(move || serve(&stream, &state));
            }
        });
        mock
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// `gate` is given the time of the first request to the model, and that of the current one.
    pub fn refuse(&self, gate: impl Fn(Timestamp, Timestamp) -> Option<Refusal> + Send + 'static) {
        self.state.lock().unwrap().gate = Box::new(gate);
    }

    pub fn report_input(&self, tokens: fn(u64) -> u64) {
        self.state.lock().unwrap().input_tokens = tokens;
    }

    /// Sets the tools that the model calls before it answers, from now on.
    pub fn call(&self, calls: Vec<ToolCall>) {
        self.state.lock().unwrap().calls = calls;
    }

    /// The requests to the model, refused ones included.
    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().to_model.clone()
    }

    /// Whether any request, to the model or not, held the text.
    pub fn saw(&self, text: &str) -> bool {
        let state = self.state.lock().unwrap();
        state.to_model.iter().chain(&state.others).any(|request| request.holds(text))
    }

    /// Where it was asked to forward to, as a proxy. It never does.
    pub fn proxied(&self) -> Vec<String> {
        let state = self.state.lock().unwrap();
        let targets = state.others.iter().map(|request| request.target.clone());
        targets.filter(|target| !target.starts_with('/')).collect()
    }

    /// The results of tools that reached the model.
    pub fn tool_results(&self) -> String {
        self.requests().iter().flat_map(|request| model::tool_results(&body(request))).collect()
    }
}

fn body(request: &Request) -> Value {
    serde_json::from_str(&request.body).expect("the body is plain JSON")
}

/// A client may hang up at any time, which is no fault.
fn serve(stream: &TcpStream, state: &Mutex<State>) -> std::io::Result<()> {
    let request = Request::read(stream)?;
    let response = state.lock().unwrap().respond(request);
    response.send(stream)
}

impl State {
    fn respond(&mut self, request: Request) -> Response {
        let Some(api) = Api::of(&request) else {
            // On a 426, codex gives up its WebSocket at once.
            let status = if request.headers.contains_key("upgrade") { 426 } else { 404 };
            self.others.push(request);
            return Response::empty(status);
        };
        let (now, body) = (request.at, body(&request));
        self.to_model.push(request);
        if let Some(refusal) = (self.gate)(self.to_model[0].at, now) {
            return api.refuse(refusal, now);
        }
        api.stream(
            &model::next_turn(&body, &self.calls),
            &body["model"],
            (self.input_tokens)(body.to_string().len() as u64),
            self.to_model.len(),
        )
    }
}
