//! Every asset that was asked for, and what it needs. Installing carries a plan out; `--dry-run`,
//! `ensure` and `verify-install` read one.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};

use super::assets::{self, Asset, Content};
use super::change::{Change, Destination, Mode, Need};
use super::hosts::{Host, Hosts};
use super::manifest::{self, Manifest, Unusable};
use crate::audit::Layout;
use crate::quota;
use crate::support::text;

pub struct Plan {
    pub(super) items: Vec<Item>,
}

pub(super) struct Item {
    /// `None` for an asset that all hosts share.
    pub host: Option<Host>,
    pub asset: Asset,
    pub need: anyhow::Result<Need>,
}

/// A plan for one repository.
pub struct Setup {
    pub hosts: Hosts,
    pub plan: Plan,
    /// The manifest after the install. Hosts that were installed earlier stay in it.
    pub manifest: Manifest,
    pub(super) installed: Result<Hosts, Unusable>,
}

impl Item {
    fn new(destination: &Destination, host: Option<Host>, asset: Asset) -> Self {
        Self { host, need: destination.need(&asset), asset }
    }

    pub fn mode(&self) -> Option<Mode> {
        match &self.need {
            Ok(Need::Changes(changes)) => changes.last().map(|change| change.mode),
            _ => None,
        }
    }

    pub fn is_legacy(&self) -> bool {
        matches!(self.asset.content, Content::Retired)
    }
}

impl Plan {
    /// The user-level commands, of those `hosts` that have one.
    pub fn global(hosts: &Hosts) -> anyhow::Result<Self> {
        let home = quota::home_folder().context("there is no home folder; set HOME")?;
        let destination = &Destination { root: None, copies: home.join("replaced") };
        let items = hosts.iter().flat_map(|&host| {
            assets::global(host)
                .into_iter()
                .map(move |asset| Item::new(destination, Some(host), asset))
        });
        let items: Vec<_> = items.collect();
        ensure!(
            !items.is_empty(),
            "--global is for claude-code, codex and opencode; install {} without it",
            Host::names(hosts)
        );
        Ok(Self { items })
    }

    pub fn hosts(&self) -> Hosts {
        self.items.iter().filter_map(|item| item.host).collect()
    }

    /// Lists the changes. If any files cannot be updated, it fails and names each.
    pub fn changes(&self) -> anyhow::Result<Vec<Change>> {
        let (mut changes, mut faults) = (Vec::new(), Vec::new());
        for item in self.distinct() {
            match &item.need {
                Ok(Need::Changes(needed)) => changes.extend_from_slice(needed),
                Ok(_) => {}
                Err(error) => faults.push(format!("{}: {error:#}", item.asset.path.display())),
            }
        }
        ensure!(
            faults.is_empty(),
            "nothing was changed; fix these files, or leave their hosts out with --host\n  {}",
            text::join(faults, "\n  ")
        );
        Ok(changes)
    }

    pub fn warnings(&self) -> Vec<String> {
        let warning = |item: &Item| match item.need {
            Ok(Need::LeftAlone(why)) => {
                Some(format!("{} is left alone: {why}", item.asset.path.display()))
            }
            _ => None,
        };
        self.distinct().filter_map(warning).collect()
    }

    /// Each host's path for the first of `keys` that it has.
    pub fn surfaces(&self, keys: &[&str]) -> BTreeMap<Host, PathBuf> {
        let items = self.items.iter().rev().filter(|item| keys.contains(&item.asset.key));
        items.filter_map(|item| Some((item.host?, item.asset.path.clone()))).collect()
    }

    /// Gives each file once, since several hosts share AGENTS.md.
    fn distinct(&self) -> impl Iterator<Item = &Item> {
        let mut seen = BTreeSet::new();
        self.items.iter().filter(move |&item| seen.insert(&item.asset.path))
    }
}

impl Setup {
    /// Without `hosts`, the setup is for those that are installed, or else for all.
    pub fn new(root: &Path, hosts: Option<Hosts>) -> anyhow::Result<Self> {
        let program = std::env::current_exe().context("cannot find this program's own path")?;
        let installed = manifest::installed_hosts(root);
        let earlier = installed.clone().unwrap_or_default();
        let hosts =
            hosts.unwrap_or_else(|| if earlier.is_empty() { Host::all() } else { earlier.clone() });
        let by_host = hosts
            .union(&earlier)
            .map(|&host| Ok((host, assets::local(host, root, &program)?)))
            .collect::<anyhow::Result<BTreeMap<_, _>>>()?;
        let manifest = Manifest::new(root, &program, &by_host)?;

        let copies = root.join(Layout::INSTALL_FOLDER).join("replaced");
        let destination = Destination { root: Some(root), copies };
        let shared = |asset| Item::new(&destination, None, asset);
        let mut items: Vec<_> = assets::common(root).into_iter().map(shared).collect();
        for (host, assets) in by_host.into_iter().filter(|(host, _)| hosts.contains(host)) {
            items
                .extend(assets.into_iter().map(|asset| Item::new(&destination, Some(host), asset)));
        }
        // The manifest is last, so that it never lists what has not been written.
        let json = serde_json::to_string_pretty(&manifest)? + "\n";
        items.push(shared(assets::own(root, "install_guide", assets::GUIDE, manifest.guide())));
        items.push(shared(assets::own(root, "install_manifest", assets::MANIFEST, json)));
        Ok(Self { hosts, plan: Plan { items }, manifest, installed })
    }

    /// The first reason to install again, as `ensure` names it.
    pub fn staleness(&self) -> Option<String> {
        let installed = match &self.installed {
            Ok(installed) => installed,
            Err(unusable) => return Some(unusable.to_string()),
        };
        if let Some(host) = self.hosts.difference(installed).next() {
            return Some(format!("missing_host_surface:{host}"));
        }
        self.plan.items.iter().find_map(|item| {
            let state = match item.mode()? {
                Mode::Created => "missing",
                Mode::Updated => "stale",
                Mode::Removed => return Some("legacy_local_audit_code_surface".to_owned()),
            };
            let key = item.asset.key;
            Some(match item.host {
                Some(host) => format!("{state}_host_asset:{host}:{key}"),
                None => format!("{state}_{key}"),
            })
        })
    }
}
