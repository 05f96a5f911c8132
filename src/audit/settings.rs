//! Finds the files of settings for one repository, and who wrote each.

use std::path::Path;

use super::Layout;
use crate::config::{self, Author, Invalid, Loaded, Origin, Overrides, POLICY_NAME, Problem};
use crate::source::{self, BaseRef};
use crate::support::text;

/// Under `--since`, what the repository supplies is read from the ref, so that a change cannot exempt itself.
pub fn load_settings(
    layout: &Layout,
    trusts_repository: bool,
    overrides: &Overrides,
) -> Result<Loaded, Invalid> {
    // The survey reports a ref that cannot be found.
    let base =
        overrides.since.as_ref().and_then(|reference| BaseRef::find(&layout.root, reference).ok());
    let invalid = |path: &Path, error: anyhow::Error| Invalid {
        errors: vec![Problem {
            file: Some(path.to_owned()),
            key: String::new(),
            message: format!("{error:#}"),
        }],
        warnings: Vec::new(),
    };
    let path = layout.root.join(POLICY_NAME);
    let policy = match &base {
        Some(base) => at_tip(base, POLICY_NAME),
        None if path.symlink_metadata().is_err() => Ok(None),
        None => source::read(&layout.root, POLICY_NAME).map(|it| Some(it.text)).map_err(|error| {
            anyhow::anyhow!("cannot be read ({error}); a policy must be a plain file, not a link")
        }),
    };
    let policy = policy.map_err(|error| invalid(&path, error))?;
    let policy = policy.map(|text| Origin { path, author: Author::Policy, text: Some(text) });
    let mut warnings = Vec::new();
    let mut explicit = |path: &Path| {
        let place = std::path::absolute(path)?;
        // Where git cannot tell, a file in the checkout is taken to be the repository's.
        let is_tracked = || source::tracked_by_git(&layout.root, &place).unwrap_or(true);
        if trusts_repository || !is_tracked() {
            return Ok(Origin::of_operator(path));
        }
        let below = layout.relative(path).ok();
        let text =
            base.as_ref().zip(below).map(|(base, below)| at_tip(base, &below.to_string_lossy()));
        let text = text.transpose()?;
        if text == Some(None) {
            warnings.push(Problem {
                file: Some(path.to_owned()),
                key: String::new(),
                message: "the ref of --since lacks this file, so it applies once it is merged"
                    .to_owned(),
            });
        }
        let text = text.map(|it| it.unwrap_or("{}".to_owned()));
        Ok(Origin { path: path.to_owned(), author: Author::Repository, text })
    };
    let explicit =
        layout.config.as_deref().map(|path| explicit(path).map_err(|error| invalid(path, error)));
    let mut loaded =
        config::load_with(policy, &layout.artifacts.config(), explicit.transpose()?, overrides)?;
    loaded.warnings.extend(warnings);
    Ok(loaded)
}

fn at_tip(base: &BaseRef, path: &str) -> anyhow::Result<Option<String>> {
    Ok(base.read_at_tip(path)?.map(|bytes| text::decode(&bytes).into_owned()))
}
