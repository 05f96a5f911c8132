//! The top-level keys, and the flags that override them.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::durations;
use super::lanes::LaneSettings;
use super::lenses::CustomLens;
use super::provider::{AgentSettings, ApiSettings, ProviderName};
use super::quota::QuotaSettings;
use super::suite::SuiteSettings;
use super::template::{NOT_BLANK, Template};
use crate::contract::Severity;

section! {
    /// The settings of audit-code: `session-config.json`, or the file given to `--config`.
    pub struct Settings {
        /// Who reviews the code. `local-subprocess` launches nothing, and hands the work off.
        pub provider: ProviderName = ProviderName::default(),

        /// The model that workers are asked to use. It also selects the entry of `quota.models`.
        #[schemars(pattern(NOT_BLANK))]
        pub model: Option<String> = None,

        /// Several providers or models at once, in the place of `provider`.
        #[serde(skip_serializing)]
        pub lanes: Vec<LaneSettings> = Vec::new(),

        /// How long an agent or a server may be silent before it is ended, in milliseconds.
        #[serde(rename = "idle_timeout_ms", with = "durations::millis")]
        #[schemars(with = "u64", range(min = 1))]
        pub idle_timeout: Duration = Duration::from_mins(10),

        /// The most model requests for one packet.
        #[schemars(range(min = 1))]
        pub max_steps: u32 = 30,

        /// More names of environment variables that agents inherit, and that a launcher sends to its
        /// workers. A final `*` matches any ending.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub env_passthrough: Vec<String> = Vec::new(),

        /// How long one attempt may take, in milliseconds.
        #[serde(rename = "timeout_ms", with = "durations::millis")]
        #[schemars(with = "u64", range(min = 1))]
        pub timeout: Duration = Duration::from_mins(30),

        /// `visible` echoes what workers print.
        pub ui_mode: UiMode = UiMode::default(),

        /// The most workers at once on a lane. Unset, it is 32 for model APIs, 8 for agent CLIs, the
        /// number of cores for `builtin`, and 1 for templates.
        #[schemars(range(min = 1))]
        pub parallel_workers: Option<u32> = None,

        /// Only files that match are reviewed. The patterns have the syntax of `.gitignore`, and
        /// `--include` replaces them.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub include: Vec<String> = Vec::new(),

        /// Files that match are not reviewed. `--exclude` adds to these patterns.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub exclude: Vec<String> = Vec::new(),

        /// The only lenses, applied to every file but tests; `all` is every lens. Unset, content decides.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub lenses: Vec<String> = Vec::new(),

        /// Lenses of your own, by name.
        #[serde(skip_serializing)]
        pub custom_lenses: BTreeMap<String, CustomLens> = BTreeMap::new(),

        /// Whether the built-in rules run before a model does, and give it leads.
        pub rules_first: bool = true,

        /// Folders with rules of your own, from the repository's root. `--rules` adds to them.
        #[serde(skip_serializing)]
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub rules: Vec<PathBuf> = Vec::new(),

        /// Which findings go to a second reviewer, who tries to refute them.
        pub verify: Verify = Verify::default(),

        /// Files that are reviewed first, as patterns in the syntax of `.gitignore`.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub rank_high: Vec<String> = Vec::new(),

        /// Files that are reviewed last, unless `rank_high` matches them too.
        #[schemars(inner(pattern(NOT_BLANK)))]
        pub rank_low: Vec<String> = Vec::new(),

        /// What is added to the review of files. By default both, but none for a template.
        pub passes: Option<Vec<Pass>> = None,

        /// What every reviewer should know about the project.
        pub project_notes: Option<String> = None,

        /// The most source lines in one packet. A longer file gets a packet of its own.
        #[schemars(range(min = 1))]
        pub packet_target_lines: u32 = 2000,

        /// A file of more bytes than this is excluded, and listed as such. No more than 256 MiB is ever read.
        #[schemars(range(min = 1))]
        pub max_file_bytes: u64 = 4 << 20,

        /// The most files that the repository may hold: a guard against a mistaken root.
        #[schemars(range(min = 1))]
        pub max_files: usize = 500_000,

        /// The longest wait without progress before the run stops as incomplete: `"90s"`, `"1h30m"`,
        /// `"2d"`, or a number of seconds.
        #[serde(with = "durations::written")]
        #[schemars(schema_with = "durations::written::schema")]
        pub max_wait: Duration = Duration::from_hours(6),

        /// The most workers that one run may launch, retries included. Unset, there is no limit.
        #[schemars(range(min = 1))]
        pub max_runs: Option<u64> = None,

        /// The most US dollars that one run may spend.
        #[schemars(extend("exclusiveMinimum" = 0))]
        pub max_cost: Option<f64> = None,

        /// The most tokens, in and out, that one run may use.
        #[schemars(range(min = 1))]
        pub max_tokens: Option<u64> = None,

        /// The longest that one run may take, such as `2h`.
        #[serde(with = "durations::written_if_set", skip_serializing_if = "Option::is_none")]
        #[schemars(schema_with = "durations::written::schema")]
        pub max_duration: Option<Duration> = None,

        /// Whether the agent that hosts an audit can hand packets to subagents. An unattended run
        /// ignores it.
        pub host_can_dispatch_subagents: Option<bool> = None,

        /// The worker command of the `subprocess-template` provider, which requires it.
        pub subprocess_template: Option<Template> = None,

        /// The worker command of the `vscode-task` provider, which requires it.
        pub vscode_task: Option<Template> = None,

        /// How the `claude-code` provider starts its agent.
        pub claude_code: AgentSettings = AgentSettings::default(),

        /// How the `opencode` provider starts its agent.
        pub opencode: AgentSettings = AgentSettings::default(),

        /// How the `codex` provider starts its agent.
        pub codex: AgentSettings = AgentSettings::default(),

        /// How the `anthropic-api` provider reaches its server.
        #[serde(skip_serializing)]
        pub anthropic_api: ApiSettings = ApiSettings::default(),

        /// How the `openai-api` provider reaches its server.
        #[serde(skip_serializing)]
        pub openai_api: ApiSettings = ApiSettings::default(),

        /// How `--run-tests` runs the project's tests. Without that flag, nothing is run.
        pub tests: SuiteSettings = SuiteSettings::default(),

        /// What is known of the provider's limits, and how boldly to approach them.
        pub quota: QuotaSettings = QuotaSettings::default(),
    }
}

/// Whether what workers print is shown.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum UiMode {
    #[default]
    Headless,
    Visible,
}

/// An addition to the review of files.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Pass {
    /// Every prompt begins with what the project's documents say of its purpose and trust.
    Brief,
    /// Routes are reviewed together with their guards and the sensitive calls that they reach.
    Flows,
}

/// Which findings are verified.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantNames)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Verify {
    None,
    #[default]
    High,
    All,
}

impl Verify {
    /// The least severity that is verified.
    pub fn threshold(self) -> Option<Severity> {
        match self {
            Self::None => None,
            Self::High => Some(Severity::High),
            Self::All => Some(Severity::Info),
        }
    }
}

/// The settings that flags give, which win over every file.
#[derive(Debug, Clone, Default)]
pub struct Overrides {
    /// More than one means a lane for each.
    pub providers: Vec<ProviderName>,
    pub model: Option<String>,
    pub timeout: Option<Duration>,
    pub ui_mode: Option<UiMode>,
    pub verify: Option<Verify>,
    pub parallel_workers: Option<u32>,
    pub max_wait: Option<Duration>,
    pub max_runs: Option<u64>,
    pub max_cost: Option<f64>,
    pub max_tokens: Option<u64>,
    pub max_duration: Option<Duration>,
    /// `lenses` and `include` replace the files' lists.
    pub lenses: Vec<String>,
    pub include: Vec<String>,
    /// The ref of `--since`, from which the repository's own settings are then read.
    pub since: Option<String>,
    /// `exclude` adds to the files' list.
    pub exclude: Vec<String>,
}

impl Overrides {
    pub(super) fn apply(&self, mut files: Settings) -> Settings {
        let lane = |&provider| LaneSettings { provider: Some(provider), ..LaneSettings::default() };
        match self.providers.as_slice() {
            [] => {}
            [_] => files.lanes.clear(),
            several => files.lanes = several.iter().map(lane).collect(),
        }
        for lane in &mut files.lanes {
            lane.model = self.model.clone().or(lane.model.take());
            lane.parallel_workers = self.parallel_workers.or(lane.parallel_workers);
        }
        for agent in [&mut files.claude_code, &mut files.opencode, &mut files.codex] {
            agent.model = agent.model.take().filter(|_| self.model.is_none());
        }
        for api in [&mut files.anthropic_api, &mut files.openai_api] {
            api.model = api.model.take().filter(|_| self.model.is_none());
        }
        Settings {
            provider: self.providers.first().copied().unwrap_or(files.provider),
            model: self.model.clone().or(files.model),
            timeout: self.timeout.unwrap_or(files.timeout),
            lenses: if self.lenses.is_empty() { files.lenses } else { self.lenses.clone() },
            include: if self.include.is_empty() { files.include } else { self.include.clone() },
            exclude: [files.exclude, self.exclude.clone()].concat(),
            ui_mode: self.ui_mode.unwrap_or(files.ui_mode),
            verify: self.verify.unwrap_or(files.verify),
            parallel_workers: self.parallel_workers.or(files.parallel_workers),
            max_wait: self.max_wait.unwrap_or(files.max_wait),
            max_runs: self.max_runs.or(files.max_runs),
            max_cost: self.max_cost.or(files.max_cost),
            max_tokens: self.max_tokens.or(files.max_tokens),
            max_duration: self.max_duration.or(files.max_duration),
            ..files
        }
    }
}
