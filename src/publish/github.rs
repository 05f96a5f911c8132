//! A pull request, through GitHub's REST API.

use reqwest::Method;
use serde::Deserialize;
use serde_json::json;

use super::Target;
use super::api::{self, Api};
use super::diff::{Diff, Position};
use super::service::{Comment, Edit, Service};

/// The account of a workflow's own token.
const ACTIONS_BOT: &str = "github-actions[bot]";

pub struct GitHub {
    api: Api,
    repository: String,
    number: u64,
    head: String,
}

#[derive(Deserialize)]
struct Pull {
    head: Commit,
}

#[derive(Deserialize)]
struct Commit {
    sha: String,
}

#[derive(Deserialize)]
struct User {
    login: String,
}

#[derive(Deserialize)]
struct File {
    filename: String,
    patch: Option<String>,
}

#[derive(Deserialize)]
struct Posted {
    id: u64,
    body: Option<String>,
    /// It is null once the account has been deleted.
    user: Option<User>,
    in_reply_to_id: Option<u64>,
}

impl GitHub {
    pub async fn open(api: Api, target: &Target) -> anyhow::Result<Self> {
        let names: Vec<_> = target.repository.split('/').map(api::segment).collect();
        let (repository, number) = (format!("repos/{}", names.join("/")), target.number);
        let pull: Pull = api.get(&format!("{repository}/pulls/{number}")).await?;
        Ok(Self { api, repository, number, head: pull.head.sha })
    }

    /// Comments on lines belong to the pull request, and the others to its issue.
    fn collection(&self, is_inline: bool) -> String {
        format!("{}/{}", self.repository, if is_inline { "pulls" } else { "issues" })
    }

    fn comments_path(&self, is_inline: bool) -> String {
        format!("{}/{}/comments", self.collection(is_inline), self.number)
    }
}

impl Service for GitHub {
    fn head(&self) -> &str {
        &self.head
    }

    async fn own_name(&self) -> anyhow::Result<String> {
        match self.api.get::<User>("user").await {
            // An app's token, which a workflow's is, may not ask who it is.
            Err(error) if api::refusal(&error) == Some(403) => Ok(ACTIONS_BOT.to_owned()),
            user => Ok(user?.login),
        }
    }

    async fn diff(&self) -> anyhow::Result<Diff> {
        let path = format!("{}/pulls/{}/files", self.repository, self.number);
        let mut diff = Diff::default();
        for File { filename, patch } in self.api.list(&path).await? {
            diff.add(filename.clone(), filename, &patch.unwrap_or_default());
        }
        Ok(diff)
    }

    async fn comments(&self) -> anyhow::Result<Vec<Comment>> {
        let mut comments = Vec::new();
        for is_inline in [true, false] {
            let posted: Vec<Posted> = self.api.list(&self.comments_path(is_inline)).await?;
            let first = posted.into_iter().filter(|it| it.in_reply_to_id.is_none());
            comments.extend(first.filter_map(|Posted { id, body, user, .. }| {
                let (author, thread) = (user?.login, String::new());
                Some(Comment { id, thread, author, body: body?, is_inline })
            }));
        }
        Ok(comments)
    }

    async fn comment(&self, position: &Position, body: &str) -> anyhow::Result<bool> {
        let Position { path, line, .. } = position;
        let comment = json!({
            "body": body, "commit_id": self.head, "path": path, "line": line, "side": "RIGHT",
        });
        match self.api.write(Method::POST, &self.comments_path(true), comment).await {
            Err(error) if api::refusal(&error) == Some(422) => Ok(false),
            result => result.map(|()| true),
        }
    }

    async fn post_summary(&self, body: &str) -> anyhow::Result<()> {
        self.api.write(Method::POST, &self.comments_path(false), json!({"body": body})).await
    }

    async fn edit(&self, Edit { comment, body, .. }: &Edit<'_>) -> anyhow::Result<()> {
        let path = format!("{}/comments/{}", self.collection(comment.is_inline), comment.id);
        self.api.write(Method::PATCH, &path, json!({"body": body})).await
    }
}
