//! The journal that a killed run leaves beside `audit.db`.
//!
//! SQLite applies it to whatever database it finds. If a cache has since been unpacked over the
//! folder, that is another database, and the journal would damage it.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Context;
use rusqlite::Connection;

use super::database::Store;

fn journals(database: &Path) -> Vec<PathBuf> {
    let paths = ["db-wal", "db-journal"].map(|ending| database.with_extension(ending)).into_iter();
    paths
        .filter(|path| path.symlink_metadata().is_ok_and(|it| it.is_file() && it.len() > 0))
        .collect()
}

pub(super) fn is_left(database: &Path) -> bool {
    !journals(database).is_empty()
}

/// Removes the journal if the database is sound only without it. No run may be writing.
pub(super) fn discard_if_foreign(database: &Path) -> anyhow::Result<()> {
    let left = journals(database);
    if left.is_empty() || !database.is_file() {
        return Ok(());
    }
    let failed = || {
        format!("cannot check the journal beside {}; free some space in TMPDIR", database.display())
    };
    let is_foreign = (is_of_other_mode(database, &left).with_context(failed)?
        || !is_sound(database, &left).with_context(failed)?)
        && is_sound(database, &[]).with_context(failed)?;
    for path in left.iter().filter(|_| is_foreign) {
        fs::remove_file(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

/// Whether a write-ahead log lies beside a database whose header says that it uses none.
fn is_of_other_mode(database: &Path, journals: &[PathBuf]) -> std::io::Result<bool> {
    let mut header = [0; 19];
    let length = std::io::Read::read(&mut fs::File::open(database)?, &mut header)?;
    Ok(length == header.len()
        && header[18] == 1
        && journals.contains(&database.with_extension("db-wal")))
}

/// Opens a copy of the database with these journals, and checks all of it.
fn is_sound(database: &Path, journals: &[PathBuf]) -> std::io::Result<bool> {
    let scratch = tempfile::tempdir()?;
    let path = scratch.path().join("audit.db");
    for file in journals.iter().map(PathBuf::as_path).chain([database]) {
        fs::copy(file, path.with_extension(file.extension().unwrap_or_default()))?;
    }
    Ok(Connection::open(&path)
        .is_ok_and(|connection| Store { connection, path }.check_tables("integrity_check").is_ok()))
}
