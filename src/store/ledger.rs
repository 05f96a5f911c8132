//! The ledger of findings, which carries their ids and their accepted state from run to run.

use rusqlite::params;

use super::{RunNumber, Store, from_json, parsed, to_json};
use crate::findings::Entry;
use crate::plan::ReviewerKind;
use crate::source::ContentHash;

impl Store {
    /// The ledger as `run` finds it: what an earlier run staged counts if that run was accepted.
    /// What `run` itself staged does not, so concluding twice gives the same report.
    pub fn ledger(&self, run: Option<RunNumber>) -> anyhow::Result<Vec<Entry>> {
        self.read(|db| {
            let mut query = db.prepare(
                "SELECT entry, runs.accepted AND runs.number IS NOT ?
                 FROM ledger JOIN runs ON runs.number = ledger.run ORDER BY id",
            )?;
            let entries = query.query_map([run.map(|run| run.0)], |row| {
                let mut entry: Entry = from_json(row, 0)?;
                entry.settle(row.get(1)?);
                Ok(entry)
            });
            entries?.collect()
        })
    }

    pub fn replace_ledger(&mut self, run: RunNumber, entries: &[Entry]) -> anyhow::Result<()> {
        self.write(|db| {
            let ids: Vec<_> = entries.iter().map(|entry| &entry.defect.finding.id).collect();
            db.execute(
                "DELETE FROM ledger WHERE id NOT IN (SELECT value FROM json_each(?))",
                [to_json(&ids)?],
            )?;
            // Most rows are the same every night, and are not written again.
            let mut upsert = db.prepare(
                "INSERT INTO ledger VALUES (?1, ?2, ?3)
                 ON CONFLICT DO UPDATE SET run = ?2, entry = ?3 WHERE ?4 OR entry != ?3",
            )?;
            ids.iter().zip(entries).try_for_each(|(id, entry)| {
                upsert
                    .execute(params![id, run.0, to_json(entry)?, entry.staged.is_some()])
                    .map(drop)
            })
        })
    }

    /// The versions of files that a model last reviewed before it reported, in another version, a
    /// finding that is still open.
    pub fn reviewed_before_open_findings(&self) -> anyhow::Result<Vec<(String, ContentHash)>> {
        self.read(|db| {
            let mut query = db.prepare(
                "WITH sighted AS MATERIALIZED (
                     SELECT path, max(reviews.id) AS latest
                     FROM (SELECT DISTINCT entry ->> 'path' AS path, entry ->> 'sighted_in' AS hash
                           FROM ledger WHERE entry ->> 'is_open')
                     CROSS JOIN reviews USING (path, hash) WHERE reviewer_kind = ?1 GROUP BY path
                 )
                 SELECT path, hash FROM sighted CROSS JOIN reviews USING (path)
                 WHERE reviewer_kind = ?1 GROUP BY path, hash HAVING max(id) < max(latest)",
            )?;
            let kind = [ReviewerKind::Model.to_string()];
            query.query_map(kind, |row| Ok((row.get(0)?, parsed(row, 1)?)))?.collect()
        })
    }

    /// Whether a run other than `run` has been accepted.
    pub fn has_accepted_state(&self, run: RunNumber) -> anyhow::Result<bool> {
        let query = "SELECT EXISTS (SELECT 1 FROM runs WHERE accepted AND number != ?)";
        self.read(|db| db.query_row(query, [run.0], |row| row.get(0)))
    }

    /// Makes what `run` staged the state that later runs are compared with.
    pub fn accept(&mut self, run: RunNumber) -> anyhow::Result<()> {
        self.write(|db| {
            db.execute("UPDATE runs SET accepted = 1 WHERE number = ?", [run.0]).map(drop)
        })
    }
}
