//! Which pull request to post on, from the flags and the CI service's variables.

use std::path::Path;

use anyhow::{Context, bail, ensure};
use reqwest::Url;
use serde_json::Value;

use crate::support::files;

#[derive(Clone, Copy, PartialEq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Forge {
    Github,
    Gitlab,
}

/// What the user has stated. It outranks the variables.
pub struct Choices {
    pub forge: Option<Forge>,
    pub api_url: Option<String>,
    pub repository: Option<String>,
    pub number: Option<u64>,
    pub commit: Option<String>,
    pub author: Option<String>,
}

/// It does not implement `Debug`, so that the token cannot reach a log.
pub struct Target {
    pub forge: Forge,
    pub api_url: Url,
    pub repository: String,
    pub number: u64,
    /// The head of the pull request when it was audited.
    pub commit: Option<String>,
    pub author: Option<String>,
    pub(super) token: String,
}

impl Target {
    pub fn resolve(choices: Choices, env: impl Fn(&str) -> Option<String>) -> anyhow::Result<Self> {
        let env = |name: &str| env(name).map(|it| it.trim().to_owned()).filter(|it| !it.is_empty());
        let forge = match (choices.forge, env("GITHUB_API_URL"), env("CI_API_V4_URL")) {
            (Some(forge), ..) => forge,
            (None, Some(_), None) => Forge::Github,
            (None, None, Some(_)) => Forge::Gitlab,
            _ => bail!("cannot tell whether this is GitHub Actions or GitLab CI; pass --service"),
        };
        let (api_url, repository, number, commit, token_name) = match forge {
            Forge::Github => {
                // The event's commit says nothing about a pull request that a flag names.
                let path = env("GITHUB_EVENT_PATH").filter(|_| choices.number.is_none());
                let event = path.map(|path| files::read_json::<Value>(Path::new(&path)));
                let event = event.transpose().context("cannot read GITHUB_EVENT_PATH")?;
                let event = event.unwrap_or_default();
                let pull = &event["pull_request"];
                let commit = pull["head"]["sha"].as_str().map(str::to_owned);
                let (url, repository) = (env("GITHUB_API_URL"), env("GITHUB_REPOSITORY"));
                (url, repository, pull["number"].as_u64(), commit, "GITHUB_TOKEN")
            }
            Forge::Gitlab => {
                // A fork's pipeline runs in another project than the merge request's.
                let project = env("CI_MERGE_REQUEST_PROJECT_ID").or_else(|| env("CI_PROJECT_ID"));
                let number = env("CI_MERGE_REQUEST_IID").and_then(|it| it.parse().ok());
                // In a merged results pipeline, CI_COMMIT_SHA is a temporary merge.
                let commit = env("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
                    .or_else(|| env("CI_COMMIT_SHA"))
                    .filter(|_| choices.number.is_none());
                (env("CI_API_V4_URL"), project, number, commit, "GITLAB_TOKEN")
            }
        };
        let api_url = choices.api_url.or(api_url).context("no API is named; pass --api-url")?;
        let repository = choices.repository.or(repository);
        let repository = repository.context("no repository is named; pass --repository")?;
        let names: Vec<_> = repository.split('/').collect();
        ensure!(
            names.iter().all(|it| !matches!(*it, "" | "." | ".."))
                && (forge == Forge::Gitlab || names.len() == 2),
            "{repository:?} is not a repository; write OWNER/NAME"
        );
        Ok(Self {
            forge,
            api_url: parse_url(&api_url)?,
            repository,
            number: (choices.number.or(number))
                .context("this job is not for a pull request; pass --pull-request")?,
            commit: choices.commit.or(commit),
            author: choices.author,
            token: env(token_name)
                .with_context(|| format!("set {token_name} to a token that may write comments"))?,
        })
    }
}

/// The error does not repeat the address, which may hold a password.
fn parse_url(text: &str) -> anyhow::Result<Url> {
    let is_plain = |url: &Url| {
        matches!(url.scheme(), "https" | "http")
            && url.username().is_empty()
            && url.password().is_none()
            && url.query().is_none()
    };
    let url = Url::parse(text).ok().filter(is_plain);
    url.context("the API's address must be an https or http URL with no login and no query")
}
