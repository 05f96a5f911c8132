//! The findings of the latest report that answer a query.

use std::collections::BTreeMap;

use anyhow::{Context, ensure};
use serde::Serialize;

use super::triage::{Item, State, Triage};
use crate::contract::{Lens, Severity};
use crate::findings::{Change, FirstSeen, Verdict, path_of};
use crate::report::{Basis, Since, Status};
use crate::source::Patterns;
use crate::support::text;

/// A finding must meet every field. An empty list allows anything, except in `states`.
#[derive(Debug, Default)]
pub struct Query {
    /// This severe or worse.
    pub severity: Option<Severity>,
    pub lenses: Vec<Lens>,
    /// In the syntax of `.gitignore`.
    pub paths: Vec<String>,
    pub changes: Vec<Change>,
    pub verdicts: Vec<Verdict>,
    pub owners: Vec<String>,
    /// A day on or after which it was first seen, or the beginning of the commit at which it was.
    pub first_seen: Option<String>,
    /// Words that must all occur, in any letter case.
    pub text: Option<String>,
    /// Empty means open, and also refuted if that verdict is asked for.
    pub states: Vec<State>,
}

/// The findings, with all that a reader must know before taking them for the whole truth.
#[derive(Serialize)]
pub struct Listing<'a> {
    pub status: Status,
    pub review: &'a Basis,
    pub since: Option<&'a Since>,
    pub narrowed_to: &'a [String],
    pub files_not_reviewed: usize,
    pub warnings: &'a [String],
    pub findings: Vec<Item<'a>>,
    /// How many others pass the filters, by the state that keeps them out.
    pub hidden: BTreeMap<State, usize>,
}

impl Triage {
    pub fn list(&self, query: &Query) -> anyhow::Result<Listing<'_>> {
        query.lenses.iter().try_for_each(|lens| self.check_lens(lens))?;
        let paths = Patterns::unless_empty(&query.paths).context("the path filter")?;
        let (findings, others): (Vec<_>, Vec<_>) = self
            .items()
            .filter(|item| query.passes(item, paths.as_ref()))
            .partition(|item| query.shows(item.state));
        let mut hidden = BTreeMap::new();
        others.iter().for_each(|item| *hidden.entry(item.state).or_default() += 1);
        let report = &self.report;
        Ok(Listing {
            status: report.status,
            review: &report.review,
            since: report.since.as_ref(),
            narrowed_to: &report.narrowed_to,
            files_not_reviewed: report.coverage.not_reviewed.len(),
            warnings: &report.warnings,
            findings,
            hidden,
        })
    }

    /// A misspelt lens must not read as one with no findings.
    fn check_lens(&self, lens: &Lens) -> anyhow::Result<()> {
        ensure!(
            Lens::BUILT_IN.contains(lens)
                || self.report.coverage.reviewed.iter().any(|it| it.lenses.contains(lens))
                || self.items().any(|it| it.defect.finding.lens == *lens),
            "the latest audit applied no lens named {lens}; the built-in ones are {}",
            text::join(Lens::BUILT_IN, ", ")
        );
        Ok(())
    }
}

impl Query {
    fn passes(&self, item: &Item, paths: Option<&Patterns>) -> bool {
        fn allows<T: PartialEq>(wanted: &[T], value: &T) -> bool {
            wanted.is_empty() || wanted.contains(value)
        }
        let (defect, finding) = (item.defect, &item.defect.finding);
        self.severity.is_none_or(|least| finding.severity >= least)
            && allows(&self.lenses, &finding.lens)
            && allows(&self.changes, &defect.change)
            && allows(&self.verdicts, &defect.verdict)
            && (self.owners.is_empty()
                || defect
                    .owners
                    .iter()
                    .any(|owner| self.owners.iter().any(|it| bare(it) == bare(owner))))
            && self.first_seen.as_ref().is_none_or(|given| {
                defect.first_seen.as_ref().is_some_and(|it| was_seen(it, given))
            })
            && paths.is_none_or(|patterns| patterns.matches(path_of(finding)))
            && self.text.as_ref().is_none_or(|words| mentions(item, words))
    }

    fn shows(&self, state: State) -> bool {
        match state {
            _ if !self.states.is_empty() => self.states.contains(&state),
            State::Refuted => self.verdicts.contains(&Verdict::Refuted),
            _ => state == State::Open,
        }
    }
}

fn bare(owner: &str) -> String {
    owner.trim_start_matches('@').to_lowercase()
}

fn was_seen(FirstSeen { commit, date }: &FirstSeen, given: &str) -> bool {
    if given.contains('-') {
        **date >= *given
    } else {
        commit.as_ref().is_some_and(|it| it.starts_with(given))
    }
}

fn mentions(item: &Item, words: &str) -> bool {
    let it = &item.defect.finding;
    let located = it.affected_files.iter().flat_map(|at| at.quote.iter().chain([&at.path]));
    let prose = [&it.id, &it.title, &it.category, &it.summary].into_iter().chain(&it.remediation);
    let all = text::join(prose.chain(&it.evidence).chain(&it.cwe).chain(located), "\n");
    let all = all.to_lowercase();
    words.to_lowercase().split_whitespace().all(|word| all.contains(word))
}
