//! A loopback model that reads one file and then answers. It keeps counts, and no requests.

use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{io, thread};

use serde_json::{Value, json};

use crate::bucket::{Bucket, Limit};
use crate::mock::api::{Api, Refusal};
use crate::mock::http::{Request, Response};
use crate::mock::model::{self, ToolCall, Turn};

pub const MODEL: &str = "reviewer";
const LATENCY: Duration = Duration::from_millis(200);
const LONGEST_HOLD: Duration = Duration::from_secs(30);
const BYTES_A_TOKEN: u64 = 4;

#[derive(Clone, Copy, Default)]
pub struct Rules {
    pub limit: Option<Limit>,
    /// Responses are held back until this many requests wait.
    pub gathers: usize,
}

#[derive(Default)]
pub struct Tally {
    pub bucket: Option<Bucket>,
    pub requests: usize,
    pub refused: usize,
    /// The conversations that were opened.
    pub packets: usize,
    pub body_bytes: usize,
    pub most_at_once: usize,
    waiting: usize,
}

/// It serves until the benchmark ends.
pub struct Server {
    pub url: String,
    call: ToolCall,
    gathers: usize,
    tally: Mutex<Tally>,
    gathered: Condvar,
}

impl Server {
    pub fn start(call: ToolCall, Rules { limit, gathers }: Rules) -> io::Result<Arc<Self>> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0))?;
        let server = Arc::new(Self {
            url: format!("http://{}", listener.local_addr()?),
            call,
            gathers: gathers.max(1),
            tally: Mutex::new(Tally { bucket: limit.map(Bucket::full), ..Tally::default() }),
            gathered: Condvar::new(),
        });
        let shared = Arc::clone(&server);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let server = Arc::clone(&shared);
                thread::spawn(move || server.serve(&stream));
            }
        });
        Ok(server)
    }

    pub fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn serve(&self, stream: &TcpStream) -> io::Result<()> {
        let request = Request::read(stream)?;
        let response = match Api::of(&request) {
            Some(api) => self.respond(api, request)?,
            None if request.target == "/v1/models" => {
                Response::json(200, &json!({"data": [{"id": MODEL}]}))
            }
            // On a 426, codex gives up its WebSocket at once.
            None if request.headers.contains_key("upgrade") => Response::empty(426),
            None => Response::empty(404),
        };
        response.send(stream)
    }

    fn respond(&self, api: Api, Request { body, at, .. }: Request) -> io::Result<Response> {
        let (bytes, tokens) = (body.len(), body.len() as u64 / BYTES_A_TOKEN);
        // The lock is held while parsing, so that only one parsed body takes up memory.
        let mut tally = self.tally();
        tally.requests += 1;
        tally.body_bytes += bytes;
        let admission = tally.bucket.as_mut().map_or(Ok(()), |bucket| bucket.take(tokens));
        let headers = tally.bucket.as_ref().map(|bucket| bucket.headers(api));
        let response = match admission {
            Ok(()) => {
                let question: Value = serde_json::from_str(&body)?;
                let turn = model::next_turn(&question, std::slice::from_ref(&self.call));
                tally.packets +=
                    usize::from(matches!(&turn, Turn::Call(it) if it.name == self.call.name));
                let response = api.stream(&turn, &question["model"], tokens, tally.requests);
                drop((body, question));
                self.hold(tally);
                response
            }
            Err(seconds) => {
                tally.refused += 1;
                api.refuse(Refusal::RateLimit(Some(seconds.ceil() as i64)), at)
            }
        };
        Ok(headers
            .into_iter()
            .flatten()
            .fold(response, |it, (name, value)| it.header(&name, value)))
    }

    fn hold(&self, mut tally: MutexGuard<Tally>) {
        tally.waiting += 1;
        tally.most_at_once = tally.most_at_once.max(tally.waiting);
        let enough = tally.requests.next_multiple_of(self.gathers);
        if tally.requests == enough {
            self.gathered.notify_all();
        }
        drop(self.gathered.wait_timeout_while(tally, LONGEST_HOLD, |it| it.requests < enough));
        thread::sleep(LATENCY);
        self.tally().waiting -= 1;
    }
}
