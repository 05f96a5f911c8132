//! Every known finding as it stood at the end of one run. A snapshot never changes.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::{Defect, Verdict, path_of, rename_in};
use crate::source::ContentHash;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Snapshot {
    pub findings: Vec<Tracked>,
    pub versions: Versions,
}

/// One finding of a snapshot.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Tracked {
    /// The file that it lives and dies with, even if it names one that does not exist.
    pub path: String,
    pub defect: Defect,
    pub state: State,
    /// The version of that file in this snapshot.
    pub version: Option<ContentHash>,
    /// The version in which a reviewer last reported it.
    pub sighted_in: Option<ContentHash>,
    /// The latest versions in which it was open. A revert to one of them brings it back.
    pub open_in: Vec<ContentHash>,
    /// Whether code that it depends on has changed, and no recheck has answered yet.
    pub is_outdated: bool,
    /// The serial number of the latest branch finding that it has taken in.
    pub adopted: i64,
    /// The number of the run in which it last began to count.
    #[serde(default)]
    pub arrived_in: i64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Open,
    /// The finding stays as a tombstone, so that its return is recognised.
    Resolved {
        by: Resolution,
        /// It is higher for later tombstones, so that the oldest can be dropped.
        generation: u64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    /// Its code was changed or deleted.
    Edit,
    /// A reviewer said that it is fixed, though its own lines may be the same.
    Reviewer,
}

impl Tracked {
    /// A finding as a review or a report gives it.
    pub fn new(defect: Defect, is_open: bool) -> Self {
        let resolved = State::Resolved { by: Resolution::Reviewer, generation: 0 };
        Self {
            path: path_of(&defect.finding).to_owned(),
            state: if is_open { State::Open } else { resolved },
            version: defect.file_hash,
            sighted_in: defect.file_hash,
            open_in: defect.file_hash.into_iter().collect(),
            is_outdated: false,
            adopted: 0,
            arrived_in: 0,
            defect,
        }
    }

    pub fn id(&self) -> &str {
        &self.defect.finding.id
    }

    pub fn is_open(&self) -> bool {
        self.state == State::Open
    }

    /// The finding as reports list it. A verdict on code that has since changed excuses nothing.
    pub fn listed(&self) -> Defect {
        let mut defect = self.defect.clone();
        if self.is_outdated {
            defect.finding.severity = defect
                .claimed_severity
                .take()
                .map_or(defect.finding.severity, |it| it.max(defect.finding.severity));
            (defect.verdict, defect.verified_by) = (Verdict::Unverified, None);
            defect.verdict_reason =
                Some("Code that it depends on has changed, and awaits a recheck.".to_owned());
        }
        defect
    }

    /// Whether it counts while `other` does not, or is more severe.
    pub(super) fn is_worse_than(&self, other: &Self) -> bool {
        let weight = |it: &Self| {
            (it.is_open() && it.defect.is_credible()).then_some(it.defect.finding.severity)
        };
        weight(self) > weight(other)
    }

    pub(super) fn move_to(&mut self, path: &str) {
        rename_in(&mut self.defect.finding, &self.path, path);
        let own = self.defect.depends_on.iter_mut().filter(|it| it.path == self.path);
        own.for_each(|citation| path.clone_into(&mut citation.path));
        path.clone_into(&mut self.path);
    }
}

/// The files of a snapshot, as sorted digests of each path and its content.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Versions(Vec<[[u8; 8]; 2]>);

impl Versions {
    pub fn of<'a>(files: impl Iterator<Item = (&'a str, ContentHash)>) -> Self {
        let mut digests: Vec<_> = files.map(|(path, hash)| version(path, hash)).collect();
        digests.sort_unstable();
        Self(digests)
    }

    pub fn has_path(&self, path: &str) -> bool {
        self.0.binary_search_by_key(&digest(path), |[path, _]| *path).is_ok()
    }

    pub fn has(&self, path: &str, hash: ContentHash) -> bool {
        self.0.binary_search(&version(path, hash)).is_ok()
    }

    /// A test of whether any of the files has this content.
    pub fn contents(&self) -> impl Fn(ContentHash) -> bool {
        let contents: HashSet<_> = self.0.iter().map(|[_, content]| *content).collect();
        move |hash| contents.contains(&digest(&hash.to_string()))
    }

    pub fn as_bytes(&self) -> &[u8] {
        self.0.as_flattened().as_flattened()
    }

    pub fn from_bytes(bytes: &[u8]) -> Self {
        Self(bytes.as_chunks().0.as_chunks().0.to_vec())
    }
}

fn version(path: &str, hash: ContentHash) -> [[u8; 8]; 2] {
    [digest(path), digest(&hash.to_string())]
}

fn digest(text: &str) -> [u8; 8] {
    blake3::hash(text.as_bytes()).as_bytes().first_chunk().copied().unwrap_or_default()
}
