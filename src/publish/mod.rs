//! Posts a report on a pull request. `plan` decides, without I/O, and this file carries it out.

mod api;
mod diff;
mod github;
mod gitlab;
mod marker;
mod plan;
mod retry;
mod service;
mod target;
mod wording;

use serde::Serialize;

use self::api::Api;
pub use self::api::Options;
use self::github::GitHub;
use self::gitlab::GitLab;
use self::marker::Marker;
pub use self::service::ActionKind;
use self::service::{Edit, Service};
pub use self::target::{Choices, Forge, Target};
use crate::report::Report;

/// What was written, or in a dry run what would be.
#[derive(Default, Serialize)]
pub struct Publication {
    pub dry_run: bool,
    /// The pull request's newer head, if the report came too late to be posted.
    pub superseded_by: Option<String>,
    pub actions: Vec<Action>,
}

#[derive(Serialize)]
pub struct Action {
    pub kind: ActionKind,
    /// The `path:line` of a new inline comment.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub place: Option<String>,
    pub body: String,
}

pub async fn publish(
    report: &Report,
    target: &Target,
    options: &Options<'_>,
) -> anyhow::Result<Publication> {
    let api = Api::new(target, options)?;
    match target.forge {
        Forge::Github => post(&GitHub::open(api, target).await?, report, target, options).await,
        Forge::Gitlab => post(&GitLab::open(api, target).await?, report, target, options).await,
    }
}

async fn post(
    service: &impl Service,
    report: &Report,
    target: &Target,
    &Options { folder, dry_run, .. }: &Options<'_>,
) -> anyhow::Result<Publication> {
    // A slow job must not overwrite what the job of a later push has posted.
    if target.commit.as_ref().is_some_and(|it| !service.head().starts_with(it)) {
        let superseded_by = Some(service.head().to_owned());
        return Ok(Publication { dry_run, superseded_by, actions: Vec::new() });
    }
    let author = match &target.author {
        Some(author) => author.clone(),
        None => service.own_name().await?,
    };
    let (diff, mut comments) = (service.diff().await?, service.comments().await?);
    // Anyone can write a marker, so only ours are believed.
    comments.retain(|it| it.author.eq_ignore_ascii_case(&author));
    let mut plan = plan::plan(report, folder, &diff, &comments);

    let mut actions = Vec::new();
    for edit in &plan.edits {
        if !dry_run {
            service.edit(edit).await?;
        }
        actions.push(Action { kind: edit.kind, place: None, body: edit.body.clone() });
    }
    for new in plan.new {
        if dry_run || service.comment(&new.position, &new.body).await? {
            let place = Some(format!("{}:{}", new.position.path, new.position.line));
            actions.push(Action { kind: ActionKind::Comment, place, body: new.body });
        } else {
            plan.unplaced.push(new.defect);
        }
    }

    let body = wording::summary(report, &plan.tally, &plan.unplaced);
    let kind = match comments.iter().find(|it| !it.is_inline && Marker::is_summary(&it.body)) {
        Some(old) if old.says(&body) => None,
        Some(comment) => {
            let edit = Edit { comment, kind: ActionKind::UpdateSummary, body: body.clone() };
            if !dry_run {
                service.edit(&edit).await?;
            }
            Some(edit.kind)
        }
        None => {
            if !dry_run {
                service.post_summary(&body).await?;
            }
            Some(ActionKind::PostSummary)
        }
    };
    actions.extend(kind.map(|kind| Action { kind, place: None, body }));
    Ok(Publication { dry_run, superseded_by: None, actions })
}
