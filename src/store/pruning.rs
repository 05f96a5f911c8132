//! Drops the facts that no snapshot, open branch or likely revert needs.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Transaction, params};

use super::coverage::Extent;
use super::database::{Store, parsed, to_json};
use super::runs::RunNumber;
use crate::findings::{Files, Versions};
use crate::plan::ReviewerKind;
use crate::support::time;

/// A file keeps the paid reviews of this many earlier versions, for a revert.
const EARLIER_VERSIONS: u32 = 2;
/// This many versions of deleted files are kept, and as many versions that only branches had.
const MAX_DETACHED_VERSIONS: usize = 5000;
/// A branch that has not been audited for this long is taken to be closed.
const BRANCH_LIFE: Duration = Duration::from_hours(60 * 24);
const KEPT_ATTEMPTS: u32 = 1000;
const VERDICTS_PER_CLAIM: u32 = 8;
/// One version of a file keeps this many of a lens's reviews that have findings and cover nothing.
const PARTIAL_REVIEWS: u32 = 16;

impl Store {
    /// Prunes if `run` has added a review. `main_line` has the versions of the latest snapshot, and
    /// `folders` the ids of the attempts whose answers are still on disk.
    pub fn prune(
        &mut self,
        run: RunNumber,
        (files, main_line): (&dyn Files, &Versions),
        folders: &[String],
        now: Timestamp,
    ) -> anyhow::Result<()> {
        let has_grown = "SELECT (SELECT run FROM reviews ORDER BY id DESC LIMIT 1) IS ?";
        if !self.read(|db| db.query_row(has_grown, [run.0], |row| row.get(0)))? {
            return Ok(());
        }
        let closed_before = time::iso(now.checked_sub(BRANCH_LIFE).unwrap_or(Timestamp::MIN));
        self.write(|db| {
            prune_versions(db, files, main_line, &closed_before)?;
            prune_repeated_reviews(db)?;
            db.execute_batch(&format!(
                "DELETE FROM verdicts WHERE hash NOT IN (SELECT hash FROM reviews) OR id NOT IN (
                     SELECT id FROM (
                         SELECT id, row_number() OVER (PARTITION BY hash, claim ORDER BY id DESC) AS age
                         FROM (SELECT max(id) AS id, hash, claim FROM verdicts GROUP BY hash, judgement)
                     ) WHERE age <= {VERDICTS_PER_CLAIM})"
            ))?;
            db.execute(
                "DELETE FROM branch_findings WHERE run IN (SELECT number FROM runs WHERE started_at < ?)",
                [&closed_before],
            )?;
            // A host's attempt has the id of its folder, a slash and the id of its task.
            db.execute(
                "DELETE FROM attempts WHERE run != ? AND rowid <= (SELECT max(rowid) FROM attempts) - ?
                 AND substr(id, 1, instr(id || '/', '/') - 1) NOT IN (SELECT value FROM json_each(?))",
                params![run.0, KEPT_ATTEMPTS, to_json(&folders)?],
            )
            .map(drop)
        })
    }
}

/// Keeps the latest review of each extent. Unfinished reviews, and flows that only pass through a
/// file, have seen different code under the same extent, so one does not replace another's findings.
fn prune_repeated_reviews(db: &Transaction) -> rusqlite::Result<()> {
    let (unfinished, flows) = (to_json(&Extent::Unfinished)?, to_json(&Extent::Flows(None))?);
    db.execute(
        "DELETE FROM reviews WHERE id NOT IN
             (SELECT max(id) FROM reviews GROUP BY hash, path, lens, reviewer_kind, extent)
         AND id NOT IN (SELECT id FROM (
             SELECT id, row_number() OVER (PARTITION BY hash, path, lens ORDER BY id DESC) AS age
             FROM reviews WHERE extent IN (?, ?) AND reviewer_kind = ? AND NOT superseded
                 AND id IN (SELECT review FROM sightings)
         ) WHERE age <= ?)",
        params![unfinished, flows, ReviewerKind::Model.to_string(), PARTIAL_REVIEWS],
    )
    .map(drop)
}

fn prune_versions(
    db: &Transaction,
    files: &dyn Files,
    main_line: &Versions,
    closed_before: &str,
) -> rusqlite::Result<()> {
    let mut query = db.prepare(
        "SELECT path, hash, reviewer_kind, coalesce(max(is_branch AND started_at >= ?), 0)
         FROM reviews LEFT JOIN runs ON number = run
         GROUP BY hash, path, reviewer_kind ORDER BY max(id) DESC",
    )?;
    let (mut rows, mut unneeded) = (query.query([closed_before])?, Vec::new());
    let is_on_main_line = main_line.contents();
    let (mut earlier, mut of_branches, mut of_deleted) = (HashMap::new(), 0, 0);
    while let Some(row) = rows.next()? {
        let (path, hash, kind): (String, _, ReviewerKind) =
            (row.get(0)?, parsed(row, 1)?, parsed(row, 2)?);
        let is_needed = if files.hash(&path) == Some(hash) || main_line.has(&path, hash) {
            true
        } else if kind == ReviewerKind::Rules {
            false
        } else if !files.with_hash(hash).is_empty() || is_on_main_line(hash) {
            true
        } else if row.get(3)? {
            of_branches += 1;
            of_branches <= MAX_DETACHED_VERSIONS
        } else {
            let nth = *earlier.entry(path.clone()).and_modify(|it| *it += 1).or_insert(1);
            let is_deleted = nth <= EARLIER_VERSIONS && files.is_gone(&path);
            of_deleted += usize::from(is_deleted);
            nth <= EARLIER_VERSIONS && !(is_deleted && of_deleted > MAX_DETACHED_VERSIONS)
        };
        unneeded.extend((!is_needed).then(|| [path, hash.to_string(), kind.to_string()]));
    }
    let mut delete =
        db.prepare("DELETE FROM reviews WHERE path = ? AND hash = ? AND reviewer_kind = ?")?;
    unneeded.into_iter().try_for_each(|version| delete.execute(version).map(drop))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Stores reviews of one version with a finding each, and returns the ids that pruning keeps.
    fn kept(extent: Option<Extent>, count: u32) -> Vec<u32> {
        let scratch = tempfile::tempdir().unwrap();
        let mut store =
            Store::open(&scratch.path().canonicalize().unwrap().join("audit.db")).unwrap();
        let extent = extent.map(|it| to_json(&it).unwrap());
        let insert =
            "INSERT INTO reviews VALUES (?,1,'a','h','k','l','1','model','r',0,NULL,NULL,?)";
        let prune = |db: &Transaction| {
            for id in 1..=count {
                db.execute(insert, params![id, extent])?;
                db.execute("INSERT INTO sightings VALUES (NULL, ?, '{}')", [id])?;
            }
            prune_repeated_reviews(db)?;
            db.prepare("SELECT id FROM reviews ORDER BY id")?
                .query_map([], |row| row.get(0))?
                .collect()
        };
        store.write(prune).unwrap()
    }

    #[test]
    fn only_a_review_of_the_same_code_replaces_findings() {
        assert_eq!(kept(None, 2), [2]);
        assert_eq!(kept(Some(Extent::Unfinished), 2), [1, 2]);
        assert_eq!(kept(Some(Extent::Flows(None)), 20), Vec::from_iter(5..=20));
    }
}
