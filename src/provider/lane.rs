//! A lane: a provider and a model, ready to launch.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use jiff::Timestamp;

use super::agent::{Agent, launch};
use super::agent_cli::AgentCli;
use super::api::{ModelApi, Protocol};
use super::backend::{Backend, Request};
use super::ending::Reply;
use super::launcher::Launcher;
use super::template::{self, TemplateWorker};
use crate::config::{
    AgentSettings, ApiSettings, LaneSettings, LimitSource, ProviderName, Settings,
};
use crate::plan::{Packet, ReviewerKind};
use crate::quota::{LaneSpec, RateLimits};
use crate::store::{Attempt, AttemptDir};

const AGENT_CEILING: u32 = 8;
const API_CEILING: u32 = 32;
/// A model whose limit is not known is asked for no more output than this, or a quarter of its context.
const API_OUTPUT_TOKENS: u64 = 16_384;
/// A host states its own limit, so this one is only a bound.
pub(super) const HOST_CEILING: u32 = 64;
/// A prompt holds less than this besides its source.
const INSTRUCTION_BYTES: u64 = 32 << 10;

#[derive(Debug, Clone)]
pub struct Lane {
    pub provider: ProviderName,
    pub model: Option<String>,
    pub spec: LaneSpec,
    /// What the model's context leaves for a prompt.
    pub prompt_tokens: u64,
    kind: Kind,
}

#[derive(Debug, Clone)]
enum Kind {
    /// The rules run in this process before scheduling begins, so nothing is launched.
    Builtin,
    /// A host supplies the reviewers, so nothing is launched.
    Host,
    Template(TemplateWorker),
    Agent(AgentCli),
    Api(ModelApi),
}

/// Reads the reply that a killed run left in `folder`, with the backend that ran the attempt.
pub fn recover(attempt: &Attempt, folder: &AttemptDir, now: Timestamp) -> Reply {
    match Agent::of(attempt.provider) {
        Some(_) => AgentCli::recover(attempt, folder, now),
        None if Protocol::of(attempt.provider).is_some() => ModelApi::recover(attempt, folder, now),
        None => TemplateWorker::recover(attempt, folder, now),
    }
}

impl Lane {
    pub fn new(
        provider: ProviderName,
        own: &LaneSettings,
        settings: &Settings,
    ) -> anyhow::Result<Self> {
        let kind = Kind::new(provider, own, settings)?;
        ensure!(
            own.launcher.is_empty() || matches!(kind, Kind::Template(_) | Kind::Agent(_)),
            "a launcher is for agents and templates; remove it from the {provider} lane"
        );
        ensure!(
            !own.launcher.is_empty() || own.remote_program.is_none(),
            "remote_program is for a lane with a launcher; add one, or remove it"
        );
        let (account, ceiling, model) = match &kind {
            Kind::Builtin => (provider.to_string(), 1, None),
            Kind::Host => (provider.to_string(), HOST_CEILING, None),
            Kind::Template(worker) => (template::account(&worker.template), 1, None),
            Kind::Api(api) => (
                api.endpoint().account(provider),
                API_CEILING,
                api_section(provider, settings).model.clone(),
            ),
            Kind::Agent(AgentCli { settings, .. }) => {
                (provider.to_string(), AGENT_CEILING, settings.model.clone())
            }
        };
        let has_model = !matches!(kind, Kind::Builtin);
        let model = own.model.clone().or(model).or(settings.model.clone()).filter(|_| has_model);
        let model = kind.settle_model(model)?;
        let limits = settings.quota.limits(model.as_deref());
        let spec = LaneSpec {
            name: format!("{provider}/{}", model.as_deref().unwrap_or("*")),
            account: own.account.clone().unwrap_or(account),
            ceiling: own.parallel_workers.or(settings.parallel_workers).unwrap_or(ceiling),
            opening: settings.quota.opening_window(provider),
            limits: RateLimits {
                requests_per_minute: limits.requests_per_minute,
                input_tokens_per_minute: limits.input_tokens_per_minute,
                output_tokens_per_minute: limits.output_tokens_per_minute,
            },
            tiers: own.tiers.clone().unwrap_or_default(),
            prices: model.as_deref().and_then(|model| settings.quota.prices(model)),
            has_free_cache_reads: matches!(
                provider,
                ProviderName::ClaudeCode | ProviderName::AnthropicApi
            ) || model.as_deref().is_some_and(|it| it.contains("claude")),
        };
        let prompt_tokens = limits.context_tokens.saturating_sub(limits.output_tokens);
        Ok(Self { provider, model, spec, prompt_tokens, kind })
    }

    /// Finds the lane's program, and fails if no launch could succeed or be safe.
    pub fn check(&mut self, root: &Path, all: &Settings) -> anyhow::Result<()> {
        let reports_cost =
            matches!(self.provider, ProviderName::ClaudeCode | ProviderName::Opencode);
        let is_free = matches!(self.kind, Kind::Builtin | Kind::Host);
        ensure!(
            all.max_cost.is_none() || reports_cost || is_free || self.spec.prices.is_some(),
            "--max-cost needs a price for {}, which reports no cost; name a known model with --model, \
     give its prices in quota.models, or use --max-tokens",
            self.spec.name
        );
        match &mut self.kind {
            Kind::Builtin | Kind::Host => Ok(()),
            Kind::Api(api) => {
                let model = self.model.as_deref().with_context(|| {
                    format!("{} needs a model; name one with --model", self.provider)
                })?;
                api.endpoint().check()?;
                // Many gateways answer no questions about their models, and an outage is waited out later.
                let stated = api.endpoint().probe(model).unwrap_or_default();
                let (own, limits) = (
                    all.quota.models.get(model).cloned().unwrap_or_default(),
                    all.quota.limits(Some(model)),
                );
                let context =
                    own.context_tokens.or(stated.context_tokens).unwrap_or(limits.context_tokens);
                let known =
                    (limits.source == LimitSource::KnownMetadata).then_some(limits.output_tokens);
                let usual = stated
                    .output_tokens
                    .or(known)
                    .map_or(API_OUTPUT_TOKENS, |it| it.min(2 * API_OUTPUT_TOKENS));
                api.output_tokens = own.output_tokens.unwrap_or(usual.min(context / 4));
                self.prompt_tokens = context.saturating_sub(api.output_tokens);
                Ok(())
            }
            Kind::Template(TemplateWorker { launcher: Some(launcher), .. })
            | Kind::Agent(AgentCli { launcher: Some(launcher), .. }) => launcher.check(root),
            Kind::Template(worker) => {
                template::check(&worker.template, self.provider, self.model.as_deref(), root)
            }
            Kind::Agent(AgentCli { agent, settings, program, .. }) => {
                *program = launch::locate(*agent, settings, root)?;
                launch::check_version(*agent, program, settings, &all.env_passthrough)
            }
        }
    }

    /// For a model API, fails if its address, key or model is wrong.
    pub fn check_server(&self) -> anyhow::Result<()> {
        let (Kind::Api(api), Some(model)) = (&self.kind, &self.model) else { return Ok(()) };
        api.endpoint().probe(model).map(drop)
    }

    pub fn launcher(&self) -> Option<&Launcher> {
        match &self.kind {
            Kind::Template(worker) => worker.launcher.as_ref(),
            Kind::Agent(cli) => cli.launcher.as_ref(),
            Kind::Builtin | Kind::Host | Kind::Api(_) => None,
        }
    }

    /// Whether its reviewers are given the source tools by a server process.
    pub fn has_tools(&self) -> bool {
        matches!(self.kind, Kind::Agent(_))
    }

    /// Whether it is an agent that may have no other tools.
    pub fn is_confined(&self) -> bool {
        self.agent().is_some_and(|(_, settings)| !settings.dangerously_skip_permissions)
    }

    pub fn agent(&self) -> Option<(Agent, &AgentSettings)> {
        let Kind::Agent(cli) = &self.kind else { return None };
        Some((cli.agent, &cli.settings))
    }

    /// Whether `packet` is a single file that the model's context, or its agent's input, cannot hold.
    pub fn is_too_small_for(&self, packet: &Packet) -> bool {
        let [file] = &packet.files[..] else { return false };
        let numbering =
            u64::from(file.source.lines) * u64::from(file.source.lines.max(1).ilog10() + 2);
        let bytes = INSTRUCTION_BYTES + file.source.bytes + numbering;
        let input_limit = self.agent().and_then(|(agent, _)| agent.max_prompt_bytes());
        packet.estimated_tokens() > self.prompt_tokens
            || input_limit.is_some_and(|limit| {
                file.view.edit().map_or(bytes, |_| 4 * packet.estimated_tokens()) > limit
            })
    }

    pub fn is_template(&self) -> bool {
        matches!(self.kind, Kind::Template(_))
    }

    pub fn reviewer_kind(&self) -> ReviewerKind {
        if matches!(self.kind, Kind::Builtin) { ReviewerKind::Rules } else { ReviewerKind::Model }
    }

    /// The name under which its findings are listed.
    pub fn reviewer(&self) -> String {
        match &self.model {
            Some(model) => format!("{}/{model}", self.provider),
            None => self.provider.to_string(),
        }
    }

    /// Runs one attempt on the lane's backend, as [`Backend::run`] describes.
    pub async fn run(
        &self,
        request: &Request<'_>,
        cancel: impl Future<Output = ()> + Send,
    ) -> anyhow::Result<Reply> {
        match &self.kind {
            Kind::Builtin | Kind::Host => bail!("{} launches no workers", self.provider),
            Kind::Template(backend) => backend.run(request, cancel).await,
            Kind::Api(backend) => backend.run(request, cancel).await,
            Kind::Agent(backend) => backend.run(request, cancel).await,
        }
    }
}

fn api_section(provider: ProviderName, all: &Settings) -> &ApiSettings {
    if provider == ProviderName::AnthropicApi { &all.anthropic_api } else { &all.openai_api }
}

impl Kind {
    /// The model that will really be used, which an agent's own arguments may name.
    fn settle_model(&self, model: Option<String>) -> anyhow::Result<Option<String>> {
        let Self::Agent(AgentCli { settings, .. }) = self else { return Ok(model) };
        match (launch::model_in(&settings.extra_args), model) {
            (Some(argued), Some(model)) if argued != model => bail!(
                "the model is {model}, but extra_args names {argued}; remove --model from extra_args"
            ),
            (argued, model) => Ok(model.or(argued.map(str::to_owned))),
        }
    }

    /// The provider's own section of the settings, with the lane's laid over it.
    fn new(provider: ProviderName, own: &LaneSettings, all: &Settings) -> anyhow::Result<Self> {
        let (launcher, protocol) = (Launcher::of(own), Protocol::of(provider));
        ensure!(
            protocol.is_some() || (own.base_url.is_none() && own.api_key_env.is_none()),
            "base_url and api_key_env are for model APIs; remove them from the {provider} lane"
        );
        if let Some(agent) = Agent::of(provider) {
            ensure!(
                own.command_template.is_empty(),
                "a {provider} lane takes command, not command_template"
            );
            let mut settings = agent.settings(all).clone();
            settings.command = own.command.clone().or(settings.command);
            settings.extra_args.extend(own.extra_args.iter().cloned());
            settings.env.extend(own.env.clone());
            return Ok(Self::Agent(AgentCli {
                agent,
                settings,
                program: agent.program().into(),
                launcher,
            }));
        }
        ensure!(
            own.command.is_none() && own.extra_args.is_empty(),
            "command and extra_args are for agents; remove them from the {provider} lane"
        );
        if let Some(protocol) = protocol {
            ensure!(
                own.command_template.is_empty() && own.env.is_empty(),
                "the {provider} lane starts no program; remove command_template and env from it"
            );
            // The section's key and headers are meant for the section's address.
            let mut settings = if own.base_url.is_some() {
                ApiSettings { base_url: own.base_url.clone(), ..Default::default() }
            } else {
                api_section(provider, all).clone()
            };
            settings.api_key_env = own.api_key_env.clone().or(settings.api_key_env);
            return Ok(Self::Api(ModelApi::new(protocol, &settings)?));
        }
        let section = match provider {
            ProviderName::Builtin => return Ok(Self::Builtin),
            ProviderName::LocalSubprocess => return Ok(Self::Host),
            ProviderName::SubprocessTemplate => &all.subprocess_template,
            ProviderName::VscodeTask => &all.vscode_task,
            _ => bail!("{provider} launches no workers; name an agent, a template or builtin"),
        };
        let mut template = section.clone().unwrap_or_default();
        if !own.command_template.is_empty() {
            template.command_template.clone_from(&own.command_template);
        }
        template.env.extend(own.env.clone());
        let usable = Some(template).filter(|template| !template.command_template.is_empty());
        usable
            .map(|template| Self::Template(TemplateWorker { template, launcher }))
            .with_context(|| format!("the {provider} lane needs a command_template"))
    }
}
