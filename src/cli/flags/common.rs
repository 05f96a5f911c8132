//! The flags of every command, and those that choose a lane.

use std::io::IsTerminal;
use std::path::{Path, PathBuf};
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde::Serialize;

use crate::audit::{self, Layout};
use crate::cli::output::logging::LogFlags;
use crate::cli::output::terminal;
use crate::config::{Invalid, Loaded, Overrides, ProviderName, Settings};
use crate::store::LockWait;
use crate::support::{text, time};

#[derive(clap::Args)]
#[command(next_help_heading = "Options of every command", next_display_order = 100)]
pub struct Common {
    /// The repository
    #[arg(long, global = true, value_name = "DIR", default_value = ".")]
    pub root: PathBuf,
    /// Where the audit is stored [default: <root>/.audit-artifacts]
    #[arg(long, global = true, value_name = "DIR")]
    pub artifacts_dir: Option<PathBuf>,
    /// Settings, laid over <artifacts-dir>/session-config.json
    #[arg(long, global = true, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// A folder with rules of your own, laid over the built-in ones; may be repeated
    #[arg(long, global = true, value_name = "DIR", value_parser = absolute_path)]
    pub rules: Vec<PathBuf>,
    /// What stdout gets [default: text on a terminal, json otherwise]
    #[arg(long, global = true)]
    format: Option<Format>,
    #[command(flatten)]
    pub log: LogFlags,
    /// Use a config or an artifacts directory that the audited repository tracks or links to
    #[arg(long, global = true)]
    pub trust_repo: bool,
    /// Wait this long, such as 30m, for another run to release the artifacts directory
    #[arg(long, global = true, value_name = "TIME", value_parser = time::parse_duration)]
    wait_for_lock: Option<Duration>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Json,
    Text,
}

impl Common {
    pub fn layout(&self) -> anyhow::Result<Layout> {
        self.layout_at(&self.root, None)
    }

    /// The flags that a later command needs to go on with the same audit, from any folder.
    pub fn carried(&self) -> anyhow::Result<Vec<String>> {
        let config = self.config.as_deref().map(std::path::absolute).transpose()?;
        let config = config.map(|path| format!("--config={}", path.display()));
        let rules = self.rules.iter().map(|path| format!("--rules={}", path.display()));
        Ok(config
            .into_iter()
            .chain(rules)
            .chain(self.trust_repo.then(|| "--trust-repo".to_owned()))
            .collect())
    }

    /// `artifacts` outranks the flag.
    pub fn layout_at(&self, root: &Path, artifacts: Option<&Path>) -> anyhow::Result<Layout> {
        let mut layout = Layout::resolve(root, artifacts.or(self.artifacts_dir.as_deref()))?;
        layout.artifacts.lock_wait = self.lock_wait();
        layout.config.clone_from(&self.config);
        if !self.trust_repo {
            layout.check_trust()?;
        }
        Ok(layout)
    }

    pub fn lock_wait(&self) -> Option<LockWait> {
        self.wait_for_lock.map(|limit| LockWait { limit, notify: terminal::note })
    }

    pub fn load(&self, layout: &Layout, overrides: &Overrides) -> Result<Loaded, Invalid> {
        let mut loaded = audit::load_settings(layout, self.trust_repo, overrides)?;
        let folders = loaded.settings.rules.iter().chain(&self.rules);
        loaded.settings.rules = folders.map(|folder| layout.root.join(folder)).collect();
        Ok(loaded)
    }

    /// Loads the settings, and shows the warnings about them.
    pub fn settings(&self, layout: &Layout, overrides: &Overrides) -> anyhow::Result<Settings> {
        let loaded = self.load(layout, overrides);
        let warnings = loaded.as_ref().map_or_else(|it| &it.warnings, |it| &it.warnings);
        warnings.iter().for_each(terminal::warning);
        Ok(loaded?.settings)
    }

    /// Prints a document that is meant to be piped, so as text unless JSON is asked for.
    pub fn emit_document(&self, name: &str, document: &str) -> anyhow::Result<()> {
        if self.format == Some(Format::Json) {
            return self.emit(&serde_json::json!({name: document}), |_| String::new());
        }
        terminal::print(&text::join(document.lines().map(text::printable), "\n"))
    }

    /// Prints a command's result in the format that was asked for.
    pub fn emit<T: Serialize>(
        &self,
        value: &T,
        text: impl FnOnce(&T) -> String,
    ) -> anyhow::Result<()> {
        let default = if std::io::stdout().is_terminal() { Format::Text } else { Format::Json };
        terminal::print(&match self.format.unwrap_or(default) {
            Format::Json => text::printable_json(&serde_json::to_string_pretty(value)?),
            Format::Text => text(value),
        })
    }
}

fn absolute_path(path: &str) -> std::io::Result<PathBuf> {
    std::path::absolute(path)
}

/// The flags that choose a lane.
#[derive(clap::Args)]
pub struct LaneFlags {
    /// Who reviews the code; several, with commas, work side by side [default: builtin]
    #[arg(long, value_delimiter = ',', value_parser = one_of::<ProviderName>(), help_heading = "Reviewer")]
    provider: Vec<ProviderName>,
    /// The provider's model
    #[arg(long, visible_alias = "host-model", value_name = "NAME", help_heading = "Reviewer")]
    model: Option<String>,
    /// The most workers at once on a lane; the window finds what the provider bears below that
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..), help_heading = "Reviewer")]
    parallel: Option<u32>,
}

impl LaneFlags {
    pub fn carried(&self) -> Vec<String> {
        let providers = self.provider.iter().map(|name| format!("--provider={name}"));
        let model = self.model.iter().map(|name| format!("--model={name}"));
        providers
            .chain(model)
            .chain(self.parallel.map(|most| format!("--parallel={most}")))
            .collect()
    }

    pub fn overrides(&self) -> Overrides {
        Overrides {
            providers: self.provider.clone(),
            model: self.model.clone(),
            parallel_workers: self.parallel,
            ..Overrides::default()
        }
    }
}

/// Parses a flag whose values are the names of an enum.
pub fn one_of<T>() -> impl TypedValueParser<Value = T>
where
    T: strum::VariantNames + FromStr<Err = strum::ParseError> + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(T::VARIANTS).try_map(|name| name.parse::<T>())
}
