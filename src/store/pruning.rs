//! Drops the facts that no snapshot, open branch or likely revert needs.

use std::collections::HashMap;
use std::time::Duration;

use jiff::Timestamp;
use rusqlite::{Transaction, params};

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
const VERDICTS_A_CLAIM: u32 = 8;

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
            db.execute_batch(&format!(
                "DELETE FROM reviews WHERE id NOT IN
                     (SELECT max(id) FROM reviews GROUP BY hash, path, lens, reviewer_kind, extent);
                 DELETE FROM verdicts WHERE hash NOT IN (SELECT hash FROM reviews) OR id NOT IN (
                     SELECT id FROM (
                         SELECT id, row_number() OVER (PARTITION BY hash, claim ORDER BY id DESC) AS age
                         FROM (SELECT max(id) AS id, hash, claim FROM verdicts GROUP BY hash, judgement)
                     ) WHERE age <= {VERDICTS_A_CLAIM})"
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
