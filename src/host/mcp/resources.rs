//! The files of the server's own audit that a client may read.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Context;
use rmcp::model::{self, ResourceContents};
use serde_json::{Value, json};

use super::target::read_unlinked;
use crate::audit::Site;
use crate::store::HostFile;
use crate::support::{files, text};

pub struct Resource {
    uri: &'static str,
    name: &'static str,
    description: &'static str,
    mime_type: &'static str,
    text: fn(&Site) -> anyhow::Result<String>,
}

static RESOURCES: [Resource; 4] = [
    Resource {
        uri: "audit-code://artifacts/current",
        name: "current_artifacts",
        description: "The plan, the state and the findings, keyed by file name. It can be large.",
        mime_type: "application/json",
        text: artifacts,
    },
    Resource {
        uri: "audit-code://handoff/current",
        name: "operator_handoff",
        description: "Where the audit stopped, and the commands that carry it on.",
        mime_type: "application/json",
        text: |site| Ok(handoff(site)?.to_string()),
    },
    Resource {
        uri: "audit-code://install/guide",
        name: "install_guide",
        description: "How each agent host is set up in this repository.",
        mime_type: "text/markdown",
        text: guide,
    },
    Resource {
        uri: "audit-code://report/current",
        name: "audit_report",
        description: "The latest report: work blocks, findings and coverage.",
        mime_type: "text/markdown",
        text: report,
    },
];

pub fn list() -> Vec<model::Resource> {
    let describe = |it: &Resource| {
        let resource = model::Resource::new(it.uri, it.name);
        resource.with_description(it.description).with_mime_type(it.mime_type)
    };
    RESOURCES.iter().map(describe).collect()
}

pub fn find(uri: &str) -> anyhow::Result<&'static Resource> {
    RESOURCES.iter().find(|resource| resource.uri == uri).with_context(|| {
        let uris = text::join(RESOURCES.iter().map(|resource| resource.uri), ", ");
        format!("there is no resource {uri:?}; the resources are {uris}")
    })
}

impl Resource {
    pub fn read(&self, site: &Site) -> anyhow::Result<ResourceContents> {
        Ok(ResourceContents::text((self.text)(site)?, self.uri).with_mime_type(self.mime_type))
    }
}

/// The config is left out, since a template's environment may hold keys.
fn artifacts(site: &Site) -> anyhow::Result<String> {
    let entries = site.artifacts.folder().read_dir().into_iter().flatten().flatten();
    let paths = entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_file()));
    let named = paths.map(|it| it.path()).filter(|path| *path != site.artifacts.config());
    let read = named.filter_map(|path| {
        let stem = path.file_name()?.to_str()?.strip_suffix(".json")?.to_owned();
        let damaged = |error| json!({"error": format!("{error:#}")});
        Some((stem, files::read_json(&path).unwrap_or_else(damaged)))
    });
    Ok(serde_json::to_string(&read.collect::<BTreeMap<_, Value>>())?)
}

/// Null until a run has written one.
pub fn handoff(site: &Site) -> anyhow::Result<Value> {
    let path = site.artifacts.host_file(HostFile::Handoff);
    let parsed = read_unlinked(&path)?.map_or(Ok(Value::Null), |json| serde_json::from_str(&json));
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

fn guide(site: &Site) -> anyhow::Result<String> {
    let path = site.root.join(".audit-code/install/GETTING-STARTED.md");
    text_or(&path, "There is no guide yet. `audit-code install` writes one.\n")
}

fn report(site: &Site) -> anyhow::Result<String> {
    text_or(&site.report, "There is no report yet. The tool start_audit begins an audit.\n")
}

fn text_or(path: &Path, placeholder: &str) -> anyhow::Result<String> {
    Ok(read_unlinked(path)?.unwrap_or_else(|| placeholder.to_owned()))
}
