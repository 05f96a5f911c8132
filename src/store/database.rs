//! The connection to `audit.db`, and what every query shares.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use anyhow::{Context, anyhow};
use rusqlite::types::Type;
use rusqlite::{Connection, ErrorCode, Row, Transaction, TransactionBehavior};

use crate::findings::Sighting;

pub(super) const DAMAGED: &str =
    "it looks damaged: restore it from a backup, or move it away to audit from the start";

/// `audit.db`: the truth, of which the JSON files are exports.
pub struct Store {
    pub(super) connection: Connection,
    pub(super) path: PathBuf,
}

impl Store {
    /// As [`Self::check_pages`], and also that each index agrees with its table.
    pub fn check(&self) -> anyhow::Result<()> {
        self.check_with("integrity_check")
    }

    /// Reads every page and every finding, and fails at the first that is damaged.
    pub(super) fn check_pages(&self) -> anyhow::Result<()> {
        self.check_with("quick_check")
    }

    fn check_with(&self, pragma: &str) -> anyhow::Result<()> {
        self.check_tables(pragma)?;
        self.read(|db| {
            let mut findings = db.prepare("SELECT sighting FROM sightings")?;
            findings.query_map([], |row| from_json::<Sighting>(row, 0).map(drop))?.collect()
        })
    }

    /// The checks that hold for a store of any format.
    pub(super) fn check_tables(&self, pragma: &str) -> anyhow::Result<()> {
        self.read(|db| {
            let verdict: String =
                db.query_row(&format!("PRAGMA {pragma}(1)"), [], |row| row.get(0))?;
            if verdict != "ok" {
                return Err(unreadable(0, verdict));
            }
            if db.prepare("PRAGMA foreign_key_check")?.exists([])? {
                return Err(unreadable(0, "a row refers to one that is missing"));
            }
            Ok(())
        })
    }

    pub(super) fn read<T>(
        &self,
        query: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> anyhow::Result<T> {
        query(&self.connection).map_err(|error| explain(error, &self.path))
    }

    /// Runs `change` in one transaction.
    pub(super) fn write<T>(
        &mut self,
        change: impl FnOnce(&Transaction) -> rusqlite::Result<T>,
    ) -> anyhow::Result<T> {
        let attempt = || {
            let transaction =
                self.connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            let value = change(&transaction)?;
            transaction.commit().map(|()| value)
        };
        attempt().map_err(|error| explain(error, &self.path)).context("nothing was stored")
    }
}

/// A text column as the type whose `Display` wrote it.
pub(super) fn parsed<T: FromStr>(row: &Row, column: usize) -> rusqlite::Result<T> {
    let text = row.get_ref(column)?.as_str()?;
    text.parse().map_err(|_| unreadable(column, format!("unexpected value {text:?}")))
}

pub(super) fn from_json<T: serde::de::DeserializeOwned>(
    row: &Row,
    column: usize,
) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(column)?.as_str()?).map_err(|error| unreadable(column, error))
}

pub(super) fn to_json(value: &impl serde::Serialize) -> rusqlite::Result<String> {
    serde_json::to_string(value).map_err(|it| rusqlite::Error::ToSqlConversionFailure(it.into()))
}

pub(super) fn unreadable(
    column: usize,
    cause: impl Into<Box<dyn std::error::Error + Send + Sync>>,
) -> rusqlite::Error {
    rusqlite::Error::FromSqlConversionFailure(column, Type::Text, cause.into())
}

/// Adds the file and the fix to an error of SQLite's.
pub fn explain(error: rusqlite::Error, path: &Path) -> anyhow::Error {
    let fix = match error.sqlite_error_code() {
        Some(ErrorCode::DiskFull | ErrorCode::SystemIoFailure) => {
            "check that the disk has space, then run again to resume"
        }
        Some(ErrorCode::ReadOnly | ErrorCode::CannotOpen | ErrorCode::PermissionDenied) => {
            "it must be a writable file and no symlink; --artifacts-dir puts it elsewhere"
        }
        Some(ErrorCode::DatabaseBusy | ErrorCode::DatabaseLocked) => {
            "close the program that holds it, then run again"
        }
        _ => DAMAGED,
    };
    let cause = match error {
        rusqlite::Error::FromSqlConversionFailure(.., cause) => {
            cause.to_string().replace('\n', " ")
        }
        error => error.to_string(),
    };
    anyhow!("cannot use {}: {cause}; {fix}", path.display())
}
