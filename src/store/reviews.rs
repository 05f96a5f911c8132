//! Which files have been reviewed and what was found.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use rusqlite::{Transaction, params};
use strum::VariantArray;

use super::{Attempt, RunNumber, Store, failures, from_json, parsed, to_json};
use crate::contract::{Lens, Severity};
use crate::findings::Sighting;
use crate::plan::{LensVersions, ReviewerKind};
use crate::source::{ContentHash, SourceFile};

/// One lens applied to one file.
#[derive(Debug, Clone)]
pub struct Review {
    pub file: Arc<SourceFile>,
    pub lens: Lens,
    pub sightings: Vec<Sighting>,
    /// The ids of earlier findings that the reviewer declared fixed.
    pub fixed: Vec<String>,
}

/// What all the reviews of one version of a file say.
#[derive(Debug)]
pub struct Reviewed {
    pub hash: ContentHash,
    pub sightings: Vec<Sighting>,
    pub fixed: Vec<String>,
}

impl Reviewed {
    pub fn blank(hash: ContentHash) -> Self {
        // Most files have one finding, and a first push would make room for four.
        Self { hash, sightings: Vec::with_capacity(1), fixed: Vec::new() }
    }
}

/// Stands for one version of a file.
type Digest = [u64; 2];

/// The reviews that count under one lens_versions.
#[derive(Debug, Default)]
pub struct Coverage {
    /// Each has a bit, by its place here.
    lenses: Vec<Lens>,
    /// The bits of each version of a file, under a digest, since a repository has many.
    reviewed: HashMap<Digest, u64, foldhash::fast::RandomState>,
    /// Seeded at random, so that no file can be made to share a digest.
    hashers: [RandomState; 2],
}

impl Coverage {
    /// Those of `lenses` through which `file` has not been reviewed.
    pub fn missing(&self, file: &SourceFile, lenses: &[Lens]) -> Vec<Lens> {
        if self.reviewed.is_empty() {
            return lenses.to_vec();
        }
        let digest = self.digest(&file.path, file.hash);
        let is_set = |(key, bit)| self.reviewed.get(&key).is_some_and(|bits| bits & bit != 0u64);
        lenses.iter().filter(|lens| !self.slot(digest, lens).is_some_and(is_set)).cloned().collect()
    }

    fn digest(&self, path: &str, hash: ContentHash) -> Digest {
        self.hashers.each_ref().map(|it| it.hash_one((path, hash)))
    }

    /// Each further 64 lenses have a key of their own.
    fn slot(&self, [high, low]: Digest, lens: &Lens) -> Option<(Digest, u64)> {
        let place = self.lenses.iter().position(|it| it == lens)? as u64;
        Some(([high, low ^ (place / 64)], 1 << (place % 64)))
    }
}

/// Stores them file by file, the order that [`Store::coverage`] reads quickest.
pub(super) fn insert(
    db: &Transaction,
    attempt: &Attempt,
    reviews: &[Review],
) -> rusqlite::Result<()> {
    let mut reviews: Vec<_> = reviews.iter().collect();
    reviews.sort_by_key(|review| &review.file.path);
    reviews.into_iter().try_for_each(|review| insert_one(db, attempt, review))
}

fn insert_one(db: &Transaction, attempt: &Attempt, review: &Review) -> rusqlite::Result<()> {
    let Review { file, lens, sightings, fixed } = review;
    let (hash, kind) = (file.hash.to_string(), attempt.lens_versions.kind.to_string());
    db.prepare_cached(
        "INSERT OR REPLACE INTO reviews
         (path, hash, file_kind, lens, lens_version, reviewer_kind, reviewer, attempt, mended)
         VALUES (?,?,?,?,?,?,?,?,?)",
    )?
    .execute(params![
        file.path,
        hash,
        file.kind.to_string(),
        lens.to_string(),
        attempt.lens_versions.versions.get(lens).map_or("", String::as_str),
        kind,
        attempt.reviewer,
        attempt.attempt_id,
        (!fixed.is_empty()).then(|| to_json(fixed)).transpose()?,
    ])?;
    let id = db.last_insert_rowid();
    if attempt.lens_versions.kind == ReviewerKind::Model {
        // They were about the review that this one replaces.
        db.prepare_cached("DELETE FROM verdicts WHERE path = ? AND hash = ? AND lens = ?")?
            .execute([&file.path, &hash, &lens.to_string()])?;
    }
    for sighting in sightings {
        db.prepare_cached("INSERT INTO findings (review, sighting) VALUES (?,?)")?
            .execute(params![id, to_json(sighting)?])?;
    }
    Ok(())
}

impl Store {
    pub fn coverage(&self, lens_versions: &LensVersions) -> anyhow::Result<Coverage> {
        self.read(|db| {
            let lenses = lens_versions.versions.keys().cloned().collect();
            let mut coverage = Coverage { lenses, ..Coverage::default() };
            let kind = [lens_versions.kind.to_string()];
            let mut reviews = db.prepare(
                "SELECT path, hash, lens, lens_version FROM reviews
                 WHERE reviewer_kind = ? AND NOT superseded",
            )?;
            let mut rows = reviews.query(kind)?;
            // The lenses of a file are stored together, so most rows have the last one's digest.
            let (mut last_path, mut last_hash) = (String::new(), String::new());
            let mut digest = Digest::default();
            while let Some(row) = rows.next()? {
                let text = |column| -> rusqlite::Result<_> { Ok(row.get_ref(column)?.as_str()?) };
                let (path, hash, lens, version) = (text(0)?, text(1)?, parsed(row, 2)?, text(3)?);
                if lens_versions.versions.get(&lens).is_none_or(|it| it != version) {
                    continue;
                }
                if (path, hash) != (&last_path, &last_hash) {
                    digest = coverage.digest(path, parsed(row, 1)?);
                    path.clone_into(&mut last_path);
                    hash.clone_into(&mut last_hash);
                }
                if let Some((key, bit)) = coverage.slot(digest, &lens) {
                    *coverage.reviewed.entry(key).or_default() |= bit;
                }
            }
            Ok(coverage)
        })
    }

    /// By path, what the reviews that count under `all_versions` say of the file versions that are
    /// `current`, or `only` of one path. A superseded review stands until its replacement is stored.
    pub fn reviewed(
        &self,
        all_versions: &[LensVersions],
        only: Option<&str>,
        current: impl Fn(&str, ContentHash) -> bool,
    ) -> anyhow::Result<HashMap<String, Reviewed>> {
        self.read(|db| {
            let wanted = if only.is_some() { "path = ?1" } else { "?1 IS NULL" };
            let mut query = db.prepare_cached(&format!(
                "SELECT path, hash, reviewer_kind, lens, lens_version, sighting, NULL
                 FROM findings JOIN reviews ON reviews.id = findings.review WHERE {wanted}
                 UNION ALL
                 SELECT path, hash, reviewer_kind, lens, lens_version, NULL, mended
                 FROM reviews WHERE mended IS NOT NULL AND {wanted}",
            ))?;
            let mut rows = query.query([only])?;
            let mut files = HashMap::new();
            while let Some(row) = rows.next()? {
                let (path, hash): (String, _) = (row.get(0)?, parsed(row, 1)?);
                let (kind, lens, version) = (parsed(row, 2)?, parsed(row, 3)?, row.get(4)?);
                let counts =
                    |it: &LensVersions| it.kind == kind && it.versions.get(&lens) == Some(&version);
                if !(current(&path, hash) && all_versions.iter().any(counts)) {
                    continue;
                }
                let file = files.entry(path).or_insert_with(|| Reviewed::blank(hash));
                match row.get_ref(5)?.as_str_or_null()? {
                    Some(_) => file.sightings.push(from_json(row, 5)?),
                    None => file.fixed.extend(from_json::<Vec<String>>(row, 6)?),
                }
            }
            Ok(files)
        })
    }

    /// In order, the paths in some version of which a finding or a lead is `least` or graver.
    pub fn paths_with_findings(&self, least: Severity) -> anyhow::Result<Vec<String>> {
        self.read(|db| {
            let grave: Vec<_> = Severity::VARIANTS.iter().filter(|&&it| it >= least).collect();
            let mut query = db.prepare(
                "SELECT DISTINCT path FROM (
                     SELECT path, sighting FROM findings JOIN reviews ON reviews.id = review
                     UNION ALL SELECT path, sighting FROM leads
                 ) WHERE sighting ->> '$.finding.severity' IN (SELECT value FROM json_each(?))
                 ORDER BY path",
            )?;
            query.query_map([to_json(&grave)?], |row| row.get(0))?.collect()
        })
    }

    /// The paths that `run` has had reviewed, or any run since the last that was accepted.
    pub fn recently_reviewed(&self, run: RunNumber) -> anyhow::Result<Vec<String>> {
        self.read(|db| {
            let mut query = db.prepare(
                "SELECT DISTINCT path FROM reviews WHERE attempt IN (
                     SELECT id FROM attempts WHERE run > (
                         SELECT coalesce(max(number), 0) FROM runs WHERE accepted AND number != ?
                     )
                 ) ORDER BY path",
            )?;
            query.query_map([run.0], |row| row.get(0))?.collect()
        })
    }

    /// Makes the files at `paths` due for review again, through the lenses of `lens_versions`.
    pub fn supersede_reviews<'a>(
        &mut self,
        lens_versions: &LensVersions,
        mut paths: impl Iterator<Item = &'a str>,
    ) -> anyhow::Result<()> {
        self.write(|db| {
            let (kind, lenses) =
                (lens_versions.kind.to_string(), to_json(&lens_versions.versions)?);
            let mut supersede = db.prepare(
                "UPDATE reviews SET superseded = 1
                 WHERE path = ? AND reviewer_kind = ? AND lens IN (SELECT key FROM json_each(?))",
            )?;

            paths.try_for_each(|path| {
                supersede.execute([path, &kind, &lenses])?;
                failures::clear(db, lens_versions.kind, path)
            })
        })
    }
}
