//! The backend for `anthropic-api` and `openai-api`: a conversation with a model over HTTP.

#![expect(clippy::result_large_err, reason = "an ending is made once for a request")]

mod anthropic;
mod conversation;
mod endpoint;
mod exchange;
mod headers;
mod openai;
mod probe;
mod protocol;
mod turn;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use jiff::Timestamp;
use tokio::task::block_in_place;

use self::conversation::Conversation;
use self::endpoint::Endpoint;
use self::turn::{Features, Question, Stop, Turn};
use super::backend::{Backend, Request};
use super::ending::{Reply, is_throttle, with_advice};
use crate::config::ApiSettings;
use crate::contract::{Ending, Outcome, Usage};
use crate::prompt::{self, Delivery};
use crate::quota::Signal;
use crate::store::{Attempt, AttemptDir};

pub use protocol::Protocol;

/// After more refusals of one request, or a longer wait, the attempt ends and frees its worker.
const MAX_REPEATS: u32 = 6;
const LONGEST_WAIT: Duration = Duration::from_mins(5);

#[derive(Debug, Clone)]
pub struct ModelApi {
    endpoint: Endpoint,
    /// The most tokens in one answer.
    pub output_tokens: u64,
    /// The lane's attempts share what the server has turned out not to have.
    features: Arc<Mutex<Features>>,
}

impl ModelApi {
    pub fn new(protocol: Protocol, settings: &ApiSettings) -> anyhow::Result<Self> {
        let endpoint = Endpoint::new(protocol, settings, |name| std::env::var(name).ok())?;
        Ok(Self { features: Arc::new(Mutex::new(endpoint.features())), endpoint, output_tokens: 0 })
    }

    pub fn endpoint(&self) -> &Endpoint {
        &self.endpoint
    }

    /// Goes on from what `conversation` holds until the model answers, or a request fails for good.
    async fn converse(
        &self,
        request: &Request<'_>,
        conversation: &mut Conversation,
        spent: &mut Usage,
    ) -> anyhow::Result<Option<Ending>> {
        let (settings, mut repeats, mut time_left) =
            (request.settings, 0, request.settings.timeout);
        loop {
            let features = *self.features.lock().unwrap_or_else(PoisonError::into_inner);
            let is_last = conversation.steps() + 1 >= settings.max_steps;
            let body = self.endpoint.protocol.body(&Question {
                model: request.model.unwrap_or_default(),
                system: &conversation.system,
                prompt: &conversation.prompt,
                history: conversation.history(),
                output_tokens: self.output_tokens,
                must_answer: is_last,
                features,
            })?;
            if (request.admission)(body.len() as u64 / 3).await.is_err() {
                return Ok(Some(Ending::new(Outcome::Killed, "the scheduler went away")));
            }
            let (started, mut turn) = (request.clock.now(), Turn::default());
            let exchange = exchange::exchange(&self.endpoint, body, request, &mut turn);
            let timeout = || Err(Ending::new(Outcome::Timeout, "no answer came within timeout_ms"));
            let outcome =
                tokio::time::timeout(time_left, exchange).await.unwrap_or_else(|_| timeout());
            time_left = time_left
                .saturating_sub(crate::support::time::between(started, request.clock.now()));
            *spent += Usage { requests: outcome.is_ok().into(), ..turn.usage() };
            (request.on_signal)(Signal::Spent(*spent));
            // Some gateways give their errors as the model's words. An answer is left whole, since a
            // placeholder key such as `ollama` may be a part of a path in it.
            if !turn.text.contains("task_id") {
                turn.text = self.endpoint.mask(&turn.text);
            }
            request.on_output.iter().for_each(|show| turn.text.lines().for_each(show));
            block_in_place(|| conversation.log(&turn))?;
            match outcome {
                Ok(()) if turn.stop != Some(Stop::Tools) => return Ok(None),
                Ok(()) if is_last => {
                    return Ok(Some(Ending::new(
                        Outcome::RunCap,
                        "the model still called tools after max_steps",
                    )));
                }
                Ok(()) => {
                    block_in_place(|| {
                        conversation.answer_calls(self.endpoint.protocol, turn, request.call_tool)
                    })?;
                    repeats = 0;
                }
                Err(ending) => {
                    match features.without_what_is_refused(&ending).filter(|_| turn.is_rejected) {
                        Some(fewer) => self
                            .features
                            .lock()
                            .unwrap_or_else(PoisonError::into_inner)
                            .restrict_to(fewer),
                        // A first request holds nothing worth a worker, so the scheduler takes its packet back.
                        None if conversation.steps() > 0
                            && repeats < MAX_REPEATS
                            && is_transient(&ending) =>
                        {
                            repeats += 1;
                            (request.on_signal)(Signal::Throttled(ending));
                        }
                        None => return Ok(Some(ending)),
                    }
                }
            }
        }
    }
}

fn is_transient(ending: &Ending) -> bool {
    is_throttle(ending.outcome)
        && ending.outcome != Outcome::UsageCap
        && ending.retry_after <= Some(LONGEST_WAIT)
}

impl Backend for ModelApi {
    async fn run(
        &self,
        request: &Request<'_>,
        cancel: impl Future<Output = ()> + Send,
    ) -> anyhow::Result<Reply> {
        let mut conversation = block_in_place(|| {
            Conversation::open(
                request,
                prompt::system(&request.attempt.packet)?,
                (request.prompt)(Delivery::FinalMessage)?,
            )
        })?;
        let mut spent = Usage::default();
        let failure = tokio::select! {
            biased;
            () = cancel => Some(Ending::new(Outcome::Killed, "the run ended it")),
            ended = self.converse(request, &mut conversation, &mut spent) => {
                ended.unwrap_or_else(|error| Some(Ending::new(Outcome::ConfigError, format!("{error:#}"))))
            }
        };
        let reply =
            block_in_place(|| conversation::reply(request.attempt, &request.folder(), failure));
        // A conversation that was interrupted is kept, and the packet's next attempt goes on from it.
        let outcome = reply.ending.outcome;
        if !is_throttle(outcome)
            && !matches!(outcome, Outcome::Killed | Outcome::Auth | Outcome::Billing)
        {
            conversation.forget();
        }
        let ending = with_advice(
            reply.ending,
            &self.endpoint.to_string(),
            &self.endpoint.key_advice(),
            "Check base_url and the model with `audit-code doctor`",
        );
        Ok(Reply { ending, ..reply })
    }

    fn recover(attempt: &Attempt, folder: &AttemptDir, _: Timestamp) -> Reply {
        conversation::reply(attempt, folder, None)
    }
}
