//! The latest report as people work through it, with the dismissals as they are now.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use anyhow::{Context, bail, ensure};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Dismissals, Layout};
use crate::findings::{
    Anchor, Defect, Dismissal, Grounding, LineHashes, Verdict, path_of, retrace,
};
use crate::report::Report;
use crate::source;
use crate::support::{files, text};

const NAMED_CANDIDATES: usize = 5;

pub struct Triage {
    pub report: Report,
    /// By a finding's id, its dismissal, whose own id differs if another store named it.
    pub dismissals: HashMap<String, Dismissal>,
}

/// Whether a finding counts, or else why not.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema)]
#[derive(strum::Display, strum::EnumString, strum::VariantArray, strum::VariantNames)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum State {
    Open,
    Dismissed,
    Refuted,
    Ungrounded,
    Resolved,
}

#[derive(Clone, Copy, Serialize)]
pub struct Item<'a> {
    #[serde(flatten)]
    pub defect: &'a Defect,
    pub state: State,
    /// The reason of a dismissal that `--since` does not honour yet.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unmerged_dismissal: Option<&'a str>,
}

impl Triage {
    pub fn load(layout: &Layout) -> anyhow::Result<Self> {
        let (path, folder) = (layout.artifacts.findings(), layout.artifacts.folder().display());
        ensure!(path.exists(), "{folder} holds no report; run `audit-code` first");
        Self::of(
            layout,
            files::read_json(&path).context("run `audit-code` to write the report again")?,
        )
    }

    /// For a report from elsewhere, such as a build server.
    pub fn of(layout: &Layout, mut report: Report) -> anyhow::Result<Self> {
        let written = Dismissals::read(&layout.dismissals())?.dismissals;
        let dismissals = match_dismissals(layout, &report.findings, &written);
        for defect in &mut report.findings {
            let reason = dismissals.get(&defect.finding.id).map(|it| it.reason.clone());
            // What fails a run with `--since` must not be missing from its list.
            defect.dismissed = match report.since {
                Some(_) => reason.and(defect.dismissed.take()),
                None => reason,
            };
        }
        Ok(Self { report, dismissals })
    }

    /// The most severe first, and the resolved last.
    pub fn items(&self) -> impl Iterator<Item = Item<'_>> {
        let listed = self.report.findings.iter().map(|defect| {
            let state = match defect {
                Defect { dismissed: Some(_), .. } => State::Dismissed,
                Defect { verdict: Verdict::Refuted, .. } => State::Refuted,
                Defect { grounding: Grounding::Ungrounded, .. } => State::Ungrounded,
                _ => State::Open,
            };
            let dismissal = self.dismissals.get(&defect.finding.id);
            let unmerged = dismissal.filter(|_| state != State::Dismissed);
            Item { defect, state, unmerged_dismissal: unmerged.map(|it| it.reason.as_str()) }
        });
        let resolved = |defect| Item { defect, state: State::Resolved, unmerged_dismissal: None };
        listed.chain(self.report.resolved.iter().map(resolved))
    }

    pub fn find(&self, prefix: &str) -> anyhow::Result<Item<'_>> {
        let id = complete_id(prefix, self.items().map(|it| it.defect.finding.id.as_str()))?;
        self.items().find(|it| Some(it.defect.finding.id.as_str()) == id).with_context(|| {
            format!("the latest report has no finding {prefix:?}; `audit-code findings` lists them")
        })
    }
}

/// The one id that begins with `prefix`, whose `F-` and letter case do not matter.
pub fn complete_id<'a>(
    prefix: &str,
    ids: impl Iterator<Item = &'a str>,
) -> anyhow::Result<Option<&'a str>> {
    let bare = |id: &str| id.trim().to_lowercase().trim_start_matches("f-").to_owned();
    let wanted = bare(prefix);
    let fitting: BTreeSet<_> =
        ids.filter(|id| !wanted.is_empty() && bare(id).starts_with(&wanted)).collect();
    match fitting.iter().find(|id| bare(id) == wanted) {
        None if fitting.len() > 1 => bail!(
            "{prefix:?} begins {} ids, such as {}; give more of it",
            fitting.len(),
            text::join(fitting.iter().take(NAMED_CANDIDATES), ", ")
        ),
        whole => Ok(whole.or(fitting.first()).copied()),
    }
}

fn match_dismissals(
    layout: &Layout,
    defects: &[Defect],
    dismissals: &[Dismissal],
) -> HashMap<String, Dismissal> {
    let mut loose: BTreeMap<_, _> = dismissals.iter().map(|it| (it.id.as_str(), it)).collect();
    let mut matched = HashMap::new();
    let mut by_path: BTreeMap<&str, Vec<&Defect>> = BTreeMap::new();
    for defect in defects {
        let is_intact = |anchor: &Anchor| {
            let path = path_of(&defect.finding);
            let source = source::read(&layout.root, path);
            source.is_ok_and(|source| LineHashes::new(path, &source.text).intact(anchor).is_some())
        };
        match loose.remove(defect.finding.id.as_str()) {
            Some(it) if defect.dismissed.is_none() && !it.covers(defect, is_intact) => {}
            Some(it) => drop(matched.insert(it.id.clone(), it.clone())),
            None => by_path.entry(path_of(&defect.finding)).or_default().push(defect),
        }
    }
    for (path, defects) in by_path {
        // The run may have followed a dismissal through a rename.
        let was_applied = |it: &Dismissal| {
            defects.iter().any(|defect| defect.dismissed.as_ref() == Some(&it.reason))
                && !layout.root.join(&it.path).exists()
        };
        let near = loose.values().filter(|it| it.path == path || was_applied(it));
        // Tracking hands back a dismissal's reason, and here its id is wanted.
        let near: Vec<_> =
            near.map(|&it| Dismissal { reason: it.id.clone(), ..it.clone() }).collect();
        if !near.is_empty()
            && let Ok(source) = source::read(&layout.root, path)
        {
            let traced = retrace(path, &source, &defects, &near).into_iter();
            matched.extend(traced.filter_map(|it| {
                Some((it.finding.id, loose.remove(it.dismissed?.as_str())?.clone()))
            }));
        }
    }
    matched
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn completes_only_a_prefix_that_fits_one_id() {
        let complete = |prefix| complete_id(prefix, ["F-ab1", "F-ab12", "F-fc"].into_iter());
        for (prefix, id) in [("F-ab1", "F-ab1"), ("AB12", "F-ab12"), ("f", "F-fc")] {
            assert_eq!(complete(prefix).unwrap(), Some(id));
        }
        assert_eq!(["", "F-", "b"].map(|prefix| complete(prefix).unwrap()), [None; 3]);
        assert!(complete("ab").unwrap_err().to_string().contains("F-ab1, F-ab12"));
    }
}
