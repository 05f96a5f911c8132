//! The snapshots of the main line, the two pointers to them, and the findings of branches.

use rusqlite::{Connection, OptionalExtension, Transaction, params};

use super::database::{Store, from_json, to_json};
use super::runs::RunNumber;
use crate::findings::{BranchFinding, Snapshot, Tracked, Versions};

#[derive(Clone, Copy, strum::Display)]
#[strum(serialize_all = "snake_case")]
pub(super) enum Pointer {
    Latest,
    Accepted,
}

impl Store {
    /// The snapshot that the next one is tracked from. It is empty before the first run.
    pub fn latest_snapshot(&self) -> anyhow::Result<Snapshot> {
        let query = "SELECT snapshot FROM pointers WHERE name = 'latest'";
        self.read(|db| load(db, db.query_row(query, [], |row| row.get(0)).optional()?))
            .map(Option::unwrap_or_default)
    }

    /// The findings that were accepted when `run` began, if any run had been accepted.
    pub fn base_of(&self, run: RunNumber) -> anyhow::Result<Option<Vec<Tracked>>> {
        let query = "SELECT base FROM runs WHERE number = ?";
        let base = self.read(|db| load(db, db.query_row(query, [run.0], |row| row.get(0))?))?;
        Ok(base.map(|snapshot| snapshot.findings))
    }

    pub fn set_latest(&mut self, snapshot: &Snapshot) -> anyhow::Result<()> {
        self.write(|db| point(db, Pointer::Latest, snapshot))
    }

    /// Ends `run`. If it leaves a new `accepted` snapshot, later runs are compared with it.
    pub fn accept(&mut self, run: RunNumber, accepted: Option<&Snapshot>) -> anyhow::Result<()> {
        self.write(|db| {
            db.execute("UPDATE runs SET accepted = 1 WHERE number = ?", [run.0])?;
            accepted.into_iter().try_for_each(|it| point(db, Pointer::Accepted, it))
        })
    }

    pub fn branch_findings(&self) -> anyhow::Result<Vec<BranchFinding>> {
        self.read(|db| {
            db.prepare("SELECT serial, finding FROM branch_findings ORDER BY serial")?
                .query_map([], |row| {
                    Ok(BranchFinding { serial: row.get(0)?, ..from_json(row, 1)? })
                })?
                .collect()
        })
    }

    pub fn add_branch_findings(
        &mut self,
        run: RunNumber,
        found: &[BranchFinding],
    ) -> anyhow::Result<()> {
        self.write(|db| found.iter().try_for_each(|it| insert_branch_finding(db, run, it)))
    }
}

pub(super) fn insert_branch_finding(
    db: &Transaction,
    run: RunNumber,
    branch: &BranchFinding,
) -> rusqlite::Result<()> {
    let hash = branch.finding.version.map(|hash| hash.to_string()).unwrap_or_default();
    db.prepare_cached("INSERT OR REPLACE INTO branch_findings VALUES (NULL,?,?,?,?)")?
        .execute(params![run.0, branch.finding.id(), hash, to_json(branch)?])
        .map(drop)
}

/// Stores `snapshot` under `pointer`, and drops the snapshots that nothing refers to any more.
pub(super) fn point(
    db: &Transaction,
    pointer: Pointer,
    snapshot: &Snapshot,
) -> rusqlite::Result<()> {
    let id = insert(db, snapshot)?;
    db.execute("INSERT OR REPLACE INTO pointers VALUES (?,?)", params![pointer.to_string(), id])?;
    let unused = "DELETE FROM snapshots WHERE id NOT IN (SELECT snapshot FROM pointers)
                  AND id IS NOT (SELECT base FROM runs ORDER BY number DESC LIMIT 1)";
    db.execute(unused, []).map(drop)
}

pub(super) fn insert(db: &Transaction, snapshot: &Snapshot) -> rusqlite::Result<i64> {
    db.execute("INSERT INTO snapshots VALUES (NULL, ?)", [snapshot.versions.as_bytes()])?;
    let id = db.last_insert_rowid();
    let mut insert = db.prepare("INSERT INTO snapshot_findings VALUES (?,?)")?;
    for finding in &snapshot.findings {
        insert.execute(params![id, to_json(finding)?])?;
    }
    Ok(id)
}

fn load(db: &Connection, id: Option<i64>) -> rusqlite::Result<Option<Snapshot>> {
    let Some(id) = id else { return Ok(None) };
    let versions = db.query_row("SELECT versions FROM snapshots WHERE id = ?", [id], |row| {
        Ok(Versions::from_bytes(row.get_ref(0)?.as_blob()?))
    })?;
    let mut query =
        db.prepare("SELECT finding FROM snapshot_findings WHERE snapshot = ? ORDER BY rowid")?;
    let findings = query.query_map([id], |row| from_json(row, 0))?.collect::<Result<_, _>>()?;
    Ok(Some(Snapshot { findings, versions }))
}
