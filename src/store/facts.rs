//! Reviews and verdicts. They are only appended, until pruning drops what nothing needs.

use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use rusqlite::{Connection, Transaction, params};

use super::coverage::{Content, Coverage, Extent};
use super::database::{Store, from_json, parsed, to_json};
use super::runs::RunNumber;
use crate::contract::Lens;
use crate::findings::{self, FileFacts, Judgement, Sighting};
use crate::plan::LensVersions;
use crate::source::{ContentHash, SourceFile};

/// What one answer adds to the store.
#[derive(Debug, Default)]
pub struct NewFacts {
    pub reviews: Vec<Review>,
    pub verdicts: Vec<Judged>,
    /// The paths that the reviewer read with its tools.
    pub reads: BTreeSet<String>,
}

/// One lens applied to one file.
#[derive(Debug, Clone)]
pub struct Review {
    pub file: Arc<SourceFile>,
    pub lens: Lens,
    pub reviewer: String,
    pub extent: Extent,
    pub sightings: Vec<Sighting>,
    /// The ids of the earlier findings that the reviewer was asked about, and those it declared fixed.
    pub asked: Vec<String>,
    pub fixed: Vec<String>,
}

/// A judgement on a claim about one version of a file.
#[derive(Debug, Clone)]
pub struct Judged {
    pub file: Arc<SourceFile>,
    pub lens: Lens,
    pub judgement: Judgement,
}

pub(super) fn insert(
    db: &Transaction,
    run: RunNumber,
    versions: &LensVersions,
    facts: &NewFacts,
) -> rusqlite::Result<()> {
    let ids = |ids: &Vec<String>| (!ids.is_empty()).then(|| to_json(ids)).transpose();
    for Review { file, lens, reviewer, extent, sightings, asked, fixed } in &facts.reviews {
        let review = db
            .prepare_cached("INSERT INTO reviews VALUES (NULL,?,?,?,?,?,?,?,?,0,?,?,?)")?
            .insert(params![
                run.0,
                file.path,
                file.hash.to_string(),
                file.kind.to_string(),
                lens.to_string(),
                versions.versions.get(lens).map_or("", String::as_str),
                versions.kind.to_string(),
                reviewer,
                ids(asked)?,
                ids(fixed)?,
                (*extent != Extent::Whole).then(|| to_json(extent)).transpose()?,
            ])?;
        for sighting in sightings {
            db.prepare_cached("INSERT INTO sightings VALUES (NULL,?,?)")?
                .execute(params![review, to_json(sighting)?])?;
        }
    }
    for Judged { file, lens, judgement } in &facts.verdicts {
        let (hash, lens) = (file.hash.to_string(), lens.to_string());
        db.prepare_cached(
            "INSERT INTO verdicts VALUES (NULL,?,?,?,?,(SELECT coalesce(max(id), 0) FROM reviews),?)",
        )?
        .execute(params![file.path, hash, judgement.ruling.id, lens, to_json(judgement)?])?;
    }
    Ok(())
}

impl Store {
    /// Stores facts that took no launch.
    pub fn add_facts(
        &mut self,
        run: RunNumber,
        versions: &LensVersions,
        facts: &NewFacts,
    ) -> anyhow::Result<()> {
        self.write(|db| insert(db, run, versions, facts))
    }

    /// By path, what the reviews of `models` and `rules`, the leads and the verdicts say of `files`.
    pub fn file_facts<'a>(
        &self,
        files: impl Iterator<Item = &'a SourceFile>,
        [models, rules]: [&Coverage; 2],
        content: Content,
    ) -> anyhow::Result<HashMap<String, FileFacts>> {
        self.read(|db| {
            let (leads, verdicts) = (leads(db, content)?, verdicts(db, content)?);
            let mut by_path = HashMap::new();
            for file in files {
                let mut facts = FileFacts::default();
                for review in models.reviews(file).into_iter().chain(rules.reviews(file)) {
                    add_review(db, review.id, &review.path, file, &mut facts)?;
                }
                // Leads follow a rename, but a file that has leads of its own takes no other's.
                let of_content = leads.get(&file.hash).map_or(&[][..], Vec::as_slice);
                let source = of_content.iter().find(|it| it.0 == file.path).or(of_content.first());
                for (path, lead) in
                    of_content.iter().filter(|it| source.is_some_and(|source| source.0 == it.0))
                {
                    facts.sightings.push(renamed(lead.clone(), path, file));
                }
                for verdict in verdicts.get(&file.hash).into_iter().flatten() {
                    if models
                        .renewal(file, &verdict.lens)
                        .is_none_or(|id| id <= verdict.after_review)
                    {
                        let mut judgement = verdict.judgement.clone();
                        let own =
                            judgement.depends_on.iter_mut().filter(|it| it.path == verdict.path);
                        own.for_each(|citation| citation.path.clone_from(&file.path));
                        facts.verdicts.push(judgement);
                    }
                }
                if !facts.is_empty() {
                    by_path.insert(file.path.clone(), facts);
                }
            }
            Ok(by_path)
        })
    }
}

/// Adds the review with this `id`, which was made of `file` under the name `path`.
fn add_review(
    db: &Connection,
    id: i64,
    path: &str,
    file: &SourceFile,
    facts: &mut FileFacts,
) -> rusqlite::Result<()> {
    let ids = "SELECT coalesce(asked, '[]'), coalesce(fixed, '[]') FROM reviews WHERE id = ?";
    db.prepare_cached(ids)?.query_row([id], |row| {
        facts.asked.extend(from_json::<Vec<String>>(row, 0)?);
        facts.fixed.extend(from_json::<Vec<String>>(row, 1)?);
        Ok(())
    })?;
    let mut query =
        db.prepare_cached("SELECT sighting FROM sightings WHERE review = ? ORDER BY id")?;
    for sighting in query.query_map([id], |row| from_json(row, 0))? {
        facts.sightings.push(Sighting { review: id, ..renamed(sighting?, path, file) });
    }
    Ok(())
}

fn renamed(mut sighting: Sighting, old_path: &str, file: &SourceFile) -> Sighting {
    findings::rename_in(&mut sighting.finding, old_path, &file.path);
    sighting
}

type ByContent<T> = HashMap<ContentHash, Vec<T>>;

struct StoredVerdict {
    path: String,
    lens: Lens,
    after_review: i64,
    judgement: Judgement,
}

fn verdicts(db: &Connection, content: Content) -> rusqlite::Result<ByContent<StoredVerdict>> {
    by_content(db, "hash, path, lens, after_review, judgement FROM verdicts", content, |row| {
        let (path, lens, after_review) = (row.get(1)?, parsed(row, 2)?, row.get(3)?);
        Ok(StoredVerdict { path, lens, after_review, judgement: from_json(row, 4)? })
    })
}

fn leads(db: &Connection, content: Content) -> rusqlite::Result<ByContent<(String, Sighting)>> {
    by_content(db, "hash, path, sighting FROM leads", content, |row| {
        Ok((row.get(1)?, from_json(row, 2)?))
    })
}

/// `selection` is the part of a query between SELECT and WHERE. Its first column is the hash.
fn by_content<T>(
    db: &Connection,
    selection: &str,
    content: Content,
    read: impl Fn(&rusqlite::Row) -> rusqlite::Result<T>,
) -> rusqlite::Result<ByContent<T>> {
    let (condition, hashes) = content.condition()?;
    let mut query =
        db.prepare_cached(&format!("SELECT {selection} WHERE {condition} ORDER BY id"))?;
    let (mut rows, mut found) = (query.query([hashes])?, ByContent::new());
    while let Some(row) = rows.next()? {
        let hash = parsed(row, 0)?;
        if content.includes(hash) {
            found.entry(hash).or_default().push(read(row)?);
        }
    }
    Ok(found)
}
