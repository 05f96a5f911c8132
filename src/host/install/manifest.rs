//! The record of what is installed in a repository, and the guide that is made from it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::assets::{self, Asset, Content};
use super::hosts::{Guidance, Host, Hosts};
use crate::audit::Layout;
use crate::support::{files, text};

const CONTRACT: &str = "audit-code-install/v1alpha1";

/// `.audit-code/install/manifest.json`.
#[derive(Serialize, JsonSchema)]
pub struct Manifest {
    contract_version: &'static str,
    /// `all`, or the names of the installed hosts with commas between them.
    host: String,
    #[serde(flatten)]
    pub paths: Paths,
    /// By `<host>:<key>`.
    asset_paths: BTreeMap<String, PathBuf>,
    pub hosts: Vec<HostEntry>,
}

#[derive(Serialize, JsonSchema)]
pub struct Paths {
    pub repo_root: PathBuf,
    pub installed_prompt_path: PathBuf,
    pub installed_skill_path: PathBuf,
    pub install_guide_path: PathBuf,
    pub install_manifest_path: PathBuf,
    /// The program itself, whose `mcp` command is the server.
    pub mcp_server_launcher_path: PathBuf,
}

#[derive(Serialize, JsonSchema)]
pub struct HostEntry {
    pub host: Host,
    #[serde(flatten)]
    pub guidance: Guidance,
    primary_path: PathBuf,
    supporting_paths: Vec<PathBuf>,
    repo_relative_primary_path: PathBuf,
    repo_relative_supporting_paths: Vec<PathBuf>,
}

/// Why the manifest on disk cannot be used.
#[derive(Clone, Copy, strum::Display)]
pub enum Unusable {
    #[strum(to_string = "missing_install_manifest")]
    Missing,
    #[strum(to_string = "invalid_install_manifest")]
    Invalid,
    #[strum(to_string = "stale_install_manifest_contract")]
    OtherContract,
}

/// Reads only the host names from the manifest, since the repository could have supplied it.
pub fn installed_hosts(root: &Path) -> Result<Hosts, Unusable> {
    #[derive(Deserialize)]
    struct Stored {
        contract_version: String,
        #[serde(default)]
        hosts: Vec<Named>,
    }
    #[derive(Deserialize)]
    struct Named {
        host: String,
    }
    let path = root.join(Layout::INSTALL_FOLDER).join(assets::MANIFEST);
    match files::read_json::<Stored>(&path) {
        Ok(stored) if stored.contract_version == CONTRACT => {
            Ok(stored.hosts.iter().filter_map(|it| it.host.parse().ok()).collect())
        }
        Ok(_) => Err(Unusable::OtherContract),
        Err(_) if path.exists() => Err(Unusable::Invalid),
        Err(_) => Err(Unusable::Missing),
    }
}

impl Manifest {
    pub(super) fn new(
        root: &Path,
        program: &Path,
        assets: &BTreeMap<Host, Vec<Asset>>,
    ) -> anyhow::Result<Self> {
        let own = |name| root.join(Layout::INSTALL_FOLDER).join(name);
        let relative = |path: &PathBuf| path.strip_prefix(root).unwrap_or(path).to_owned();
        let (mut hosts, mut asset_paths) = (Vec::new(), BTreeMap::new());
        for (&host, assets) in assets {
            let kept = assets.iter().filter(|it| !matches!(it.content, Content::Retired));
            asset_paths
                .extend(kept.clone().map(|it| (format!("{host}:{}", it.key), it.path.clone())));
            let paths: Vec<_> = kept.map(|it| it.path.clone()).collect();
            let Some((primary, supporting)) = paths.split_first() else { continue };
            hosts.push(HostEntry {
                host,
                guidance: host.guidance()?,
                primary_path: primary.clone(),
                supporting_paths: supporting.to_vec(),
                repo_relative_primary_path: relative(primary),
                repo_relative_supporting_paths: supporting.iter().map(relative).collect(),
            });
        }
        let paths = Paths {
            repo_root: root.to_owned(),
            installed_prompt_path: own(assets::PROMPT),
            installed_skill_path: own(assets::SKILL),
            install_guide_path: own(assets::GUIDE),
            install_manifest_path: own(assets::MANIFEST),
            mcp_server_launcher_path: program.to_owned(),
        };
        let host = Host::names(&assets.keys().copied().collect());
        Ok(Self { contract_version: CONTRACT, host, paths, asset_paths, hosts })
    }

    pub(super) fn guide(&self) -> String {
        let section = |entry: &HostEntry| {
            let Guidance { label, summary, steps, .. } = &entry.guidance;
            let steps = steps.iter().zip(1..).map(|(step, number)| format!("{number}. {step}\n"));
            let paths = [&entry.repo_relative_primary_path].into_iter();
            let paths = paths.chain(&entry.repo_relative_supporting_paths);
            let paths = text::join(paths.map(|path| format!("`{}`", path.display())), ", ");
            format!("\n## {label}\n\n{summary}\n\n{}\nFiles: {paths}.\n", text::join(steps, ""))
        };
        format!(
            "# Auditing this repository from a conversation\n\n\
             The hosts run `audit-code`, so it must be on their PATH. `audit-code verify-install` \
             checks the set-up,\nand `audit-code ensure` fixes it.\n{}",
            text::join(self.hosts.iter().map(section), "")
        )
    }
}
