//! Where a lane's requests go, and with which key.

use std::fmt;

use anyhow::{Context, ensure};
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Url};

use super::protocol::{BEARER_VARIABLE, Protocol};
use super::turn::Features;
use crate::config::{ApiSettings, ProviderName};
use crate::rules::MASK;
use crate::support::http;

#[derive(Clone)]
pub struct Endpoint {
    pub protocol: Protocol,
    base: Url,
    is_official: bool,
    /// The variable that the key is taken from, if any may be sent.
    key_variable: Option<String>,
    has_key: bool,
    headers: HeaderMap,
    client: std::sync::Arc<std::sync::OnceLock<Result<Client, String>>>,
}

impl Endpoint {
    pub(super) fn new(
        protocol: Protocol,
        settings: &ApiSettings,
        variable: impl Fn(&str) -> Option<String>,
    ) -> anyhow::Result<Self> {
        let variable =
            |name: &str| variable(name).map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let (official_url, address_variables, key_variables) = protocol.conventions();
        let usual = address_variables
            .iter()
            .find_map(|name| variable(name))
            .unwrap_or(official_url.to_owned());
        let base = Url::parse(settings.base_url.as_ref().unwrap_or(&usual))
            .ok()
            .filter(|it| ["http", "https"].contains(&it.scheme()));
        let base = base.with_context(|| {
            format!(
                "base_url or {} must be an address such as {official_url}",
                address_variables.join(" or ")
            )
        })?;
        let is_at =
            |address: &str| Url::parse(address).is_ok_and(|it| it.origin() == base.origin());
        let is_local = matches!(base.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));

        // A maker's key leaves this machine for another address only if `api_key_env` names it.
        let usual_key =
            key_variables.iter().find(|name| variable(name).is_some()).or(key_variables.first());
        let usual_key = usual_key.filter(|_| is_at(official_url) || is_at(&usual) || is_local);
        let key_variable = settings.api_key_env.clone().or(usual_key.map(|&name| name.to_owned()));
        let key = key_variable.as_deref().and_then(variable);

        let mut pairs = Vec::new();
        if protocol == Protocol::Messages {
            pairs.push(("anthropic-version", "2023-06-01".to_owned()));
        }
        let is_bearer = protocol == Protocol::ChatCompletions
            || key_variable.as_deref() == Some(BEARER_VARIABLE);
        pairs.extend(key.clone().map(|key| {
            if is_bearer { ("authorization", format!("Bearer {key}")) } else { ("x-api-key", key) }
        }));
        let mut headers = HeaderMap::new();
        for (name, value) in pairs
            .into_iter()
            .chain(settings.headers.iter().map(|(name, value)| (&**name, value.clone())))
        {
            let header = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
            let (name, mut value) = header.with_context(|| format!("the header {name:?} has a character that HTTP forbids; check the key and `headers`"))?;
            value.set_sensitive(name != "anthropic-version");
            headers.insert(name, value);
        }
        let has_key = key.is_some() || (settings.api_key_env.is_none() && !is_at(official_url));
        Ok(Self {
            protocol,
            is_official: is_at(official_url),
            base,
            key_variable,
            has_key,
            headers,
            client: Default::default(),
        })
    }

    /// Fails if the address needs a key and there is none.
    pub fn check(&self) -> anyhow::Result<()> {
        ensure!(
            self.has_key,
            "{self} needs a key; set {}",
            self.key_variable.as_deref().unwrap_or_default()
        );
        self.client().map(drop)
    }

    /// Lanes with one account share their cooldowns.
    pub fn account(&self, provider: ProviderName) -> String {
        format!("{provider} {self} {}", self.key_variable.as_deref().unwrap_or_default())
    }

    pub(super) fn key_advice(&self) -> String {
        match &self.key_variable {
            Some(name) => format!("Check the key in {name}"),
            None => "No key was sent; name the variable that holds it in api_key_env".to_owned(),
        }
    }

    /// Other Chat Completions servers enforce a schema by forbidding every other token. That shuts
    /// out tool calls, and lets a model that understood nothing hand in a valid empty answer.
    pub(super) fn features(&self) -> Features {
        Features {
            tools: true,
            schema: self.is_official || self.protocol == Protocol::Messages,
            old_limit_name: !self.is_official,
            usage_option: true,
        }
    }

    pub(super) fn with_own_client(&self) -> Self {
        Self { client: Default::default(), ..self.clone() }
    }

    fn client(&self) -> anyhow::Result<&Client> {
        let build = || {
            http::client()
                .retry(reqwest::retry::never())
                .build()
                .map_err(|error| format!("{:#}", anyhow::Error::from(error)))
        };
        self.client
            .get_or_init(build)
            .as_ref()
            .map_err(|error| anyhow::anyhow!("cannot set up HTTP: {error}"))
    }

    /// A request for the resource with these `segments` below the API's version.
    pub(super) fn request(
        &self,
        method: reqwest::Method,
        segments: &[&str],
    ) -> anyhow::Result<reqwest::RequestBuilder> {
        let (mut url, path) = (self.base.clone(), self.base.path().trim_end_matches('/'));
        let lacks_version =
            path.is_empty() || (self.protocol == Protocol::Messages && !path.ends_with("/v1"));
        if let Ok(mut path) = url.path_segments_mut() {
            path.pop_if_empty().extend(lacks_version.then_some("v1")).extend(segments);
        }
        Ok(self.client()?.request(method, url).headers(self.headers.clone()))
    }

    /// A server's words without our key, which some repeat.
    pub(super) fn mask(&self, text: &str) -> String {
        let secrets =
            self.headers.values().filter(|it| it.is_sensitive()).filter_map(|it| it.to_str().ok());
        let secrets = secrets.map(|it| it.trim_start_matches("Bearer ")).filter(|it| it.len() >= 6);
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, MASK))
    }
}

/// The origin alone, since the rest of an address may hold a secret.
impl fmt::Display for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.base.origin().ascii_serialization())
    }
}

impl fmt::Debug for Endpoint {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(self, out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_makers_key_goes_only_where_the_user_pointed_it() {
        for (base_url, api_key_env, in_environment, is_sent) in [
            (None, None, None, true),
            (None, None, Some("https://gateway.example/v1"), true),
            (Some("http://127.0.0.1:8000/v1"), None, None, true),
            (Some("https://other.example/v1"), None, None, false),
            (Some("https://other.example/v1"), Some("OPENAI_API_KEY"), None, true),
        ] {
            let settings = ApiSettings {
                base_url: base_url.map(Into::into),
                api_key_env: api_key_env.map(Into::into),
                ..Default::default()
            };
            let variable = |name: &str| match name {
                "OPENAI_API_KEY" => Some("sk-made-up\n".to_owned()),
                _ => in_environment.map(str::to_owned),
            };
            let endpoint = Endpoint::new(Protocol::ChatCompletions, &settings, variable).unwrap();
            assert_eq!(endpoint.headers.contains_key("authorization"), is_sent, "{base_url:?}");
            assert_eq!(endpoint.mask("bad key sk-made-up").contains(MASK), is_sent);
        }
    }
}
