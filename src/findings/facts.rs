//! What reviewers and the team have said, as far as it bears on the files as they are now.

use std::collections::HashMap;

use super::{BranchFinding, Defect, Dismissal, Files, Judgement, Sighting, Tracked, merge};
use crate::source::ContentHash;

#[derive(Debug, Clone, Default)]
pub struct Facts {
    /// The facts about the present content of each path.
    pub files: HashMap<String, FileFacts>,
    /// What audits of changes have found, oldest first.
    pub branches: Vec<BranchFinding>,
    /// The findings of a baseline. Those that the parent lacks are taken over.
    pub baseline: Vec<Tracked>,
    pub dismissals: Vec<Dismissal>,
}

/// The facts about one version of one file.
#[derive(Debug, Clone, Default)]
pub struct FileFacts {
    pub sightings: Vec<Sighting>,
    /// The ids of the findings that its reviewers were asked about.
    pub asked: Vec<String>,
    /// The ids of the findings that its reviewers declared fixed.
    pub fixed: Vec<String>,
    /// The verdicts on claims and on rechecked findings, oldest first.
    pub verdicts: Vec<Judgement>,
}

impl FileFacts {
    pub fn is_empty(&self) -> bool {
        let Self { sightings, asked, fixed, verdicts } = self;
        sightings.is_empty() && asked.is_empty() && fixed.is_empty() && verdicts.is_empty()
    }

    /// The distinct defects. Each has the latest verdict whose code is unchanged, or else the latest.
    pub fn defects(&self, hash: ContentHash, files: &dyn Files) -> Vec<Defect> {
        let valid = self.verdicts.iter().filter(|it| is_valid(it, files));
        let by_claim =
            self.verdicts.iter().chain(valid).map(|it| (it.ruling.id.clone(), it.clone()));
        merge(self.sightings.clone(), hash, &by_claim.collect())
    }

    /// The latest recheck of a finding, of those whose code is unchanged.
    pub fn recheck(&self, id: &str, files: &dyn Files) -> Option<&Judgement> {
        self.verdicts.iter().rfind(|it| it.ruling.id == id && is_valid(it, files))
    }
}

fn is_valid(judgement: &Judgement, files: &dyn Files) -> bool {
    judgement.depends_on.iter().all(|citation| citation.holds(files))
}
