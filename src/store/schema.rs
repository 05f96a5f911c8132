//! Opens the database and brings its format up to date.

use std::path::Path;
use std::time::Duration;

use anyhow::bail;
use rusqlite::{Connection, ErrorCode, OpenFlags, Transaction, TransactionBehavior};

use super::database::{DAMAGED, Store, explain};
use super::{Artifacts, RunLock, journal, migration};

type Migration = fn(&Transaction) -> rusqlite::Result<()>;

/// Entry `n` takes the format from version `n` to `n + 1`. A released entry never changes.
const MIGRATIONS: &[Migration] = &[
    |db| db.execute_batch(include_str!("v1.sql")),
    |db| db.execute_batch(include_str!("v2.sql")).and_then(|()| migration::replace_ledger(db)),
];

/// "audc": tells our databases from other programs'.
pub const APPLICATION_ID: u32 = 0x6175_6463;

impl Store {
    /// Opens the database, creating or upgrading it as needed.
    pub fn open(path: &Path) -> anyhow::Result<Self> {
        if journal::is_left(path) && !RunLock::is_held_beside(path) {
            journal::discard_if_foreign(path)?;
        }
        Ok(Self { connection: open(path)?, path: path.to_owned() })
    }

    /// For commands that only look.
    pub fn open_if_present(path: &Path) -> anyhow::Result<Option<Self>> {
        path.symlink_metadata().is_ok().then(|| Self::open(path)).transpose()
    }

    /// Reads all of the store first, so that no review is paid for in a damaged one. Hold the run lock.
    pub fn open_checked(artifacts: &Artifacts) -> anyhow::Result<Self> {
        let path = artifacts.database();
        // SQLite takes an empty file for a new database.
        if path.metadata().is_ok_and(|it| it.len() == 0) && artifacts.findings().exists() {
            bail!("cannot use {}: the file is empty; {DAMAGED}", path.display());
        }
        journal::discard_if_foreign(&path)?;
        let store = Self::open(&path)?;
        store.check_pages().map(|()| store)
    }
}

fn open(path: &Path) -> anyhow::Result<Connection> {
    let explained = |error| explain(error, path);
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE
        | OpenFlags::SQLITE_OPEN_CREATE
        | OpenFlags::SQLITE_OPEN_NO_MUTEX
        | OpenFlags::SQLITE_OPEN_NOFOLLOW;
    let mut connection = Connection::open_with_flags(path, flags).map_err(explained)?;
    connection.busy_timeout(Duration::from_secs(30)).map_err(explained)?;

    let (owner, version, tables) = identity(&connection).map_err(explained)?;
    if owner != APPLICATION_ID && tables > 0 {
        bail!("{} is another program's database; move it, or use --artifacts-dir", path.display());
    }
    if version as usize > MIGRATIONS.len() {
        bail!(
            "{} has format {version}, from a newer audit-code than this one (format {}); \
             upgrade audit-code, or use another --artifacts-dir",
            path.display(),
            MIGRATIONS.len()
        );
    }
    configure(&connection).map_err(explained)?;
    if (version as usize) < MIGRATIONS.len() {
        migrate(&mut connection).map_err(explained)?;
    }
    Ok(connection)
}

fn identity(connection: &Connection) -> rusqlite::Result<(u32, u32, u32)> {
    connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )
}

fn configure(connection: &Connection) -> rusqlite::Result<()> {
    // A write-ahead log needs shared memory, which network file systems lack. Leaving that mode, as a
    // store of format 1 must, ignores the busy timeout.
    let mut tries = 0;
    while let Err(error) = connection.pragma_update(None, "journal_mode", "TRUNCATE") {
        tries += 1;
        if tries == 50 || error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) {
            return Err(error);
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA foreign_keys = ON; PRAGMA trusted_schema = OFF",
    )
}

fn migrate(connection: &mut Connection) -> rusqlite::Result<()> {
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Read again under the lock: another process may have got here first.
    let (_, version, _) = identity(&transaction)?;
    for (reached, migration) in (1u32..).zip(MIGRATIONS).skip(version as usize) {
        migration(&transaction)?;
        transaction.pragma_update(None, "user_version", reached)?;
    }
    transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    fail::fail_point!("migrate-before-commit");
    transaction.commit()
}
