//! Which files the reviewers of each file have read with their tools.

use std::collections::BTreeSet;

use rusqlite::Transaction;

use super::database::Store;
use crate::plan::Packet;

/// A new review replaces what the last one read, and a verification adds to it.
pub(super) fn record(
    db: &Transaction,
    packet: &Packet,
    paths: &BTreeSet<String>,
) -> rusqlite::Result<()> {
    for file in &packet.files {
        let subject = &file.source.path;
        if packet.is_review() && file.view.is_whole() {
            db.prepare_cached("DELETE FROM reads WHERE subject = ?")?.execute([subject])?;
        }
        for path in paths {
            db.prepare_cached("INSERT OR IGNORE INTO reads VALUES (?,?)")?
                .execute([subject, path])?;
        }
    }
    Ok(())
}

impl Store {
    /// The files that the reviewers of `path` read, and the files whose reviewers read `path`.
    pub fn reads_around(&self, path: &str) -> anyhow::Result<[Vec<String>; 2]> {
        self.read(|db| {
            let column = |sql| {
                db.prepare(sql)?.query_map([path], |row| row.get(0))?.collect::<Result<_, _>>()
            };
            Ok([
                column("SELECT path FROM reads WHERE subject = ?")?,
                column("SELECT subject FROM reads WHERE path = ?")?,
            ])
        })
    }
}
