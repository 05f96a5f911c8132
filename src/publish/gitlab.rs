//! A merge request, through GitLab's REST API.

use anyhow::Context;
use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::api::{self, Api};
use super::diff::{Diff, Position};
use super::service::{Comment, Edit, Service};
use super::{ActionKind, Target};

pub struct GitLab {
    api: Api,
    /// The merge request's path in the API.
    path: String,
    refs: DiffRefs,
}

#[derive(Deserialize)]
struct MergeRequest {
    /// GitLab fills it in some time after the merge request is opened.
    diff_refs: Option<DiffRefs>,
}

#[derive(Deserialize)]
struct DiffRefs {
    base_sha: String,
    start_sha: String,
    head_sha: String,
}

#[derive(Deserialize)]
struct User {
    username: String,
}

#[derive(Deserialize)]
struct File {
    old_path: String,
    new_path: String,
    diff: Option<String>,
}

#[derive(Deserialize)]
struct Discussion {
    id: String,
    notes: Vec<Note>,
}

#[derive(Deserialize)]
struct Note {
    id: u64,
    body: Option<String>,
    author: Option<User>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl GitLab {
    pub async fn open(api: Api, target: &Target) -> anyhow::Result<Self> {
        let project = api::segment(&target.repository);
        let path = format!("projects/{project}/merge_requests/{}", target.number);
        let refs = api.get::<MergeRequest>(&path).await?.diff_refs;
        let refs = refs.context("GitLab has no diff for this merge request yet; publish again")?;
        Ok(Self { api, path, refs })
    }
}

impl Service for GitLab {
    fn head(&self) -> &str {
        &self.refs.head_sha
    }

    async fn own_name(&self) -> anyhow::Result<String> {
        Ok(self.api.get::<User>("user").await?.username)
    }

    async fn diff(&self) -> anyhow::Result<Diff> {
        let mut diff = Diff::default();
        for file in self.api.list::<File>(&format!("{}/diffs", self.path)).await? {
            diff.add(file.new_path, file.old_path, &file.diff.unwrap_or_default());
        }
        Ok(diff)
    }

    async fn comments(&self) -> anyhow::Result<Vec<Comment>> {
        let discussions = self.api.list(&format!("{}/discussions", self.path)).await?;
        let first_note = |Discussion { id: thread, notes }| {
            let Note { id, body, author, kind } = notes.into_iter().next()?;
            let is_inline = kind.as_deref() == Some("DiffNote");
            Some(Comment { id, thread, author: author?.username, body: body?, is_inline })
        };
        Ok(discussions.into_iter().filter_map(first_note).collect())
    }

    async fn comment(&self, at: &Position, body: &str) -> anyhow::Result<bool> {
        let DiffRefs { base_sha, start_sha, head_sha } = &self.refs;
        let mut position = json!({
            "position_type": "text",
            "base_sha": base_sha, "start_sha": start_sha, "head_sha": head_sha,
            "old_path": at.old_path, "new_path": at.path, "new_line": at.line,
        });
        // An unchanged line needs both of its numbers, and an added line only the new one.
        if let Some(line) = at.old_line {
            position["old_line"] = line.into();
        }
        let path = format!("{}/discussions", self.path);
        match self.api.write(Method::POST, &path, json!({"body": body, "position": position})).await
        {
            Err(error) if matches!(api::refusal(&error), Some(400 | 422)) => Ok(false),
            result => result.map(|()| true),
        }
    }

    async fn post_summary(&self, body: &str) -> anyhow::Result<()> {
        self.api.write(Method::POST, &format!("{}/notes", self.path), json!({"body": body})).await
    }

    async fn edit(&self, Edit { comment, kind, body }: &Edit<'_>) -> anyhow::Result<()> {
        let thread = format!("{}/discussions/{}", self.path, api::segment(&comment.thread));
        // The body records the new state, so it goes last: a run that fails between is repeated.
        if matches!(kind, ActionKind::MarkFixed | ActionKind::Withdraw | ActionKind::Reopen) {
            let resolved = *kind != ActionKind::Reopen;
            self.api.write(Method::PUT, &thread, json!({"resolved": resolved})).await?;
        }
        let parent = if comment.is_inline { &thread } else { &self.path };
        let path = format!("{parent}/notes/{}", comment.id);
        self.api.write(Method::PUT, &path, json!({"body": body})).await
    }
}
