//! Which content has been reviewed, through which lenses.

use std::sync::Arc;

use super::database::{Store, parsed, to_json};
use crate::contract::Lens;
use crate::findings::Files;
use crate::plan::{LensVersions, ReviewerKind};
use crate::source::{ContentHash, FileKind, Language, SourceFile};

/// The reviews that count for one kind of reviewer, at the present lens versions.
#[derive(Debug, Default)]
pub struct Coverage {
    /// Sorted by hash and path, and then the latest first.
    reviews: Vec<StoredReview>,
    /// A model's review holds for the same content under any name. The rules are free, and go by names.
    is_by_content: bool,
}

#[derive(Debug)]
pub(super) struct StoredReview {
    pub id: i64,
    pub path: Arc<str>,
    hash: ContentHash,
    file_kind: FileKind,
    lens: Lens,
    is_superseded: bool,
    /// Whether it has findings, or was asked about any.
    pub has_facts: bool,
}

impl Coverage {
    /// Those of `lenses` through which `file` is still to be reviewed.
    pub fn missing(&self, file: &SourceFile, lenses: &[Lens]) -> Vec<Lens> {
        let is_missing = |lens: &&Lens| self.review(file, lens).is_none_or(|it| it.is_superseded);
        lenses.iter().filter(is_missing).cloned().collect()
    }

    /// The review of `file` that counts: its own latest, or else one of the same content.
    pub(super) fn review(&self, file: &SourceFile, lens: &Lens) -> Option<&StoredReview> {
        let of_content = self.of_content(file.hash);
        let from_own = &of_content[of_content.partition_point(|it| *it.path < *file.path)..];
        let own =
            from_own.iter().take_while(|it| *it.path == *file.path).find(|it| it.lens == *lens);
        let is_alike = |it: &&StoredReview| {
            self.is_by_content
                && (&it.lens, it.file_kind) == (lens, file.kind)
                && Language::of(&it.path, "") == Language::of(&file.path, "")
        };
        let mut candidates = own.into_iter().chain(of_content.iter().filter(is_alike));
        candidates.clone().find(|it| !it.is_superseded).or_else(|| candidates.next())
    }

    /// The review that counts for each lens through which `file` has one.
    pub(super) fn reviews(&self, file: &SourceFile) -> impl Iterator<Item = &StoredReview> {
        let of_content = self.of_content(file.hash).iter().filter(|it| it.has_facts);
        let lenses: std::collections::BTreeSet<_> = of_content.map(|it| &it.lens).collect();
        lenses.into_iter().filter_map(|lens| self.review(file, lens))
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
                        asked IS NOT NULL OR fixed IS NOT NULL OR id IN (SELECT review FROM sightings)
                 FROM reviews WHERE {condition} AND reviewer_kind = ?2"
            ))?;
            let mut rows = query.query((hashes, versions.kind.to_string()))?;
            let mut reviews = Vec::new();
            while let Some(row) = rows.next()? {
                let (hash, lens) = (parsed(row, 2)?, parsed(row, 4)?);
                let version = versions.versions.get(&lens).map(String::as_str);
                if version == Some(row.get_ref(5)?.as_str()?) && content.includes(hash) {
                    reviews.push(StoredReview {
                        id: row.get(0)?,
                        path: row.get(1)?,
                        hash,
                        file_kind: parsed(row, 3)?,
                        lens,
                        is_superseded: row.get(6)?,
                        has_facts: row.get(7)?,
                    });
                }
            }
            reviews.sort_unstable_by(|a, b| (a.hash, &a.path, b.id).cmp(&(b.hash, &b.path, a.id)));
            Ok(Coverage { reviews, is_by_content: versions.kind == ReviewerKind::Model })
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
