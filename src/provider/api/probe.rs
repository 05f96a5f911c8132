//! Asks a server about a model, which costs no tokens.

use std::time::Duration;

use reqwest::Method;
use serde_json::Value;

use super::Protocol;
use super::endpoint::Endpoint;
use super::exchange::{bounded_body, network_fault, rejection};
use crate::contract::{Ending, Outcome};
use crate::support::text;

const TIMEOUT: Duration = Duration::from_secs(10);
const NAMED_MODELS: usize = 8;

/// What a server states of a model.
#[derive(Default)]
pub struct ModelFacts {
    pub context_tokens: Option<u64>,
    pub output_tokens: Option<u64>,
}

impl Endpoint {
    /// An error says whether the address, the key or the model is wrong.
    pub fn probe(&self, model: &str) -> anyhow::Result<ModelFacts> {
        // The caller may be inside a runtime or outside one. The client's connections die with this one.
        let endpoint = self.with_own_client();
        let ask = || {
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .build()?
                .block_on(endpoint.look_up(model))
        };
        std::thread::scope(|threads| threads.spawn(ask).join())
            .unwrap_or_else(|_| Err(anyhow::anyhow!("the check of {self} failed")))
    }

    async fn get(&self, segments: &[&str]) -> Result<Value, Ending> {
        let request = self
            .request(Method::GET, segments)
            .map_err(|error| Ending::new(Outcome::ConfigError, format!("{error:#}")))?;
        let response = request.timeout(TIMEOUT).send().await.map_err(network_fault)?;
        if !response.status().is_success() {
            return Err(rejection(self, response, jiff::Timestamp::now()).await);
        }
        serde_json::from_str(&bounded_body(response).await)
            .map_err(|_| Ending::new(Outcome::ConfigError, "the reply is not JSON"))
    }

    async fn look_up(&self, model: &str) -> anyhow::Result<ModelFacts> {
        // Anthropic's list lacks the short names that it accepts.
        let direct = match self.protocol {
            Protocol::Messages => {
                self.get(&["models", model]).await.ok().filter(|it| it["id"].is_string())
            }
            Protocol::ChatCompletions => None,
        };
        let entry = match direct {
            Some(entry) => entry,
            None => self.find_in_list(model).await?,
        };
        let stated = [
            "/max_input_tokens",
            "/max_model_len",
            "/context_length",
            "/context_window",
            "/meta/n_ctx",
        ];
        let number = |pointer: &str| entry.pointer(pointer)?.as_u64().filter(|&it| it > 0);
        Ok(ModelFacts {
            context_tokens: stated.into_iter().find_map(number),
            output_tokens: number("/max_tokens"),
        })
    }

    async fn find_in_list(&self, model: &str) -> anyhow::Result<Value> {
        let list =
            self.get(&["models"]).await.map_err(
                |Ending { outcome, detail, .. }| match outcome {
                    Outcome::Auth => {
                        anyhow::anyhow!("{self} refuses the key ({detail}). {}", self.key_advice())
                    }
                    _ => anyhow::anyhow!(
                        "the address {self} gives no list of models ({detail}); check base_url and the key"
                    ),
                },
            )?;
        let entries = list["data"].as_array().map_or(&[][..], Vec::as_slice);
        let name = |entry: &'_ Value| {
            entry["id"].as_str().unwrap_or_default().trim_start_matches("models/").to_owned()
        };
        // llama.cpp serves its one model under any name.
        let is_meant = |it: &&Value| {
            [model.trim_start_matches("models/"), &format!("{model}:latest")].contains(&&*name(it))
                || it["owned_by"] == "llamacpp"
        };
        entries.iter().find(is_meant).cloned().ok_or_else(|| {
            let known = text::join(entries.iter().take(NAMED_MODELS).map(name), ", ");
            anyhow::anyhow!(
                "{self} has no model {model:?}; give --model one of its own, such as: {}",
                text::clip(&known, 300)
            )
        })
    }
}
