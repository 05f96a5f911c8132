//! The files of the server's own audit that a client may read.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use rmcp::model::{self, ResourceContents, ResourceTemplate};
use serde_json::{Value, json};

use super::paging::Page;
use super::target::read_unlinked;
use crate::audit::Layout;
use crate::host::install;
use crate::store::HostFile;
use crate::support::{files, text};

/// The most of the files that one read gives. A large repository's come to many megabytes.
const PAGE_BYTES: usize = 128 << 10;
const ARTIFACTS: &str = "audit-code://artifacts/";
const JSON: &str = "application/json";
const MARKDOWN: &str = "text/markdown";

struct Resource {
    uri: &'static str,
    name: &'static str,
    description: &'static str,
    mime_type: &'static str,
    text: fn(&Layout) -> anyhow::Result<String>,
}

static RESOURCES: [Resource; 4] = [
    Resource {
        uri: "audit-code://artifacts/current",
        name: "current_artifacts",
        description: "The plan, the state and the findings, keyed by file name. A large file has \
                      only the `uri` of its first page.",
        mime_type: JSON,
        text: artifacts,
    },
    Resource {
        uri: "audit-code://handoff/current",
        name: "operator_handoff",
        description: "Where the audit stopped, and the commands that carry it on.",
        mime_type: JSON,
        text: |layout| Ok(handoff(layout)?.to_string()),
    },
    Resource {
        uri: "audit-code://install/guide",
        name: "install_guide",
        description: "How each agent host is set up in this repository.",
        mime_type: MARKDOWN,
        text: guide,
    },
    Resource {
        uri: "audit-code://report/current",
        name: "audit_report",
        description: "The latest report: work blocks, findings and coverage. A long one ends \
                      with the address of its next page.",
        mime_type: MARKDOWN,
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

pub fn templates() -> Vec<ResourceTemplate> {
    let artifact = ResourceTemplate::new(format!("{ARTIFACTS}{{name}}{{?page}}"), "artifact");
    let report = ResourceTemplate::new("audit-code://report/current{?page}", "audit_report_page");
    vec![
        artifact.with_description("A page of one artifact's `text`, and the `next_uri`."),
        report.with_description("A page of the latest report."),
    ]
}

/// What a client has asked for.
pub struct Address {
    uri: String,
    /// The URI without its page number.
    base: String,
    page: Option<NonZeroUsize>,
}

impl Address {
    pub fn parse(uri: &str) -> anyhow::Result<Self> {
        let (base, page) = uri.split_once("?page=").map_or((uri, None), |it| (it.0, Some(it.1)));
        let page = page.map(str::parse).transpose().context("a page is a number from 1")?;
        ensure!(
            base.starts_with(ARTIFACTS) || RESOURCES.iter().any(|it| it.uri == base),
            "there is no resource {uri:?}; the resources are {}",
            text::join(RESOURCES.iter().map(|resource| resource.uri), ", ")
        );
        Ok(Self { uri: uri.to_owned(), base: base.to_owned(), page })
    }

    pub fn read(&self, layout: &Layout) -> anyhow::Result<ResourceContents> {
        let (text, mime_type) = match RESOURCES.iter().find(|it| it.uri == self.base) {
            Some(it) if it.mime_type == MARKDOWN => (self.page_of(&(it.text)(layout)?)?, MARKDOWN),
            Some(it) => ((it.text)(layout)?, it.mime_type),
            None => (self.page_of_artifact(layout)?, JSON),
        };
        Ok(ResourceContents::text(text, &self.uri).with_mime_type(mime_type))
    }

    fn next_uri(&self, page: &Page) -> Option<String> {
        page.next.map(|next| format!("{}?page={next}", self.base))
    }

    fn page_of(&self, markdown: &str) -> anyhow::Result<String> {
        let page = Page::of(markdown, PAGE_BYTES, self.page)?;
        let more = self.next_uri(&page).map(|uri| format!("\n[This goes on at {uri}]\n"));
        Ok(page.text.to_owned() + &more.unwrap_or_default())
    }

    /// The name is looked up in a list and never joined to a path, so it cannot reach other files.
    fn page_of_artifact(&self, layout: &Layout) -> anyhow::Result<String> {
        let name = self.base.strip_prefix(ARTIFACTS).unwrap_or_default();
        let file = artifact_files(layout).into_iter().find(|file| file.name == name);
        let whole = file.map(|file| read_unlinked(&file.path)).transpose()?.flatten();
        let whole = whole.with_context(|| {
            format!("there is no artifact {name:?}; {ARTIFACTS}current names them")
        })?;
        let page = Page::of(&whole, PAGE_BYTES, self.page)?;
        let next_uri = self.next_uri(&page);
        Ok(json!({"page": page.number, "next_uri": next_uri, "text": page.text}).to_string())
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct ArtifactFile {
    bytes: u64,
    name: String,
    path: PathBuf,
}

/// Lists the artifact files, smallest first. The config is left out, since a template's environment
/// may hold keys.
fn artifact_files(layout: &Layout) -> Vec<ArtifactFile> {
    let entries = layout.artifacts.folder().read_dir().into_iter().flatten().flatten();
    let named = layout.config.as_ref().and_then(|path| path.canonicalize().ok());
    let is_config = |path: PathBuf| path == layout.artifacts.config() || Some(path) == named;
    let files = entries.filter(|it| !is_config(it.path())).filter_map(|entry| {
        let bytes = entry.metadata().ok().filter(|it| it.is_file())?.len();
        let name = entry.file_name().to_str()?.strip_suffix(".json")?.to_owned();
        Some(ArtifactFile { bytes, name, path: entry.path() })
    });
    let mut files: Vec<_> = files.collect();
    files.sort();
    files
}

/// As many whole files as fit in a page, and where to read the others.
fn artifacts(layout: &Layout) -> anyhow::Result<String> {
    let mut total = 0;
    let entry = |ArtifactFile { bytes, name, path }| {
        total += bytes;
        let damaged = |error| json!({"error": format!("{error:#}")});
        let content = match total <= PAGE_BYTES as u64 {
            true => files::read_json(&path).unwrap_or_else(damaged),
            false => {
                json!({"too_large": true, "bytes": bytes, "uri": format!("{ARTIFACTS}{name}")})
            }
        };
        (name, content)
    };
    let entries: BTreeMap<_, Value> = artifact_files(layout).into_iter().map(entry).collect();
    Ok(serde_json::to_string(&entries)?)
}

/// The operator handoff, or null until a run has written one.
pub fn handoff(layout: &Layout) -> anyhow::Result<Value> {
    let path = layout.artifacts.host_file(HostFile::Handoff);
    let parsed = read_unlinked(&path)?.map_or(Ok(Value::Null), |json| serde_json::from_str(&json));
    parsed.with_context(|| format!("cannot read {}", path.display()))
}

fn guide(layout: &Layout) -> anyhow::Result<String> {
    let path = layout.root.join(Layout::INSTALL_FOLDER).join(install::GUIDE);
    text_or(&path, "There is no guide yet. `audit-code install` writes one.\n")
}

/// A batch with `--artifacts-dir` leaves its report there. If both places have one, the newer counts.
fn report(layout: &Layout) -> anyhow::Result<String> {
    let kept = layout.artifacts.folder().join(layout.report.file_name().unwrap_or_default());
    let written = |path: &Path| path.symlink_metadata().and_then(|it| it.modified()).ok();
    let path = if written(&kept) > written(&layout.report) { &kept } else { &layout.report };
    text_or(path, "There is no report yet. The tool start_audit begins an audit.\n")
}

fn text_or(path: &Path, placeholder: &str) -> anyhow::Result<String> {
    Ok(read_unlinked(path)?.unwrap_or_else(|| placeholder.to_owned()))
}
