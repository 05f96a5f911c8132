//! Turns the ledger of format 1 into snapshots and branch findings.

use rusqlite::{Transaction, params};
use serde::Deserialize;

use super::database::{from_json, parsed};
use super::runs::RunNumber;
use super::snapshots::{self, Pointer};
use crate::contract::{Severity, Verdict};
use crate::findings::{Anchor, BranchFinding, Defect, Grounding, Snapshot, Tracked};
use crate::source::ContentHash;

/// One row of the ledger.
#[derive(Deserialize)]
struct Entry {
    path: String,
    defect: Defect,
    sighted_in: Option<ContentHash>,
    is_open: bool,
    /// Only audits of a branch had found it.
    is_provisional: bool,
    accepted: Option<Standing>,
    /// What `accepted` became if the run that wrote the row was accepted.
    staged: Option<Standing>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Standing {
    Open { severity: Severity, anchor: Option<Anchor> },
    Discounted,
    Dismissed,
    Resolved,
}

pub(super) fn replace_ledger(db: &Transaction) -> rusqlite::Result<()> {
    let (last_run, accepted_runs, last_is_accepted): (i64, i64, bool) = db.query_row(
        "SELECT coalesce(max(number), 0), count(*) FILTER (WHERE accepted),
                coalesce((SELECT accepted FROM runs ORDER BY number DESC LIMIT 1), 0) FROM runs",
        [],
        |row| row.try_into(),
    )?;
    let rows: Vec<(Entry, i64, bool)> = db
        .prepare("SELECT entry, run, accepted FROM ledger JOIN runs ON number = run ORDER BY id")?
        .query_map([], |row| Ok((from_json(row, 0)?, row.get(1)?, row.get(2)?)))?
        .collect::<Result<_, _>>()?;
    let [mut latest, mut accepted, mut last_base] = <[Snapshot; 3]>::default();
    for (entry, run, is_accepted) in rows {
        let staged = entry.staged.filter(|_| is_accepted);
        let standing = staged.or(entry.accepted);
        let before_last_run = if run == last_run { entry.accepted } else { standing };
        accepted.findings.extend(standing.map(|it| entry.as_accepted(it)));
        last_base.findings.extend(before_last_run.map(|it| entry.as_accepted(it)));
        let is_open = staged.map_or(entry.is_open, |it| it != Standing::Resolved);
        if entry.is_provisional && is_open {
            snapshots::insert_branch_finding(db, RunNumber(last_run), &entry.of_branch(db)?)?;
            latest
                .findings
                .extend(standing.map(|_| Tracked { open_in: Vec::new(), ..entry.tracked(false) }));
        } else {
            latest.findings.push(entry.tracked(is_open));
        }
    }
    snapshots::point(db, Pointer::Latest, &latest)?;
    if accepted_runs > 0 {
        snapshots::point(db, Pointer::Accepted, &accepted)?;
    }
    if accepted_runs > i64::from(last_is_accepted) {
        let base = snapshots::insert(db, &last_base)?;
        db.execute("UPDATE runs SET base = ? WHERE number = ?", [base, last_run])?;
    }
    db.execute_batch("DROP TABLE ledger")
}

impl Entry {
    fn tracked(&self, is_open: bool) -> Tracked {
        let tracked = Tracked::new(self.defect.clone(), is_open);
        Tracked { path: self.path.clone(), sighted_in: self.sighted_in, ..tracked }
    }

    fn as_accepted(&self, standing: Standing) -> Tracked {
        let mut tracked = self.tracked(standing != Standing::Resolved);
        let defect = &mut tracked.defect;
        (defect.grounding, defect.verdict) = (Grounding::Grounded, Verdict::Unverified);
        match standing {
            Standing::Open { severity, anchor } => {
                (defect.finding.severity, defect.anchor) = (severity, anchor);
            }
            Standing::Discounted => defect.verdict = Verdict::Refuted,
            Standing::Dismissed => defect.dismissed = Some(String::new()),
            Standing::Resolved => {}
        }
        tracked
    }

    /// Format 1 did not record the change. So the finding applies wherever its code is, except in
    /// the versions that were reviewed before it was found.
    fn of_branch(&self, db: &Transaction) -> rusqlite::Result<BranchFinding> {
        let mut earlier = db.prepare_cached(
            "SELECT DISTINCT hash FROM reviews WHERE path = ?1
             AND id < (SELECT min(id) FROM reviews WHERE path = ?1 AND hash = ?2)",
        )?;
        let version = params![self.path, self.sighted_in.map(|hash| hash.to_string())];
        let absent_from =
            earlier.query_map(version, |row| parsed(row, 0))?.collect::<Result<_, _>>()?;
        let finding = self.tracked(true);
        Ok(BranchFinding {
            is_blamed: false,
            serial: 0,
            finding,
            hunks: Vec::new(),
            is_in_new_code: true,
            absent_from,
        })
    }
}
