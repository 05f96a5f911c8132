//! A lane: a provider and a model, checked and ready to launch.

use std::path::Path;

use anyhow::{Context, bail};

use super::{Order, builtin, template};
use crate::config::{ProviderName, Settings, Template};
use crate::plan::ReviewerKind;
use crate::process::WorkerCommand;
use crate::quota::{LaneSpec, RateLimits};

#[derive(Debug, Clone)]
pub struct Lane {
    pub provider: ProviderName,
    pub model: Option<String>,
    pub spec: LaneSpec,
    launcher: Launcher,
}

#[derive(Debug, Clone)]
enum Launcher {
    Builtin,
    Template(Template),
}

impl Lane {
    /// The lane that the settings ask for.
    pub fn from_settings(settings: &Settings) -> anyhow::Result<Self> {
        let provider = settings.provider;
        let template = |template: &Option<Template>| {
            let template = template.clone().with_context(|| format!("{provider} needs a template"));
            template.map(Launcher::Template)
        };
        let launcher = match provider {
            ProviderName::Builtin => Launcher::Builtin,
            ProviderName::SubprocessTemplate => template(&settings.subprocess_template)?,
            ProviderName::VscodeTask => template(&settings.vscode_task)?,
            _ => bail!(
                "this version has no provider {provider}; use builtin, or run the agent through \
                 subprocess-template"
            ),
        };
        let (account, default_ceiling, model) = match &launcher {
            Launcher::Builtin => (provider.to_string(), builtin::default_ceiling(), None),
            Launcher::Template(template) => {
                (template::account(template), 1, settings.model.clone())
            }
        };
        let limits = settings.quota.limits(model.as_deref());
        let spec = LaneSpec {
            name: format!("{provider}/{}", model.as_deref().unwrap_or("*")),
            account,
            ceiling: settings.parallel_workers.unwrap_or(default_ceiling),
            opening: settings.quota.opening_window(provider),
            tiers: Vec::new(),
            limits: RateLimits {
                requests_per_minute: limits.requests_per_minute,
                input_tokens_per_minute: limits.input_tokens_per_minute,
                output_tokens_per_minute: limits.output_tokens_per_minute,
            },
            metered: !matches!(launcher, Launcher::Builtin),
        };
        Ok(Self { provider, model, spec, launcher })
    }

    /// Fails if no launch could succeed.
    pub fn check(&self, root: &Path) -> anyhow::Result<()> {
        match &self.launcher {
            Launcher::Builtin => Ok(()),
            Launcher::Template(template) => template::check(template, self, root),
        }
    }

    pub fn reviewer_kind(&self) -> ReviewerKind {
        match self.launcher {
            Launcher::Builtin => ReviewerKind::Rules,
            Launcher::Template(_) => ReviewerKind::Model,
        }
    }

    /// The name under which its findings are listed.
    pub fn reviewer(&self) -> String {
        self.spec.name.trim_end_matches("/*").to_owned()
    }

    /// Writes what the worker will read into the run's folder, and gives its command.
    pub fn prepare(&self, order: &Order) -> anyhow::Result<WorkerCommand> {
        match &self.launcher {
            Launcher::Builtin => builtin::prepare(order),
            Launcher::Template(template) => template::prepare(template, self, order),
        }
    }
}
