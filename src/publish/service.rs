//! What publishing needs from GitHub or GitLab.

use super::diff::{Diff, Position};

/// A comment that opens a thread on the pull request.
pub struct Comment {
    pub id: u64,
    /// GitLab's id for the discussion. GitHub has none.
    pub thread: String,
    pub author: String,
    pub body: String,
    pub is_inline: bool,
}

impl Comment {
    /// The services trim a body, and may change its line ends.
    pub fn says(&self, body: &str) -> bool {
        self.body.trim().lines().eq(body.trim().lines())
    }
}

pub struct Edit<'a> {
    pub comment: &'a Comment,
    pub kind: ActionKind,
    pub body: String,
}

pub trait Service {
    /// The pull request's latest commit.
    fn head(&self) -> &str;
    /// The account that the token writes as.
    async fn own_name(&self) -> anyhow::Result<String>;
    async fn diff(&self) -> anyhow::Result<Diff>;
    async fn comments(&self) -> anyhow::Result<Vec<Comment>>;
    /// Posts an inline comment. The result is false if the service refuses the position.
    async fn comment(&self, position: &Position, body: &str) -> anyhow::Result<bool>;
    async fn post_summary(&self, body: &str) -> anyhow::Result<()>;
    async fn edit(&self, edit: &Edit<'_>) -> anyhow::Result<()>;
}

#[derive(Clone, Copy, PartialEq, serde::Serialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum ActionKind {
    Comment,
    Update,
    Reopen,
    MarkFixed,
    Withdraw,
    PostSummary,
    UpdateSummary,
}
