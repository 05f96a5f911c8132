//! Sends one request, and reads its stream within bounds.

use std::time::Duration;

use futures_util::{StreamExt, TryStreamExt};
use jiff::Timestamp;
use reqwest::{Method, Response};
use serde_json::Value;
use sse_stream::SseStream;

use super::endpoint::Endpoint;
use super::headers;
use super::turn::Turn;
use crate::contract::{Ending, Outcome};
use crate::provider::Request;
use crate::provider::ending::{Fault, is_throttle};
use crate::quota::Signal;
use crate::support::{json, text};

/// Each token comes in an event of some 300 bytes, so this holds the longest real answer.
const MAX_STREAM_BYTES: usize = 48 << 20;
const MAX_BODY_BYTES: usize = 8 << 20;

/// Fills in `turn`. What came before a failure stays in it, since it has been paid for.
pub async fn exchange(
    endpoint: &Endpoint,
    body: Vec<u8>,
    request: &Request<'_>,
    turn: &mut Turn,
) -> Result<(), Ending> {
    let (idle, now) = (request.settings.idle_timeout, || request.clock.now());
    let post = endpoint.request(Method::POST, endpoint.protocol.resource());
    let post = post.map_err(|error| Ending::new(Outcome::ConfigError, format!("{error:#}")))?;
    let sent =
        within(idle, post.header("content-type", "application/json").body(body).send()).await;
    let response = sent.and_then(|it| it.map_err(network_fault));
    let readings =
        response.as_ref().map(|it| headers::readings(it.headers(), now())).unwrap_or_default();
    let is_refused = response.as_ref().is_ok_and(|it| it.status() == 429);
    (request.on_signal)(Signal::Answered { readings, is_refused });
    let response = response?;
    let is_stream = response
        .headers()
        .get("content-type")
        .is_some_and(|it| it.as_bytes().starts_with(b"text/event-stream"));
    if !response.status().is_success() || !is_stream {
        turn.is_rejected = true;
        return Err(within(idle, rejection(endpoint, response, now())).await?);
    }

    let too_long = std::sync::atomic::AtomicBool::new(false);
    let mut room = MAX_STREAM_BYTES;
    let bytes = response.bytes_stream().try_take_while(|chunk| {
        room = room.saturating_sub(chunk.len());
        too_long.store(room == 0, std::sync::atomic::Ordering::Relaxed);
        std::future::ready(Ok(room > 0))
    });
    let mut events = std::pin::pin!(SseStream::from_bytes_stream(bytes));
    loop {
        let data = match within(idle, events.next()).await {
            Ok(Some(Ok(event))) => event.data.unwrap_or_default(),
            // Only the count of tokens can follow the reason for stopping.
            _ if turn.stop.is_some() => return Ok(()),
            Err(silence) => return Err(silence),
            Ok(_) if too_long.load(std::sync::atomic::Ordering::Relaxed) => {
                return Err(Ending::new(
                    Outcome::BadOutput,
                    format!("the reply is longer than {} MiB", MAX_STREAM_BYTES >> 20),
                ));
            }
            Ok(_) => break,
        };
        let event: Value = match data.trim() {
            "" => continue,
            "[DONE]" => break,
            // A piece that cannot be read may have held a finding.
            data => serde_json::from_str(&json::without_lone_surrogates(data)).map_err(|_| {
                Ending::new(Outcome::Network, "the stream holds an event that is not JSON")
            })?,
        };
        if let Some(error) = error_in(&event) {
            turn.stop = None;
            return Err(classify(endpoint, error, None, now()));
        }
        endpoint.protocol.on_event(&event, turn);
        if event["type"] == "message_stop" {
            break;
        }
    }
    turn.stop
        .map(drop)
        .ok_or_else(|| Ending::new(Outcome::Network, "the stream ended before the answer did"))
}

async fn within<T>(idle: Duration, work: impl Future<Output = T>) -> Result<T, Ending> {
    let silence =
        |_| Ending::new(Outcome::Timeout, "the server was silent for longer than idle_timeout_ms");
    tokio::time::timeout(idle, work).await.map_err(silence)
}

/// A certificate that is not trusted does not get better by waiting.
pub fn network_fault(error: reqwest::Error) -> Ending {
    let detail = format!("{:#}", anyhow::Error::from(error.without_url()));
    Ending::new(
        if detail.contains("certificate") { Outcome::ConfigError } else { Outcome::Network },
        detail,
    )
}

pub async fn bounded_body(mut response: Response) -> String {
    let mut body = Vec::new();
    while body.len() < MAX_BODY_BYTES
        && let Ok(Some(chunk)) = response.chunk().await
    {
        body.extend_from_slice(&chunk);
    }
    text::decode(&body).into_owned()
}

/// Gemini puts its error in an array, and OpenRouter may put one in a choice.
fn error_in(body: &Value) -> Option<&Value> {
    [&body["error"], &body[0]["error"], &body["choices"][0]["error"]]
        .into_iter()
        .find(|it| !it.is_null())
}

/// Why a response is no answer.
pub async fn rejection(endpoint: &Endpoint, response: Response, now: Timestamp) -> Ending {
    let (status, wait) = (response.status(), headers::retry_after(response.headers(), now));
    let body = bounded_body(response).await;
    let body = serde_json::from_str(&body).unwrap_or(Value::String(body));
    let ending = match error_in(&body) {
        _ if status.is_redirection() => Ending::new(
            Outcome::ConfigError,
            format!("{status}: a redirect is not followed, as it would carry the key"),
        ),
        None if status.is_success() => {
            Ending::new(Outcome::ConfigError, "the reply is not a stream of events")
        }
        error => classify(
            endpoint,
            error.unwrap_or(&body),
            Some(status.as_u16()).filter(|_| !status.is_success()),
            now,
        ),
    };
    Ending {
        retry_after: wait.filter(|_| is_throttle(ending.outcome)).or(ending.retry_after),
        ..ending
    }
}

fn classify(endpoint: &Endpoint, error: &Value, status: Option<u16>, now: Timestamp) -> Ending {
    let whole = endpoint.mask(&error.to_string());
    let said =
        error["message"].as_str().or(error.as_str()).map_or(whole.clone(), |it| endpoint.mask(it));
    let status = status.or_else(|| error["code"].as_u64()?.try_into().ok());
    let message = status.map_or(said.clone(), |status| format!("HTTP {status}: {said}"));
    let ending = Fault { message: &message, codes: &[&whole], status }
        .ending(&now.to_zoned_datetime(jiff::tz::TimeZone::system()));
    Ending {
        context_tokens: error["n_ctx"]
            .as_u64()
            .filter(|_| ending.outcome == Outcome::ContextTooLong),
        ..ending
    }
}
