//! JSON requests to one API, with paging and retries.

use std::cell::Cell;
use std::time::Duration;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{ACCEPT, AUTHORIZATION, HeaderMap, HeaderValue};
use reqwest::{Client, Method, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::retry::{self, Reply};
use super::{Forge, Target};
use crate::support::{http, text};

const TIMEOUT: Duration = Duration::from_secs(60);
const MAX_REPLY_BYTES: usize = 64 << 20;
const MAX_PAGES: u32 = 200;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub struct Options<'a> {
    /// The way from the top of the checkout to the audited root.
    pub folder: &'a std::path::Path,
    pub dry_run: bool,
    /// The longest that all the waits for rate limits may take together.
    pub max_wait: Duration,
    /// Tells the user of a wait.
    pub notify: fn(&str),
}

pub struct Api {
    client: Client,
    base: String,
    token: String,
    wait_left: Cell<Duration>,
    notify: fn(&str),
}

/// An answer that a retry would not change.
#[derive(Debug, thiserror::Error)]
#[error("{request} got {status}: {message}")]
struct Refusal {
    request: String,
    status: StatusCode,
    message: String,
}

/// The status with which the service refused a request, if that is what `error` is.
pub fn refusal(error: &anyhow::Error) -> Option<u16> {
    error.downcast_ref::<Refusal>().map(|it| it.status.as_u16())
}

/// `name` as one segment of a path.
pub fn segment(name: &str) -> String {
    utf8_percent_encode(name, ESCAPED).to_string()
}

impl Api {
    pub fn new(target: &Target, options: &Options) -> anyhow::Result<Self> {
        let bearer = HeaderValue::from_str(&format!("Bearer {}", target.token));
        let mut bearer = bearer.context("the token holds a character that no token has")?;
        bearer.set_sensitive(true);
        let mut headers = HeaderMap::from_iter([(AUTHORIZATION, bearer)]);
        if target.forge == Forge::Github {
            headers.insert(ACCEPT, HeaderValue::from_static("application/vnd.github+json"));
            headers.insert("x-github-api-version", HeaderValue::from_static("2022-11-28"));
        }
        let client = http::client().default_headers(headers).timeout(TIMEOUT).build();
        Ok(Self {
            client: client.context("cannot set up HTTPS; install the system's CA certificates")?,
            base: target.api_url.as_str().trim_end_matches('/').to_owned(),
            token: target.token.clone(),
            wait_left: Cell::new(options.max_wait),
            notify: options.notify,
        })
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<T> {
        self.parse(path, &self.send(Method::GET, path, None).await?)
    }

    /// Pages are asked for by number, so that a link in a reply cannot send the token elsewhere.
    pub async fn list<T: DeserializeOwned>(&self, path: &str) -> anyhow::Result<Vec<T>> {
        let mut items = Vec::new();
        for page in 1..=MAX_PAGES {
            let page = format!("{path}?per_page=100&page={page}");
            let reply = self.send(Method::GET, &page, None).await?;
            items.extend(self.parse::<Vec<T>>(path, &reply)?);
            let has_next = reply.header("link").is_some_and(|it| it.contains("rel=\"next\""))
                || reply.header("x-next-page").is_some_and(|it| !it.is_empty());
            if !has_next {
                return Ok(items);
            }
        }
        bail!("{path} has more than {MAX_PAGES} pages")
    }

    pub async fn write(&self, method: Method, path: &str, body: Value) -> anyhow::Result<()> {
        self.send(method, path, Some(&body)).await.map(drop)
    }

    async fn send(
        &self,
        method: Method,
        path: &str,
        body: Option<&Value>,
    ) -> anyhow::Result<Reply> {
        let request = format!("{method} {}/{path}", self.base);
        let mut retries = 0;
        loop {
            let reply = self.exchange(&method, path, body).await;
            let reply = reply.with_context(|| format!("{request} failed"))?;
            if reply.status.is_success() {
                return Ok(reply);
            }
            let Some(wait) = retry::delay(&method, &reply, retries, Timestamp::now()) else {
                let message = self.quote(&String::from_utf8_lossy(&reply.body));
                return Err(Refusal { request, status: reply.status, message }.into());
            };
            let (status, seconds) = (reply.status, wait.as_secs());
            let left = self.wait_left.get().checked_sub(wait).with_context(|| {
                format!(
                    "{request} got {status}, and {seconds}s more would exceed --max-wait; publish \
                     again later to post the rest"
                )
            })?;
            self.wait_left.set(left);
            (self.notify)(&format!("{request} got {status}; trying again in {seconds}s."));
            tokio::time::sleep(wait).await;
            retries = retries.saturating_add(1);
        }
    }

    async fn exchange(
        &self,
        method: &Method,
        path: &str,
        body: Option<&Value>,
    ) -> anyhow::Result<Reply> {
        let mut request = self.client.request(method.clone(), format!("{}/{path}", self.base));
        if let Some(body) = body {
            request = request.json(body);
        }
        let mut response = request.send().await.map_err(reqwest::Error::without_url)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await? {
            ensure!(body.len() + chunk.len() <= MAX_REPLY_BYTES, "the reply is too large");
            body.extend_from_slice(&chunk);
        }
        Ok(Reply { status: response.status(), headers: response.headers().clone(), body })
    }

    fn parse<T: DeserializeOwned>(&self, path: &str, reply: &Reply) -> anyhow::Result<T> {
        serde_json::from_slice(&reply.body).map_err(|error| {
            let error = self.quote(&error.to_string());
            anyhow::anyhow!("{}/{path} gave a reply that is not the API's: {error}", self.base)
        })
    }

    /// A proxy's error page may repeat the request's headers.
    fn quote(&self, said: &str) -> String {
        let said = text::squeeze(&said.replace(&self.token, "[token]"));
        text::printable(&text::clip(&said, 300)).into_owned()
    }
}
