//! What every kind of provider must be able to do.

use std::path::Path;

use jiff::Timestamp;
use tokio::sync::oneshot;

use super::ending::Reply;
use crate::config::Settings;

use crate::prompt::Delivery;
use crate::quota::Signal;
use crate::store::{Artifacts, Attempt, AttemptDir};
use crate::support::time::Clock;
use crate::tools::FileRead;

pub trait Backend {
    /// Runs one attempt to its end, or ends it as `killed` soon after `cancel` completes. What
    /// [`Self::recover`] needs must be in the attempt's folder by the time that it is paid for.
    ///
    /// An error means that the attempt could not be prepared, and nothing was spent.
    fn run(
        &self,
        request: &Request,
        cancel: impl Future<Output = ()> + Send,
    ) -> impl Future<Output = anyhow::Result<Reply>> + Send;

    /// Reads the reply that a killed run left in `folder`. This takes no settings, since they may
    /// have changed since the attempt.
    fn recover(attempt: &Attempt, folder: &AttemptDir, now: Timestamp) -> Reply;
}

/// Runs one of the source tools.
pub type CallTool<'a> =
    &'a (dyn Fn(&str, serde_json::Value) -> anyhow::Result<(String, Option<FileRead>)> + Sync);

/// Everything that a backend is given for one attempt. The attempt's folder exists.
pub struct Request<'a> {
    pub root: &'a Path,
    pub artifacts: &'a Artifacts,
    pub settings: &'a Settings,
    pub attempt: &'a Attempt,
    pub model: Option<&'a str>,
    /// What is left of the run's budget, for a worker that can keep to a cap itself.
    pub max_cost_usd: Option<f64>,
    pub clock: Clock,
    /// Renders the prompt for the way in which the backend takes its answer.
    pub prompt: &'a (dyn Fn(Delivery) -> anyhow::Result<String> + Sync),
    /// Tells the scheduler about the quota while the attempt runs.
    pub on_signal: &'a (dyn Fn(Signal) + Sync),
    /// Asks the scheduler for permission to send a request of about this many tokens.
    pub admission: &'a (dyn Fn(u64) -> oneshot::Receiver<()> + Sync),
    pub call_tool: CallTool<'a>,
    /// Shows a line of the worker's output, if the user has asked to see it.
    pub on_output: Option<&'a (dyn Fn(&str) + Sync)>,
}

impl Request<'_> {
    pub fn folder(&self) -> AttemptDir {
        self.artifacts.attempt_dir(&self.attempt.attempt_id)
    }
}
