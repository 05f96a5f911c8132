//! The flags that narrow an audit, and the record of those that were last used.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::audit::{Layout, Request, ShardRequest};
use crate::config::Overrides;
use crate::plan::Shard;
use crate::store::HostFile;
use crate::support::files;

#[derive(clap::Args, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct ScopeFlags {
    /// Only files that match, in the syntax of .gitignore (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Scope")]
    pub include: Vec<String>,
    /// No files that match (repeatable)
    #[arg(long, value_name = "PATTERN", help_heading = "Scope")]
    pub exclude: Vec<String>,
    /// Apply only these lenses, to every file; `all` is every lens [default: by content]
    #[arg(long, value_name = "NAME", value_delimiter = ',', help_heading = "Scope")]
    pub lens: Vec<String>,
    /// Only files that differ from where HEAD left this git ref, uncommitted ones included
    #[arg(long, value_name = "REF", help_heading = "Scope")]
    pub since: Option<String>,
}

impl ScopeFlags {
    pub fn over(&self, overrides: Overrides) -> Overrides {
        Overrides {
            include: self.include.clone(),
            exclude: self.exclude.clone(),
            lenses: self.lens.clone(),
            since: self.since.clone(),
            ..overrides
        }
    }

    /// These flags, to be given to a later command.
    pub fn carried(&self) -> Vec<String> {
        let lists = [
            ("include", &self.include[..]),
            ("exclude", &self.exclude),
            ("lens", &self.lens),
            ("since", self.since.as_slice()),
        ];
        let flags = lists
            .into_iter()
            .flat_map(|(name, values)| values.iter().map(move |value| format!("--{name}={value}")));
        flags.collect()
    }

    /// Notes them as those of the latest plan or run, with the `paths` as they were given.
    pub fn record(
        &self,
        layout: &Layout,
        paths: &[PathBuf],
        shard: Option<Shard>,
    ) -> anyhow::Result<()> {
        // A path that has gone since the survey selects nothing.
        let paths = paths.iter().filter_map(|path| layout.relative(path).ok());
        let paths = paths.map(|path| path.to_string_lossy().into_owned()).collect();
        let config = layout.config.as_deref().map(std::path::absolute).transpose()?;
        let last = LastScope { paths, flags: self.clone(), shard, config };
        layout.artifacts.write_host_json(HostFile::LastScope, &last)
    }
}

/// `last-scope.json`: what the command line of the latest plan or run limited it to.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
pub struct LastScope {
    /// Relative to the root.
    pub paths: Vec<String>,
    #[serde(flatten)]
    pub flags: ScopeFlags,
    #[schemars(with = "Option<String>")]
    pub shard: Option<Shard>,
    /// The file that `--config` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub config: Option<PathBuf>,
}

impl LastScope {
    /// The whole repository, if there has been no plan or run.
    pub fn read(layout: &Layout) -> anyhow::Result<Self> {
        let path = layout.artifacts.host_file(HostFile::LastScope);
        if path.exists() { files::read_json(&path) } else { Ok(Self::default()) }
    }

    /// Gives `layout` the config of that plan or run, unless `--config` names one now.
    pub fn restore_config(&self, layout: &mut Layout) {
        layout.config = layout.config.take().or(self.config.clone().filter(|path| path.exists()));
    }

    pub fn request(&self, layout: &Layout) -> Request {
        let paths = self.paths.iter().map(|path| layout.root.join(path)).collect();
        let shard = self.shard.map(|_| ShardRequest::Recorded);
        Request { paths, since: self.flags.since.clone(), shard, ..Request::default() }
    }

    pub fn arguments(&self) -> Vec<String> {
        let shard = self.shard.map(|shard| format!("--shard={shard}"));
        let paths = self.paths.iter().filter(|path| !path.is_empty()).cloned();
        self.flags.carried().into_iter().chain(shard).chain(paths).collect()
    }
}
