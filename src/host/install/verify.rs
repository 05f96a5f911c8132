//! Checks a repository's set-up, and changes nothing.

use std::path::PathBuf;

use serde::Serialize;

use super::change::{Mode, Need};
use super::plan::{Item, Setup};
use super::{Host, handshake, path_warning};
use crate::support::text;

#[derive(Serialize)]
pub struct InstallChecks {
    root: PathBuf,
    requested_host: String,
    manifest_path: PathBuf,
    status: Status,
    pub issue_count: usize,
    pub checks: Vec<Check>,
    pub hosts: Vec<HostChecks>,
}

#[derive(Serialize)]
pub struct HostChecks {
    pub host: Host,
    status: Status,
    pub checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    pub id: &'static str,
    pub status: Status,
    pub summary: String,
}

#[derive(Clone, Copy, PartialEq, Serialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    Ok,
    /// The check found something worth knowing, which does not count as an issue.
    Warning,
    Error,
}

impl Setup {
    pub fn verify(&self, requested_host: String) -> InstallChecks {
        let paths = &self.manifest.paths;
        let of = |host| -> Vec<_> {
            let items = self.plan.items.iter().filter(|it| it.host == host && !it.is_legacy());
            items.map(check).collect()
        };
        let mut checks = of(None);
        checks.push(self.check_legacy());
        // The PATH of a host may not be this one.
        let (status, summary) = match path_warning() {
            Some(warning) => (Status::Warning, warning),
            None => (Status::Ok, "audit-code is on the PATH".to_owned()),
        };
        checks.push(Check { id: "shared_launcher_file", status, summary });
        // The handshake always runs this program, and never one that the repository's settings
        // name.
        let (status, summary) =
            match handshake::count_tools(&paths.mcp_server_launcher_path, &paths.repo_root) {
                Ok(tools) => (Status::Ok, format!("the MCP server offers {tools} tools")),
                Err(error) => (Status::Error, format!("the MCP server failed: {error:#}")),
            };
        checks.push(Check { id: "shared_launcher_mcp", status, summary });

        let issues =
            |checks: &[Check]| checks.iter().filter(|it| it.status == Status::Error).count();
        let status = |issues| if issues == 0 { Status::Ok } else { Status::Error };
        let hosts = self.hosts.iter().map(|&host| {
            let checks = of(Some(host));
            HostChecks { host, status: status(issues(&checks)), checks }
        });
        let hosts: Vec<_> = hosts.collect();
        let issue_count =
            issues(&checks) + hosts.iter().map(|it| issues(&it.checks)).sum::<usize>();
        InstallChecks {
            root: paths.repo_root.clone(),
            requested_host,
            manifest_path: paths.install_manifest_path.clone(),
            status: status(issue_count),
            issue_count,
            checks,
            hosts,
        }
    }

    fn check_legacy(&self) -> Check {
        let left = self.plan.items.iter().filter(|it| it.mode() == Some(Mode::Removed));
        let (status, summary) = match text::join(left.map(|it| it.asset.path.display()), ", ") {
            left if left.is_empty() => (Status::Ok, "no older command is in the way".to_owned()),
            left => (Status::Error, format!("superseded: {left}; run audit-code ensure")),
        };
        Check { id: "legacy_local_surfaces", status, summary }
    }
}

fn check(item: &Item) -> Check {
    let (status, state) = match &item.need {
        Ok(Need::Nothing) => (Status::Ok, "current".to_owned()),
        Ok(Need::LeftAlone(why)) => (Status::Warning, (*why).to_owned()),
        Ok(Need::Changes(_)) => {
            let state = if item.mode() == Some(Mode::Created) { "missing" } else { "out of date" };
            let host = item.host.map(|host| format!(" --host {host}")).unwrap_or_default();
            (Status::Error, format!("{state}; run audit-code ensure{host}"))
        }
        Err(error) => (Status::Error, format!("{error:#}")),
    };
    Check { id: item.asset.key, status, summary: format!("{}: {state}", item.asset.path.display()) }
}
