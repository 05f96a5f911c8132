//! Which files have been reviewed, what was found, and what was given up on.

use std::collections::{HashMap, HashSet};

use std::sync::Arc;

use rusqlite::{Transaction, params};

use super::{Attempt, RunNumber, Store, from_json, parsed, to_json};
use crate::contract::Lens;
use crate::findings::Sighting;
use crate::plan::{Packet, ReviewerKind, Rubric};
use crate::source::{ContentHash, SourceFile};

/// One lens applied to one file.
#[derive(Debug, Clone)]
pub struct Review {
    pub file: Arc<SourceFile>,
    pub lens: Lens,
    pub sightings: Vec<Sighting>,
}

/// Why a file was set aside.
#[derive(Debug, Clone)]
pub struct Failure {
    /// In how many runs.
    pub runs: u32,
    pub last_run: RunNumber,
    pub reason: String,
}

/// The reviews and failures that count under one rubric.
#[derive(Debug, Default)]
pub struct Coverage {
    /// Digests, as there are several for every file of the repository.
    reviewed: HashSet<[u8; 16]>,
    failures: HashMap<String, Vec<(ContentHash, Failure)>>,
}

impl Coverage {
    pub fn has(&self, file: &SourceFile, lens: &Lens) -> bool {
        self.reviewed.contains(&review_key(&file.path, file.hash, lens))
    }

    pub fn failure(&self, file: &SourceFile) -> Option<&Failure> {
        let failures = self.failures.get(&file.path)?;
        failures.iter().find(|(hash, _)| *hash == file.hash).map(|(_, failure)| failure)
    }
}

fn review_key(path: &str, hash: ContentHash, lens: &Lens) -> [u8; 16] {
    let mut key = [0; 16];
    let mut digest = blake3::Hasher::new();
    digest.update(format!("{hash}{lens}\0{path}").as_bytes()).finalize_xof().fill(&mut key);
    key
}

pub(super) fn insert(db: &Transaction, attempt: &Attempt, review: &Review) -> rusqlite::Result<()> {
    let Review { file, lens, sightings } = review;
    let (hash, kind) = (file.hash.to_string(), attempt.rubric.kind.to_string());
    db.prepare_cached(
        "INSERT OR REPLACE INTO reviews
         (path, hash, file_kind, lens, lens_version, reviewer_kind, reviewer, attempt)
         VALUES (?,?,?,?,?,?,?,?)",
    )?
    .execute(params![
        file.path,
        hash,
        file.kind.to_string(),
        lens.to_string(),
        attempt.rubric.versions.get(lens).map_or("", String::as_str),
        kind,
        attempt.reviewer,
        attempt.run_id,
    ])?;
    let id = db.last_insert_rowid();
    for sighting in sightings {
        db.prepare_cached("INSERT INTO findings (review, sighting) VALUES (?,?)")?
            .execute(params![id, to_json(sighting)?])?;
    }
    Ok(())
}

impl Store {
    pub fn coverage(&self, rubric: &Rubric) -> anyhow::Result<Coverage> {
        self.read(|db| {
            let mut coverage = Coverage::default();
            let kind = [rubric.kind.to_string()];
            let mut reviews = db.prepare(
                "SELECT path, hash, lens, lens_version FROM reviews
                 WHERE reviewer_kind = ? AND NOT superseded",
            )?;
            let mut rows = reviews.query(kind.clone())?;
            while let Some(row) = rows.next()? {
                let lens = parsed(row, 2)?;
                if rubric.versions.get(&lens) == Some(&row.get(3)?) {
                    coverage.reviewed.insert(review_key(
                        row.get_ref(0)?.as_str()?,
                        parsed(row, 1)?,
                        &lens,
                    ));
                }
            }
            // With max(), SQLite takes the bare `reason` from the row that has the maximum.
            let mut failures = db.prepare(
                "SELECT path, hash, count(*), max(run), reason FROM set_aside
                 WHERE reviewer_kind = ? GROUP BY path, hash",
            )?;
            let mut rows = failures.query(kind)?;
            while let Some(row) = rows.next()? {
                let failure = Failure {
                    runs: row.get(2)?,
                    last_run: RunNumber(row.get(3)?),
                    reason: row.get(4)?,
                };
                coverage.failures.entry(row.get(0)?).or_default().push((parsed(row, 1)?, failure));
            }
            Ok(coverage)
        })
    }

    /// What the reviews that count under `rubric` found in the file versions that are `current`.
    /// A superseded review's findings stand until its replacement is stored.
    pub fn sightings(
        &self,
        rubric: &Rubric,
        current: impl Fn(&str, ContentHash) -> bool,
    ) -> anyhow::Result<Vec<Sighting>> {
        self.read(|db| {
            let mut query = db.prepare(
                "SELECT path, hash, lens, lens_version, sighting
                 FROM findings JOIN reviews ON reviews.id = findings.review
                 WHERE reviewer_kind = ?",
            )?;
            let mut rows = query.query([rubric.kind.to_string()])?;
            let mut sightings = Vec::new();
            while let Some(row) = rows.next()? {
                let counts = rubric.versions.get(&parsed(row, 2)?) == Some(&row.get(3)?);
                if counts && current(row.get_ref(0)?.as_str()?, parsed(row, 1)?) {
                    sightings.push(from_json(row, 4)?);
                }
            }
            Ok(sightings)
        })
    }

    /// Makes the files at `paths` due for review again, through the lenses of `rubric`.
    pub fn supersede_reviews<'a>(
        &mut self,
        rubric: &Rubric,
        mut paths: impl Iterator<Item = &'a str>,
    ) -> anyhow::Result<()> {
        self.write(|db| {
            let (kind, lenses) = (rubric.kind.to_string(), to_json(&rubric.versions)?);
            let mut supersede = db.prepare(
                "UPDATE reviews SET superseded = 1
                 WHERE path = ? AND reviewer_kind = ? AND lens IN (SELECT key FROM json_each(?))",
            )?;
            let mut pardon =
                db.prepare("DELETE FROM set_aside WHERE path = ? AND reviewer_kind = ?")?;
            paths.try_for_each(|path| {
                supersede.execute([path, &kind, &lenses])?;
                pardon.execute([path, &kind]).map(drop)
            })
        })
    }

    pub fn set_aside(
        &mut self,
        run: RunNumber,
        kind: ReviewerKind,
        packet: &Packet,
        reason: &str,
    ) -> anyhow::Result<()> {
        self.write(|db| {
            let mut insert = db.prepare("INSERT OR REPLACE INTO set_aside VALUES (?,?,?,?,?)")?;
            packet.files.iter().map(|file| &file.source).try_for_each(|file| {
                let (hash, kind) = (file.hash.to_string(), kind.to_string());
                insert.execute(params![file.path, hash, kind, run.0, reason]).map(drop)
            })
        })
    }
}
