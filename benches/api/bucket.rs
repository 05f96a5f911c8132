//! A limit that refills evenly, and the headers in which each API states it.

use std::time::{Duration, Instant};

use jiff::Timestamp;

use crate::mock::api::Api;

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Resource {
    Requests,
    Tokens,
}

#[derive(Clone, Copy)]
pub struct Limit {
    pub resource: Resource,
    pub capacity: f64,
    pub per_second: f64,
}

pub struct Bucket {
    limit: Limit,
    left: f64,
    taken: f64,
    /// When the first and the latest request came.
    span: Option<(Instant, Instant)>,
}

impl Bucket {
    pub fn full(limit: Limit) -> Self {
        Self { limit, left: limit.capacity, taken: 0.0, span: None }
    }

    /// Takes what a request costs, or says in how many seconds it would fit.
    pub fn take(&mut self, tokens: u64) -> Result<(), f64> {
        let (Limit { resource, capacity, per_second }, now) = (self.limit, Instant::now());
        let (first, latest) = self.span.unwrap_or((now, now));
        self.span = Some((first, now));
        self.left = capacity.min(self.left + (now - latest).as_secs_f64() * per_second);
        let cost = match resource {
            Resource::Requests => 1.0,
            Resource::Tokens => tokens as f64,
        };
        if cost > self.left {
            return Err((cost - self.left) / per_second);
        }
        self.left -= cost;
        self.taken += cost;
        Ok(())
    }

    pub fn headers(&self, api: Api) -> [(String, String); 3] {
        let Limit { resource, capacity, per_second } = self.limit;
        let until_full = Duration::from_secs_f64((capacity - self.left) / per_second);
        let name = |field| match (api, resource) {
            (Api::Messages, Resource::Requests) => format!("anthropic-ratelimit-requests-{field}"),
            (Api::Messages, Resource::Tokens) => {
                format!("anthropic-ratelimit-input-tokens-{field}")
            }
            _ => format!("x-ratelimit-{field}-{resource}"),
        };
        let reset = match api {
            // Anthropic states whole seconds, so this is rounded up.
            Api::Messages => {
                format!("{:.0}", Timestamp::now() + until_full + Duration::from_secs(1))
            }
            _ => format!("{}ms", until_full.as_millis() + 1),
        };
        [
            (name("limit"), capacity.to_string()),
            (name("remaining"), self.left.floor().to_string()),
            (name("reset"), reset),
        ]
    }

    /// The share that was taken of all there was, from the first request to the last.
    pub fn used(&self) -> f64 {
        let seconds = self.span.map_or(0.0, |(first, latest)| (latest - first).as_secs_f64());
        self.taken / (self.limit.capacity + self.limit.per_second * seconds)
    }
}
