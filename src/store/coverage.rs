//! Which content has been reviewed, through which lenses.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::database::{Store, from_json, parsed, to_json};
use crate::contract::Lens;
use crate::findings::Files;
use crate::plan::{EditExtent, LensVersions, Lines, ReviewerKind, View, merge_ranges};
use crate::source::{ContentHash, FileKind, Language, SourceFile};

/// How much of its file a review covers.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Extent {
    Whole,
    Part(Lines),
    Change(EditExtent),
    /// A part of the flows pass, with the digest of the flow that begins in the file.
    Flows(Option<String>),
    /// The reviewer did not finish, or was not asked about the file, so only its findings count.
    Unfinished,
}

impl Extent {
    pub fn of(view: &View) -> Self {
        match view {
            View::Whole => Self::Whole,
            View::Slice { flow, .. } => Self::Flows(flow.clone()),
            View::Part { lines, .. } => Self::Part(lines.clone()),
            View::Change(edit) => Self::Change(edit.extent.clone()),
        }
    }
}

/// The reviews that count for one kind of reviewer, at the present lens versions.
#[derive(Debug, Default)]
pub struct Coverage {
    /// Sorted by hash and path, and then the latest first.
    reviews: Vec<StoredReview>,
    /// A model's review holds for the same content under any name. The rules are free, and go by names.
    is_by_content: bool,
    /// In the audit of a change, the old version of each changed file. Only a review of that change counts.
    bases: HashMap<String, Option<ContentHash>>,
}

#[derive(Debug)]
pub(super) struct StoredReview {
    pub id: i64,
    pub path: Arc<str>,
    hash: ContentHash,
    file_kind: FileKind,
    lens: Lens,
    extent: Arc<Extent>,
    is_superseded: bool,
    /// Whether it has findings, or was asked about any.
    pub has_facts: bool,
}

impl Coverage {
    pub fn of_change(self, bases: HashMap<String, Option<ContentHash>>) -> Self {
        Self { bases, ..self }
    }

    /// How many lines of `file` have changed since all of `lenses` saw it whole, if they cover it.
    pub fn drift(&self, file: &SourceFile, lenses: &[Lens]) -> Option<u32> {
        let of_lens = |lens| {
            let by_changes = self.whole_changes(file, lens).filter_map(|it| it.drift).min();
            self.unseen_lines(file, lens).is_empty().then_some(0).or(by_changes)
        };
        lenses.iter().try_fold(0, |most, lens| Some(of_lens(lens)?.max(most)))
    }

    /// Whether the flow with this `digest`, which begins in `file`, has been reviewed.
    pub fn has_flow(&self, file: &SourceFile, digest: &str) -> bool {
        let mut reviews = self.candidates(file, &Lens::Security).filter(|it| !it.is_superseded);
        reviews.any(|it| matches!(&*it.extent, Extent::Flows(Some(known)) if known == digest))
    }

    /// The changes that led to `file` and of which every hunk has been reviewed.
    fn whole_changes(&self, file: &SourceFile, lens: &Lens) -> impl Iterator<Item = &EditExtent> {
        let parts = self.candidates(file, lens).filter_map(|it| match &*it.extent {
            Extent::Change(part) if !it.is_superseded => Some(part),
            _ => None,
        });
        parts.clone().filter(move |change| {
            let same = parts
                .clone()
                .filter(|it| (it.base, it.all_hunks) == (change.base, change.all_hunks));
            (0..change.all_hunks).all(|hunk| same.clone().any(|it| it.hunks.contains(&hunk)))
        })
    }

    /// Those of `lenses` through which `file` is still to be reviewed.
    pub fn missing(&self, file: &SourceFile, lenses: &[Lens]) -> Vec<Lens> {
        lenses.iter().filter(|lens| !self.gaps_in(file, lens).is_empty()).cloned().collect()
    }

    /// The lines of `file` that some of `lenses` have yet to see, in order.
    pub fn gaps(&self, file: &SourceFile, lenses: &[Lens]) -> Vec<Lines> {
        merge_ranges(lenses.iter().flat_map(|lens| self.gaps_in(file, lens)).collect(), 0)
    }

    fn gaps_in(&self, file: &SourceFile, lens: &Lens) -> Vec<Lines> {
        let mut changes = self.whole_changes(file, lens);
        match self.bases.get(&file.path) {
            Some(base) if changes.any(|it| it.base == *base) => Vec::new(),
            // A new file is all change.
            Some(None) if self.unseen_lines(file, lens).is_empty() => Vec::new(),
            Some(_) => vec![1..=file.lines.max(1)],
            None if changes.any(|it| it.drift.is_some()) => Vec::new(),
            None => self.unseen_lines(file, lens),
        }
    }

    fn unseen_lines(&self, file: &SourceFile, lens: &Lens) -> Vec<Lines> {
        if self.review(file, lens).is_some_and(|it| !it.is_superseded) {
            return Vec::new();
        }
        let parts = self.candidates(file, lens).filter_map(|it| match &*it.extent {
            Extent::Part(lines) if !it.is_superseded => Some(lines.clone().into_inner()),
            _ => None,
        });
        let (mut parts, mut gaps, mut next) = (Vec::from_iter(parts), Vec::new(), 1);
        parts.sort_unstable();
        let past_the_end = file.lines.max(1).saturating_add(1);
        for (first, last) in parts.into_iter().chain([(past_the_end, past_the_end)]) {
            gaps.extend((first > next).then(|| next..=first - 1));
            next = next.max(last.saturating_add(1));
        }
        gaps
    }

    /// The reviews of `file` under its own name, and then those of the same content.
    fn candidates(
        &self,
        file: &SourceFile,
        lens: &Lens,
    ) -> impl Iterator<Item = &StoredReview> + Clone {
        let of_content = self.of_content(file.hash);
        let from_own = &of_content[of_content.partition_point(|it| *it.path < *file.path)..];
        let own = from_own.iter().take_while(|it| *it.path == *file.path);
        let is_alike = |it: &&StoredReview| {
            it.file_kind == file.kind
                && *it.path != *file.path
                && Language::of(&it.path, "") == Language::of(&file.path, "")
        };
        let shared = if self.is_by_content { of_content } else { &[] };
        own.chain(shared.iter().filter(is_alike)).filter(move |it| it.lens == *lens)
    }

    /// The whole review of `file` that counts: its own latest, or else one of the same content.
    fn review(&self, file: &SourceFile, lens: &Lens) -> Option<&StoredReview> {
        let mut whole = self.candidates(file, lens).filter(|it| *it.extent == Extent::Whole);
        whole.clone().find(|it| !it.is_superseded).or_else(|| whole.next())
    }

    /// The id of the review before which no verdict on `file` holds.
    pub(super) fn renewal(&self, file: &SourceFile, lens: &Lens) -> Option<i64> {
        let is_change =
            |it: &&StoredReview| matches!(*it.extent, Extent::Change(_)) && !it.is_superseded;
        let first_change = || self.candidates(file, lens).filter(is_change).min_by_key(|it| it.id);
        let whole = self.review(file, lens);
        whole.filter(|it| !it.is_superseded).or_else(first_change).or(whole).map(|it| it.id)
    }

    /// The reviews whose findings count. A superseded one does until its lens has been applied again.
    pub(super) fn reviews(&self, file: &SourceFile) -> Vec<&StoredReview> {
        let of_content = self.of_content(file.hash).iter().filter(|it| it.has_facts);
        let mut reviews = Vec::new();
        for lens in of_content.map(|it| &it.lens).collect::<std::collections::BTreeSet<_>>() {
            let is_due = !self.gaps_in(file, lens).is_empty();
            let partial = self.candidates(file, lens).filter(|it| *it.extent != Extent::Whole);
            let all = self.review(file, lens).into_iter().chain(partial);
            reviews.extend(all.filter(|it| is_due || !it.is_superseded));
        }
        reviews
    }

    fn of_content(&self, hash: ContentHash) -> &[StoredReview] {
        let rest = &self.reviews[self.reviews.partition_point(|it| it.hash < hash)..];
        &rest[..rest.partition_point(|it| it.hash == hash)]
    }
}

/// The content that a query is about.
#[derive(Clone, Copy)]
pub enum Content<'a> {
    All(&'a dyn Files),
    Only(&'a [ContentHash]),
}

impl Content<'_> {
    /// A condition on the column `hash`, and the value of its parameter `?1`.
    pub(super) fn condition(self) -> rusqlite::Result<(&'static str, Option<String>)> {
        Ok(match self {
            Self::All(_) => ("?1 IS NULL", None),
            Self::Only(it) => ("hash IN (SELECT value FROM json_each(?1))", Some(to_json(&it)?)),
        })
    }

    pub(super) fn includes(self, hash: ContentHash) -> bool {
        match self {
            Self::All(files) => !files.with_hash(hash).is_empty(),
            Self::Only(_) => true,
        }
    }
}

impl Store {
    pub fn coverage(&self, versions: &LensVersions, content: Content) -> anyhow::Result<Coverage> {
        self.read(|db| {
            let (condition, hashes) = content.condition()?;
            let mut query = db.prepare_cached(&format!(
                "SELECT id, path, hash, file_kind, lens, lens_version, superseded,
                        asked IS NOT NULL OR fixed IS NOT NULL OR id IN (SELECT review FROM sightings),
                        coalesce(extent, '\"whole\"')
                 FROM reviews WHERE {condition} AND reviewer_kind = ?2"
            ))?;
            let mut rows = query.query((hashes, versions.kind.to_string()))?;
            let mut reviews = Vec::new();
// A large audit has many rows for each path, and nearly all have the same extent.
let (mut paths, whole) = (HashSet::<Arc<str>>::new(), Arc::new(Extent::Whole));
while let Some(row) = rows.next()? {
                let (hash, lens) = (parsed(row, 2)?, parsed(row, 4)?);
                let version = versions.versions.get(&lens).map(String::as_str);
                if version == Some(row.get_ref(5)?.as_str()?) && content.includes(hash) {
                    let path = row.get_ref(1)?.as_str()?;
let path = paths.get(path).cloned().unwrap_or_else(|| path.into());
paths.insert(path.clone());
let extent = match from_json(row, 8)? { Extent::Whole => whole.clone(), other => Arc::new(other) };
reviews.push(StoredReview { id: row.get(0)?, path,
                        hash,
                        file_kind: parsed(row, 3)?,
                        lens,
                        extent,
                        is_superseded: row.get(6)?,
                        has_facts: row.get(7)?,
                    });
                }
            }
            reviews.sort_unstable_by(|a, b| (a.hash, &a.path, b.id).cmp(&(b.hash, &b.path, a.id)));
            Ok(Coverage { reviews, is_by_content: versions.kind == ReviewerKind::Model, bases: HashMap::new() })
        })
    }

    /// Makes the content of `files` due for review again, through the lenses of `versions`.
    pub fn supersede_reviews<'a>(
        &mut self,
        versions: &LensVersions,
        mut files: impl Iterator<Item = &'a SourceFile>,
    ) -> anyhow::Result<()> {
        self.write(|db| {
            let (kind, lenses) = (versions.kind.to_string(), to_json(&versions.versions)?);
            let mut supersede = db.prepare(
                "UPDATE reviews SET superseded = 1 WHERE hash = ? AND reviewer_kind = ?
                 AND NOT superseded AND lens IN (SELECT key FROM json_each(?))",
            )?;
            files.try_for_each(|it| {
                supersede.execute([&it.hash.to_string(), &kind, &lenses]).map(drop)
            })
        })
    }
}
