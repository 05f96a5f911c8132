//! As much HTTP as the CLIs need: one request for each connection, which is then closed.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;

use jiff::Timestamp;
use serde_json::Value;

#[derive(Debug, Clone)]
pub struct Request {
    pub at: Timestamp,
    pub method: String,
    /// A path, or a host or a whole URL if the mock was called as a proxy.
    pub target: String,
    /// By lower-case name.
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Request {
    pub fn read(stream: &TcpStream) -> io::Result<Self> {
        let mut reader = BufReader::new(stream);
        let mut lines = reader.by_ref().lines().map_while(Result::ok);
        let first = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
        let mut words = first.split(' ').map(str::to_owned);
        let (method, target) = words.next().zip(words.next()).ok_or(io::ErrorKind::InvalidData)?;
        let header = |line: String| {
            let (name, value) = line.split_once(':')?;
            Some((name.to_lowercase(), value.trim().to_owned()))
        };
        let headers: BTreeMap<_, _> = lines.map_while(header).collect();
        let length = headers.get("content-length").map_or(0, |length| length.parse().unwrap());
        let mut body = vec![0; length];
        reader.read_exact(&mut body)?;
        let body = String::from_utf8_lossy(&body).into_owned();
        Ok(Self { at: Timestamp::now(), method, target, headers, body })
    }

    /// Whether the text is in the body or in a header.
    pub fn holds(&self, text: &str) -> bool {
        self.headers.values().chain([&self.body]).any(|part| part.contains(text))
    }
}

pub struct Response {
    status: u16,
    headers: String,
    body: String,
}

impl Response {
    pub fn empty(status: u16) -> Self {
        Self { status, headers: String::new(), body: String::new() }
    }

    pub fn json(status: u16, body: &Value) -> Self {
        Self { body: body.to_string(), ..Self::empty(status) }
            .header("content-type", "application/json")
    }

    /// Server-sent events, each named after its `type`. A string is sent bare.
    pub fn events(events: &[Value]) -> Self {
        let frame = |event: &Value| match (event.as_str(), event["type"].as_str()) {
            (Some(bare), _) => format!("data: {bare}\n\n"),
            (None, Some(name)) => format!("event: {name}\ndata: {event}\n\n"),
            (None, None) => format!("data: {event}\n\n"),
        };
        Self { body: events.iter().map(frame).collect(), ..Self::empty(200) }
            .header("content-type", "text/event-stream")
    }

    pub fn header(mut self, name: &str, value: impl std::fmt::Display) -> Self {
        self.headers += &format!("{name}: {value}\r\n");
        self
    }

    pub fn send(self, mut stream: &TcpStream) -> io::Result<()> {
        let Self { status, headers, body } = self.header("connection", "close");
        let head = format!("HTTP/1.1 {status} Mock\r\n{headers}content-length: {}", body.len());
        stream.write_all(format!("{head}\r\n\r\n{body}").as_bytes())
    }
}
