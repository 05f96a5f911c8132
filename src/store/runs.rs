//! The invocations on one store.

use jiff::Timestamp;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use super::database::{Store, parsed};
use crate::plan::ReviewerKind;
use crate::support::time;

/// Counts the invocations on one store.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct RunNumber(pub i64);

/// Who supplies the reviewers of a run.
#[derive(Debug, Clone, Copy, PartialEq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Driver {
    Rules,
    Models,
    Host,
}

impl From<ReviewerKind> for Driver {
    fn from(launched: ReviewerKind) -> Self {
        match launched {
            ReviewerKind::Rules => Self::Rules,
            ReviewerKind::Model => Self::Models,
        }
    }
}

#[derive(Debug, Clone, Copy)]
pub struct RunSummary {
    pub number: RunNumber,
    pub driver: Driver,
    pub accepted: bool,
}

impl Store {
    pub fn latest_run(&self) -> anyhow::Result<Option<RunSummary>> {
        let query = "SELECT number, driver, accepted FROM runs ORDER BY number DESC LIMIT 1";
        let summary = |row: &rusqlite::Row| {
            Ok(RunSummary {
                number: RunNumber(row.get(0)?),
                driver: parsed(row, 1)?,
                accepted: row.get(2)?,
            })
        };
        self.read(|db| db.query_row(query, [], summary).optional())
    }

    /// The day in UTC on which `run` began.
    pub fn date_of(&self, run: RunNumber) -> anyhow::Result<String> {
        let query = "SELECT substr(started_at, 1, 10) FROM runs WHERE number = ?";
        self.read(|db| db.query_row(query, [run.0], |row| row.get(0)))
    }

    pub fn begin_run(&mut self, driver: Driver, now: Timestamp) -> anyhow::Result<RunNumber> {
        self.write(|db| {
            let values = [time::iso(now), driver.to_string()];
            let insert = "INSERT INTO runs (started_at, driver, base)
                          VALUES (?, ?, (SELECT snapshot FROM pointers WHERE name = 'accepted'))";
            db.execute(insert, values)?;
            Ok(RunNumber(db.last_insert_rowid()))
        })
    }

    /// Notes that `run` audits a change, so that its facts are kept while that may be open.
    pub fn mark_as_branch(&mut self, run: RunNumber) -> anyhow::Result<()> {
        let update = "UPDATE runs SET is_branch = 1 WHERE number = ?";
        self.write(|db| db.execute(update, [run.0]).map(drop))
    }
}
