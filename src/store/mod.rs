//! What outlives a run: the artifacts directory and the SQLite database in it.

mod artifacts;
mod attempt_dir;
mod attempts;
mod cleanup;
mod drafts;
mod failures;
mod leads;
mod ledger;
mod lock;
mod pruner;
mod renames;
mod review_run;
mod reviews;
mod room;
mod schema;
mod shards;
mod verdicts;
mod worker_task;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::Context;
use rusqlite::types::Type;
use rusqlite::{Connection, Row, Transaction, TransactionBehavior};

pub use artifacts::Artifacts;
#[cfg(test)]
pub use attempt_dir::RunStatus;
pub use attempt_dir::{Attempt, AttemptDir};
pub use attempts::{AttemptSummary, Driver, Facts, History, RunNumber};
pub use drafts::{remove_abandoned_drafts, remove_drafts};
pub use failures::{Failure, Failures, TrackRecord};
pub use leads::Lead;
pub use lock::RunLock;
pub use pruner::Pruner;
pub use review_run::{HostFile, ReviewRun};
pub use reviews::{Coverage, Review, Reviewed};
pub use verdicts::Judged;

use crate::findings::Sighting;

/// `audit.db`: the truth, of which the JSON files are exports.
pub struct Store {
    connection: Connection,
    path: PathBuf,
}

impl Store {
    /// Opens the database, creating or upgrading it as needed.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        Ok(Self { connection: schema::open(path)?, path: path.to_owned() })
    }

    /// As [`Self::check_pages`], and also that each index agrees with its table.
    pub fn check(&self) -> anyhow::Result<()> {
        self.check_with("PRAGMA integrity_check(1)")
    }

    /// Reads every page and every finding, and fails at the first that is damaged.
    fn check_pages(&self) -> anyhow::Result<()> {
        self.check_with("PRAGMA quick_check(1)")
    }

    fn check_with(&self, pragma: &str) -> anyhow::Result<()> {
        self.read(|db| {
            let verdict: String = db.query_row(pragma, [], |row| row.get(0))?;
            if verdict != "ok" {
                return Err(unreadable(0, verdict));
            }
            if db.prepare("PRAGMA foreign_key_check")?.exists([])? {
                return Err(unreadable(0, "a row refers to one that is missing"));
            }
            let mut findings = db.prepare("SELECT sighting FROM findings")?;
            findings.query_map([], |row| from_json::<Sighting>(row, 0).map(drop))?.collect()
        })
    }

    /// For commands that only look.
    pub fn open_if_present(path: &Path) -> anyhow::Result<Option<Self>> {
        path.symlink_metadata().is_ok().then(|| Self::open(path)).transpose()
    }

    fn read<T>(&self, query: impl FnOnce(&Connection) -> rusqlite::Result<T>) -> anyhow::Result<T> {
        query(&self.connection).map_err(|error| schema::explain(error, &self.path))
    }

    /// Runs `change` in one transaction.
    fn write<T>(
        &mut self,
        change: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> anyhow::Result<T> {
        let attempt = || {
            let transaction =
                self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let value = change(&transaction)?;
            transaction.commit().map(|()| value)
        };
        attempt().map_err(|error| schema::explain(error, &self.path)).context("nothing was stored")
    }
}

/// A text column as the type whose `Display` wrote it.
fn parsed<T: FromStr>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let text = row.get_ref(column)?.as_str()?;
    text.parse().map_err(|_| unreadable(column, format!("unexpected value {text:?}")))
}

fn from_json<T: serde::de::DeserializeOwned>(row: &Row, column: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| unreadable(column, error))
}

fn to_json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|it| rusqlite::Error::ToSqlConversionFailure(it.into()))
}

fn unreadable(
    column: usize,
    cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, cause.into())
}
